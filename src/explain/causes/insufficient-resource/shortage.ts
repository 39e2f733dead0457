// The sum behind a shortage of one resource on one node.

import type { Pod } from '../../../resources/pod.ts';
import type { BlockerOf } from '../../../scheduler/plugins.ts';
import { formatAmount } from '../../amounts.ts';
import { blockersOf } from '../../misses.ts';
import type { Blocked, NodeSet } from '../../node-set.ts';
import { withResource } from '../../wording/phrases.ts';
import type { Wording } from '../cause.ts';

export type Shortage = BlockerOf<'InsufficientResource'>;
type Figure = 'allocatable' | 'used' | 'nominated' | 'free' | 'short';

export function shortageOf(miss: Blocked, resource: string): Shortage | undefined {
  return blockersOf(miss, 'InsufficientResource').find((one) => one.resource === resource);
}

export function isTooBig(pool: NodeSet, { resource, requested }: Shortage): boolean {
  return !pool.someNode(({ allocatable }) => (allocatable[resource] ?? 0) >= requested);
}

export function freeOf({ allocatable, used }: Shortage): number {
  return Math.max(allocatable - used, 0);
}

/** The sum behind a shortfall. Each figure is rounded so that the room never looks larger than it is. */
export function figuresOf(blocker: Shortage): Record<Figure, string> {
  const { resource, requested, allocatable, used, nominated } = blocker;
  // "6 allocatable, 4950m requested" cannot be subtracted at a glance.
  const inMillicores = resource === 'cpu' && [requested, allocatable, used].some((amount) => amount % 1000 !== 0);
  const show = (amount: number, round: (figure: number) => number): string =>
    inMillicores && amount > 0 ? `${amount}m` : formatAmount(resource, amount, round);
  return {
    allocatable: show(allocatable, Math.floor),
    used: show(used, Math.ceil),
    nominated: show(nominated, Math.ceil),
    free: show(freeOf(blocker), Math.floor),
    short: show(requested + used - allocatable, Math.ceil),
  };
}

/** "7.46Gi free (18.46Gi allocatable, 11Gi already requested), 546Mi short". `named` adds "of memory". */
export function roomPhrase(blocker: Shortage, { bounded }: Wording, named = true): string {
  if (blocker.allocatable === 0) return `no ${blocker.resource} at all`;
  const { allocatable, used, nominated, free, short } = figuresOf(blocker);
  const some = `${bounded ? 'at most ' : ''}${named ? withResource(free, blocker.resource) : free}`;
  const none = named ? `no ${blocker.resource}` : 'none';
  const kept = blocker.nominated > 0 ? `, ${nominated} of that for nominated pods` : '';
  const sum = blocker.used > 0 ? ` (${allocatable} allocatable, ${used} already requested${kept})` : '';
  return `${freeOf(blocker) > 0 ? some : none} free${sum}, ${short} short`;
}

/** The pods that request the resource, the largest request first. */
export function holdersOf(pods: readonly Pod[], resource: string): Pod[] {
  const held = ({ footprint }: Pod): number => footprint.requests[resource] ?? 0;
  return pods.filter((pod) => held(pod) > 0).sort((a, b) => held(b) - held(a) || (a.name < b.name ? -1 : 1));
}
