// Closes a shortfall on one node by having other pods leave it.

import type { Pod } from '../../../resources/pod.ts';
import { counted, listed } from '../../../text/words.ts';
import type { Facts } from '../../context.ts';
import type { Fix, Remedy } from '../../fixes/remedy.ts';
import { isOverdue } from '../../leavers.ts';
import { blockersOf } from '../../misses.ts';
import type { NodeFit } from '../../node-set.ts';
import { givesWayTo, isMovable, isReplicaOf } from '../../replicas.ts';
import { amountsPhrase, nodePhrase } from '../../wording/phrases.ts';
import { holdersOf, type Shortage } from './shortage.ts';

const MAX_PODS_TO_MOVE = 3;

/** A fix that was found for a like pod of another owner may move this pod's own replicas, and then cannot be shared. */
export function displacesReplicaOf(pod: Pod, { remedies }: Fix): boolean {
  const leavers = remedies.flatMap(({ type, leavers = [] }) => (type === 'make-room' ? leavers : []));
  return leavers.some((other) => other.deletionAt === undefined && isReplicaOf(pod, other));
}

/** The fewest of `movable` that make room together with the terminating pods, if a few do. */
function fewestToLeave(miss: NodeFit, terminating: readonly Pod[], movable: readonly Pod[]): Pod[] | undefined {
  const moving: Pod[] = [];
  for (const shortage of blockersOf(miss, 'InsufficientResource')) {
    const held = ({ footprint }: Pod): number => footprint.requests[shortage.resource] ?? 0;
    for (let lack = lackWithout([...terminating, ...moving], shortage); lack > 0; ) {
      const holders = holdersOf(movable, shortage.resource).filter((pod) => !moving.includes(pod));
      const next = holders.findLast((pod) => held(pod) >= lack) ?? holders[0];
      if (!next || moving.length === MAX_PODS_TO_MOVE) return undefined;
      moving.push(next);
      lack -= held(next);
    }
  }
  return moving;
}

function lackWithout(pods: readonly Pod[], { resource, requested, allocatable, used }: Shortage): number {
  return pods.reduce(
    (lack, { footprint }) => lack - (footprint.requests[resource] ?? 0),
    requested + used - allocatable,
  );
}

/** Only a pod of lower priority is told to give way. Any other is no more than named as the holder. */
export function makeRoom({ pod, context }: Facts, miss: NodeFit): Remedy | undefined {
  const residents = context.view.podsOn(miss.node.name).filter(isMovable);
  const terminating = residents.filter((one) => one.deletionAt !== undefined && !isOverdue(one, context.now));
  const others = residents.filter((one) => one.deletionAt === undefined && !isReplicaOf(pod, one));
  const lower = others.filter((one) => givesWayTo(pod, one));
  const yielding = fewestToLeave(miss, terminating, lower);
  const moving = yielding ?? fewestToLeave(miss, terminating, others);
  if (!moving?.length) return undefined;
  const target = nodePhrase(miss.node.name);
  const wait = `wait for ${counted(terminating.length, 'terminating pod')} to leave`;
  const missing = Object.fromEntries(
    blockersOf(miss, 'InsufficientResource').map((one) => [one.resource, lackWithout(terminating, one)]),
  );
  const names = listed(moving.map(({ name }) => `pod ${name}`));
  const named = yielding
    ? `, for instance by shrinking or moving ${names}`
    : `, where ${names} ${moving.length === 1 ? 'holds' : 'hold'} that much`;
  const how = moving.every(({ namespace }) => namespace === pod.namespace) ? named : '';
  const text = `free ${amountsPhrase(missing, Math.ceil)} on ${target}${how}${terminating.length > 0 ? `, and ${wait}` : ''}`;
  return { type: 'make-room', aim: 'change-intent', text, namesNode: true, leavers: [...terminating, ...moving] };
}
