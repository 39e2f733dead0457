// One full node is no reason to cut what a DaemonSet requests on all of them, so these come first.

import type { Node } from '../../../resources/node.ts';
import type { Facts } from '../../context.ts';
import type { Options } from '../../fixes/remedy.ts';
import { nodePhrase, numeral } from '../../wording/phrases.ts';
import { makeRoom } from './make-room.ts';

/** Only the system's own classes are higher. */
const HIGHEST_PRIORITY = 1_000_000_000;

export function roomForDaemon(node: Node, facts: Facts): Options {
  const { pod, fit, context } = facts;
  const info = pod.owner?.kind === 'DaemonSet' && context.model.nodeInfo(node.name);
  const room = info && makeRoom(facts, { node, blockers: fit.blockersOn(info) });
  if (!room) return [];
  const { leavers = [] } = room;
  const highest = Math.max(...leavers.map(({ footprint }) => footprint.priority));
  return [
    room,
    highest >= pod.footprint.priority &&
      highest < HIGHEST_PRIORITY && {
        type: 'raise-priority',
        aim: 'change-intent',
        text: `give the DaemonSet a priority class above ${numeral(highest)}, so that the scheduler may evict pods from ${nodePhrase(node.name)} for it`,
        provisos: ['it should outrank such pods on every node'],
        namesNode: true,
        isOwners: true,
        leavers,
      },
  ];
}
