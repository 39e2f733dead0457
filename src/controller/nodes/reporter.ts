import { FENCE } from '../../api/well-known.ts';
import { type Event, LONGEST_MESSAGE, REPEAT_AFTER } from '../../kube/event-recorder.ts';
import type { Node } from '../../resources/node.ts';
import { removalByHand, uncordonCommand } from '../../taints/by-hand.ts';
import { hasLeftoverCordon } from '../../taints/cordon.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { describeNextStep, type NextStep, nextStepFor } from '../../taints/next-step.ts';
import type { NodeChange } from '../../taints/plan.ts';
import { describeBlockedPods, describeLeftoverCordon, summaryOf } from '../../taints/wording.ts';
import { formatTime, SECOND } from '../../text/time.ts';
import { listed, truncated } from '../../text/words.ts';
import type { LeaderContext } from '../context.ts';
import type { BlockedPods } from './blocked-pods.ts';
import type { HistoryKeeper } from './history-keeper.ts';
import type { Decision, NodeState, Reported } from './state.ts';

const LEFTOVER_CORDON = 'a leftover cordon';
const COUNT_PATIENCE = 2 * SECOND;

/** Sends what was waiting for the count of blocked pods. */
export function flushReports(state: NodeState): void {
  const waiting = state.deferredReports ?? [];
  state.deferredReports = undefined;
  for (const report of waiting) report();
}

/** Reports each decision once: in the log, in an Event where it deserves one, in the counters and in the history. */
export class NodeReporter {
  readonly #context: LeaderContext;
  readonly #blocked: BlockedPods;
  readonly #history: HistoryKeeper;

  constructor(context: LeaderContext, blocked: BlockedPods, history: HistoryKeeper) {
    this.#context = context;
    this.#blocked = blocked;
    this.#history = history;
  }

  decided(state: NodeState, plan: Decision): void {
    const { node, judgements, holds = [], policy, now } = plan.situation;
    const before = state.reported;
    const after = new Map<string, Reported>();
    const dueAt = plan.step === 'idle' ? undefined : now + plan.confirmation.remaining;
    for (const judgement of judgements) {
      const subject = `${node.uid}/${judgement.taint.key}=${judgement.taint.value}`;
      const step = nextStepFor(judgement, holds, policy, dueAt);
      after.set(subject, this.#report(state, judgement, step, before?.get(subject), now));
    }
    if (hasLeftoverCordon(node)) {
      const fields = { node: node.name, summary: describeLeftoverCordon(node), byHand: uncordonCommand(node) };
      if (!before?.has(LEFTOVER_CORDON)) this.#context.logger.warn(fields, 'leftover cordon');
      after.set(LEFTOVER_CORDON, { decision: '', holds: '', repeatAt: undefined });
    }
    state.reported = after;
    this.#history.follow(node.name);
  }

  fenceChanged(name: string, { annotations, removals }: NodeChange): void {
    const { logger } = this.#context;
    if (annotations[FENCE]) logger.info({ node: name }, 'fenced the node; the wait before removal starts now');
    else if (annotations[FENCE] === null && removals.length === 0) logger.info({ node: name }, 'lifted the fence');
  }

  removed(state: NodeState, target: Judgement, decision: Decision): void {
    const { removals, blockedPods } = decision;
    const { node, reason } = target;
    const keys = removals.map(({ key }) => key);
    const uncordoned = removals.some((removal) => removal.uncordoned);
    const summary = summaryOf(target, this.#context.clock.now());
    flushReports(state);
    state.reported = undefined;
    for (const key of keys) this.#context.counters.removal(key, 'removed');
    this.#context.logger.info(
      { node: node.name, keys, uncordoned, reason, summary, blockedPods: blockedPods?.length },
      'taint removed',
    );
    const freed = blockedPods?.length ? ` It had kept ${listed(blockedPods)} Pending.` : '';
    const message = `Removed ${listed(keys)}${uncordoned ? ', and lifted the cordon' : ''}. ${summary}${freed}`;
    this.#record(node, 'Normal', 'OrphanedTaintRemoved', message);
    this.#history.note(target, decision);
  }

  removedInDryRun(state: NodeState, target: Judgement, decision: Decision): void {
    const { node, taint, reason } = target;
    flushReports(state);
    this.#context.counters.removal(taint.key, 'dry_run');
    this.#context.logger.info({ node: node.name, key: taint.key, reason }, 'dry run: the taint would be removed now');
    this.#history.note(target, decision);
  }

  failed({ taint }: Judgement): void {
    this.#context.counters.removal(taint.key, 'error');
  }

  #report(state: NodeState, judgement: Judgement, step: NextStep, before: Reported | undefined, now: number): Reported {
    const { node, taint, verdict, reason, quietSince, followsHard } = judgement;
    const holds = step.type === 'held' ? step.holds.map((hold) => hold.reason).join() : '';
    const decision = [verdict, reason, quietSince, step.type, holds].join();
    const isOrphan = verdict === 'orphaned' && !followsHard;
    const announces = isOrphan && now >= (before?.repeatAt ?? now);
    const repeatAt = announces ? now + REPEAT_AFTER : before?.repeatAt;
    const reported = { decision, holds, repeatAt: isOrphan ? repeatAt : undefined };
    const isNews = decision !== before?.decision;
    if (!isNews && !announces) return reported;

    const summary = summaryOf(judgement, now);
    const next = describeNextStep(step, judgement, this.#context.policies.policy, now);
    const nextAt = 'at' in step && step.at !== undefined ? formatTime(step.at) : undefined;
    const byHand = step.type === 'held' ? removalByHand(judgement).commands.join(' && ') : undefined;
    const fields = { node: node.name, key: taint.key, value: taint.value, verdict, reason, summary, next, nextAt };
    if (isOrphan && !this.#blocked.by(node.name, taint.key)) this.#defer(state);
    const report = (): void => {
      const blockedPods = this.#blocked.by(node.name, taint.key);
      const level = verdict === 'live' ? 'info' : 'warn';
      const more = { byHand, held: holds || undefined, blockedPods: blockedPods?.length };
      if (isNews) this.#context.logger[level]({ ...fields, ...more }, 'taint judged');
      const message = `${taint.key} is orphaned. ${summary} ${describeBlockedPods(judgement, blockedPods)}`;
      if (announces) this.#record(node, 'Warning', 'OrphanedTaintDetected', byHand ? message : `${message} ${next}`);
      if (byHand && (announces || holds !== before?.holds))
        this.#record(node, 'Warning', 'RemovalHeld', next, ` To do it by hand: ${byHand}`);
    };
    if (state.deferredReports) state.deferredReports.push(report);
    else report();
    return reported;
  }

  /** Only the report waits for the count, and not for long. The fence and the removal never do. */
  #defer(state: NodeState): void {
    if (state.deferredReports) return;
    state.deferredReports = [];
    const cancel = this.#context.clock.after(COUNT_PATIENCE, () => flushReports(state));
    void this.#blocked.include(state.name).then(() => {
      cancel();
      flushReports(state);
    });
  }

  /** Where the Event is too long, `ending` stays whole. */
  #record({ name, uid }: Node, type: Event['type'], reason: string, text: string, ending = ''): void {
    const message = `${truncated(text, LONGEST_MESSAGE - ending.length)}${ending}`;
    this.#context.recorder.record({ about: { kind: 'Node', name, namespace: '', uid }, type, reason, message });
  }
}
