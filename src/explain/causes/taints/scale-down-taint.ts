// Only the autoscaler's taint keeps the pod off a node. The cause is OrphanedTaint if that taint is orphaned.

import { HARD_TAINT, HOLD } from '../../../api/well-known.ts';
import { findTaint, type Node } from '../../../resources/node.ts';
import type { UnscheduledPod } from '../../../resources/pod.ts';
import type { NodeBlocker } from '../../../scheduler/plugins.ts';
import { checksFor, removalByHand } from '../../../taints/by-hand.ts';
import { cordonOwner } from '../../../taints/cordon.ts';
import { type Hold, holdsOnNode } from '../../../taints/gates.ts';
import type { Judgement } from '../../../taints/judgement.ts';
import { summaryOf } from '../../../taints/wording.ts';
import { formatDuration, formatTime } from '../../../text/time.ts';
import { counted, listed } from '../../../text/words.ts';
import { fitButFor } from '../../blocked-pods.ts';
import type { DiagnosisContext } from '../../context.ts';
import { orphanOn } from '../../departure.ts';
import { type Evidence, remarks } from '../../evidence/evidence.ts';
import type { Fit } from '../../fit.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { freed, isCordon, isTaint, roleOf } from '../../taint-roles.ts';
import { hasRoomPhrase, nodePhrase, sentences } from '../../wording/phrases.ts';
import type { NodeFinding, Wording } from '../cause.ts';
import { faultOf, healCordoned } from './heal.ts';

export const LEFT_CLOSED =
  'A node has room for the pod, but a scale-down that never finished has left it closed to new pods.';

/** `judgement` is undefined where the policy does not watch the taint. */
function verdictSentence(judgement: Judgement | undefined): string {
  if (!judgement)
    return 'The policy does not watch that taint there, so it is not judged; the node may be on its way out.';
  const { verdict, grounds, nextAt } = judgement;
  if (verdict === 'orphaned')
    return grounds.reason === 'QuietUnproven'
      ? 'The taint looks orphaned: the scale-down that set it seems to have been abandoned.'
      : 'The taint is orphaned: the scale-down that set it was abandoned.';
  const state = verdict === 'live' ? 'The taint counts as live' : 'Whether the taint is orphaned is unknown';
  const next = nextAt === undefined ? 'when the evidence changes' : `at ${formatTime(nextAt)}`;
  return `${state}: the node may be on its way out, so leave the taint on. It is judged again ${next}.`;
}

function verdictEvidence(judgement: Judgement, now: number): Evidence[] {
  const { node, taint, verdict, since } = judgement;
  const age = since === undefined ? '' : `, set ${formatDuration(now - since)} ago,`;
  const isForeign = verdict === 'orphaned' && cordonOwner(node) === 'other';
  return remarks(
    'Taint',
    `${taint.key} on ${node.name}${age} is ${verdict}. ${summaryOf(judgement, now)}`,
    isForeign &&
      `The cordon was set by ${listed(node.cordonedBy ?? []) || 'someone'}, not by the autoscaler alone. Ask before lifting it.`,
  );
}

