// Karpenter's NodePools, as node groups.

import { groupBy } from '../api/group-by.ts';
import { type Amounts, parseAmounts } from '../api/quantity.ts';
import type { Condition } from '../api/schema/conditions.ts';
import { labelValue } from '../api/selectors.ts';
import { NODE_POOL_LABEL } from '../api/well-known.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Node } from '../resources/node.ts';
import type { NodeClaim } from '../resources/node-claim.ts';
import type { NodePool } from '../resources/node-pool.ts';
import type { GroupFault, GroupObject, NodeGroup } from './group.ts';

export interface PoolGroup extends NodeGroup {
  readonly object: GroupObject;
  readonly pool: NodePool;
  /** The claims that have no node yet, oldest first. */
  readonly inFlight: readonly NodeClaim[];
  /** What counts against its limits, with `nodes` as one more resource. */
  readonly used: Amounts;
}

export function poolNameOf({ labels }: Node): string | undefined {
  return labelValue(labels, NODE_POOL_LABEL);
}

export function poolObject(name: string): GroupObject {
  return { kind: 'NodePool', resource: 'nodepools.karpenter.sh', namespace: '', name };
}

/** Why the cloud has not made the claim's machine. Every condition starts as Unknown, which is no failure. */
export function launchFailureOf({ unmet }: NodeClaim): Condition | undefined {
  return unmet.find(({ type, reason }) => type === 'Launched' && reason !== '' && reason !== 'AwaitingReconciliation');
}

/** Highest weight first, and then by name, descending. */
function inOrderOfTrial(a: NodePool, b: NodePool): number {
  return b.weight - a.weight || (a.name < b.name ? 1 : -1);
}

function faultOf({ deleting, unmet }: NodePool, inFlight: readonly NodeClaim[]): GroupFault | undefined {
  const from = (type: GroupFault['type'], condition: Condition | undefined): GroupFault | undefined =>
    condition && { type, code: condition.reason, message: condition.message };
  if (deleting) return { type: 'unusable', code: 'Deleting', message: 'it is being deleted' };
  const readiness = unmet.filter(({ type }) => type !== 'NodeRegistrationHealthy');
  // It is Unknown until a node has joined, and no part of Ready.
  const registration = unmet.find(({ type, status }) => type === 'NodeRegistrationHealthy' && status === 'False');
  return (
    from('unusable', readiness.find(({ status }) => status === 'False') ?? readiness[0]) ??
    from('backoff', inFlight.map(launchFailureOf).findLast(Boolean) ?? registration)
  );
}

/** The pool's own sum stands in for the nodes and claims that cannot be seen. */
function usedBy(pool: NodePool, machines: readonly { readonly capacity: Amounts }[]): Amounts {
  const used: Record<string, number> = { nodes: machines.length };
  for (const { capacity } of machines)
    for (const resource in capacity) used[resource] = (used[resource] ?? 0) + (capacity[resource] ?? 0);
  for (const resource in pool.used) used[resource] = Math.max(used[resource] ?? 0, pool.used[resource] ?? 0);
  return used;
}

function groupOf(pool: NodePool, nodes: readonly Node[], claims: readonly NodeClaim[]): PoolGroup {
  const inFlight = claims.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
  const { nodes: most, ...limits } = parseAmounts(pool.limits);
  const used = usedBy(pool, [...nodes.filter(({ deleting }) => !deleting), ...inFlight]);
  return {
    id: pool.name,
    name: pool.name,
    object: poolObject(pool.name),
    pool,
    nodes,
    size: { current: nodes.length, target: used.nodes ?? 0, min: pool.replicas, max: pool.replicas ?? most },
    limits,
    fault: faultOf(pool, inFlight),
    growingSince: inFlight[0]?.createdAt,
    inFlight,
    used,
  };
}

/** In the order in which Karpenter tries them. */
export function poolGroups(view: ClusterView): PoolGroup[] {
  if (view.count('NodePool') === 0) return [];
  const nodes = groupBy(view.list('Node'), poolNameOf);
  const inFlight = [...view.list('NodeClaim')].filter(({ nodeName, deleting }) => !nodeName && !deleting);
  const claims = groupBy(inFlight, ({ pool }) => pool);
  return [...view.list('NodePool')]
    .sort(inOrderOfTrial)
    .map((pool) => groupOf(pool, nodes.get(pool.name) ?? [], claims.get(pool.name) ?? []));
}
