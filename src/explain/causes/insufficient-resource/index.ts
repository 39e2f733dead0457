import { qualifiedName } from '../../../api/identity.ts';
import { podRequests } from '../../../api/requests.ts';
import type { NodeInfo } from '../../../scheduler/node-info.ts';
import { placesOn } from '../../../scheduler/placement.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { isBlockedBy } from '../../misses.ts';
import type { Blocked, NodeSet } from '../../node-set.ts';
import { amountPhrase, sentences } from '../../wording/phrases.ts';
import type { NodeCause, Wording } from '../cause.ts';
import { roomForDaemon } from './daemon-pod.ts';
import { correctUnit, lowerRequests } from './lower-request.ts';
import { freeOf, holdersOf, isTooBig, roomPhrase, type Shortage, shortageOf } from './shortage.ts';
import { describeRequestSource, summarizeShortage } from './summary.ts';

export const insufficientResource: NodeCause<'InsufficientResource'> = {
  detail: ({ resource }) => resource,
  label: ({ resource }) => `not enough free ${resource}`,
  describe: (shortage, wording) => `has ${roomPhrase(shortage, wording)}`,
  answer(shortage, candidates) {
    const { resource, requested } = shortage;
    const pool = poolOf(candidates);
    return {
      summary: (wording) => summarizeShortage(wording, pool, shortage),
      concealed: (facts) =>
        sentences(
          `The pod requests ${amountPhrase(resource, requested)}, and no node that it may run on ${isTooBig(pool, shortage) ? 'is that large' : 'has room for it'}.`,
          describeRequestSource(facts, resource),
        ),
      essence: () => [resource, isTooBig(pool, shortage)],
      evidence: (wording) => (isTooBig(pool, shortage) ? [] : [roomEvidence(wording, pool, shortage)]),
    };
  },
  evidence(facts) {
    const { pod, fit, finding, onNodes } = facts;
    if (!fit.nodes.some((miss) => isBlockedBy(miss, 'InsufficientResource'))) return [];
    const requests = podRequests(pod.unscheduled.spec);
    if (finding.cause(facts) === 'InsufficientResource' && Object.keys(requests).length === 1) return [];
    const node = finding.type === 'scale-down-taint' ? onNodes?.candidates.first.node : undefined;
    const room = node && {
      node: node.name,
      pods: placesOn(facts.context.model.nodeInfo(node.name) as NodeInfo, requests),
    };
    return [{ topic: 'Requests', type: 'requests', requests, room }];
  },
  shortfall: (shortage) => 0.99 * (1 - freeOf(shortage) / shortage.requested),
  options: (shortage, node, facts) => [
    ...roomForDaemon(node, facts),
    correctUnit(facts, shortage) || lowerRequests(facts, shortage),
  ],
  wantsNewNode: () => true,
};

/** The nodes whose room matters. One that the pod's volume cannot reach, say, is beside the point. */
function poolOf(candidates: NodeSet): NodeSet {
  const lacksOnlyRoom = ({ blockers }: Blocked): boolean =>
    blockers.every(({ code }) => code === 'InsufficientResource' || code === 'TooManyPods');
  return lacksOnlyRoom(candidates.first) ? candidates.where(lacksOnlyRoom) : candidates;
}

const ROWS = 3;

function roomEvidence({ pod, context, bounded }: Wording, pool: NodeSet, { resource, requested }: Shortage): Evidence {
  const { name: nearest } = pool.first.node;
  const sums = pool.take(ROWS).map((miss) => ({ node: miss.node.name, shortage: shortageOf(miss, resource) }));
  const holders = holdersOf(context.view.podsOn(nearest), resource)
    .slice(0, ROWS)
    .map((holder) => ({
      name: holder.namespace === pod.namespace ? holder.name : qualifiedName(holder),
      amount: holder.footprint.requests[resource] ?? 0,
      terminating: holder.deletionAt !== undefined,
    }));
  const total = { nodes: pool.size, free: 0, mostOnOne: 0 };
  for (const { name, allocatable } of pool.nodes()) {
    const free = Math.max((allocatable[resource] ?? 0) - (context.model.nodeInfo(name)?.requested[resource] ?? 0), 0);
    total.free += free;
    total.mostOnOne = Math.max(total.mostOnOne, free);
  }
  return { topic: 'Room', type: 'room', resource, requested, bounded, nearest, sums, holders, total };
}
