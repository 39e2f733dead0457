// Which of the autoscaler's groups a node is in. Nothing in the API says so outright, and each platform has its own join.

import { groupBy } from '../api/group-by.ts';
import { CLUSTER_API_OWNER, EKS_NODE_GROUP, INSTANCE_TYPE } from '../api/well-known.ts';
import type { ClusterView } from '../cluster/view.ts';
import { machineNamedBy } from '../resources/machine.ts';
import type { Node } from '../resources/node.ts';
import type { ReportedGroup } from './status-groups.ts';

export interface Membership {
  readonly group: ReportedGroup;
  /** The nodes that the same join puts in that group. */
  members(): readonly Node[];
}

/** A node is in the group whose key is one of its own. */
interface Join {
  ofGroup(name: string): string | undefined;
  ofNode(node: Node, view: ClusterView): readonly string[];
}

/** Kubernetes names an object after its owner, with a suffix. */
const ownerNameOf = (name: string): string => name.replace(/-[^-]+$/, '');

export const withoutUuid = (name: string): string => name.replace(/-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/, '');

const eks: Join = {
  ofGroup: (name) => (name.startsWith('eks-') ? withoutUuid(name).slice('eks-'.length) : undefined),
  ofNode: ({ labels }) => [labels[EKS_NODE_GROUP] ?? []].flat(),
};

// One group for each zone. The pool's name is cut short in it, so the label is of no use.
const gke: Join = {
  ofGroup: (name) => /\/instanceGroups\/([^/]+)-grp$/.exec(name)?.[1],
  ofNode: ({ name }) => Array.from(name.matchAll(/-/g), ({ index }) => name.slice(0, index)),
};

const azureScaleSet: Join = {
  ofGroup: (name) => name.toLowerCase(),
  ofNode: ({ scaleSet }) => (scaleSet === undefined ? [] : [scaleSet.toLowerCase()]),
};

const azurePool: Join = {
  ofGroup: (name) => name.replace(/-\d{8}-vmss$/, ''),
  ofNode({ scaleSet, labels }) {
    const pool = scaleSet === undefined ? (labels['kubernetes.azure.com/agentpool'] ?? labels.agentpool) : undefined;
    return pool === undefined ? [] : [`aks-${pool}`, `${pool}/${labels[INSTANCE_TYPE]}`];
  },
};

const machineApi: Join = {
  ofGroup(id) {
    const [kind, namespace, name] = id.split('/');
    return name && `${kind === 'MachineDeployment' ? 'deployment' : 'owner'}/${namespace}/${name}`;
  },
  ofNode(node, view) {
    const reference = machineNamedBy(node);
    if (!reference) return [];
    const { name, namespace } = reference;
    const machine = view.get('Machine', name, namespace);
    const read = machine?.state === 'found' ? machine : undefined;
    // Only the Machines of nodes in question are read.
    const owner = read?.owner ?? node.annotations[CLUSTER_API_OWNER] ?? ownerNameOf(name);
    return [`owner/${namespace}/${owner}`, `deployment/${namespace}/${read?.deployment ?? ownerNameOf(owner)}`];
  },
};

const JOINS = [eks, gke, azureScaleSet, azurePool, machineApi];

/** Gives the names of the groups that the platforms' joins put a node in. */
export function joinerOf(names: readonly string[], view: ClusterView): (node: Node) => string[] {
  const indexes = JOINS.map((join) => ({ join, byKey: groupBy(names, join.ofGroup) })).filter(
    ({ byKey }) => byKey.size > Number(byKey.has(undefined)),
  );
  return (node) => {
    const found: string[] = [];
    for (const { join, byKey } of indexes)
      for (const key of join.ofNode(node, view)) found.push(...(byKey.get(key) ?? []));
    return found;
  };
}

/** The values that a label which names the group might have. */
export function labelValuesFor(groupName: string): string[] {
  return [groupName, groupName.slice(groupName.lastIndexOf('/') + 1)];
}

/** For a view that does not change meanwhile. Thousands of nodes may ask, so each group's members are sought once. */
export class Memberships {
  readonly #groups: readonly ReportedGroup[];
  readonly #view: ClusterView;
  readonly #groupsOf: (node: Node) => string[];
  readonly #known = new Map<ReportedGroup, Map<string, Membership>>();

  constructor(groups: readonly ReportedGroup[], view: ClusterView) {
    this.#groups = groups;
    this.#view = view;
    this.#groupsOf = joinerOf(
      groups.map(({ name }) => name),
      view,
    );
  }

  /** Usually one. None where the node's group cannot be told, and several where the signs disagree. */
  of(node: Node): Membership[] {
    const own = this.#groupsOf(node);
    const joined = this.#groups
      .filter(({ name }) => own.includes(name))
      .map((group) => this.#membership(group, '', (other) => this.#groupsOf(other).includes(group.name)));
    return joined.length > 0 ? joined : this.#byLabel(node);
  }

  /** A label whose value is the group's name, and which is on just as many nodes as the group has. */
  #byLabel(node: Node): Membership[] {
    const values = new Set(Object.values(node.labels));
    return this.#groups.flatMap((group) => {
      const value = labelValuesFor(group.name).find((name) => values.has(name));
      const keys = value === undefined ? [] : Object.keys(node.labels).filter((key) => node.labels[key] === value);
      return keys
        .map((key) => this.#membership(group, `${key}=${value}`, ({ labels }) => labels[key] === value))
        .filter(({ members }) => members().length === group.registered);
    });
  }

  #membership(group: ReportedGroup, join: string, includes: (node: Node) => boolean): Membership {
    const byJoin = this.#known.get(group) ?? new Map<string, Membership>();
    let found: readonly Node[] | undefined;
    const members = (): readonly Node[] => {
      found ??= [...this.#view.list('Node')].filter(includes);
      return found;
    };
    const membership = byJoin.get(join) ?? { group, members };
    this.#known.set(group, byJoin.set(join, membership));
    return membership;
  }
}
