// Looks for the smallest changes that make a pod fit, and keeps those that survive a trial.
import { isDeepStrictEqual } from 'node:util';
import { distance } from 'fastest-levenshtein';
import type { Node } from '../../cluster/node.ts';
import { SOFT_TAINT } from '../../cluster/well-known.ts';
import type { NodeBlocker } from '../../scheduling/blocker.ts';
import { DEFAULT_SCHEDULER, type NodeFit } from '../../scheduling/fit.ts';
import type { NodeFinding } from '../finding.ts';
import { blockersOf, obstaclesOn, signatureOf, tiesToPlace } from '../misses.ts';
import { isCordon, roleOf } from '../taint-roles.ts';
import { addNode } from './new-node.ts';
import { likelyMeant, optionsFor } from './options.ts';
import { type Facts, type Fix, isAdvice, type Remedy } from './remedy.ts';
import { makeRoom } from './resources.ts';
import { wouldFit } from './trial.ts';

const MOST_FIXES = 3;
/** Each trial prepares a fit, which for some pods looks at every pod in the cluster. */
const MOST_TRIALS = 4;
const NODES_CONSIDERED = 50;
/** More than the edit distance between any two label values. */
const UNLIKE = 64;

/** A pod must not be steered to a node that may be about to go. */
function isStaying({ context }: Facts, node: Node): boolean {
  const leaving = node.taints.filter(({ key }) => key !== SOFT_TAINT && roleOf(key) === 'scale-down');
  const isOrphaned = (key: string): boolean =>
    context.judge(node).some(({ taint, verdict }) => taint.key === key && verdict === 'orphaned');
  return !node.deleting && !node.terminating && leaving.every(({ key }) => isOrphaned(key));
}

/** Where no label matches, the node whose values are spelt most like the wanted ones. */
function bySpelling(finding: NodeFinding & { type: 'no-match' }): NodeFit[] {
  const [nearest] = finding.candidates;
  const spellingOf = ({ node }: NodeFit): number =>
    finding.unmet.reduce((sum, requirement) => {
      const meant = likelyMeant(node, requirement);
      return sum + (meant ? distance(requirement.values[0] ?? '', meant.values[0] ?? '') : UNLIKE);
    }, 0);
  const peers = finding.candidates.filter(({ blockers }) => blockers.length === nearest.blockers.length);
  return peers
    .map((miss) => ({ miss, off: spellingOf(miss) }))
    .sort((a, b) => a.off - b.off)
    .map(({ miss }) => miss);
}

/** The nearest node of each kind of miss. Other pools are left alone, unless the pod is tied to one. */
function targetsFor(facts: Facts, finding: NodeFinding): NodeFit[] {
  const isTied = finding.type === 'blocked' && tiesToPlace(finding.blocker);
  const isInReach = (blocker: NodeBlocker): boolean =>
    isCordon(blocker) || (isTied && blocker.code === 'UntoleratedTaint');
  const closed = finding.type === 'blocked' ? facts.fit.nodes.filter(({ blockers }) => blockers.every(isInReach)) : [];
  const candidates = finding.type === 'no-match' ? bySpelling(finding) : finding.candidates;
  const targets = new Map<string, NodeFit>();
  for (const miss of [...closed.slice(0, NODES_CONSIDERED), ...candidates.slice(0, NODES_CONSIDERED)]) {
    const signature = signatureOf(miss);
    if (!targets.has(signature) && isStaying(facts, miss.node)) targets.set(signature, miss);
  }
  return [...targets.values()];
}

/** The best option for every blocker, and then each other option in its place. */
function plansFor(facts: Facts, miss: NodeFit): Remedy[][] {
  const needs = obstaclesOn(miss).flatMap((blocker) => optionsFor(facts, miss.node, blocker));
  if (needs.some((options) => options.length === 0)) return [];
  const best = needs.map(([first = []]) => first);
  const variants = needs.flatMap(([, ...others], index) => others.map((other) => best.with(index, other)));
  // One remedy may lift two blockers, as for a taint and its cordon.
  return [best, ...variants].map((plan) =>
    plan.flat().filter((remedy, index, all) => all.findIndex((other) => isDeepStrictEqual(remedy, other)) === index),
  );
}

function fixesOnNodes(facts: Facts, finding: NodeFinding, first: readonly Remedy[]): Fix[] {
  const targets = targetsFor(facts, finding);
  const onlyShort = targets.find((miss) => blockersOf(miss, 'InsufficientResource').length === miss.blockers.length);
  const room = onlyShort && makeRoom(facts, onlyShort);
  const plans = targets.flatMap((miss) => plansFor(facts, miss).map((remedies) => ({ node: miss.node, remedies })));
  const fixes: Fix[] = [];
  const kindOf = ({ remedies }: Fix): string => [...new Set(remedies.map(({ type }) => type))].join();
  let trials = 0;
  for (const { node, remedies } of room ? [...plans, { node: onlyShort.node, remedies: [room] }] : plans) {
    const fix = { node, remedies: [...first, ...remedies] };
    // A second fix of the same kind, or one that does all that an earlier one does and more, is no alternative.
    if (fixes.some((earlier) => kindOf(fix).includes(kindOf(earlier)))) continue;
    if (trials++ < MOST_TRIALS && wouldFit(facts, node, fix.remedies)) fixes.push(fix);
  }
  return fixes;
}

/** More capacity is the answer where the nodes are full, and the last resort where no patch helps. */
function wantsNewNode(finding: NodeFinding, fixes: readonly Fix[]): boolean {
  const isFull = finding.type === 'blocked' && ['InsufficientResource', 'TooManyPods'].includes(finding.blocker.code);
  return isFull || fixes.every(({ remedies }) => remedies.some(isAdvice));
}

/** The edits that come before any node matters, and the advice where there is no edit. */
function ownRemedies({ fit, finding }: Facts): { edits: Remedy[]; advice: Remedy[] } {
  const edits: Remedy[] = [];
  const advice: Remedy[] = [];
  for (const blocker of fit.blockers) {
    if (blocker.code === 'SchedulingGated') edits.push({ type: 'lift-gates', gates: blocker.gates });
    else advice.push({ type: 'mend', blocker });
  }
  if (finding.type === 'no-scheduler') {
    if (finding.schedulerName === DEFAULT_SCHEDULER) advice.push({ type: 'start-scheduler' });
    else edits.push({ type: 'use-default-scheduler' });
  }
  return { edits, advice };
}

export function fixesFor(facts: Facts): Fix[] {
  const { pod, fit, finding, onNodes } = facts;
  if (finding.type === 'schedulable' || finding.type === 'unseen' || pod.unscheduled.nominatedNode) return [];
  const { edits, advice } = ownRemedies(facts);
  if (advice.length > 0) return advice.slice(0, MOST_FIXES).map((remedy) => ({ remedies: [remedy], node: undefined }));
  if (!onNodes) {
    const open = fit.nodes.find(({ node, blockers }) => blockers.length === 0 && isStaying(facts, node));
    return open && wouldFit(facts, open.node, edits) ? [{ remedies: edits, node: open.node }] : [];
  }
  const fixes = fixesOnNodes(facts, onNodes, edits);
  const added = edits.length === 0 && wantsNewNode(onNodes, fixes) ? addNode(facts, onNodes.candidates[0]) : undefined;
  return added ? [...fixes.slice(0, MOST_FIXES - 1), added] : fixes.slice(0, MOST_FIXES);
}
