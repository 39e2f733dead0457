// Looks for the smallest changes that make a pod fit, and keeps those that survive a trial.

import type { NodeBlocker } from '../../scheduler/plugins.ts';
import type { NodeFinding } from '../causes/cause.ts';
import { causeOf, podCauseOf } from '../causes/index.ts';
import { makeRoom } from '../causes/insufficient-resource/make-room.ts';
import { awaitsPreemption } from '../causes/nominated.ts';
import type { Facts } from '../context.ts';
import { isStaying } from '../departure.ts';
import { awaitedRoom, waitFor } from '../leavers.ts';
import { mayBeOutdated } from '../lineage.ts';
import { obstaclesOn } from '../misses.ts';
import { signatureOf } from '../nearness.ts';
import type { NodeFit } from '../node-set.ts';
import { stateOf } from '../scale-up/scale-up.ts';
import { withUnwellMended } from '../scale-up/unwell.ts';
import { isCordon, isReserving } from '../taint-roles.ts';
import { slipsOn, slipThroughGroup } from './group-slips.ts';
import { addNode } from './new-node.ts';
import {
  aimOf,
  applyEdits,
  combined,
  type Fix,
  fixOf,
  inOrderOfAims,
  isAdvice,
  type Remedy,
  wouldFit,
} from './remedy.ts';
import { renewal } from './renewal.ts';
import { mistypedToleration } from './slips.ts';

const MAX_FIXES = 3;
const MAX_TRIALS = 4;
const NODES_CONSIDERED = 50;

const ASK_AUTOSCALER: Remedy = {
  type: 'ask-autoscaler',
  aim: 'mend',
  text: "find out from the autoscaler's log why it has added no node, since one of its groups may be able to take the pod as it is",
  discreet: true,
};

/** These would talk the owner out of what a node group is there to supply. */
const NEEDLESS_IF_SUPPLIED = ['correct-requirement', 'drop-requirement', 'label-node', 'tolerate', 'soften-affinity'];

function isNeedless({ type, aim }: Remedy, { scaleUp }: Facts): boolean {
  if (!scaleUp?.isSupplied) return false;
  const squeezes = type === 'lower-request' || (type === 'make-room' && aim === 'change-intent');
  return squeezes ? stateOf(scaleUp) !== 'NoGroupFits' : NEEDLESS_IF_SUPPLIED.includes(type);
}

/** The nearest node of each kind of miss. Other pools are left alone, unless the pod is tied to one, or tries to tolerate it. */
function targetsFor(facts: Facts, { type, candidates, blocker, targets }: NodeFinding): NodeFit[] {
  const isTied = blocker && causeOf(blocker).tiesToPlace;
  const isInReach = (one: NodeBlocker): unknown =>
    isCordon(one) || (one.code === 'UntoleratedTaint' && (isTied || mistypedToleration(one.taint, facts)));
  const closed = facts.fit.nodes.where(({ blockers }) => type === 'blocked' && blockers.every(isInReach));
  // While the pod's own nodes are only unwell or cordoned, another team's are no answer.
  const hasOwnPool = type === 'repelled' && !candidates.first.blockers.some(isReserving);
  const nearest = new Map<string, NodeFit>();
  for (const miss of [closed, targets?.() ?? candidates].flatMap((nodes) => nodes.take(NODES_CONSIDERED))) {
    if (hasOwnPool && miss.blockers.some(isReserving)) continue;
    const signature = signatureOf(miss);
    if (!nearest.has(signature) && isStaying(miss.node, facts.context)) nearest.set(signature, miss);
  }
  return [...nearest.values()];
}

/** An edit of what the template has since stopped saying would undo someone's work. */
function suitsTemplate({ lineage }: Facts, remedies: readonly Remedy[]): boolean {
  const own = remedies.filter(({ injector }) => !injector);
  return !lineage.template || !mayBeOutdated(lineage) || applyEdits(lineage.template, own) !== undefined;
}

/** Each thing that ails a node is another thing to look into. */
function kindOf({ remedies }: Fix): string {
  return [...new Set(remedies.map(({ type, subject }) => (type === 'heal-node' ? subject : type)))].join();
}

/** For terminating pods that are within their grace, if their leaving is enough. */
function awaitLeavers({ pod, fit, context, nominatedNode }: Facts): Fix[] {
  const room = awaitedRoom(pod, fit, context, nominatedNode);
  return room?.overdue.length === 0 ? [waitFor(room)] : [];
}

function triedOnNodes(facts: Facts, finding: NodeFinding, first: readonly Remedy[]): Fix[] {
  const targets = targetsFor(facts, finding);
  const plans = targets.flatMap((miss): Fix[] => {
    const needs = obstaclesOn(miss).map((blocker) => causeOf(blocker).options(blocker, miss.node, facts));
    return combined(needs).map((remedies) => ({ node: miss.node, remedies }));
  });
  const onlyShort = targets.find(({ blockers }) => blockers.every(({ code }) => code === 'InsufficientResource'));
  const room = onlyShort && makeRoom(facts, onlyShort);
  if (room) plans.push({ node: onlyShort.node, remedies: [room] });
  // The first fix answers the summary, which may be about a closed node.
  const all = finding.type === 'blocked' ? [...awaitLeavers(facts), ...plans] : [...plans, ...awaitLeavers(facts)];
  const fixes: Fix[] = [];
  let trials = 0;
  for (const { node, remedies, sequel } of inOrderOfAims(all)) {
    if (!node || remedies.some((remedy) => isNeedless(remedy, facts))) continue;
    const fix = { node, remedies: [...first, ...remedies], sequel };
    // A second fix of the same kind, or one that does all that an earlier one does and more, is no alternative.
    if (fixes.some((earlier) => kindOf(fix).includes(kindOf(earlier)))) continue;
    if (!suitsTemplate(facts, remedies)) continue;
    if (trials++ < MAX_TRIALS && wouldFit(facts, node, fix.remedies)) fixes.push(fix);
  }
  return fixes;
}

