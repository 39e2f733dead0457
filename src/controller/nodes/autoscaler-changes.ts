import { isDeepStrictEqual } from 'node:util';
import { HARD_TAINT, SOFT_TAINT } from '../../api/well-known.ts';
import { autoscalerFlags } from '../../autoscaler/flags.ts';
import { autoscalerStatuses } from '../../autoscaler/whereabouts.ts';
import { reportOnAutoscaler } from '../../autoscaler/wording.ts';
import type { StoreChange } from '../../cluster/store.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { surplusOf } from '../../taints/shrinking.ts';
import { freshStatus } from '../../taints/soft-taint.ts';
import type { LeaderContext } from '../context.ts';

export function concernsAutoscaler(change: StoreChange): boolean {
  if (change.kind === 'Pod') return [change.before, change.after].some((pod) => pod?.footprint.autoscalerArguments);
  if (change.kind === 'Event') return (change.after ?? change.before)?.about.kind === 'ConfigMap';
  return change.kind === 'ConfigMap' || change.kind === 'Lease';
}

/** The status is rewritten every few seconds. This tells which verdicts a change can touch, and logs where the autoscaler is. */
export class AutoscalerChanges {
  readonly #context: LeaderContext;
  readonly #lastRead = new Map<string, unknown>();

  constructor(context: LeaderContext) {
    this.#context = context;
  }

  /** Returns the test for a verdict that may be out of date since the last call. */
  read(): (judgement: Judgement) => boolean {
    const { store, policies, clock, logger } = this.#context;
    const { policy } = policies;
    const now = clock.now();
    const statuses = autoscalerStatuses(store, policy, now);
    const { summary, ...found } = reportOnAutoscaler(store, policy, now);
    const level = found.status ? 'info' : 'warn';
    if (this.#hasChanged('summary', summary)) logger[level]({ ...found, summary }, 'looked for the autoscaler');

    const hasCandidates = freshStatus(statuses[0], now)?.hasCandidates;
    const shrinking = statuses.flatMap(({ countedGroups }) => countedGroups.filter((group) => surplusOf(group) > 0));
    const candidatesChanged = this.#hasChanged('candidates', hasCandidates);
    const groupsChanged = this.#hasChanged('groups', shrinking);
    const flagsChanged = this.#hasChanged('flags', autoscalerFlags(store, policy));

    return ({ taint, verdict, grounds: { reason } }) => {
      // No group can change a verdict that is live.
      if (taint.key === HARD_TAINT)
        return flagsChanged || (groupsChanged && verdict !== 'live') || reason === 'GroupShrinking';
      const thoughtStale = reason === 'NoFreshStatus' || reason === 'AutoscalerSilent';
      return taint.key === SOFT_TAINT && (candidatesChanged || (thoughtStale && hasCandidates !== undefined));
    };
  }

  #hasChanged(subject: string, value: unknown): boolean {
    const isSame = isDeepStrictEqual(this.#lastRead.get(subject), value);
    this.#lastRead.set(subject, value);
    return !isSame;
  }
}