export function scaleDownTaint(pod: UnscheduledPod, fit: Fit, context: DiagnosisContext): NodeFinding | undefined {
  const held = fitButFor((key) => roleOf(key) === 'scale-down', pod, fit, context.model).map(({ node, taint }) => {
    const judgement = context.judge(node).find((one) => one.taint.key === taint.key);
    const isOrphan = judgement?.verdict === 'orphaned';
    return { node, taint, judgement, isOrphan, holds: isOrphan ? holdsOnNode(judgement, context.now) : [] };
  });
  const lead = held.filter(({ isOrphan }) => isOrphan).sort((a, b) => a.holds.length - b.holds.length)[0] ?? held[0];
  if (!lead) return undefined;
  const { node, taint, judgement, isOrphan, holds } = lead;
  const alike = held.filter(
    (one) => one.judgement?.verdict === judgement?.verdict && one.holds.length === holds.length,
  );
  const nodes = new Set(alike.map((one) => one.node));
  const candidates = fit.nodes.whereNode((one) => nodes.has(one)).rankedBy((one) => Number(one !== node));
  return {
    type: 'scale-down-taint',
    candidates,
    cause: () => (isOrphan ? 'OrphanedTaint' : 'UntoleratedTaint'),
    summary(wording) {
      const [, ...others] = candidates.nodes().map(({ name }) => name);
      const blocks = candidates.first.blockers.some(isCordon) ? 'and a cordon keep' : 'keeps';
      return sentences(
        `${nodePhrase(node.name, 'Node')} ${hasRoomPhrase(wording)}, and only the autoscaler's taint ${taint.key} ${blocks} it off.`,
        verdictSentence(judgement),
        others.length > 0 && `The same goes for ${listed(others, 2)}.`,
      );
    },
    concealed: () =>
      isOrphan ? LEFT_CLOSED : 'A node has room for the pod, but the autoscaler may be removing that node.',
    essence: () => [node.name, taint.key, judgement?.verdict, holds.map(({ reason }) => reason)],
    evidence: () => (judgement ? verdictEvidence(judgement, context.now) : []),
  };
}

/** An orphan is the first suspect even where it is not the cause, so it is named, or cleared by name. */
export function orphanEvidence({ pod, fit, context, onNodes, finding, labelsOf }: Wording): Evidence[] {
  if (finding.type === 'unseen' && !onNodes) {
    const suspects = fitButFor((key) => key === HARD_TAINT, pod, fit, context.model);
    const names = suspects.filter(({ node }) => orphanOn(node, HARD_TAINT, context)).map(({ node }) => node.name);
    const suspicion = `As far as can be seen, only an orphaned ${HARD_TAINT} keeps the pod off ${listed(names, 2)}. taintwarden taints shows the evidence, and how to remove it.`;
    return remarks('Orphan', names.length > 0 && suspicion);
  }
  if (!onNodes || onNodes.type === 'scale-down-taint') return [];
  const isOther = (one: NodeBlocker): boolean => !isTaint(one, HARD_TAINT) && !isCordon(one);
  const orphans = fit.nodes
    .where(({ blockers }) => blockers.some(isOther))
    .whereNode((node) => findTaint(node, HARD_TAINT) && orphanOn(node, HARD_TAINT, context));
  if (orphans.size === 0) return [];
  const { node, blockers } = orphans.first;
  const futile = 'an orphaned autoscaler taint, but removing it would not help this pod';
  if (orphans.size > 1) return remarks('Orphan', `${counted(orphans.size, 'node')} have ${futile}.`);
  return remarks('Orphan', `${node.name} has ${futile} (${labelsOf(blockers.filter(isOther)).join('; ')}).`);
}

function forHold(hold: Hold): string[] {
  switch (hold.reason) {
    case 'Hold':
      return [`whoever set ${HOLD} on the node agrees`];
    case 'Maintenance':
      return [`the maintenance on the node (${hold.sign}) is over`];
    case 'ForeignCordon':
      return ["whoever cordoned the node agrees (the cordon is not known to be the autoscaler's)"];
    case 'Recurrence':
      return ['nothing still sets the taint (it has been removed twice in a day)'];
    default:
      return [];
  }
}

export function removeOrphan(node: Node, key: string, context: DiagnosisContext): Remedy | false {
  const judgement = orphanOn(node, key, context);
  if (!judgement) return false;
  if (node.cordoned && faultOf(node)) return healCordoned(node, key);
  return {
    type: 'remove-taint',
    aim: 'mend',
    subject: key,
    text: `remove the orphaned taint ${key} from ${nodePhrase(node.name)}${node.cordoned ? ', and lift its cordon' : ''}`,
    provisos: holdsOnNode(judgement, context.now).flatMap(forHold),
    namesNode: true,
    changeNode: (before) => freed(before, key),
    patchNode: () => removalByHand(judgement).patch,
    checks: () => checksFor(judgement),
    commands: () => removalByHand(judgement).commands,
  };
}
