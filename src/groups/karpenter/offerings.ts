// The catalogue of instance types is not in the API. What is known of it is the nodes that have come from it.

import { groupBy } from '../../api/group-by.ts';
import { memoized } from '../../api/memoized.ts';
import { ZONE } from '../../api/places.ts';
import { ARCHITECTURE, INSTANCE_TYPE } from '../../api/well-known.ts';
import type { Node } from '../../resources/node.ts';
import type { NodePool } from '../../resources/node-pool.ts';
import type { PoolGroup } from '../node-pools.ts';
import { CAPACITY_TYPE } from './labels.ts';

/** A kind of machine that has been launched in some zone, and a node that is one. */
export interface Offering {
  readonly like: Node;
  /** That node is the pool's, and not another's. */
  readonly isOwn: boolean;
}

const kindOf = memoized(({ labels, capacity }: Node): string => {
  // Machines of one type differ a little in memory, and a node offers its devices only once their plugin runs.
  const size = INSTANCE_TYPE in labels ? Object.keys(capacity).filter((name) => capacity[name]) : capacity;
  return JSON.stringify([size, [INSTANCE_TYPE, ZONE, CAPACITY_TYPE, ARCHITECTURE].map((key) => labels[key])]);
});

function catalogueOf({ name, nodeClass }: NodePool): string {
  return nodeClass?.name ? JSON.stringify(nodeClass) : name;
}

function byKind(nodes: readonly Node[]): Map<string, Node> {
  const found = new Map<string, Node>();
  for (const node of nodes) if (node.allocatable.cpu) found.set(kindOf(node), node);
  return found;
}

/** For each pool, its own and then those of the pools that share its NodeClass, and so its catalogue. */
export function seenOfferings(groups: readonly PoolGroup[]): ReadonlyMap<PoolGroup, readonly Offering[]> {
  const offerings = new Map<PoolGroup, Offering[]>();
  for (const kin of groupBy(groups, ({ pool }) => catalogueOf(pool)).values()) {
    const owned = kin.map((group) => ({ group, own: byKind(group.nodes) }));
    const all = [...new Map(owned.flatMap(({ own }) => [...own]))];
    for (const { group, own } of owned)
      offerings.set(group, [
        ...[...own.values()].map((like) => ({ like, isOwn: true })),
        ...all.filter(([kind]) => !own.has(kind)).map(([, like]) => ({ like, isOwn: false })),
      ]);
  }
  return offerings;
}
