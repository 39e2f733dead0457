// Gives a workload's waiting replicas their nodes. Like the scheduler, it favours those with the most room.

import { groupBy } from '../../api/group-by.ts';
import { prepareFit } from '../../scheduler/fit.ts';
import type { NodeInfo } from '../../scheduler/node-info.ts';
import { placesOn, roomFinder } from '../../scheduler/placement.ts';
import { pinnedTo } from './admission.ts';
import type { Attempt, Created } from './attempt.ts';
import { takeVolumes } from './claims.ts';
import type { World } from './world.ts';

const isDaemon = ({ workload }: Attempt): boolean => workload.kind === 'DaemonSet';

/** Shares out `count`, each to whichever has the most room left. */
export function levelled(rooms: readonly number[], count: number): number[] {
  const above = (level: number): number => rooms.reduce((sum, room) => sum + Math.max(room - level, 0), 0);
  let [low, high] = [0, rooms.reduce((a, b) => Math.max(a, b), 0)];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (above(middle) <= count) high = middle;
    else low = middle + 1;
  }
  // All are filled until `low` is left, and the first few take one more.
  let spare = low > 0 ? count - above(low) : 0;
  return rooms.map((room) => {
    const extra = room >= low && spare > 0 ? 1 : 0;
    spare -= extra;
    return Math.max(room - low, 0) + extra;
  });
}

function settleAlike(attempt: Attempt, world: World, atHome: boolean): void {
  const { pod } = attempt.first;
  const { model } = world;
  const roomOn = roomFinder(pod, model);
  const settle = (name: string, count: number): void => {
    if (count <= 0) return;
    world.settle(pod, name, count);
    attempt.nodes.add(name);
  };
  if (atHome) {
    attempt.waiting = [...groupBy(attempt.waiting, ({ home }) => home)].flatMap(([home = '', replicas]) => {
      const count = Math.min(Math.max(roomOn(model.nodeInfo(home)), 0), replicas.length);
      settle(home, count);
      return replicas.slice(count);
    });
    return;
  }
  const shares = levelled(model.nodes.map(roomOn), attempt.waiting.length);
  for (const [index, { node }] of model.nodes.entries()) settle(node.name, shares[index] ?? 0);
  attempt.waiting = attempt.waiting.slice(shares.reduce((sum, share) => sum + share, 0));
}

function settleInTurn(attempt: Attempt, world: World, atHome: boolean): void {
  const { requests } = attempt.first.pod.footprint;
  const names = world.model.nodes
    .map((info) => ({ name: info.node.name, room: placesOn(info, requests) }))
    .sort((a, b) => b.room - a.room)
    .map(({ name }) => name);
  let next = 0;
  const nodeFor = ({ pod, home }: Created): NodeInfo | undefined => {
    // A DaemonSet's pod is pinned to its node, so a spread that honours node affinity counts no other.
    const { spec } = pod.unscheduled;
    const prepared = prepareFit(pod, world.model, isDaemon(attempt) && home ? pinnedTo(home, spec) : spec);
    for (let step = 0; prepared.blockers.length === 0 && step < (atHome ? 1 : names.length); step++) {
      const info = world.model.nodeInfo((atHome ? home : names[next++ % names.length]) ?? '');
      if (info && prepared.blockersOn(info).length === 0) return info;
    }
    return undefined;
  };
  const isOrdered = attempt.workload.record?.series?.isOrdered;
  let isFull = false;
  attempt.waiting = attempt.waiting.filter((replica) => {
    const isHopeless = atHome ? replica.home === undefined : isFull && (isOrdered || !replica.hasPast);
    const info = isHopeless ? undefined : nodeFor(replica);
    isFull ||= !info && (isOrdered || !replica.hasPast);
    if (!info) return true;
    world.settle(replica.pod, info.node.name);
    takeVolumes(replica.pod, info.node, world);
    attempt.nodes.add(info.node.name);
    return false;
  });
}

/** `attempts` are in the order in which they get room. */
export function settleAll(attempts: readonly Attempt[], world: World): void {
  const settle = (attempt: Attempt, atHome: boolean): boolean => {
    const before = attempt.waiting.length;
    if (before > 0) (attempt.isAlike ? settleAlike : settleInTurn)(attempt, world, atHome);
    return attempt.waiting.length < before;
  };
  const inOrder = [...attempts.filter(isDaemon), ...attempts.filter((attempt) => !isDaemon(attempt))];
  // A pod that is replaced holds its place until then, so no other workload can count on that.
  for (const attempt of inOrder.filter(({ old }) => old.length > 0)) settle(attempt, true);
  // One may wait for the pods of another, to be near them or to even out a spread.
  let hasMoved = true;
  while (hasMoved) hasMoved = inOrder.map((attempt) => settle(attempt, isDaemon(attempt))).includes(true);
}
