// Which taints a node is born with, and who lifts each.

import { qualifiedName } from '../../api/identity.ts';
import { NODE_POOL_LABEL } from '../../api/well-known.ts';
import { autoscalerFlags } from '../../autoscaler/flags.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { Policy } from '../../policy/schema.ts';
import type { Node } from '../../resources/node.ts';
import type { DiagnosisContext } from '../context.ts';

export interface Program {
  readonly title: string;
  /** Of its workload, or in its pods' labels. */
  readonly name: RegExp;
}

/** What takes a taint off, where that is not the agent itself. One without a name runs outside the cluster. */
export interface Lifter extends Partial<Program> {
  readonly title: string;
  /** What to do if none of its pods is seen to ail, where we know better than to read its log. */
  readonly advice?: string;
}

/** With neither an agent nor a lifter, the taint is known to be a start-up taint and no more. */
export interface Lifting {
  /** The daemon that the taint waits for. */
  readonly agent?: Program;
  /** That agent is the network plugin, so the node is not Ready without it either. */
  readonly isNetwork?: boolean;
  readonly lifter?: Lifter;
}

const csi = (driver: string, name: RegExp): Lifting => ({ agent: { title: `${driver} CSI node plugin`, name } });

const CILIUM: Lifting = {
  agent: { title: 'Cilium agent', name: /(^|-)(cilium(-agent)?|anetd)$/ },
  isNetwork: true,
  lifter: { title: 'cilium-operator', name: /^cilium-operator/ },
};

const ISTIOD: Lifter = {
  title: 'istiod',
  name: /^istiod/,
  advice:
    "see that istiod's untaint controller is on, which takes the Helm value taint.enabled and the variable PILOT_ENABLE_NODE_UNTAINT_CONTROLLERS",
};

const CLOUD_CONTROLLER: Lifter = {
  title: 'the cloud controller manager',
  name: /cloud-(controller|node)-manager|^cloud-provider|\bccm\b|^vsphere-cpi/,
  advice: 'see that a cloud controller manager is installed, and read in its log why it has not set up the node',
};

const KNOWN = new Map<string, Lifting>([
  ['cni.istio.io/not-ready', { agent: { title: 'Istio CNI agent', name: /istio-cni/ }, lifter: ISTIOD }],
  ['ebs.csi.aws.com/agent-not-ready', csi('EBS', /ebs-csi/)],
  ['efs.csi.aws.com/agent-not-ready', csi('EFS', /efs-csi/)],
  ['fsx.csi.aws.com/agent-not-ready', csi('FSx', /fsx-csi/)],
  ['s3.csi.aws.com/agent-not-ready', csi('S3', /s3-csi/)],
  ['disk.csi.azure.com/agent-not-ready', csi('Azure Disk', /azuredisk|azure-disk-csi/)],
  ['azurelustre.csi.azure.com/agent-not-ready', csi('Azure Lustre', /azurelustre/)],
  ['node.cloudprovider.kubernetes.io/uninitialized', { lifter: CLOUD_CONTROLLER }],
  ['node.cluster.x-k8s.io/uninitialized', { lifter: { title: "Cluster API's Machine controller" } }],
  ['karpenter.sh/unregistered', { lifter: { title: 'Karpenter', name: /^karpenter/ } }],
  ['readiness.k8s.io/gke-node-custom-script', { lifter: { title: 'GKE' } }],
  ['egressgateway.kubernetes.azure.com/cni-not-ready', { lifter: { title: "AKS's egress gateway" } }],
  ['node.gardener.cloud/critical-components-not-ready', { lifter: { title: 'Gardener' } }],
]);

const READINESS_RULE: Lifting = {
  lifter: {
    title: 'node-readiness-controller',
    name: /node-readiness-controller|^nrr-controller/,
    advice: 'find the NodeReadinessRule that sets the taint, and mend what reports the conditions that it waits for',
  },
};
const BY_PREFIX = /^((startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io|nidhogg\.uswitch\.com)\//;
/** Kubernetes' own not-ready is a condition, which an old node gets too. */
const BY_NAME =
  /^(?!node\.kubernetes\.io\/).*\b(start-?up(-taint)?|bootstrapping|initiali[sz]ing|uninitialized|not-?ready|wait(ing)?-for-.+)$/i;

export function knownLifting(key: string): Lifting | undefined {
  const known = KNOWN.get(key) ?? (key.startsWith('readiness.k8s.io/') ? READINESS_RULE : undefined);
  if (known || !(BY_PREFIX.test(key) || BY_NAME.test(key))) return known;
  // Its key is often changed to one that an autoscaler knows.
  return key.includes('cilium') ? CILIUM : {};
}

function keysOfAutoscalers(view: ClusterView, policy: Policy): string[] {
  const trusted = new Set(autoscalerFlags(view, policy).map(({ pod }) => pod));
  const flagged = [...view.autoscalerPods()]
    .filter((pod) => trusted.has(qualifiedName(pod)))
    .flatMap(({ footprint }) => {
      const flags: Partial<Record<string, string>> = footprint.autoscalerArguments ?? {};
      return [flags['startup-taint'], flags['ignore-taint']].flatMap((keys) => keys?.split(',') ?? []);
    });
  return [...flagged, ...[...view.list('ClusterAutoscaler')].flatMap(({ startupTaints }) => startupTaints)];
}

/** Without a node, whether it is one on any node. */
export type StartupTest = (key: string, node?: Node) => boolean;

/** Making it looks at every NodeClaim, so keep it for many questions. */
export function newStartupTest(view: ClusterView, policy: Policy): StartupTest {
  const everywhere = new Set(keysOfAutoscalers(view, policy));
  // One pool's start-up taint may be another's for good.
  const poolsByKey = new Map<string, Set<string>>();
  const declare = (key: string, pool: string): unknown =>
    poolsByKey.set(key, (poolsByKey.get(key) ?? new Set<string>()).add(pool));
  for (const { name, startupTaints } of view.list('NodePool')) for (const { key } of startupTaints) declare(key, name);
  for (const { pool, startupTaints } of view.list('NodeClaim')) for (const { key } of startupTaints) declare(key, pool);
  const known = new Map<string, boolean>();
  return (key, node) => {
    if (!known.has(key)) known.set(key, everywhere.has(key) || knownLifting(key) !== undefined);
    if (known.get(key)) return true;
    const pools = poolsByKey.get(key);
    return pools !== undefined && (!node || pools.has(node.labels[NODE_POOL_LABEL] ?? ''));
  };
}

type Cluster = Pick<DiagnosisContext, 'model' | 'policy'>;

export function sharedStartupTest({ model, policy }: Cluster): StartupTest {
  return model.derive('start-up taint keys', () => newStartupTest(model.view, policy));
}

/** Such a taint means "stay off until the node is set up", so no pod is ever told to tolerate it. */
export function isStartupTaint(key: string, cluster: Cluster): boolean {
  return sharedStartupTest(cluster)(key);
}
