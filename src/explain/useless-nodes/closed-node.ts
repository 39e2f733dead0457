// A well node with room, which one cordon or one stray taint closes. A pool that is kept for other pods is no such node.

import { NODE_POOL_LABEL } from '../../api/well-known.ts';
import { findTaint, type Node } from '../../resources/node.ts';
import { counted } from '../../text/words.ts';
import type { NodeFinding, Wording } from '../causes/cause.ts';
import { liftCordon } from '../causes/taints/node-unschedulable.ts';
import type { DiagnosisContext } from '../context.ts';
import { isStaying } from '../departure.ts';
import type { Fit } from '../fit.ts';
import { isPoolKey, isSpot } from '../fixes/pools.ts';
import { wouldFit } from '../fixes/remedy.ts';
import { blockersOf, isRepelled, matchesAffinity, obstaclesOn } from '../misses.ts';
import type { Blocked, NodeSet } from '../node-set.ts';
import { isCordon, isReserving, roleOf } from '../taint-roles.ts';
import { hasRoomPhrase, nodePhrase, sentences, taintPhrase } from '../wording/phrases.ts';
import { isEmpty, poolPhrase } from './node-traits.ts';
import { removeByHand } from './startup-remedies.ts';

/** Someone sets such a taint for a while, and may forget it. */
const TEMPORARY = /maintenance|cordon/i;
const HARDWARE = /gpu|tpu|accelerator|spot|preemptible|arch/i;

function openNodes({ nodes }: Fit): NodeSet {
  return nodes.where((miss) => matchesAffinity(miss) && !isRepelled(miss));
}

export function typeBesideOpenNodes(fit: Fit): NodeFinding['type'] {
  return openNodes(fit).size > 0 ? 'blocked' : 'repelled';
}

function closedSummary(candidates: NodeSet, obstacle: string, wording: Wording): string {
  return sentences(
    `${nodePhrase(candidates.first.node.name, 'Node')} ${hasRoomPhrase(wording)}, and only ${obstacle} keeps it off.`,
    candidates.size > 1 && `The same goes for ${counted(candidates.size - 1, 'more node')}.`,
  );
}

const CONCEALED = 'A node has room for the pod, but has been closed to new pods.';

export function plainCordon(fit: Fit, context: DiagnosisContext): NodeFinding | undefined {
  const candidates = fit.nodes
    .where(({ blockers }) => blockers.every(isCordon))
    .whereNode((node) => node.ready && (liftCordon(node, context) || undefined)?.type === 'uncordon');
  if (candidates.size === 0) return undefined;
  return {
    type: typeBesideOpenNodes(fit),
    candidates,
    blocker: candidates.first.blockers[0],
    isMendable: true,
    cause: () => 'NodeUnschedulable',
    summary: (wording) => closedSummary(candidates, 'its cordon', wording),
    concealed: () => CONCEALED,
    essence: () => '',
    // In case the cordon has to stay.
    targets: () => (openNodes(fit).size > 0 ? openNodes(fit).nearestFirst() : candidates),
  };
}

function soleTaintOf(miss: Blocked): string | undefined {
  const [only, ...others] = obstaclesOn(miss);
  return only?.code === 'UntoleratedTaint' && others.length === 0 && !isCordon(only) ? only.taint.key : undefined;
}

/** Of nodes that one taint closes, those on which it is not part of what their pool is. */
function strayOn(closed: NodeSet, key: string, fit: Fit, context: DiagnosisContext): NodeSet {
  const { view, model } = context;
  const isIdle = (node: Node): boolean =>
    node.ready && node.faults.length === 0 && isStaying(node, context) && isEmpty(node, view);
  if (TEMPORARY.test(key)) return closed.whereNode(isIdle);
  const isPoolTaint = ({ labels }: Node): unknown =>
    key in labels || view.get('NodePool', labels[NODE_POOL_LABEL] ?? '')?.taints.some((taint) => taint.key === key);
  const hasUsers = model.nodes.some(({ node }) => findTaint(node, key) && !isEmpty(node, view));
  const ownPools = new Set(hasUsers ? [] : openNodes(fit).nodes().map(poolPhrase));
  ownPools.delete(undefined);
  return (
    closed
      // The taint's value may say that the node is on its way out.
      .where(({ blockers }) => ownPools.size > 0 && blockers.some(isReserving))
      .whereNode((node) => ownPools.has(poolPhrase(node)) && !isPoolTaint(node) && !isSpot(node) && isIdle(node))
  );
}

export function strayTaint(fit: Fit, context: DiagnosisContext): NodeFinding | undefined {
  const mayStray = (key: string | undefined): boolean =>
    key !== undefined &&
    (TEMPORARY.test(key) || (roleOf(key) === 'dedicated' && !isPoolKey(key) && !HARDWARE.test(key)));
  const candidates = fit.nodes
    .where((miss) => mayStray(soleTaintOf(miss)))
    .split(soleTaintOf)
    .map((closed) => strayOn(closed, soleTaintOf(closed.first) ?? '', fit, context))
    .find(({ size }) => size > 0);
  const [blocker] = candidates ? blockersOf(candidates.first, 'UntoleratedTaint') : [];
  if (!candidates || !blocker) return undefined;
  const [{ node }, { taint }] = [candidates.first, blocker];
  const text = `find out who set the taint ${taint.key} on ${nodePhrase(node.name)}, and why; then remove it`;
  const remedies = [{ ...removeByHand([node], [taint.key], ['it has served its purpose']), text }];
  return {
    type: typeBesideOpenNodes(fit),
    candidates,
    blocker,
    isMendable: true,
    cause: () => 'UntoleratedTaint',
    summary: (wording) =>
      sentences(
        closedSummary(candidates, `the taint ${taintPhrase(taint)}`, wording),
        !TEMPORARY.test(taint.key) && `It is empty, and other nodes of ${poolPhrase(node)} do not have that taint.`,
      ),
    concealed: () => CONCEALED,
    essence: () => taint.key,
    fixes: (facts) => (wouldFit(facts, node, remedies) ? [{ remedies, node }] : []),
  };
}
