// What has become of the nodes that Karpenter meant for a pod.

import { labelValue } from '../../../api/selectors.ts';
import type { NodeGroup } from '../../../groups/group.ts';
import { INITIALIZED } from '../../../groups/karpenter/labels.ts';
import { launchFailureOf, poolNameOf } from '../../../groups/node-pools.ts';
import type { Node } from '../../../resources/node.ts';
import type { NodeClaim } from '../../../resources/node-claim.ts';
import type { NodeInfo } from '../../../scheduler/node-info.ts';
import { MINUTE } from '../../../text/time.ts';
import { quotation } from '../../../text/words.ts';
import type { DiagnosisContext } from '../../context.ts';
import { describeNodeCommand } from '../../fixes/commands.ts';
import { STARTUP_TIME } from '../../useless-nodes/startup-taints.ts';
import { nodePhrase, taintPhrase } from '../../wording/phrases.ts';
import { AWAIT_NODE, mending } from '../advice.ts';
import { timePhrase } from '../phrases.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { cloudError, errorIn, listClaims, neverJoined, recordedFailure } from './failures.ts';
import { groupNamed, knownPools, nodesSince } from './pools.ts';
import { REGISTRATION_TIME, repeatedly } from './repeats.ts';
import { isOverlooked, taintsAgainst } from './start-up.ts';
import type { Verdict } from './verdict.ts';
import { launchErrorOf, type Nomination, poolOfClaim, type Word } from './word.ts';

/** It nominates a waiting pod again within 2 minutes. */
const RENOMINATION_TIME = 5 * MINUTE;
const MAX_NODES_TRIED = 200;

function coming(group: NodeGroup | undefined, text: string): ScaleUp {
  return scaleUp('Requested', text, { group, fixes: () => [AWAIT_NODE] });
}

function isStarting(node: Node): boolean {
  return poolNameOf(node) !== undefined && labelValue(node.labels, INITIALIZED) !== 'true' && !node.deleting;
}

/** Until a node is initialised, Karpenter counts on it as it should become, with no time limit. */
function onStartingNode(situation: Situation, info: NodeInfo, claim?: NodeClaim): ScaleUp {
  const { context } = situation;
  const { name, createdAt } = info.node;
  const group = groupNamed(poolNameOf(info.node) ?? '', context);
  if (createdAt !== undefined && context.now < createdAt + STARTUP_TIME)
    return coming(
      group,
      `A node is coming: ${name} of NodePool ${group.name} joined at ${timePhrase(createdAt)}, and is still starting.`,
    );
  const counting = `Karpenter adds no node, because it still counts on ${name}`;
  const [taint] = taintsAgainst(situation, info);
  if (taint && info.node.ready)
    return scaleUp('TaintedNode', `${counting}, which has the taint ${taintPhrase(taint)}.`, { group });
  const why = claim?.unmet[0]?.message;
  const trouble = info.node.ready
    ? `has never finished starting${why ? `: ${quotation(why)}` : ''}`
    : 'has never become Ready';
  return scaleUp('CountedOn', `${counting}, which ${trouble}.`, {
    group,
    fixes: () => [
      mending(
        'mend-node',
        `mend what keeps ${name} from starting, or delete its NodeClaim to have it replaced`,
        describeNodeCommand(name),
        listClaims(group),
      ),
    ],
  });
}

function onNode(
  situation: Situation,
  info: NodeInfo,
  { since, at }: Nomination,
  claim?: NodeClaim,
): ScaleUp | undefined {
  const { node } = info;
  const { context, fit } = situation;
  const isCurrent = context.now < at + RENOMINATION_TIME;
  const hasRoom = fit
    .blockersOn(info)
    .every((blocker) => blocker.code !== 'InsufficientResource' || blocker.allocatable === 0);
  if (isStarting(node) && (isCurrent || hasRoom)) return onStartingNode(situation, info, claim);
  // A nomination that is not repeated is spent: the node came, and other pods took it.
  if (!isCurrent || at < Math.max(since, node.createdAt ?? 0) + STARTUP_TIME) return undefined;
  const pool = poolNameOf(node);
  const text = `Karpenter adds no node: since ${timePhrase(since)} it has expected the pod to run on ${nodePhrase(node.name)}, which does not take it.`;
  return scaleUp('CountedOn', text, { group: pool === undefined ? undefined : groupNamed(pool, context) });
}

