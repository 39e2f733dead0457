// The autoscaler's taints, as they bear on one pod.
import { findTaint, type Node } from '../../cluster/node.ts';
import { podRequests } from '../../cluster/requests.ts';
import { HARD_TAINT } from '../../cluster/well-known.ts';
import { usageOf } from '../../scheduling/usage.ts';
import { cordonOwner } from '../../taints/cordon.ts';
import type { Judgement } from '../../taints/verdict.ts';
import { summaryOf } from '../../taints/wording.ts';
import { formatDuration } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { Diagnosis } from '../diagnose.ts';
import { isCordon, isTaint } from '../taint-roles.ts';
import { labelOf } from './blockers.ts';

function verdictLines(judgement: Judgement, now: number): string[] {
  const { node, taint, verdict, since } = judgement;
  const age = since === undefined ? '' : `, set ${formatDuration(now - since)} ago,`;
  const lines = [`${taint.key} on ${node.name}${age} is ${verdict}. ${summaryOf(judgement, now)}`];
  if (verdict !== 'orphaned') return lines;
  if (cordonOwner(node) === 'other')
    lines.push(
      `The cordon was set by ${listed(node.cordonedBy ?? []) || 'someone'}, not by the autoscaler alone. Ask before lifting it.`,
    );
  return lines;
}

/** An orphan is the first suspect, so it is cleared by name. */
export function innocentOrphanLines({ fit, context, onNodes }: Diagnosis): string[] {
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
  const why = [...new Set(first.rest.map(labelOf))].join('; ');
  return [
    orphans.length === 1
      ? `${first.node.name} has an orphaned autoscaler taint, but removing it would not help this pod (${why}).`
      : `${counted(orphans.length, 'node')} have an orphaned autoscaler taint, but removing it would not help this pod.`,
  ];
}

export function taintLines({ onNodes, context }: Diagnosis): string[] {
  return onNodes?.type === 'scale-down-taint' && onNodes.judgement ? verdictLines(onNodes.judgement, context.now) : [];
}

/** How many pods of this size the node has room for. */
export function placesOn(node: Node, { pod, context }: Diagnosis): number {
  const { requested, pods } = usageOf(context.view.podsOn(node.name));
  const places = Object.entries(podRequests(pod.unscheduled.spec))
    .filter(([, amount]) => amount > 0)
    .map(([resource, amount]) => ((node.allocatable[resource] ?? 0) - (requested[resource] ?? 0)) / amount);
  return Math.floor(Math.min((node.allocatable.pods ?? 0) - pods.length, ...places));
}
