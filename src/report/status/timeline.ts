// A taint's evidence in the order in which it came, and what follows.

import { groupBy } from '../../api/group-by.ts';
import { qualifiedName } from '../../api/identity.ts';
import { HARD_TAINT } from '../../api/well-known.ts';
import { findTaint, type Node } from '../../resources/node.ts';
import { type Activity, fenceAnnotation } from '../../taints/annotations.ts';
import { historyOf, scaleDownEventsOn } from '../../taints/evidence.ts';
import { latest } from '../../text/time.ts';
import { counted, listed, truncated } from '../../text/words.ts';
import type { ReportContext } from '../basis.ts';
import type { TaintEntry } from '../taint-entry.ts';

export interface Moment {
  /** Null for what comes next, if that has no time. */
  readonly at: number | null;
  readonly type: 'evidence' | 'verdict' | 'next';
  readonly text: string;
}

type Sign = readonly [at: number | null | undefined, text: string];

const LONGEST_QUOTE = 160;

const ACTIVITIES: Readonly<Record<Activity['type'], (subject: string) => string>> = {
  event: (reason) => `The autoscaler sent a ${reason} event, which has since expired.`,
  eviction: (pod) => `Pod ${pod} was evicted.`,
  termination: (pod) => `The grace period of pod ${pod} ends.`,
  disappearance: (pod) => `Pod ${pod} left the node.`,
};

/** Each kind of sign is told once, at its latest, since that is the one from which the quiet is counted. */
function signsOfDrain(node: Node, { view, now }: ReportContext): Sign[] {
  const taint = findTaint(node, HARD_TAINT);
  if (!taint) return [];
  const events = scaleDownEventsOn(view, node).sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
  const evicted = [...view.podsOn(node.name), ...view.finishedPodsOn(node.name)].filter((pod) => pod.evictedAt);
  const signs: Sign[] = [
    ...Array.from(groupBy(events, ({ reason, about }) => reason + about.kind).values(), (alike): Sign => {
      const [{ at, storedAt, reason, message, about }] = alike;
      const subject = about.kind === 'Pod' ? ` about ${counted(alike.length, 'pod')}` : '';
      return [latest(at, storedAt), `The autoscaler sent ${reason}${subject}: "${truncated(message, LONGEST_QUOTE)}"`];
    }),
    [latest(...evicted.map(({ evictedAt }) => evictedAt)), `Evicted: ${listed(evicted.map(qualifiedName))}.`],
  ];
  const { lastActivity: last, firstSeen, drainedAt } = historyOf(view, node, taint, now);
  return [
    ...signs,
    ...(last && !signs.some(([at]) => at === last.at) ? [[last.at, ACTIVITIES[last.type](last.subject)] as const] : []),
    [firstSeen, 'The controller first saw the taint.'],
    [drainedAt, 'A pod that had outlived its grace left the node.'],
    [fenceAnnotation.read(node)?.since, 'The controller fenced the node against a new scale-down.'],
  ];
}

export function timelineOf(entry: TaintEntry, context: ReportContext): Moment[] {
  const { view, now } = context;
  const { key, since, verdict, reason, summary, next, nextAt } = entry;
  const node = view.get('Node', entry.node);
  const signs: Sign[] = [
    [since, 'The taint was set.'],
    ...(node && key === HARD_TAINT ? signsOfDrain(node, context) : []),
  ];
  const moments: Moment[] = [
    ...signs.flatMap(([at, text]): Moment[] => (at ? [{ at, type: 'evidence', text }] : [])),
    { at: now, type: 'verdict', text: `It is ${verdict} (${reason}). ${summary}` },
    { at: nextAt, type: 'next', text: next },
  ];
  return moments.sort((a, b) => (a.at ?? Number.MAX_VALUE) - (b.at ?? Number.MAX_VALUE));
}