function onClaim(claim: NodeClaim, since: number, context: DiagnosisContext): ScaleUp {
  const group = groupNamed(claim.pool || poolOfClaim(claim.name), context);
  const failure = launchFailureOf(claim);
  if (failure) return cloudError(group, { code: failure.reason, message: failure.message });
  const asked = claim.createdAt ?? since;
  if (context.now > asked + REGISTRATION_TIME)
    return neverJoined(
      group,
      `NodeClaim ${claim.name} of NodePool ${group.name}, made at ${timePhrase(asked)}, has not become a node.`,
    );
  // That the pool's last machines never joined is a reason not to wait for this one.
  const doomed = group.fault?.code === 'RegistrationFailed' && recordedFailure(group);
  return (
    doomed || coming(group, `A node is coming: Karpenter asked NodePool ${group.name} for one at ${timePhrase(asked)}.`)
  );
}

function onUnseenClaim(name: string, { since, at }: Nomination, context: DiagnosisContext): ScaleUp | undefined {
  const { now, view } = context;
  const group = groupNamed(poolOfClaim(name), context);
  const error = launchErrorOf(name, context);
  if (error) return cloudError(group, errorIn(error));
  const isRepeated = now < at + RENOMINATION_TIME;
  if (!isRepeated && nodesSince(group, since).length > 0) return undefined;
  const asked = `Karpenter asked NodePool ${group.name} for a node at ${timePhrase(since)}`;
  const isGone = !view.gap('NodeClaim') && !isRepeated;
  if (!isGone && now <= since + REGISTRATION_TIME)
    return recordedFailure(group) ?? coming(group, `A node is coming: ${asked}.`);
  return recordedFailure(group) ?? neverJoined(group, `${asked}, and NodeClaim ${name} has not become one.`);
}

/** Undefined if the last nomination is spent. */
export function afterNomination(situation: Situation, word: Word): ScaleUp | undefined {
  const { context } = situation;
  const [last, before] = word.nominations;
  if (!last) return undefined;
  const claim = last.claim === undefined ? undefined : context.view.get('NodeClaim', last.claim);
  const nodeName = last.node ?? claim?.nodeName;
  const info = nodeName === undefined ? undefined : context.model.nodeInfo(nodeName);
  let answer: ScaleUp | undefined;
  if (info) answer = onNode(situation, info, last, claim);
  else if (claim && !claim.deleting && !claim.nodeName) answer = onClaim(claim, last.since, context);
  else if (last.claim && !nodeName) answer = onUnseenClaim(last.claim, last, context);
  if (answer && answer.reason !== 'Requested') return answer;
  // A claim that the cloud has yet to answer follows one that it refused.
  const isLaunched = nodeName !== undefined || (claim && !claim.unmet.some(({ type }) => type === 'Launched'));
  const refused = !isLaunched && before?.claim && launchErrorOf(before.claim, context);
  if (refused) return cloudError(groupNamed(poolOfClaim(refused.about.name), context), errorIn(refused));
  return repeatedly(situation, word) ?? answer;
}

/** Where no event tells: a starting node that Karpenter must be counting on, or a claim made since the pod was. */
export function inferredProgress(situation: Situation, verdicts: readonly Verdict[]): ScaleUp | undefined {
  const { pod, fit, context } = situation;
  const { model } = context;
  const starting = model.derive('starting Karpenter nodes', () =>
    knownPools(model).flatMap(({ group }) =>
      group.nodes
        .filter((node) => node.taints.length > 0 && isStarting(node))
        .slice(0, MAX_NODES_TRIED)
        .map((node) => ({ group, info: model.nodeInfo(node.name) })),
    ),
  );
  const counted = starting.find(({ group, info }) => {
    const blockers = info ? fit.blockersOn(info) : [];
    return (
      blockers.length > 0 && blockers.every((one) => one.code === 'UntoleratedTaint' && isOverlooked(one.taint, group))
    );
  });
  if (counted?.info) return onStartingNode(situation, counted.info);
  const claim = verdicts
    .flatMap(({ outcome, group }) => (outcome === 'lacks' ? [] : group.inFlight))
    .find(({ createdAt = 0 }) => createdAt >= (pod.unscheduled.createdAt ?? 0));
  const answer = claim && onClaim(claim, context.now, context);
  return answer?.reason === 'Requested'
    ? { ...answer, text: `${answer.text} No event says that it is for this pod.` }
    : answer;
}
