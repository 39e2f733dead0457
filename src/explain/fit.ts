// Tries a pod on every node, and sorts the nodes into groups by what blocks it there.

import type { UnscheduledPod } from '../resources/pod.ts';
import { type PreparedFit, prepareFit } from '../scheduler/fit.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import type { NodeInfo } from '../scheduler/node-info.ts';
import type { NodeBlocker } from '../scheduler/plugins.ts';
import { detailOf, type Nearness, nearnessOf } from './nearness.ts';
import { type AlikeNodes, byFigure, type NodeFit, NodeSet } from './node-set.ts';

export interface Fit extends PreparedFit {
  readonly nodes: NodeSet;
  /** The nodes that would take the pod now. */
  readonly fits: NodeSet;
}

/** A tree with a level for each blocker, so that a node's group is found without building a key. */
interface Branch {
  readonly next: Map<string, Map<string, Branch>>;
  group?: AlikeNodes & Nearness & { readonly positions: number[] };
}

function branchOf({ next }: Branch, blocker: NodeBlocker): Branch {
  // To have none of a resource is not a shortage like another: it marks a node of some other pool.
  const kind = blocker.code === 'InsufficientResource' && blocker.allocatable === 0 ? 'none' : blocker.code;
  const detail = detailOf(blocker);
  let branch = next.get(kind)?.get(detail);
  if (!branch) {
    branch = { next: new Map() };
    next.set(kind, (next.get(kind) ?? new Map()).set(detail, branch));
  }
  return branch;
}

export function fitEverywhere(pod: UnscheduledPod, model: ClusterModel): Fit {
  const prepared = prepareFit(pod, model);
  const root: Branch = { next: new Map() };
  const groups: AlikeNodes[] = [];
  const obstacles = new Float64Array(model.nodes.length);
  const shortfalls = new Float64Array(model.nodes.length);
  // One list serves every node. To pop it keeps its room, where to set its length would not.
  const found: NodeBlocker[] = [];
  model.nodes.forEach((info, position) => {
    while (found.length > 0) found.pop();
    const blockers = prepared.blockersOn(info, found);
    const leaf = blockers.reduce(branchOf, root);
    if (!leaf.group) {
      leaf.group = { blockers: [...blockers], positions: [], ...nearnessOf({ blockers }) };
      groups.push(leaf.group);
    }
    leaf.group.positions.push(position);
    obstacles[position] = leaf.group.obstacles;
    shortfalls[position] = leaf.group.shortfall(blockers);
  });

  const infoAt = (position: number): NodeInfo => model.nodes[position] as NodeInfo;
  const [byObstacles, byShortfall] = [byFigure(obstacles), byFigure(shortfalls)];
  const table = {
    size: model.nodes.length,
    nodeAt: (position: number) => infoAt(position).node,
    fitAt: (position: number): NodeFit => ({
      node: infoAt(position).node,
      blockers: prepared.blockersOn(infoAt(position)),
    }),
    compareNearness: (a: number, b: number) => byObstacles(a, b) || byShortfall(a, b),
  };
  const nodes = new NodeSet(table, groups);
  return { ...prepared, nodes, fits: nodes.where(({ blockers }) => blockers.length + prepared.blockers.length === 0) };
}
