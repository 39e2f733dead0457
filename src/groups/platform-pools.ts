// The pools of EKS, GKE and AKS. The platform itself puts a pool's name in a label, and in the name of each of its groups.

import { EKS_NODE_GROUP } from '../api/well-known.ts';
import { shortNameOf } from './autoscaler-groups.ts';
import type { NodeGroup } from './group.ts';

export const GKE_POOL = 'cloud.google.com/gke-nodepool';

interface Platform {
  /** Captures the part of a group's name that holds its pool's. */
  readonly name: RegExp;
  mayName(part: string, pool: string): boolean;
}

/** From this length on, EKS may have cut a name short. */
const LONG_NAME = 30;

const AKS: Platform = { name: /^aks-(.+)-\d{8}-vmss$/, mayName: (part, pool) => part === pool };
const EKS: Platform = {
  name: /^eks-(.+)$/,
  mayName: (part, pool) => (part.length < LONG_NAME ? pool === part : pool.startsWith(part)),
};
// The cluster's name comes first, and both may be cut short.
const GKE: Platform = {
  name: /^gke-(.+)-[\da-f]{8}-grp$/,
  mayName: (part, pool) => [...part.matchAll(/-/g)].some(({ index }) => pool.startsWith(part.slice(index + 1))),
};

const PLATFORMS = new Map([
  [EKS_NODE_GROUP, EKS],
  [GKE_POOL, GKE],
  ['kubernetes.azure.com/agentpool', AKS],
  ['agentpool', AKS],
]);

export function isPlatformPoolKey(key: string): boolean {
  return PLATFORMS.has(key);
}

export function isGke({ id }: NodeGroup): boolean {
  return GKE.name.test(shortNameOf(id));
}

/** False only if its nodes, or else its name, show that the group is of another pool. */
export function mayBeOfPool({ id, nodes: [node] }: NodeGroup, key: string, pool: string): boolean {
  if (node) return node.labels[key] === pool;
  const platform = PLATFORMS.get(key);
  const part = platform?.name.exec(shortNameOf(id))?.[1];
  return !platform || part === undefined || platform.mayName(part, pool);
}
