// Names that other programs, and users' scripts, give a meaning to.
export const HARD_TAINT = 'ToBeDeletedByClusterAutoscaler';
export const SOFT_TAINT = 'DeletionCandidateOfClusterAutoscaler';
export const KARPENTER_TAINT = 'karpenter.sh/disrupted';
/** The node controller mirrors a cordon as this taint, and removes it again by itself. */
export const CORDON_TAINT = 'node.kubernetes.io/unschedulable';

export const DEFAULT_SCHEDULER = 'default-scheduler';
export const AUTOSCALER = 'cluster-autoscaler';
export const STATUS_CONFIG_MAP = 'cluster-autoscaler-status';
export const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
/** Gardener's marker beside a scale-down-disabled of its own, as our fence is beside ours. */
export const SCALE_DOWN_DISABLED_BY_MCM = `${SCALE_DOWN_DISABLED}-by-mcm`;
export const DELAY_DELETION_PREFIX = 'delay-deletion.cluster-autoscaler.kubernetes.io/';
export const KURED_REBOOT = 'weave.works/kured-reboot-in-progress';
export const MACHINE_CONFIG_STATE = 'machineconfiguration.openshift.io/state';

export const OPENSHIFT_MACHINE = 'machine.openshift.io/machine';
export const CLUSTER_API_MACHINE = 'cluster.x-k8s.io/machine';
export const CLUSTER_API_NAMESPACE = 'cluster.x-k8s.io/cluster-namespace';
export const CLUSTER_API_OWNER = 'cluster.x-k8s.io/owner-name';

export const NODE_POOL_LABEL = 'karpenter.sh/nodepool';
export const EKS_NODE_GROUP = 'eks.amazonaws.com/nodegroup';
export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';
export const OLD_INSTANCE_TYPE = 'beta.kubernetes.io/instance-type';
export const ARCHITECTURE = 'kubernetes.io/arch';
export const OS = 'kubernetes.io/os';

/** Also the usual namespace, and the name of the Lease. */
export const OUR_NAME = 'taintwarden';
export const OUR_LABELS = { 'app.kubernetes.io/name': OUR_NAME };
export const OUR_PREFIX = 'taintwarden.io/';
export const HOLD = 'taintwarden.io/hold';
export const VERDICT = 'taintwarden.io/verdict';
export const REMOVED = 'taintwarden.io/removed';
export const ACTIVITY = 'taintwarden.io/activity';
export const FENCE = 'taintwarden.io/fence';
export const DIAGNOSIS = 'taintwarden.io/diagnosis';

export const API_VERSION = 'taintwarden.io/v1alpha1';

export function isAutoscalerTaint(key: string): boolean {
  return key === HARD_TAINT || key === SOFT_TAINT;
}
