// Tells of the kinds of node group that a dump lacks, though its other objects show that the cluster has them.

import { NODE_POOL_LABEL } from '../api/well-known.ts';
import { statusIn } from '../autoscaler/whereabouts.ts';
import type { Note } from '../cluster/note.ts';
import type { ClusterView } from '../cluster/view.ts';
import { isKarpenter } from '../groups/karpenter/own-pods.ts';
import { type Kind, RESOURCES } from '../resources/kinds.ts';
import { MACHINE_GROUPS, machineNamedBy } from '../resources/machine.ts';
import { listed } from '../text/words.ts';

type Expected = readonly [kind: Kind, group: string];

const [OPENSHIFT, CLUSTER_API] = MACHINE_GROUPS;
const KARPENTER = 'karpenter.sh';

const COSTS: Partial<Record<Kind, string>> = {
  NodeClaim: 'a node that Karpenter is making may go unseen',
  MachineAutoscaler: "a fix may name a MachineSet's annotation, which the operator would set back",
  ClusterAutoscaler: "the cluster's limits are unchecked",
};

/** Those that cost the most come first. */
function expectedKinds(view: ClusterView): Expected[] {
  const statuses = [...view.list('ConfigMap')].map(statusIn);
  const groupNames = statuses.flatMap((status) => status?.allGroups.map(({ name }) => name) ?? []);
  const nodes = [...view.list('Node')];
  const machineApis = new Set<string | undefined>(nodes.map((node) => machineNamedBy(node)?.group));
  const isNamed = (prefix: string): boolean => groupNames.some((name) => name.startsWith(prefix));
  const sets = [...view.list('MachineSet')];
  const hasPoolNodes = nodes.some(({ labels }) => NODE_POOL_LABEL in labels);
  const hasKarpenter =
    hasPoolNodes || view.count('NodePool') + view.count('NodeClaim') > 0 || [...view.list('Pod')].some(isKarpenter);
  const isOpenShift = machineApis.has(OPENSHIFT) || isNamed('MachineSet/openshift-machine-api/');
  const isOperated = sets.some(({ annotations }) => 'autoscaling.openshift.io/machineautoscaler' in annotations);
  // Cluster API often keeps its objects in another cluster, so a node's annotation does not show that they were here.
  const isSelfManaged = view.count('Machine') + sets.length > 0 && !isOpenShift;
  const signs: [Expected, boolean][] = [
    [['NodePool', KARPENTER], hasKarpenter],
    [['NodeClaim', KARPENTER], hasPoolNodes],
    [['MachineSet', OPENSHIFT], isOpenShift],
    [['MachineAutoscaler', 'autoscaling.openshift.io'], isOperated],
    [['ClusterAutoscaler', 'autoscaling.openshift.io'], isOpenShift && groupNames.length > 0],
    [['MachineSet', CLUSTER_API], isSelfManaged && isNamed('MachineSet/')],
    [['MachineDeployment', CLUSTER_API], isSelfManaged && isNamed('MachineDeployment/')],
    [['MachinePool', CLUSTER_API], isSelfManaged && isNamed('MachinePool/')],
  ];
  return signs.filter(([, isShown]) => isShown).map(([expected]) => expected);
}

export function groupNotes(view: ClusterView): Note[] {
  if ([...view.unscheduledPods()].length === 0) return [];
  const unsaved = expectedKinds(view).filter(([kind]) => view.gap(kind)?.type === 'not-saved');
  const [first] = unsaved;
  if (!first) return [];
  const plurals = listed(unsaved.map(([kind]) => RESOURCES[kind].plural));
  const cost = COSTS[first[0]] ?? 'what a new node would be like may be unchecked';
  const resources = unsaved.map(([kind, group]) => `${RESOURCES[kind].plural}.${group}`);
  return [
    { text: `The dump lacks ${plurals}, so ${cost}. Save them, and add the file with -f:`, isForPods: true },
    { text: `kubectl get ${resources.join(',')} -A -o json > groups.json`, isCommand: true, isForPods: true },
  ];
}
