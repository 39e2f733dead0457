// Nodes keep coming that cannot hold the pod beside their DaemonSets.

import type { Amounts } from '../../api/quantity.ts';
import { podOf } from '../../groups/daemons.ts';
import type { Node } from '../../resources/node.ts';
import type { Pod, UnscheduledPod } from '../../resources/pod.ts';
import { HOUR } from '../../text/time.ts';
import { counted } from '../../text/words.ts';
import { formatAmount, roundedDown, SMALLEST_SHARE } from '../amounts.ts';
import type { NodeFinding } from '../causes/cause.ts';
import { type Shortage, shortageOf } from '../causes/insufficient-resource/shortage.ts';
import type { DiagnosisContext, Facts } from '../context.ts';
import type { Fit } from '../fit.ts';
import { type Fix, fixOf, type Remedy, wouldFit } from '../fixes/remedy.ts';
import { renewal } from '../fixes/renewal.ts';
import { blockersOf, missingDevice } from '../misses.ts';
import type { NodeFit, NodeSet } from '../node-set.ts';
import { timePhrase } from '../scale-up/phrases.ts';
import { waitingAlike } from '../waiting.ts';
import { amountPhrase, amountsPhrase, nodePhrase, sentences } from '../wording/phrases.ts';
import { daemonPhrase, daemonSharePhrase, daemonsHolding, roomBesideDaemons } from './daemon-share.ts';
import { hasEmptyNode, isEmpty, poolPhrase } from './node-traits.ts';

function sizesFor(shortages: readonly Shortage[]): Amounts {
  return Object.fromEntries(shortages.map(({ resource, requested, used }) => [resource, requested + used]));
}

function enlarged(node: Node, shortages: readonly Shortage[]): Node {
  return { ...node, allocatable: { ...node.allocatable, ...sizesFor(shortages) } };
}

function largerNodes({ node }: NodeFit, shortages: readonly Shortage[]): Remedy {
  const pool = poolPhrase(node);
  return {
    type: 'larger-nodes',
    aim: 'supply',
    text: `use larger instances${pool ? ` in ${pool}` : ''}: a node must be able to allocate ${amountsPhrase(sizesFor(shortages), Math.ceil)} for the pod and the DaemonSets`,
    changeNode: (before) => enlarged(before, shortages),
  };
}

function smallerDaemon({ node }: NodeFit, shortage: Shortage, largest: Pod): Remedy | undefined {
  const { resource, requested, used, allocatable } = shortage;
  const from = largest.footprint.requests[resource] ?? 0;
  const to = roundedDown(resource, from - (requested + used - allocatable));
  if (largest.owner?.kind !== 'DaemonSet' || to < from * SMALLEST_SHARE) return undefined;
  return {
    type: 'shrink-daemon',
    aim: 'change-intent',
    text: `have the owner of ${daemonPhrase(largest)} lower its ${resource} request from ${formatAmount(resource, from)} to ${formatAmount(resource, to, Math.floor)}`,
    provisos: ['it can make do with that'],
    // It makes room on every node, and the trial is of one.
    isGradual: true,
    changeNode: () => enlarged(node, [shortage]),
  };
}

/** An autoscaler may reckon with the template, and so choose too small a machine. */
function templateHint(daemon: Pod, resource: string, { view }: DiagnosisContext): string | false {
  const daemonSet = daemon.owner && view.get('DaemonSet', daemon.owner.name, daemon.namespace);
  const written = daemonSet ? (podOf(daemonSet).footprint.requests[resource] ?? 0) : Number.POSITIVE_INFINITY;
  return (
    written < (daemon.footprint.requests[resource] ?? 0) &&
    `That DaemonSet's template asks for ${written > 0 ? `only ${formatAmount(resource, written)}` : 'none'}, so something raises its pods' requests.`
  );
}

export function tooSmallBesideDaemons(
  pod: UnscheduledPod,
  fit: Fit,
  context: DiagnosisContext,
): NodeFinding | undefined {
  const { view, model } = context;
  if (!hasEmptyNode(model)) return undefined;
  const waiting = waitingAlike(pod, context);
  const since = waiting.reduce(
    (first, { unscheduled }) => Math.min(first, unscheduled.createdAt ?? first),
    context.now,
  );
  const short = fit.nodes.where(
    (miss) => !missingDevice(miss) && miss.blockers.every(({ code }) => code === 'InsufficientResource'),
  );
  const comeSince = (time: number): NodeSet => short.whereNode(({ createdAt = 0 }) => createdAt >= time);
  // The nodes may have come for an earlier pod, which a daemon has since preempted.
  const isEarlier = comeSince(since).size === 0;
  const come = comeSince(isEarlier ? context.now - HOUR : since);
  const lackOn = (node: Node): string | undefined =>
    Object.entries(pod.footprint.requests).find(
      ([resource, amount]) =>
        amount <= (node.allocatable[resource] ?? 0) && amount > roomBesideDaemons(node, resource, view),
    )?.[0];
  // Nodes that other pods have filled came for those, and one that is large enough shows that such nodes do come.
  const candidates = come.whereNode((node) => isEmpty(node, view)).nearestFirst();
  if (candidates.size < (isEarlier ? 2 : 1) || come.someNode((node) => !lackOn(node))) return undefined;
  const miss = candidates.first;
  const { node } = miss;
  const blocker = shortageOf(miss, lackOn(node) ?? '');
  const [largest] = blocker ? daemonsHolding(node, blocker.resource, view) : [];
  if (!blocker || !largest) return undefined;
  const { resource, requested } = blocker;
  // One may have come for any reason. Several that stay empty are the fault.
  const isMendable = candidates.size > 1;
  const fixes = (facts: Facts): Fix[] => {
    const renewed = renewal(facts);
    if (renewed) return [renewed];
    if (!isMendable && facts.scaleUp?.isSupplied && facts.scaleUp.fixes().length > 0) return [];
    const [larger, smaller] = [
      largerNodes(miss, blockersOf(miss, 'InsufficientResource')),
      smallerDaemon(miss, blocker, largest),
    ];
    return [
      ...(wouldFit(facts, node, [larger]) ? [fixOf(larger)] : []),
      ...(smaller && wouldFit(facts, node, [smaller]) ? [{ remedies: [smaller], node }] : []),
    ];
  };
  const began =
    waiting.length > 1 ? `the first such pod began to wait, at ${timePhrase(since)}` : 'the pod began to wait';
  const left = formatAmount(resource, Math.max(roomBesideDaemons(node, resource, view), 0), Math.floor);
  return {
    type: 'blocked',
    candidates,
    blocker,
    isMendable,
    cause: () => 'InsufficientResource',
    summary: () =>
      sentences(
        `${counted(come.size, 'node has', 'nodes have')} come ${isEarlier ? 'lately' : `since ${began}`}, and ${come.size > 1 ? 'none can' : 'it cannot'} hold the pod beside its DaemonSets.`,
        `On ${nodePhrase(node.name)}, ${daemonSharePhrase(node, resource, view)}, which leaves ${left}; the pod requests ${amountPhrase(resource, requested)}.`,
        templateHint(largest, resource, context),
      ),
    concealed: () =>
      `The pod requests ${amountPhrase(resource, requested)}, and the nodes that come have less than that beside their DaemonSets.`,
    essence: () => [resource, 'beside daemons'],
    fixes,
  };
}
