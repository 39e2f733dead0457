// What Karpenter has said about a pod, and about the claims that it made for it.

import { groupBy } from '../../../api/group-by.ts';
import { memoized } from '../../../api/memoized.ts';
import type { ClusterView } from '../../../cluster/view.ts';
import { decodeMessage } from '../../../messages/index.ts';
import { decodeNoNewNode, poolNamedBy } from '../../../messages/karpenter.ts';
import type { Reason } from '../../../messages/message.ts';
import type { ClusterEvent } from '../../../resources/event.ts';
import { MINUTE } from '../../../text/time.ts';
import type { DiagnosisContext } from '../../context.ts';
import { eventsOf, newestFirst } from '../../events.ts';
import type { Situation } from '../scale-up.ts';

export interface Nomination {
  readonly claim: string | undefined;
  readonly node: string | undefined;
  readonly since: number;
  readonly at: number;
}

export interface Word {
  /** When it last said anything of the pod. */
  readonly at: number | undefined;
  /** It has spoken lately enough for that to be what it thinks now. */
  readonly isFresh: boolean;
  /** Newest first, and one for each claim or node. */
  readonly nominations: readonly Nomination[];
  /** Why it adds no node, if that is the last thing that it said. */
  readonly refusal: readonly Reason[] | undefined;
}

/** It repeats itself every 5 minutes, and its client drops some of the repeats. */
const FRESH_FOR = 20 * MINUTE;
/** On a pool it repeats itself every minute. */
const POOL_EVENT_FRESH_FOR = 6 * MINUTE;

function nominationsIn(events: readonly ClusterEvent[]): Nomination[] {
  const all = events.map(({ message, at = 0, firstAt = at }) => {
    const { incoming } = decodeMessage(message);
    const [claim, node] = ['nodeClaim', 'node'].map((kind) => incoming.find((one) => one.kind === kind)?.name);
    return { claim, node, since: firstAt, at };
  });
  return [...groupBy(all, ({ claim, node }) => claim ?? node).values()].map((same) => ({
    ...same[0],
    since: Math.min(...same.map(({ since }) => since)),
  }));
}

export function wordOn({ pod, context }: Situation): Word {
  const events = eventsOf(pod, context).filter(
    ({ source, reason }) => source === 'karpenter' && (reason === 'Nominated' || reason === 'FailedScheduling'),
  );
  const [last] = events;
  return {
    at: last && (last.at ?? 0),
    isFresh: last !== undefined && context.now < (last.at ?? 0) + FRESH_FOR,
    nominations: nominationsIn(events.filter(({ reason }) => reason === 'Nominated')),
    refusal: last?.reason === 'FailedScheduling' ? decodeMessage(last.message).reasons : undefined,
  };
}

export function poolNamedIn({ clause }: Reason): string | undefined {
  return poolNamedBy(clause);
}

export function isLimit({ detail }: Reason): boolean {
  return detail === 'NodePoolLimit';
}

export function isAboutTypes({ code, detail }: Reason): boolean {
  return code === 'InsufficientResource' || detail === 'NoInstanceType' || detail === 'MinValues';
}

/** A claim is named after its pool. */
export function poolOfClaim(claim: string): string {
  return claim.replace(/-[^-]*$/, '');
}

function isLaunchError({ about, reason }: ClusterEvent): boolean {
  return about.kind === 'NodeClaim' && (reason === 'InsufficientCapacityError' || reason === 'NodeClassNotReady');
}

function launchErrorsIn(view: ClusterView): ClusterEvent[] {
  return newestFirst([...view.list('Event')].filter(isLaunchError));
}

/** A dump has them in the view, and a live cluster in the background. */
function eventsAbout(kind: string, name: string, { view, background }: DiagnosisContext): ClusterEvent[] {
  return [view, background].flatMap((one) => one.eventsAbout(kind, name));
}

/** Such a claim is deleted at once, so that its event is all that is left of it. */
export function launchErrorOf(claim: string, context: DiagnosisContext): ClusterEvent | undefined {
  return eventsAbout('NodeClaim', claim, context).find(isLaunchError);
}

/** The newest of the last few minutes, whichever pod the claim was for. */
export function recentLaunchError(
  pool: string,
  { model, background, now }: DiagnosisContext,
): ClusterEvent | undefined {
  const errorsIn = model.derive('launch errors', () => memoized(launchErrorsIn));
  const newest = errorsIn(background).find(({ about }) => poolOfClaim(about.name) === pool);
  return newest && now < (newest.at ?? 0) + FRESH_FOR ? newest : undefined;
}

/** Karpenter skips a pool whose requirements no instance type meets, and says so only on the pool. */
export function whyNoInstanceTypes(pool: string, context: DiagnosisContext): Reason | undefined {
  const event = eventsAbout('NodePool', pool, context).find(
    ({ reason, at = 0 }) => reason === 'NoCompatibleInstanceTypes' && context.now < at + POOL_EVENT_FRESH_FOR,
  );
  return event && decodeNoNewNode(event.message).reasons[0];
}
