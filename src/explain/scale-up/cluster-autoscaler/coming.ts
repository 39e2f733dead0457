// A node has been asked for, or is about to be.

import { isFresh } from '../../../autoscaler/status.ts';
import { formatDuration, MINUTE } from '../../../text/time.ts';
import { counted, listed, quotation } from '../../../text/words.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { sentences } from '../../wording/phrases.ts';
import { AWAIT_NODE } from '../advice.ts';
import { groupNames, timePhrase } from '../phrases.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { standingFailureOf } from './group-failure.ts';
import { raiseFixes } from './limits.ts';
import { unjoinedMachines } from './machines.ts';
import { arrivingIn, planOf, startingNodes } from './plan.ts';
import type { Inquiry, Trial } from './trials.ts';

/** Its loop takes 10 s, and longer in a large cluster. */
const TIME_TO_ANSWER = 2 * MINUTE;

/** Since when the autoscaler could have answered. */
export function waitingSince({ pod: { unscheduled }, settings }: Inquiry): number {
  const { createdAt = 0, scaleUpDelay = 0, refusal } = unscheduled;
  return Math.max(createdAt + Math.max(settings.newPodDelay, scaleUpDelay), refusal?.at ?? 0);
}

export function isYoung(inquiry: Inquiry): boolean {
  return inquiry.context.now - waitingSince(inquiry) < TIME_TO_ANSWER;
}

/** When the oldest of the nodes that a group still awaits was asked for. Undefined if it awaits none for this pod. */
export function askedSince({ group }: Trial, inquiry: Inquiry): number | undefined {
  const { word, status, context } = inquiry;
  if (word.requests.length === 0 && arrivingIn(group, inquiry) === 0) return undefined;
  const requests = word.requests.filter(({ name }) => name === group.id).map(({ event }) => event);
  const askedAt = requests[0]?.at;
  // The status shows a request only after the next loop.
  const isUnreported = !group.scalable && askedAt !== undefined && askedAt >= (status?.seenAt ?? 0);
  if (arrivingIn(group, inquiry) === 0 && !isUnreported) return undefined;
  const joinedAt = Math.max(0, ...group.nodes.map(({ createdAt = 0, ready }) => (ready ? createdAt : 0)));
  const signs = [
    ...requests.flatMap(({ firstAt, at }) => [firstAt, at]).filter((time = 0) => time > joinedAt),
    ...unjoinedMachines(group, context).map(({ since }) => since),
    ...startingNodes(group, inquiry).map(({ createdAt }) => createdAt),
  ].filter((time) => time !== undefined);
  // A busy group can be growing for hours, each node in good time.
  const growing = group.growingSince === undefined ? undefined : Math.max(group.growingSince, joinedAt);
  return signs.length > 0 ? Math.min(...signs) : growing;
}

/** What is under way may not be enough for all the pods that wait. */
function outlook(inquiry: Inquiry): { readonly caveat: string | false; readonly fixes: () => Fix[] } {
  const plan = planOf(inquiry);
  const raises = plan.of > 1 ? raiseFixes(inquiry) : [];
  const limits = [
    ...plan.raises.map(({ trial: { group } }) => `${group.name} stops at its maximum of ${group.size.max}`),
    ...(plan.excesses.length > 0 ? ["the cluster stops at the autoscaler's limit"] : []),
  ];
  const caveat = raises.length > 0 && `That will not do for all the waiting pods: ${listed(limits)}.`;
  return { caveat, fixes: () => (raises.length > 0 ? raises : [AWAIT_NODE]) };
}

export function requested(inquiry: Inquiry): ScaleUp | undefined {
  const { own, unseen, word, settings, context } = inquiry;
  for (const trial of [...own, ...unseen.filter(({ isNamed }) => isNamed)]) {
    const { group } = trial;
    // It has given the nodes that were coming then to other pods.
    if (word.refusal && (word.latest?.at ?? 0) >= (group.growingSince ?? 0)) continue;
    const since = askedSince(trial, inquiry);
    if (since === undefined || context.now - since > settings.provisionTime) continue;
    if (group.fault?.type === 'backoff' || standingFailureOf(group, inquiry)) continue;
    const machines = unjoinedMachines(group, context);
    if (machines.length > 0 && machines.every(({ hasFailed, isRefused }) => hasFailed || isRefused)) continue;
    const count = Math.max(arrivingIn(group, inquiry), 1);
    const problem = machines.find((machine) => machine.problem)?.problem;
    const { caveat, fixes } = outlook(inquiry);
    const text = sentences(
      `${count === 1 ? 'A new node is on its' : `${counted(count, 'new node')} are on their`} way from group ${group.name}, asked for at ${timePhrase(since)} and due within ${formatDuration(settings.provisionTime)}.`,
      problem && `A Machine that is not ready yet says ${quotation(problem)}.`,
      caveat,
    );
    return scaleUp('Requested', text, { group, fixes });
  }
  return undefined;
}

/** For a pod that some groups can grow for, and that the autoscaler has not yet tried on them. */
export function expected(inquiry: Inquiry, open: readonly Trial[]): ScaleUp | undefined {
  const { word, status, context } = inquiry;
  const isJustRaised = open.some(({ group: { reported, size } }) => (reported?.max ?? Infinity) < (size.max ?? 0));
  const isDue = isJustRaised || (!word.refusal && isYoung(inquiry));
  if (!isDue || !isFresh(status?.seenAt, context.now)) return undefined;
  const { caveat, fixes } = outlook(inquiry);
  const text = sentences(
    `Group ${groupNames(open, 2, 'or')} can add a node that fits, and the autoscaler should ask for it shortly.`,
    caveat,
  );
  return scaleUp('Expected', text, { group: open[0]?.group, fixes });
}
