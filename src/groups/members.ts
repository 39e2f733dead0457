// Sorts the nodes into Cluster Autoscaler's groups. It guesses further than a verdict on a taint may.

import { groupBy } from '../api/group-by.ts';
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

/** Undefined where the group cannot be told. */
type Members = ReadonlyMap<string | undefined, readonly Node[]>;

/** What a node's group is said to be if the node is Karpenter's. */
const OF_A_POOL = Symbol();

interface Joined {
  readonly node: Node;
  readonly machineName: string | undefined;
  readonly group: string | undefined | typeof OF_A_POOL;
}

interface Joining {
  readonly ids: string;
  join(node: Node): Joined;
  readonly machines: ReadonlySet<Machine>;
  readonly nodes: readonly Joined[];
  readonly members: Members;
}

/** The nodes are sorted again whenever one of them changes, so only those that have changed are joined again. */
const lastJoining = new WeakMap<ClusterView, Joining>();

function joinerTo(ids: readonly string[], view: ClusterView): (node: Node) => Joined {
  const groupsOf = joinerOf(ids, view);
  const groupOf = (node: Node): Joined['group'] => {
    if (NODE_POOL_LABEL in node.labels) return OF_A_POOL;
    // A MachinePool may have no Machines, and then its nodes name only the pool.
    const pool = `MachinePool/${node.annotations[CLUSTER_API_NAMESPACE]}/${node.annotations[CLUSTER_API_OWNER]}`;
    return groupsOf(node)[0] ?? ids.find((id) => id === pool);
  };
  return (node) => ({ node, machineName: machineNamedBy(node)?.name, group: groupOf(node) });
}

/** A group in which nothing has changed keeps its list, so that what is known of that list holds too. */
function joined(ids: readonly string[], view: ClusterView): Members {
  const [key, machines] = [ids.join(), new Set(view.list('Machine'))];
  const last = lastJoining.get(view)?.ids === key ? lastJoining.get(view) : undefined;
  const join = last?.join ?? joinerTo(ids, view);
  const changed = [...machines, ...(last?.machines ?? [])].filter(
    (one) => machines.has(one) !== last?.machines.has(one),
  );
  const changedMachines = new Set<string | undefined>(changed.map(({ name }) => name));
  const [before, stale] = [last?.nodes ?? [], new Set<Joined['group']>()];
  let next = 0;
  // A view keeps its order, and puts a new node last. Were it not so, more would be joined again, to the same end.
  const nodes = Array.from(view.list('Node')).map((node) => {
    while (next < before.length && before[next]?.node !== node && before[next]?.node.name !== node.name)
      stale.add(before[next++]?.group);
    const known = before[next++];
    if (known?.node === node && (changed.length === 0 || !changedMachines.has(known.machineName))) return known;
    const fresh = join(node);
    stale.add(fresh.group).add((known ?? fresh).group);
    return fresh;
  });
  for (const { group } of before.slice(next)) stale.add(group);

  const members = new Map([...(last?.members ?? [])].filter(([id]) => !stale.has(id)));
  const sortedAgain = groupBy(
    (stale.size > 0 ? nodes : []).filter(({ group }) => stale.has(group)),
    ({ group }) => group,
  );
  for (const [id, own] of sortedAgain)
    if (id !== OF_A_POOL)
      members.set(
        id,
        own.map(({ node }) => node),
      );
  lastJoining.set(view, { ids: key, join, machines, nodes, members });
  return members;
}

/** By the id of the group. A group whose nodes cannot be told has no entry. */
export function membersOf(groups: readonly Named[], view: ClusterView): Members {
  const ids = groups.map(({ id }) => id);
  const members = new Map(joined(ids, view));
  const unjoined = (): Named[] => groups.filter(({ id, registered }) => registered && !members.has(id));
  const strays = members.get(undefined) ?? [];
  const labelled = byLabel(unjoined(), strays);
  for (const [id, own] of labelled) members.set(id, own);

  // The last group has the last workers, if their number is right.
  const taken = new Set([...labelled.values()].flat());
  const rest = strays.filter((node) => !taken.has(node) && !CONTROL_PLANE_LABELS.some((key) => key in node.labels));
  const [last, another] = unjoined();
  members.delete(undefined);
  members.set(last && !another && last.registered === rest.length ? last.id : undefined, rest);
  return members;
}
