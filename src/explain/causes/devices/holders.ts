// Who holds the devices that a pod wants, and how they might come free.

import { qualifiedName } from '../../../api/identity.ts';
import type { Pod } from '../../../resources/pod.ts';
import type { ResourceClaim } from '../../../resources/resource-claim.ts';
import type { Tally } from '../../../scheduler/devices/allocate.ts';
import { inventoryOf, type Offer } from '../../../scheduler/devices/inventory.ts';
import { counted, listed } from '../../../text/words.ts';
import type { Facts } from '../../context.ts';
import { kubectl } from '../../fixes/commands.ts';
import type { Options, Remedy } from '../../fixes/remedy.ts';
import { isOverdue, isTerminating } from '../../leavers.ts';
import { givesWayTo } from '../../replicas.ts';

interface Holder {
  readonly claim: ResourceClaim;
  readonly devices: number;
  /** Undefined for one that is not seen. */
  readonly pods: readonly (Pod | undefined)[];
}

interface Named {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
}

const MOST_LEAVERS = 4;

/** Those that hold the most come first. */
export function holdersOf(offers: readonly Offer[], { context: { model, view } }: Facts): Holder[] {
  const counts = new Map<ResourceClaim, number>();
  for (const claim of [...new Set(offers)].flatMap(({ id }) => inventoryOf(model).holders.get(id) ?? []))
    counts.set(claim, (counts.get(claim) ?? 0) + 1);
  const podsOf = ({ users, namespace }: ResourceClaim): Holder['pods'] =>
    users.map(({ name, uid }) => [view.get('Pod', name, namespace)].find((pod) => pod?.uid === uid));
  return [...counts]
    .map(([claim, devices]) => ({ claim, devices, pods: podsOf(claim) }))
    .sort((a, b) => b.devices - a.devices);
}

/** If `discreet`, those of other namespaces are only counted. */
function namesPhrase(all: readonly Named[], own: string, discreet: boolean): string {
  const hidden = all.filter(({ namespace }) => discreet && namespace !== own);
  const names = all
    .filter((one) => !hidden.includes(one))
    .map((one) => `${one.kind} ${one.namespace === own ? one.name : qualifiedName(one)}`);
  const kind = hidden.every((one) => one.kind === 'pod') ? 'pod' : 'claim';
  const others =
    hidden.length === 1 ? `a ${kind} of another namespace` : `${counted(hidden.length, kind)} of other namespaces`;
  return listed([...(hidden.length > 0 ? [others] : []), ...names]);
}

export function usersPhrase(claims: readonly ResourceClaim[], { pod }: Facts, discreet: boolean): string {
  const users = claims.flatMap(({ users, name, namespace }): Named[] => {
    const pods = users.filter(({ isPod }) => isPod).map((user) => ({ kind: 'pod', name: user.name, namespace }));
    return pods.length > 0 ? pods : [{ kind: 'claim', name, namespace }];
  });
  return namesPhrase([...new Map(users.map((one) => [qualifiedName(one), one])).values()], pod.namespace, discreet);
}

/** The fewest of the holders that free enough. */
function enough(holders: readonly Holder[], { needed, free }: Tally): Holder[] | undefined {
  let lack = needed - free.length;
  const chosen = holders.filter(({ devices }) => {
    lack -= devices;
    return lack + devices > 0;
  });
  return lack <= 0 && chosen.flatMap(({ pods }) => pods).length <= MOST_LEAVERS ? chosen : undefined;
}

export function freeDevices(tally: Tally, facts: Facts): Options {
  const { pod, context } = facts;
  const holders = holdersOf(tally.matching, facts);
  const leaving = (mayLeave: (other: Pod) => boolean): { leavers: Pod[]; who: string } | undefined => {
    const movable = holders.filter(
      ({ pods }) => pods.length > 0 && pods.every((one) => one?.nodeName && mayLeave(one)),
    );
    const chosen = enough(movable, tally);
    if (!chosen) return undefined;
    const claims = chosen.map(({ claim }) => claim);
    return { leavers: chosen.flatMap(({ pods }) => pods as Pod[]), who: usersPhrase(claims, facts, true) };
  };
  const ending = leaving(isTerminating);
  if (ending) {
    const { leavers, who } = ending;
    const text = leavers.some((one) => isOverdue(one, context.now))
      ? `find out what keeps ${who} from ending, although the grace period is over`
      : `wait for ${who} to finish terminating`;
    return [{ type: 'await-devices', aim: 'mend', text, leavers, perishable: true }];
  }
  const { leavers, who } = leaving((other) => givesWayTo(pod, other)) ?? {};
  const text = `stop ${who}, of lower priority, since the scheduler preempts no pod for its devices`;
  return leavers ? [{ type: 'make-room', aim: 'change-intent', text, leavers }] : [];
}

/** kube-controller-manager takes the devices from a claim once its last pod has gone. */
export function releaseIdle(tally: Tally, facts: Facts): Remedy[] {
  const isIdle = ({ claim, pods }: Holder): boolean => claim.users.every(({ isPod }) => isPod) && !pods.some(Boolean);
  const idle = facts.context.view.gap('Pod')
    ? undefined
    : enough(holdersOf(tally.matching, facts).filter(isIdle), tally);
  if (!idle) return [];
  const claims = idle.map(({ claim: { name, namespace } }) => ({ kind: 'claim', name, namespace }));
  return [
    {
      type: 'release-claim',
      aim: 'mend',
      text: `find out why kube-controller-manager has not released the devices of ${namesPhrase(claims, facts.pod.namespace, true)}, which no running pod uses`,
      perishable: true,
      commands: () =>
        claims.map(({ name, namespace }) => kubectl('describe', { kind: 'ResourceClaim', name }, namespace)),
    },
  ];
}
