// The autoscaler's taints, as they bear on one pod.
import { findTaint, type Node } from '../../cluster/node.ts';
import { podRequests } from '../../cluster/requests.ts';
import { HARD_TAINT, HOLD } from '../../cluster/well-known.ts';
import { usageOf } from '../../scheduling/usage.ts';
import { cordonOwner } from '../../taints/cordon.ts';
import type { Judgement } from '../../taints/verdict.ts';
import { summaryOf } from '../../taints/wording.ts';
import { formatDuration } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { Diagnosis } from '../diagnose.ts';
import { isCordon, isTaint } from '../taint-roles.ts';
import { describeBlockers } from './blockers.ts';
import type { Voice } from './phrases.ts';

function verdictLines(judgement: Judgement, now: number): string[] {
  const { node, taint, verdict, since } = judgement;
  const age = since === undefined ? '' : `, set ${formatDuration(now - since)} ago,`;
  const lines = [`${taint.key} on ${node.name}${age} is ${verdict}. ${summaryOf(judgement, now)}`];
  if (verdict !== 'orphaned') return lines;
  if (cordonOwner(node) === 'other')
    lines.push(
      `The cordon was set by ${listed(node.cordonedBy ?? []) || 'someone'}, not by the autoscaler alone. Ask before lifting it.`,
    );
  if (node.annotations[HOLD] !== undefined) lines.push(`Someone has set ${HOLD} on the node. Ask before changing it.`);
  return lines;
}

/** An orphan is the first suspect, so it is cleared by name. */
function innocentOrphans({ fit, context, onNodes }: Diagnosis, voice: Voice): string[] {
  const orphans = fit.nodes.flatMap(({ node, blockers }) => {
    const rest = findTaint(node, HARD_TAINT)
      ? blockers.filter((one) => !isTaint(one, HARD_TAINT) && !isCordon(one))
      : [];
    const isOrphan =
      rest.length > 0 &&
      context.judge(node).some(({ taint, verdict }) => taint.key === HARD_TAINT && verdict === 'orphaned');
    return isOrphan ? [{ node, rest }] : [];
  });
  const [first] = orphans;
  if (!first || !onNodes || onNodes.type === 'scale-down-taint') return [];
  const why = describeBlockers(first.rest, voice);
  return [
    orphans.length === 1
      ? `${first.node.name} has an orphaned ${HARD_TAINT} taint, but removing it would not help this pod: the node ${why}.`
      : `${counted(orphans.length, 'node')} have an orphaned ${HARD_TAINT} taint, but removing those would not help this pod: ${first.node.name}, for one, ${why}.`,
  ];
}

export function taintLines(diagnosis: Diagnosis, voice: Voice): string[] {
  const { onNodes, context } = diagnosis;
  const judgement = onNodes?.type === 'scale-down-taint' ? onNodes.judgement : undefined;
  return judgement ? verdictLines(judgement, context.now) : innocentOrphans(diagnosis, voice);
}

/** How many pods of this size the node has room for. */
export function placesOn(node: Node, { pod, context }: Diagnosis): number {
  const { requested, pods } = usageOf(context.view.podsOn(node.name));
  const places = Object.entries(podRequests(pod.unscheduled.spec))
    .filter(([, amount]) => amount > 0)
    .map(([resource, amount]) => ((node.allocatable[resource] ?? 0) - (requested[resource] ?? 0)) / amount);
  return Math.floor(Math.min((node.allocatable.pods ?? 0) - pods.length, ...places));
}
