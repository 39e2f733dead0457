// How much of a node its daemons take, which no other pod can ever have.

import { qualifiedName } from '../../api/identity.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { daemonsRunningOn } from '../../groups/daemons.ts';
import type { Node } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import { requestedBy } from '../../scheduler/node-info.ts';
import { listed } from '../../text/words.ts';
import { formatAmount } from '../amounts.ts';
import { holdersOf } from '../causes/insufficient-resource/shortage.ts';

/** What is left of the resource on the node when only its daemons run. */
export function roomBesideDaemons(node: Node, resource: string, view: ClusterView): number {
  return (node.allocatable[resource] ?? 0) - (requestedBy(daemonsRunningOn(node, view))[resource] ?? 0);
}

/** The largest first. */
export function daemonsHolding(node: Node, resource: string, view: ClusterView): Pod[] {
  return holdersOf(daemonsRunningOn(node, view), resource);
}

/** It may be written on a tenant's pod, so it is never the pod's own name. */
export function daemonPhrase({ owner, namespace }: Pod): string {
  return owner?.kind === 'DaemonSet' ? `DaemonSet ${qualifiedName({ namespace, name: owner.name })}` : 'a static pod';
}

/** "DaemonSet agents/scanner takes 1200m of its 1930m" */
export function daemonSharePhrase(node: Node, resource: string, view: ClusterView): string {
  const holders = daemonsHolding(node, resource, view);
  const amount = (figure = 0): string => formatAmount(resource, figure);
  const whole = `${amount(requestedBy(holders)[resource])} of its ${amount(node.allocatable[resource])}`;
  const [only] = holders;
  if (only && holders.length === 1) return `${daemonPhrase(only)} takes ${whole}`;
  const shares = holders.map((pod) => `${daemonPhrase(pod)} (${amount(pod.footprint.requests[resource])})`);
  return `${listed(shares, 2)} take ${whole}`;
}
