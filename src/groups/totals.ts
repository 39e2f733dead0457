// Cluster Autoscaler's limits on the whole cluster. Every node counts, in a group or not, and so does one on its way.

import { GIBIBYTE } from '../api/quantity.ts';
import type { ClusterLimit } from '../autoscaler/settings.ts';
import type { Node } from '../resources/node.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import { gpusOn, gpuTypeOf } from './gpus.ts';
import type { GroupTemplate, NodeGroup } from './group.ts';

export type Totals = ReadonlyMap<ClusterLimit, number>;

/** So many more nodes like this one. */
export type Addition = readonly [node: Node, count: number];

export interface Excess {
  readonly limit: ClusterLimit;
  /** The least figure that would do. */
  readonly needed: number;
}

function shareOf({ of, gpuType }: ClusterLimit, node: Node): number {
  const { capacity } = node;
  switch (of) {
    case 'nodes':
      return 1;
    case 'cpu':
      return Math.ceil((capacity.cpu ?? 0) / 1000);
    case 'memory':
      return (capacity.memory ?? 0) / GIBIBYTE;
    case 'gpu':
      return gpuTypeOf(node) === gpuType ? gpusOn(node) : 0;
  }
}

function sumOf(limit: ClusterLimit, additions: readonly Addition[]): number {
  return additions.reduce((sum, [node, count]) => sum + count * shareOf(limit, node), 0);
}

export function totalsOf(
  limits: readonly ClusterLimit[],
  { nodes }: ClusterModel,
  groups: readonly { readonly group: NodeGroup; readonly template: GroupTemplate | undefined }[],
): Totals {
  const arriving = groups.flatMap(({ group: { size }, template }): Addition[] =>
    template && size.target > size.current ? [[template.node, size.target - size.current]] : [],
  );
  const totalOf = (limit: ClusterLimit): number =>
    nodes.reduce((sum, { node }) => sum + shareOf(limit, node), sumOf(limit, arriving));
  return new Map(limits.map((limit) => [limit, totalOf(limit)]));
}

/** The limits that forbid these nodes. */
export function excessesOf(totals: Totals, additions: readonly Addition[]): Excess[] {
  return [...totals].flatMap(([limit, total]) => {
    const more = sumOf(limit, additions);
    return more > 0 && total + more > limit.max ? [{ limit, needed: Math.ceil(total + more) }] : [];
  });
}
