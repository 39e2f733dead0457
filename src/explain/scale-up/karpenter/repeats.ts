// One claim after another for the same pod, which is itself the fault.

import { daemonsRunningOn } from '../../../groups/daemons.ts';
import type { NodeGroup } from '../../../groups/group.ts';
import { NodeInfo } from '../../../scheduler/node-info.ts';
import { MINUTE } from '../../../text/time.ts';
import { counted, listed } from '../../../text/words.ts';
import { knownLifting } from '../../useless-nodes/startup-keys.ts';
import { taintPhrase } from '../../wording/phrases.ts';
import { mending } from '../advice.ts';
import { timePhrase } from '../phrases.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { mendJoining, recordedFailure } from './failures.ts';
import { groupNamed, nodesSince } from './pools.ts';
import { isOverlooked, taintsAgainst } from './start-up.ts';
import { launchErrorOf, poolOfClaim, type Word } from './word.ts';

/** Karpenter gives up on a claim that has not registered by then. */
export const REGISTRATION_TIME = 15 * MINUTE;
const TOO_MANY_NOMINATIONS = 3;
const MAX_NODES_TRIED = 20;

function uselessNodes(situation: Situation, group: NodeGroup, came: readonly NodeInfo[], asked: string): ScaleUp {
  const { fit, context } = situation;
  const wouldTake = ({ node }: NodeInfo): boolean =>
    fit.blockersOn(new NodeInfo(node, daemonsRunningOn(node, context.view))).length === 0;
  if (came.some(wouldTake))
    return scaleUp('UselessNodes', `${asked}, and other pods have taken those that came.`, { group });
  const text = `${asked}, and none that came can take it, so waiting will not help.`;
  const undeclared = came.map((info) => taintsAgainst(situation, info).find((taint) => !isOverlooked(taint, group)));
  const [taint] = undeclared;
  if (!taint || !group.pool || undeclared.some((other) => other?.key !== taint.key))
    return scaleUp('UselessNodes', text, { group });
  // Such nodes do take the pod once the taint is lifted, so waiting may well help.
  if (knownLifting(taint.key)) {
    const why = `${asked}, because NodePool ${group.name} does not declare the start-up taint ${taint.key}.`;
    const add = `add ${taintPhrase(taint)} to the startupTaints of NodePool ${group.name}, which replaces its nodes`;
    return scaleUp('UselessNodes', why, { group, fixes: () => [mending('declare-taint', add)] });
  }
  const hint = `They have the taint ${taintPhrase(taint)}, which NodePool ${group.name} does not declare.`;
  const fix = mending(
    'declare-taint',
    `declare ${taint.key} in NodePool ${group.name}, which replaces its nodes: under startupTaints if an agent lifts it, or else under taints`,
  );
  return scaleUp('UselessNodes', `${text} ${hint}`, { group, fixes: () => [fix] });
}

export function repeatedly(situation: Situation, { nominations }: Word): ScaleUp | undefined {
  const { context } = situation;
  const { view, model } = context;
  // Pods are shuffled among the claims that are on their way, and one that the cloud refused has its own answer.
  const isSpent = (claim: string): boolean =>
    !view.get('NodeClaim', claim)?.unmet.length && !launchErrorOf(claim, context);
  const tries = nominations.flatMap(({ claim, node, since }, index) =>
    claim !== undefined && (index === 0 || isSpent(claim)) ? [{ claim, node, since }] : [],
  );
  if (tries.length < 2) return undefined;
  const since = Math.min(...tries.map((one) => one.since));
  const group = groupNamed(poolOfClaim(tries[0]?.claim ?? ''), context);
  const asked = `Karpenter has asked for ${counted(tries.length, 'node')} for the pod since ${timePhrase(since)}`;
  const names =
    view.count('NodeClaim') === 0
      ? nodesSince(group, since).map(({ name }) => name)
      : tries.slice(1).flatMap(({ claim, node }) => node ?? view.get('NodeClaim', claim)?.nodeName ?? []);
  const came = names
    .slice(0, MAX_NODES_TRIED)
    .flatMap((name) => model.nodeInfo(name) ?? [])
    .filter(({ node }) => node.ready);
  // A second try is the fault if the first was given up on, with no node to show for it.
  const hasTimedOut =
    (tries[0]?.since ?? since) >= since + REGISTRATION_TIME - MINUTE && nodesSince(group, since).length === 0;
  if (tries.length < TOO_MANY_NOMINATIONS && (!hasTimedOut || came.length > 0)) return undefined;
  if (came.length > 0) return uselessNodes(situation, group, came, asked);
  const earlier = listed(tries.slice(1).map(({ claim }) => claim));
  const fix = mending(
    'ask-autoscaler',
    `read in Karpenter's log what became of NodeClaim${tries.length > 2 ? 's' : ''} ${earlier}`,
  );
  const fixes = hasTimedOut ? [mendJoining(group), fix] : [fix];
  return (
    recordedFailure(group) ??
    scaleUp(
      'NeverJoined',
      `${asked}, and none of them ${hasTimedOut ? 'has joined the cluster' : 'is a working node'}.`,
      { group, fixes: () => fixes },
    )
  );
}
