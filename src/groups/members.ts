// Sorts the nodes into Cluster Autoscaler's groups. It guesses further than a verdict on a taint may.

import { CLUSTER_API_NAMESPACE, CLUSTER_API_OWNER, NODE_POOL_LABEL } from '../api/well-known.ts';
import { joinerOf, labelValuesFor } from '../autoscaler/membership.ts';
import type { ClusterView } from '../cluster/view.ts';
import { type Machine, machineNamedBy } from '../resources/machine.ts';
import type { Node } from '../resources/node.ts';

/** `registered` is how many nodes the autoscaler counts in it, if it says. */
interface Named {
  readonly id: string;
  readonly registered: number | undefined;
}

const POOL_KEY = /pool|group/i;
const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

/** A label whose values are the groups' names. It must be on as many nodes as some group has, or be named as a pool's. */
function byLabel(groups: readonly Named[], nodes: readonly Node[]): Map<string, readonly Node[]> {
  const byValue = new Map(groups.flatMap((group) => labelValuesFor(group.id).map((value) => [value, group])));
  const byKey = new Map<string, Map<Named, Node[]>>();
  for (const node of byValue.size > 0 ? nodes : []) {
    for (const key in node.labels) {
      const group = byValue.get(node.labels[key] ?? '');
      if (!group) continue;
      const members = byKey.get(key) ?? new Map<Named, Node[]>();
      if (!members.get(group)?.push(node)) byKey.set(key, members.set(group, [node]));
    }
  }
  const found = new Map<string, readonly Node[]>();
  for (const [key, members] of byKey) {
    const isBorneOut = [...members].some(([{ registered }, { length }]) => registered === length);
    if (!isBorneOut && !POOL_KEY.test(key)) continue;
    for (const [{ id, registered }, own] of members)
      if (!found.has(id) || own.length === registered) found.set(id, own);
  }
  return found;
}

/** What `groupOf` says of a node that is Karpenter's. */
const OF_A_POOL = Symbol();

interface Joined {
  readonly ids: string;
  readonly nodes: readonly Node[];
  /** For each of the nodes: the name of its Machine, and its group. */
  readonly machineNames: readonly (string | undefined)[];
  readonly groups: readonly (string | undefined | typeof OF_A_POOL)[];
  readonly machines: ReadonlySet<Machine>;
}

/** The nodes are sorted again whenever one of them changes, so only those that have changed are joined again. */
const lastJoined = new WeakMap<ClusterView, Joined>();

function joined(ids: readonly string[], view: ClusterView): Joined {
  const [key, nodes, machines] = [ids.join(), [...view.list('Node')], new Set(view.list('Machine'))];
  const last = lastJoined.get(view)?.ids === key ? lastJoined.get(view) : undefined;
  const changed = [...machines, ...(last?.machines ?? [])].filter(
    (one) => machines.has(one) !== last?.machines.has(one),
  );
  const changedNames = new Set<string | undefined>(changed.map(({ name }) => name));
  const isKnown = (at: number): boolean =>
    last?.nodes[at] === nodes[at] && (changed.length === 0 || !changedNames.has(last?.machineNames[at]));
  const groupsOf = joinerOf(ids, view);
  const groupOf = (node: Node): Joined['groups'][number] => {
    if (NODE_POOL_LABEL in node.labels) return OF_A_POOL;
    // A MachinePool may have no Machines, and then its nodes name only the pool.
    const pool = `MachinePool/${node.annotations[CLUSTER_API_NAMESPACE]}/${node.annotations[CLUSTER_API_OWNER]}`;
    return groupsOf(node)[0] ?? ids.find((id) => id === pool);
  };
  const result = {
    ids: key,
    nodes,
    machines,
    machineNames: nodes.map((node, at) => (isKnown(at) ? last?.machineNames[at] : machineNamedBy(node)?.name)),
    groups: nodes.map((node, at) => (isKnown(at) ? last?.groups[at] : groupOf(node))),
  };
  lastJoined.set(view, result);
  return result;
}

/** By the id of the group. A group whose nodes cannot be told has no entry. */
export function membersOf(groups: readonly Named[], view: ClusterView): Map<string | undefined, readonly Node[]> {
  const { nodes, groups: ofNodes } = joined(
    groups.map(({ id }) => id),
    view,
  );
  const members = new Map<string | undefined, Node[]>();
  for (const [at, node] of nodes.entries()) {
    const id = ofNodes[at];
    if (id !== OF_A_POOL && !members.get(id)?.push(node)) members.set(id, [node]);
  }
  const unjoined = (): Named[] => groups.filter(({ id, registered }) => registered && !members.has(id));
  const strays = members.get(undefined) ?? [];
  const labelled = byLabel(unjoined(), strays);
  for (const [id, own] of labelled) members.set(id, [...own]);

  // The last group has the last workers, if their number is right.
  const taken = new Set([...labelled.values()].flat());
  const rest = strays.filter((node) => !taken.has(node) && !CONTROL_PLANE_LABELS.some((key) => key in node.labels));
  const [last, another] = unjoined();
  members.delete(undefined);
  members.set(last && !another && last.registered === rest.length ? last.id : undefined, rest);
  return members;
}
