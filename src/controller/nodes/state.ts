import type { MachineReference } from '../../resources/machine.ts';
import type { Node } from '../../resources/node.ts';
import type { Judgement } from '../../taints/judgement.ts';
import type { Confirmation, Plan, Situation } from '../../taints/plan.ts';
import type { LeaderContext } from '../context.ts';
import type { WriteFailures } from './write-failures.ts';

export type Decision = Plan & { readonly situation: Situation; readonly blockedPods: readonly string[] | undefined };

/** What was last reported of one taint. */
export interface Reported {
  readonly decision: string;
  readonly holds: string;
  /** For an orphan: when its Events are recorded again, before they expire. */
  readonly repeatAt: number | undefined;
}

/** All that a leader keeps of one node. It ends with the term, so a new leader starts every wait again. */
export interface NodeState {
  readonly name: string;
  /** As last worked out. `TrackedNodes` brings them up to date. */
  judgements: readonly Judgement[];
  /** Stands in for the watched node, which lags behind our own write. */
  pinned?: Node;
  /** The wait under way. `startedAt` is on the clock's `elapsed` scale. */
  wait?: { readonly begun: Confirmation; readonly policy: Situation['policy']; readonly startedAt: number };
  /** It may carry a fence of ours that the watch does not show yet. */
  mayBeFenced?: boolean;
  /** A removal that may or may not have landed. It counts against the budget until its answer or a fresh read tells. */
  sentRemoval?: Decision;
  failures?: WriteFailures;
  /** The taint that a dry run would have removed, and now treats as gone. */
  removedInDryRun?: Judgement['taint'];
  /** Its Machine, while that is being followed, and when to read it again on the `elapsed` scale. */
  machine?: MachineReference & { readonly dueAt: number };
  machineRead?: Promise<void>;
  /** A read that another node's verdict waits for, and that may not have begun. */
  machineQueued?: Promise<void>;
  reported?: ReadonlyMap<string, Reported>;
  /** Reports, in their order, that wait for its blocked pods to be counted. */
  deferredReports?: (() => void)[];
}

/** A wait counts only if one policy held, and the evidence was watched, all through it. */
export function confirmationOf({ wait }: NodeState, context: LeaderContext): Confirmation | undefined {
  if (wait?.policy !== context.policies.policy || wait.startedAt < context.watches.lastOutageAt) return undefined;
  return { ...wait.begun, remaining: wait.begun.remaining - (context.clock.elapsed() - wait.startedAt) };
}
