// What each group's new node lacks, in words.

import type { NodeBlocker } from '../../../scheduler/plugins.ts';
import { counted, listed } from '../../../text/words.ts';
import { formatAmount } from '../../amounts.ts';
import { causeOf, wordingOf } from '../../causes/index.ts';
import { isBlockedBy, missingDevice } from '../../misses.ts';
import { nearnessOf } from '../../nearness.ts';
import { oncePerShape } from '../../once-per-shape.ts';
import { withResource } from '../../wording/phrases.ts';
import { factsOf } from '../scale-up.ts';
import { type Inquiry, isAtMaximum, type Trial } from './trials.ts';

const MAX_LINES = 4;

/** Those that were tried. A group with the labels that the pod asks for comes before any without. */
export const nearestFirst = oncePerShape(({ trials }: Inquiry): readonly Trial[] => {
  const ranked = trials.flatMap((trial) => {
    const { blockers } = trial;
    if (!blockers) return [];
    const { obstacles, shortfall } = nearnessOf({ blockers });
    // A request for a GPU picks a pool as surely as a selector does.
    const elsewhere = isBlockedBy({ blockers }, 'NodeAffinity') ? 1000 : missingDevice({ blockers }) ? 500 : 0;
    return [{ trial, rank: elsewhere - (trial.isNamed ? 100 : 0) + 10 * obstacles + shortfall(blockers) }];
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ trial }) => trial);
});

function clauseOf(blocker: NodeBlocker, inquiry: Inquiry): string {
  if (blocker.code !== 'InsufficientResource')
    return causeOf(blocker).describe(blocker, wordingOf(factsOf(inquiry), true));
  const { resource, requested, allocatable, used } = blocker;
  if (allocatable === 0) return `has no ${resource}`;
  const room = withResource(formatAmount(resource, Math.max(allocatable - used, 0), Math.floor), resource);
  const daemons = used > 0 ? ` beside the ${formatAmount(resource, used, Math.ceil)} of its DaemonSets` : '';
  return `has only ${room}${daemons}, where the pod requests ${formatAmount(resource, requested, Math.ceil)}`;
}

/** Follows "a new node". */
export function lackPhrase({ blockers = [] }: Trial, inquiry: Inquiry): string {
  return listed([...new Set(blockers.map((blocker) => clauseOf(blocker, inquiry)))], 2);
}

function statePhrase(trial: Trial): string {
  const { size, fault } = trial.group;
  const nodes =
    size.max === undefined ? counted(size.target, 'node') : `${size.target} of at most ${counted(size.max, 'node')}`;
  const state =
    fault && { backoff: 'in back-off', unhealthy: 'unhealthy', unusable: 'left out by the autoscaler' }[fault.type];
  return [
    nodes,
    size.target > size.current && `${size.target - size.current} yet to join`,
    state ?? (isAtMaximum(trial) && 'full'),
  ]
    .filter(Boolean)
    .join(', ');
}

function verdictPhrase(trial: Trial, inquiry: Inquiry): string {
  const { template, blockers } = trial;
  if (!template || !blockers) return 'What a new node would offer cannot be seen';
  const node = template.like === undefined ? 'The node that it declares' : `A new node like ${template.like}`;
  return `${node} ${blockers.length === 0 ? 'takes the pod' : lackPhrase(trial, inquiry)}`;
}

/** A line for each group that has, or may have, the labels that the pod asks for. */
export function groupLines(inquiry: Inquiry): string[] {
  const { own, unseen } = inquiry;
  const tried = nearestFirst(inquiry);
  const matching = tried.filter(({ blockers = [] }) => !isBlockedBy({ blockers }, 'NodeAffinity'));
  const bearing = [...new Set([...own, ...matching, ...(own.length > 0 ? [] : unseen)])];
  const shown = bearing.slice(0, MAX_LINES);
  const others = bearing.length - shown.length;
  return [
    ...shown.map((trial) => `${trial.group.name}: ${statePhrase(trial)}. ${verdictPhrase(trial, inquiry)}.`),
    ...(others > 0 ? [`And ${counted(others, 'more group')}.`] : []),
  ];
}
