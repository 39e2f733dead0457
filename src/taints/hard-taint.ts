// The verdict on ToBeDeletedByClusterAutoscaler. The first test that holds decides; docs/taints.md has the table.
import { qualifiedName } from '../cluster/identity.ts';
import { type Machine, machineNamedBy } from '../cluster/machine.ts';
import type { Node, Taint } from '../cluster/node.ts';
import type { ClusterView } from '../cluster/view.ts';
import { DELAY_DELETION_PREFIX, KARPENTER_TAINT } from '../cluster/well-known.ts';
import type { TaintRule } from '../policy/schema.ts';
import { HOUR } from '../text/time.ts';
import { type History, historyOf, statedTime, survivingPod } from './evidence.ts';
import { type Finding, type JudgeContext, type Omission, type Ruling, withheld } from './judgement.ts';

const TERMINATION_TAINTS = [
  'node.cloudprovider.kubernetes.io/shutdown',
  'node.kubernetes.io/out-of-service',
  'cloud.google.com/impending-node-termination',
  KARPENTER_TAINT,
  'karpenter.sh/disruption',
];
const TERMINATION_HANDLER_PREFIX = 'aws-node-termination-handler/';

// Events last an hour. A wait longer than this must be watched, since its start can no longer be read.
const LONGEST_UNWATCHED = 2 * HOUR;

/** Undefined where there is nothing to go by: no Machine is named, or a dump left Machines out. */
function machineOf(view: ClusterView, node: Node): Machine | undefined {
  const reference = machineNamedBy(node);
  if (!reference) return undefined;
  const { name, namespace } = reference;
  const gap = view.gap('Machine');
  const absent = { name, namespace, uid: '' };
  const machine = view.get('Machine', name, namespace);
  if (machine || !gap) return machine ?? { ...absent, state: 'missing' };
  return withheld(gap) ? { ...absent, state: 'unreadable', why: gap.detail } : undefined;
}

function signOfDeletion(node: Node, machine: Machine | undefined, history: History): Finding | undefined {
  if (node.deleting) return { reason: 'NodeDeleting', pods: [] };
  if (machine?.state === 'found' && (machine.deleting || machine.phase === 'Deleting')) {
    return { reason: 'MachineDeleting', machine: qualifiedName(machine) };
  }
  if (history.deleteAccepted) return { reason: 'DeleteAccepted' };
  const taint = node.taints.find(
    ({ key }) => TERMINATION_TAINTS.includes(key) || key.startsWith(TERMINATION_HANDLER_PREFIX),
  );
  if (taint) return { reason: 'NodeTerminating', sign: `the taint ${taint.key}` };
  return node.terminating ? { reason: 'NodeTerminating', sign: 'the condition Terminating' } : undefined;
}

function machineProblem(machine: Machine): string | undefined {
  if (machine.state === 'unreadable') return `cannot be read: ${machine.why}`;
  if (machine.state === 'missing') return 'does not exist';
  if (machine.state !== 'found') return undefined;
  if (machine.marked) return 'is marked for deletion';
  return machine.phase === 'Failed' ? 'has failed' : undefined;
}

function reasonToDoubt(view: ClusterView, node: Node, machine: Machine | undefined): Finding | undefined {
  if (!node.ready) return { reason: 'NodeNotReady' };
  const annotation = Object.keys(node.annotations).find((key) => key.startsWith(DELAY_DELETION_PREFIX));
  if (annotation) return { reason: 'DeletionDelayed', annotation };
  const gap = [view.gap('Node'), view.gap('Pod'), view.gap('Event')].find(withheld);
  if (gap) return { reason: 'EvidenceUnavailable', detail: gap.detail };
  const problem = machine && machineProblem(machine);
  return problem ? { reason: 'MachineUncertain', machine: qualifiedName(machine), problem } : undefined;
}

function proofOfRelease(
  view: ClusterView,
  node: Node,
  machine: Machine | undefined,
  since: number,
): Finding | undefined {
  const pod = survivingPod(view, node, since);
  if (pod) return { reason: 'SurvivingPod', pod: qualifiedName(pod) };
  const running = machine?.state === 'found' && machine.phase === 'Running';
  return running ? { reason: 'MachineRunning', machine: qualifiedName(machine) } : undefined;
}

function withoutProof(
  { unprovenAfter }: TaintRule,
  quietSince: number,
  firstSeen: number | undefined,
  now: number,
): Ruling {
  const quietEnoughAt = quietSince + unprovenAfter;
  const excess = unprovenAfter - LONGEST_UNWATCHED;
  const nextAt = Math.max(quietEnoughAt, excess > 0 ? (firstSeen ?? now) + excess : 0);
  if (now >= nextAt) return { finding: { reason: 'QuietUnproven' } };
  const reason = now < quietEnoughAt ? 'NoProof' : 'NotWatchedLongEnough';
  return { finding: { reason }, nextAt: Number.isFinite(nextAt) ? nextAt : undefined };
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
  const { view, now, memory } = context;
  const history = historyOf(view, node, taint, now, memory?.mark(node));
  const { firstSeen, lastActivity: activity } = history;
  const machine = machineOf(view, node);
  const since = statedTime(taint, now) ?? firstSeen;
  const active = activity !== undefined && activity.at > (since ?? 0);
  const quietSince = active ? activity.at : since;

  const deletion = signOfDeletion(node, machine, history);
  if (deletion) return { finding: deletion, since };
  if (quietSince !== undefined && now < quietSince + rule.provenAfter) {
    const finding: Finding = active ? { reason: 'RecentActivity', activity } : { reason: 'TooYoung' };
    return { finding, since, quietSince, nextAt: quietSince + rule.provenAfter };
  }
  if (since === undefined || quietSince === undefined) return { finding: { reason: 'AgeUnknown' } };
  const doubt = reasonToDoubt(view, node, machine);
  if (doubt) return { finding: doubt, since, quietSince };

  const proof = proofOfRelease(view, node, machine, since);
  const ruling = proof ? { finding: proof } : withoutProof(rule, quietSince, firstSeen, now);
  return { ...ruling, since, quietSince, omissions: omissionsOf(view, node, machine) };
}
