import { autoscalerFlags } from '../../autoscaler/flags.ts';
import { autoscalerStatuses } from '../../autoscaler/whereabouts.ts';
import { reportOnAutoscaler } from '../../autoscaler/wording.ts';
import type { Change } from '../../cluster/store.ts';
import { HARD_TAINT, SOFT_TAINT } from '../../cluster/well-known.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { surplusOf } from '../../taints/shrinking.ts';
import { freshStatus } from '../../taints/soft-taint.ts';
import type { LeaderContext } from '../context.ts';

export function concernsAutoscaler(change: Change): boolean {
  if (change.kind === 'Pod') return [change.before, change.after].some((pod) => pod?.footprint.autoscalerArguments);
  if (change.kind === 'Event') return (change.after ?? change.before)?.about.kind === 'ConfigMap';
  return change.kind === 'ConfigMap' || change.kind === 'Lease';
}

/** The status is rewritten every few seconds. This tells which verdicts a change can touch, and logs where the autoscaler is. */
export class AutoscalerNews {
  readonly #context: LeaderContext;
  #hasCandidates: boolean | undefined;
  #forHardTaints = '';
  #summary = '';

  constructor(context: LeaderContext) {
    this.#context = context;
  }

  /** Returns the test for a verdict that may be out of date since the last call. */
  read(): (judgement: Judgement) => boolean {
    const { store, policies, clock, logger } = this.#context;
    const { policy } = policies;
    const now = clock.now();
    const { summary, ...found } = reportOnAutoscaler(store, policy, now);
    const level = found.status ? 'info' : 'warn';
    if (summary !== this.#summary) logger[level]({ ...found, summary }, 'looked for the autoscaler');
    this.#summary = summary;

    const statuses = autoscalerStatuses(store, policy, now);
    const hasCandidates = freshStatus(statuses[0], now)?.hasCandidates;
    const softChanged = hasCandidates !== this.#hasCandidates;
    this.#hasCandidates = hasCandidates;
    const shrinking = statuses.flatMap(({ groups }) => groups.filter((group) => surplusOf(group) > 0));
    const forHardTaints = JSON.stringify([shrinking, autoscalerFlags(store, policy)]);
    const hardChanged = forHardTaints !== this.#forHardTaints;
    this.#forHardTaints = forHardTaints;

    return ({ taint, finding: { reason } }) => {
      if (taint.key === HARD_TAINT) return hardChanged || reason === 'GroupShrinking';
      const thoughtStale = reason === 'NoFreshStatus' || reason === 'AutoscalerSilent';
      return taint.key === SOFT_TAINT && (softChanged || (thoughtStale && hasCandidates !== undefined));
    };
  }
}