/** An answer beside which any other would do harm, or nothing. */
function soleFix(facts: Facts, { blocker }: NodeFinding): Fix | undefined {
  const remedy = blocker && causeOf(blocker).soleRemedy?.(blocker, facts);
  return renewal(facts) ?? (remedy && fixOf(remedy));
}

/** A new node is an answer where a cause says so, and the last resort where no patch helps. */
function wantsNewNode(facts: Facts, { candidates, blocker }: NodeFinding, fixes: readonly Fix[]): boolean {
  const { scaleUp } = facts;
  if (scaleUp?.isSupplied && scaleUp.reason !== 'Mismatch') return false;
  const blockers = blocker?.code === 'NodeAffinity' ? [blocker] : candidates.first.blockers;
  return (
    blockers.some((one) => causeOf(one).wantsNewNode?.(one, facts)) ||
    fixes.every(({ remedies }) => remedies.some(isAdvice))
  );
}

function isSlip(fix: Fix): boolean {
  return aimOf(fix) === 'correct-slip';
}

function triedOrAdded(facts: Facts, finding: NodeFinding, growth: readonly Fix[]): Fix[] {
  const { scaleUp } = facts;
  const onNodes = triedOnNodes(facts, finding, []);
  const throughGroup = scaleUp && stateOf(scaleUp) === 'NoGroupFits' && slipThroughGroup(facts);
  if (throughGroup && suitsTemplate(facts, throughGroup.remedies)) {
    // All else would work round the slip, but for mending a node.
    return [throughGroup, ...onNodes.filter((fix) => aimOf(fix) === 'mend')];
  }
  if (growth.length > 0 || onNodes.some(isSlip) || !wantsNewNode(facts, finding, onNodes)) return onNodes;
  // Nobody wants a node with the misspelt label.
  const likeliest = (finding.targets?.() ?? finding.candidates).first;
  const slips = slipsOn(likeliest, facts);
  const added = addNode(facts, (slips.length > 0 ? likeliest : finding.candidates.first).node, slips);
  return added ? [...onNodes, added] : onNodes;
}

function untriedAdvice(facts: Facts, { blocker, candidates }: NodeFinding): Fix[] {
  return (blocker && causeOf(blocker).advice?.(blocker, candidates.first, facts))?.map((remedy) => fixOf(remedy)) ?? [];
}

/** For a pod that only the nodes keep waiting. */
function fixesForNodes(facts: Facts, finding: NodeFinding): Fix[] {
  const { scaleUp } = facts;
  const sole = !finding.fixes && soleFix(facts, finding);
  if (sole) return [sole];
  const growth = scaleUp?.fixes() ?? [];
  const isComing = scaleUp !== undefined && stateOf(scaleUp) === 'Coming';
  // With no blocker, a scale-down has closed a node that would take the pod.
  if (isComing && !finding.isMendable && finding.blocker) return [...growth];
  const own = inOrderOfAims(
    withUnwellMended(
      finding.fixes?.(facts) ?? [...untriedAdvice(facts, finding), ...triedOrAdded(facts, finding, growth)],
      facts,
    ),
  );
  const leading = finding.isMendable || !finding.blocker ? own.filter((fix) => aimOf(fix) !== 'change-intent') : [];
  const rest = isComing ? [] : own.filter((fix) => !leading.includes(fix));
  if (scaleUp?.isSupplied && !isComing && own.length + growth.length === 0) return [fixOf(ASK_AUTOSCALER)];
  // The scale-up keeps a place, however many ways there are to mend a node.
  const added = growth.filter((fix) => !fix.remedies[0]?.patchSpec || !own.map(kindOf).includes(kindOf(fix)));
  return [...leading.slice(0, MAX_FIXES - Math.min(added.length, 1)), ...inOrderOfAims([...added, ...rest])];
}

/** For a pod that would wait whatever the nodes were like. */
function fixesForPod(facts: Facts, own: readonly Remedy[]): Fix[] {
  const { fit, onNodes, scaleUp } = facts;
  const growth = fit.blockers.every(({ code }) => code === 'NoNodes') && fit.nodes.size === 0 && scaleUp?.fixes();
  if (growth && growth.length > 0) return inOrderOfAims(growth);
  const advice = own.filter(isAdvice);
  if (advice.length > 0) return inOrderOfAims(advice.map((remedy) => fixOf(remedy)));
  if (onNodes) return triedOnNodes(facts, onNodes, own);
  const open = fit.nodes.where(({ blockers }) => blockers.length === 0);
  const node = open.nodes().find((one) => isStaying(one, facts.context));
  return node && wouldFit(facts, node, own) ? [{ remedies: own, node }] : [];
}

export function fixesFor(facts: Facts): Fix[] {
  const { fit, finding, onNodes } = facts;
  if (finding.type === 'schedulable' || (finding.type === 'unseen' && !finding.remedies)) return [];
  if (awaitsPreemption(facts)) return finding === onNodes ? awaitLeavers(facts) : [];
  if (finding.remedies?.length === 0) return [];
  const own = finding.remedies ?? fit.blockers.map((blocker) => podCauseOf(blocker).remedy(blocker, facts));
  return (onNodes && own.length === 0 ? fixesForNodes(facts, onNodes) : fixesForPod(facts, own)).slice(0, MAX_FIXES);
}
