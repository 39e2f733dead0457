import type { Node } from '../../cluster/node.ts';
import { FENCE } from '../../cluster/well-known.ts';
import type { Occurrence } from '../../kube/event-recorder.ts';
import type { Removal } from '../../taints/annotations.ts';
import { removalByHand, uncordonCommand } from '../../taints/by-hand.ts';
import { hasLeftoverCordon } from '../../taints/cordon.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { describeNextStep, type NextStep, nextStepFor } from '../../taints/next-step.ts';
import type { NodeChange, Plan, Situation } from '../../taints/plan.ts';
import { describeBlockedPods, describeLeftoverCordon, summaryOf } from '../../taints/wording.ts';
import { formatTime } from '../../text/time.ts';
import { listed } from '../../text/words.ts';
import type { LeaderContext } from '../context.ts';
import type { BlockedPods } from './blocked-pods.ts';
import type { NodeCounters } from './counters.ts';

interface Told {
  readonly decision: string;
  readonly orphaned: boolean;
  readonly holds: string;
}

const LEFTOVER_CORDON = 'a leftover cordon';

/** Tells of each decision once: in the log, in an Event where it deserves one, and in the counters. */
export class NodeReporter {
  readonly #context: LeaderContext;
  readonly #counters: NodeCounters;
  readonly #blocked: BlockedPods;
  readonly #told = new Map<string, ReadonlyMap<string, Told>>();

  constructor(context: LeaderContext, counters: NodeCounters, blocked: BlockedPods) {
    this.#context = context;
    this.#counters = counters;
    this.#blocked = blocked;
  }

  decided({ node, judgements, holds = [], policy, now }: Situation, plan: Plan): void {
    const before = this.#told.get(node.name);
    const after = new Map<string, Told>();
    const dueAt = plan.step === 'idle' ? undefined : now + plan.confirmation.remaining;
    for (const judgement of judgements) {
      const subject = `${node.uid}/${judgement.taint.key}=${judgement.taint.value}`;
      after.set(
        subject,
        this.#tell(judgement, nextStepFor(judgement, holds, policy, dueAt), before?.get(subject), now),
      );
    }
    if (hasLeftoverCordon(node)) {
      const fields = { node: node.name, summary: describeLeftoverCordon(node), byHand: uncordonCommand(node) };
      if (!before?.has(LEFTOVER_CORDON)) this.#context.logger.warn(fields, 'leftover cordon');
      after.set(LEFTOVER_CORDON, { decision: '', orphaned: false, holds: '' });
    }
    if (after.size > 0) this.#told.set(node.name, after);
    else this.forget(node.name);
  }

  forget(name: string): void {
    this.#told.delete(name);
  }

  fenceChanged(name: string, { annotations, removals }: NodeChange): void {
    if (annotations[FENCE])
      this.#context.logger.info({ node: name }, 'fenced the node; the wait before removal starts now');
    else if (annotations[FENCE] === null && removals.length === 0)
      this.#context.logger.info({ node: name }, 'lifted the fence');
  }

  removed(target: Judgement, removals: readonly Removal[], blockedPods: readonly string[]): void {
    const { node, reason } = target;
    const keys = removals.map(({ key }) => key);
    const uncordoned = removals.some((removal) => removal.uncordoned);
    const summary = summaryOf(target, this.#context.clock.now());
    for (const key of keys) this.#counters.removal(key, 'removed');
    this.#context.logger.info(
      { node: node.name, keys, uncordoned, reason, summary, blockedPods: blockedPods.length },
      'taint removed',
    );
    const freed = blockedPods.length > 0 ? ` It had kept ${listed(blockedPods)} Pending.` : '';
    const message = `Removed ${listed(keys)}${uncordoned ? ', and lifted the cordon' : ''}. ${summary}${freed}`;
    this.#record(node, 'Normal', 'OrphanedTaintRemoved', message);
  }

  rehearsed({ node, taint, reason }: Judgement): void {
    this.#counters.removal(taint.key, 'dry_run');
    this.#context.logger.info({ node: node.name, key: taint.key, reason }, 'dry run: the taint would be removed now');
  }

  failed({ taint }: Judgement): void {
    this.#counters.removal(taint.key, 'error');
  }

  #tell(judgement: Judgement, step: NextStep, before: Told | undefined, now: number): Told {
    const { node, taint, verdict, reason, quietSince, followsHard } = judgement;
    const holds = step.type === 'held' ? step.holds.map((hold) => hold.reason).join() : '';
    const told = {
      decision: [verdict, reason, quietSince, step.type, holds].join(),
      orphaned: verdict === 'orphaned',
      holds,
    };
    if (told.decision === before?.decision) return told;

    const blockedPods = this.#blocked.by(node.name, taint.key);
    const summary = summaryOf(judgement, now);
    const next = describeNextStep(step, judgement, this.#context.policies.policy, now);
    const nextAt = 'at' in step && step.at !== undefined ? formatTime(step.at) : undefined;
    const byHand = step.type === 'held' ? removalByHand(judgement).commands.join(' && ') : undefined;
    const fields = {
      node: node.name,
      key: taint.key,
      value: taint.value,
      verdict,
      reason,
      summary,
      next,
      nextAt,
      byHand,
    };
    this.#context.logger[verdict === 'live' ? 'info' : 'warn'](
      { ...fields, held: holds || undefined, blockedPods: blockedPods.length },
      'taint judged',
    );

    if (told.orphaned && !before?.orphaned && !followsHard) {
      const message = `${taint.key} is orphaned. ${summary} ${describeBlockedPods(judgement, blockedPods)}`;
      this.#record(node, 'Warning', 'OrphanedTaintDetected', step.type === 'held' ? message : `${message} ${next}`);
    }
    if (byHand && holds !== before?.holds)
      this.#record(node, 'Warning', 'RemovalHeld', `${next} To do it by hand: ${byHand}`);
    return told;
  }

  #record({ name, uid }: Node, type: Occurrence['type'], reason: string, message: string): void {
    this.#context.recorder.record({ about: { kind: 'Node', name, namespace: '', uid }, type, reason, message });
  }
}
