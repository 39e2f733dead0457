// The verdict on ToBeDeletedByClusterAutoscaler. The first test that holds decides; docs/taints.md has the table.

import { qualifiedName } from '../api/identity.ts';
import { DELAY_DELETION_PREFIX } from '../api/well-known.ts';
import { type AutoscalerFlags, autoscalerFlags } from '../autoscaler/flags.ts';
import { STATUS_FRESH_FOR } from '../autoscaler/status.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { TaintRule } from '../policy/schema.ts';
import { type Machine, machineNamedBy } from '../resources/machine.ts';
import type { Node, Taint } from '../resources/node.ts';
import { latest } from '../text/time.ts';
import { machineOf, signOfDeletion } from './departure.ts';
import { historyOf, lingeringPod, statedTime, survivingPod, type TaintHistory } from './evidence.ts';
import { type Grounds, type JudgeContext, type Omission, type Ruling, VERDICT_FOR, withheld } from './judgement.ts';
import { shrinkageAround } from './shrinking.ts';
import { cautiousWait, watchingNeeded } from './watching.ts';

/** What is known of a taint whose node has been quiet for long enough to ask for proof. */
interface QuietTaint {
  readonly node: Node;
  readonly rule: TaintRule;
  readonly machine: Machine | undefined;
  readonly history: TaintHistory;
  readonly flags: readonly AutoscalerFlags[];
  /** The earliest that it can have been set. */
  readonly setAfter: number;
  readonly quietSince: number;
}

function machineProblem(machine: Machine): string | undefined {
  if (machine.state === 'unreadable') return `cannot be read: ${machine.why}`;
  if (machine.state === 'missing') return 'does not exist';
  if (machine.state !== 'found') return undefined;
  if (machine.marked) return 'is marked for deletion';
  return machine.phase === 'Failed' ? 'has failed' : undefined;
}

function reasonToDoubt(view: ClusterView, node: Node, machine: Machine | undefined): Grounds | undefined {
  if (!node.ready) return { reason: 'NodeNotReady' };
  const annotation = Object.keys(node.annotations).find((key) => key.startsWith(DELAY_DELETION_PREFIX));
  if (annotation) return { reason: 'DeletionDelayed', annotation };
  const gap = [view.gap('Node'), view.gap('Pod'), view.gap('Event')].find(withheld);
  if (gap) return { reason: 'EvidenceUnavailable', detail: gap.detail };
  const problem = machine && machineProblem(machine);
  return problem ? { reason: 'MachineUncertain', machine: qualifiedName(machine), problem } : undefined;
}

function proofOfRelease({ node, machine, flags, setAfter }: QuietTaint, view: ClusterView): Grounds | undefined {
  // Below 0 nothing counts, since a cutoff that we cannot read is commonly raised that far.
  const cutoff = Math.max(0, ...flags.map(({ expendableBelow }) => expendableBelow));
  const pod = survivingPod(view, node, setAfter, cutoff);
  if (pod) return { reason: 'SurvivingPod', pod: qualifiedName(pod) };
  const running = machine?.state === 'found' && machine.phase === 'Running';
  return running ? { reason: 'MachineRunning', machine: qualifiedName(machine) } : undefined;
}

function ruleOnNodeAlone(quiet: QuietTaint, { view, now }: JudgeContext): Ruling {
  const { node, rule, history, quietSince } = quiet;
  const lingering = lingeringPod(view, node);
  const proof = lingering ? undefined : proofOfRelease(quiet, view);
  const { drainedAt = 0 } = history;
  const settledAt = drainedAt + cautiousWait(rule);
  if (proof)
    return now < settledAt
      ? { grounds: { reason: 'DrainJustEnded', drainedAt }, nextAt: settledAt }
      : { grounds: proof };

  const quietEnoughAt = Math.max(quietSince, drainedAt) + rule.unprovenAfter;
  const dueAt = Math.max(quietEnoughAt, history.watchedSince + watchingNeeded(rule));
  const nextAt = Number.isFinite(dueAt) ? dueAt : undefined;
  const pod = lingering && qualifiedName(lingering);
  if (now < quietEnoughAt) return { grounds: { reason: 'NoProof', pod }, nextAt };
  if (now < dueAt) return { grounds: { reason: 'NotWatchedLongEnough' }, nextAt };
  // Only the status can tell a lifecycle hook from an orphan.
  const gap = view.gap('ConfigMap');
  if (withheld(gap)) return { grounds: { reason: 'EvidenceUnavailable', detail: gap.detail } };
  return { grounds: { reason: 'QuietUnproven', pod } };
}

function ruleOnQuietTaint(quiet: QuietTaint, context: JudgeContext): Ruling {
  const alone = ruleOnNodeAlone(quiet, context);
  const { reason } = alone.grounds;
  const shrinkage = shrinkageAround(quiet.node, reason === 'QuietUnproven', context);
  if (!shrinkage) return alone;
  const due = [alone.nextAt ?? 0, shrinkage.seenAt + STATUS_FRESH_FOR].filter((time) => time > context.now);
  return {
    grounds: { reason: 'GroupShrinking', shrinkage, isOtherwiseOrphaned: VERDICT_FOR[reason] === 'orphaned' },
    nextAt: due.length > 0 ? Math.min(...due) : undefined,
  };
}

function omissionsOf(view: ClusterView, node: Node, machine: Machine | undefined): Omission[] {
  const absent: readonly [Omission, unknown][] = [
    ['Events', view.gap('Event')],
    ['Pods', view.gap('Pod')],
    ['Machine', !machine && machineNamedBy(node)],
    ['ManagedFields', node.cordoned && !node.cordonedBy],
  ];
  return absent.flatMap(([omission, holds]) => (holds ? [omission] : []));
}

export function ruleOnHardTaint(
  node: Node,
  taint: Taint,
  rule: TaintRule,
  context: JudgeContext,
): Ruling & { since?: number } {
  const { view, policy, now, memory } = context;
  const history = historyOf(view, node, taint, now, memory?.mark(node));
  const { firstSeen, arrivedAt, lastActivity: activity } = history;
  const machine = machineOf(view, node);
  const setAfter = statedTime(taint, now) ?? firstSeen;
  const since = latest(setAfter, arrivedAt);
  const active = activity !== undefined && activity.at > (since ?? 0);
  const quietSince = active ? activity.at : since;

  const deletion = signOfDeletion(node, machine, history);
  if (deletion) return { grounds: deletion, since };
  const flags = autoscalerFlags(view, policy);
  const slowDrain = flags.find(({ longestAttempt }) => longestAttempt > rule.provenAfter);
  const quietNeeded = slowDrain?.longestAttempt ?? rule.provenAfter;
  if (quietSince !== undefined && now < quietSince + quietNeeded) {
    const grounds: Grounds = active ? { reason: 'RecentActivity', activity } : { reason: 'TooYoung' };
    return { grounds, since, quietSince, slowDrain, nextAt: quietSince + quietNeeded };
  }
  if (setAfter === undefined || quietSince === undefined) return { grounds: { reason: 'AgeUnknown' } };
  const doubt = reasonToDoubt(view, node, machine);
  if (doubt) return { grounds: doubt, since, quietSince };

  const ruling = ruleOnQuietTaint({ node, rule, machine, history, flags, setAfter, quietSince }, context);
  return { ...ruling, since, quietSince, omissions: omissionsOf(view, node, machine) };
}
