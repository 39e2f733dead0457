// The link between a taint and the pods that it keeps Pending.
import type { Node } from '../cluster/node.ts';
import type { UnscheduledPod } from '../cluster/pod.ts';
import type { ClusterView } from '../cluster/view.ts';
import { CORDON_TAINT, HARD_TAINT } from '../cluster/well-known.ts';
import { type NodeFit, prepareFit } from '../scheduling/fit.ts';
import { nodeAffinityFilter } from '../scheduling/node-affinity.ts';
import { resourceFilter } from '../scheduling/resources.ts';
import { NONE } from '../scheduling/subject.ts';
import { repels } from '../scheduling/tolerations.ts';
import { usageOf } from '../scheduling/usage.ts';
import { groupByShape, type Siblings } from './shape.ts';
import { isCordon, isTaint } from './taint-roles.ts';
import { freed, viewWith } from './what-if.ts';

/** By node name, then by taint key. A node or a key that blocks no pod has no entry. */
export type BlockedPods = Map<string, Map<string, readonly UnscheduledPod[]>>;

/** Whether nothing but one taint and the node's cordon keeps the pod off the node. */
export function fitsButFor(key: string, pod: UnscheduledPod, { node, blockers }: NodeFit, view: ClusterView): boolean {
  // The autoscaler cordons with its hard taint, so that cordon is the taint's doing even where the taint is tolerated.
  const blocks = blockers.some((blocker) => isTaint(blocker, key) || (key === HARD_TAINT && isCordon(blocker)));
  if (!blocks) return false;
  const rest = blockers.filter((blocker) => !isTaint(blocker, key) && !isCordon(blocker));
  const spreads = pod.unscheduled.spec.topologySpreadConstraints ?? [];
  if (!spreads.some(({ nodeTaintsPolicy }) => nodeTaintsPolicy === 'Honor')) return rest.length === 0;
  // Such a spread starts to count the node once its taint is gone, which can turn the answer either way.
  if (rest.some(({ code }) => code !== 'TopologySpread')) return false;
  const after = freed(node, key);
  return prepareFit(pod, viewWith(view, after)).blockersOn(after).length === 0;
}

/** Preparing a fit looks at every node, so the many pods that are too large, or meant for other nodes, are sifted out first. */
function nodesWorthFitting(
  { unscheduled: { spec } }: UnscheduledPod,
  nodes: readonly Node[],
  view: ClusterView,
): Node[] {
  const unmatched = nodeAffinityFilter({ spec });
  const shortages = resourceFilter({ spec, nominatedOn: () => NONE });
  return nodes.filter(
    (node) =>
      (node.cordoned || node.taints.some((taint) => repels(taint, spec.tolerations))) &&
      unmatched(node).length === 0 &&
      shortages(node, usageOf(view.podsOn(node.name))).length === 0,
  );
}

/** Adds the pods of one shape to each taint of the nodes that blocks them. */
export function addBlocked(blocked: BlockedPods, pods: Siblings, nodes: readonly Node[], view: ClusterView): void {
  const [pod] = pods;
  const candidates = nodesWorthFitting(pod, nodes, view);
  const prepared = candidates.length > 0 ? prepareFit(pod, view) : undefined;
  if (!prepared || prepared.blockers.length > 0) return;
  for (const node of candidates) {
    const miss = { node, blockers: prepared.blockersOn(node) };
    const keys = new Set(node.taints.map((taint) => taint.key));
    if (keys.has(HARD_TAINT)) keys.delete(CORDON_TAINT);
    for (const key of keys) {
      if (!fitsButFor(key, pod, miss, view)) continue;
      const byKey = blocked.get(node.name) ?? new Map<string, readonly UnscheduledPod[]>();
      blocked.set(node.name, byKey.set(key, (byKey.get(key) ?? []).concat(pods)));
    }
  }
}

/** For each of the nodes' taints, the unscheduled pods that would fit there but for that taint and the cordon. */
export function blockedPods(view: ClusterView, nodes: Iterable<Node>): BlockedPods {
  const blocked: BlockedPods = new Map();
  const given = [...nodes];
  for (const pods of given.length > 0 ? groupByShape(view.unscheduledPods()) : [])
    addBlocked(blocked, pods, given, view);
  return blocked;
}
