// Nodes that would take the pod if they were well. Whatever adds nodes, these are paid for and count towards its limit.

import { CORDON_TAINT, EKS_NODE_GROUP } from '../../api/well-known.ts';
import type { Node, Taint } from '../../resources/node.ts';
import { place } from '../../scheduler/placement.ts';
import type { NodeBlocker } from '../../scheduler/plugins.ts';
import { MINUTE } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import { liftCordon } from '../causes/taints/node-unschedulable.ts';
import type { Facts } from '../context.ts';
import { isStaying } from '../departure.ts';
import { describeNodeCommand } from '../fixes/commands.ts';
import { type Fix, modelAfter, type Remedy, wouldFit } from '../fixes/remedy.ts';
import { isTerminating } from '../leavers.ts';
import { isRepelled, isRoomBlocker } from '../misses.ts';
import { oncePerShape } from '../once-per-shape.ts';
import { isCordon, roleOf } from '../taint-roles.ts';
import { waitingReplicas } from '../waiting.ts';
import { nodePhrase, sentences, taintPhrase } from '../wording/phrases.ts';
import type { ScaleUpReason } from './scale-up.ts';

/** Until then, a node that is not Ready may only be starting. */
const TIME_TO_START = 15 * MINUTE;
/** Each takes a fork of the model. */
const NODES_TRIED = 20;
/** A node is on its way, or the answer is about broken nodes already. */
const SETTLED: readonly ScaleUpReason[] = ['Requested', 'Expected', 'NeverJoined', 'Unhealthy'];

const isCondition = ({ key, value }: Taint): boolean => roleOf(key, value) === 'condition';
const isOutage = (one: NodeBlocker): boolean =>
  isCordon(one) || (one.code === 'UntoleratedTaint' && isCondition(one.taint));
const isUpdate = ({ key, value }: Taint): boolean => key === EKS_NODE_GROUP && value === 'unschedulable';

/** Follows the node's name. Undefined for a node that is only cordoned. */
function ailmentOf({ taints, faults, cordoned }: Node): string | undefined {
  const taint = taints.find((one) => isCondition(one) && one.effect !== 'PreferNoSchedule' && one.key !== CORDON_TAINT);
  if (taint)
    return isUpdate(taint) ? 'is closed by an update of its node group' : `has the taint ${taintPhrase(taint)}`;
  return cordoned && faults.length > 0 ? `is cordoned and reports ${listed(faults)}` : undefined;
}

/** The pods of a dead node stay Terminating, and hold its room only until it is mended or replaced. */
function recovery(node: Node, { context }: Facts): Remedy {
  return {
    type: 'heal-node',
    aim: 'mend',
    text: '',
    namesNode: true,
    changeNode: (before) => ({ ...before, cordoned: false, taints: before.taints.filter((one) => !isCondition(one)) }),
    leavers: node.ready ? [] : context.view.podsOn(node.name).filter(isTerminating),
  };
}

interface Unwell {
  readonly nodes: readonly Node[];
  readonly isAll: boolean;
}

function findUnwell(facts: Facts): Unwell {
  const { fit, context } = facts;
  const closed = fit.nodes
    .where((miss) => isRepelled(miss) && miss.blockers.every((one) => isOutage(one) || isRoomBlocker(one)))
    .whereNode(
      (node) =>
        ailmentOf(node) !== undefined &&
        context.now - (node.createdAt ?? 0) > TIME_TO_START &&
        isStaying(node, context) &&
        (!node.cordoned || liftCordon(node, context) !== false),
    );
  const nodes = closed
    .nearestFirst()
    .take(NODES_TRIED)
    .filter(
      ({ node, blockers }) =>
        blockers.every(isOutage) || (!node.ready && wouldFit(facts, node, [recovery(node, facts)])),
    )
    .map(({ node }) => node);
  return { nodes, isAll: closed.size <= NODES_TRIED };
}

/** Both the summary and the fixes ask. */
const unwellFor = oncePerShape(findUnwell);

/** Only where the answer is otherwise about the well nodes, which are full. */
function unwellNodes(facts: Facts): Unwell {
  const { finding, onNodes, scaleUp } = facts;
  const isAboutOthers = finding === onNodes && onNodes.type === 'blocked' && !onNodes.isMendable;
  const isSettled = scaleUp && SETTLED.includes(scaleUp.reason);
  return isAboutOthers && !isSettled ? unwellFor(facts) : { nodes: [], isAll: true };
}

export function describeUnwell(facts: Facts): string | undefined {
  const { nodes, isAll } = unwellNodes(facts);
  const [first, second] = nodes;
  if (!first) return undefined;
  const group = facts.scaleUp?.reason === 'GroupLimit' ? facts.scaleUp.group : undefined;
  const members = nodes.filter(({ name }) => group?.nodes.some((one) => one.name === name));
  const which = members.length < nodes.length ? `${members.length} of them` : second ? 'They' : 'It';
  return sentences(
    second
      ? `${isAll ? '' : 'At least '}${counted(nodes.length, 'node')} that would take the pod are out of service: ${first.name}, for one, ${ailmentOf(first)}.`
      : `${nodePhrase(first.name, 'Node')} would take the pod, but ${ailmentOf(first)}.`,
    members.length > 0 &&
      `${which} still ${members.length > 1 ? 'count' : 'counts'} towards the ${group?.pool ? 'limit of NodePool' : 'maximum of'} ${group?.name}.`,
  );
}

function adviceOn(nodes: readonly Node[]): string {
  const names = listed(nodes.map(({ name }) => name));
  const [subject, it] = nodes.length > 1 ? [`nodes ${names}`, 'them'] : [nodePhrase(names), 'it'];
  if (nodes.every(({ taints }) => taints.some(isUpdate)))
    return `let the node group's update replace ${subject}, and if it has stalled, find out what keeps it from draining ${it}`;
  const cordon = nodes.some(({ cordoned }) => cordoned) ? ', and lift no cordon until its node is well' : '';
  return `find out what ails ${subject}, and mend or replace ${it}${cordon}`;
}

/** `found`, with one fix for all the unwell nodes in front. Where there is only one, a fix that mends it will do. */
export function withUnwellMended(found: readonly Fix[], facts: Facts): Fix[] {
  const { nodes } = unwellNodes(facts);
  const [node, second] = nodes;
  const mends = ({ remedies, node }: Fix): boolean =>
    nodes.some(({ name }) => name === node?.name) && remedies.every(({ type }) => type === 'heal-node');
  if (!node || (!second && !node.taints.some(isUpdate) && found.some(mends))) return [...found];
  const { model } = facts.context;
  const pods = waitingReplicas(facts.pod, facts.context);
  const mended = nodes.reduce((fork, one) => modelAfter([recovery(one, facts)], one, fork), model);
  const { placed, isExact } = place(pods, mended);
  const commands = (): string[] => nodes.slice(0, 3).map(({ name }) => describeNodeCommand(name));
  const remedy = { ...recovery(node, facts), text: adviceOn(nodes), commands };
  const reach = { places: Math.max(placed, 1), of: pods.length, isExact };
  return [{ remedies: [remedy], node, reach }, ...found.filter((fix) => !mends(fix))];
}
