// A node would take the pod, if it offered the device or the address that it should.

import type { Node } from '../../resources/node.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { counted } from '../../text/words.ts';
import { isHugePages } from '../amounts.ts';
import type { NodeFinding, Wording } from '../causes/cause.ts';
import { shortageOf } from '../causes/insufficient-resource/shortage.ts';
import type { DiagnosisContext, Facts } from '../context.ts';
import { isStaying } from '../departure.ts';
import type { Fit } from '../fit.ts';
import type { Fix, Remedy } from '../fixes/remedy.ts';
import { fixOf } from '../fixes/remedy.ts';
import { renewal } from '../fixes/renewal.ts';
import { matchesAffinity, obstaclesOn } from '../misses.ts';
import type { NodeSet } from '../node-set.ts';
import { nodePhrase, sentences } from '../wording/phrases.ts';
import { addressNamed } from './addresses.ts';
import type { AgentState } from './agents.ts';
import { deviceKindOf, type HardwareSign, hardwareSignOf, mayHaveHardware, namesOffered } from './device-kinds.ts';
import { notReserved } from './device-troubles.ts';
import { DeviceSurvey, hasUnhealthy, isOnPurpose, type MissingDevice } from './devices.ts';
import { instanceTypeOf, poolPhrase } from './node-traits.ts';

const NODES_JUDGED = 20;

function makeOf(node: Node): string | undefined {
  const [type, pool] = [instanceTypeOf(node), poolPhrase(node)];
  return type && pool && `${type} nodes of ${pool}`;
}

/** The Ready nodes that should offer more of the resource, and the sign that their peers give. */
function suspectsFor(
  resource: string,
  model: ClusterModel,
): [ReadonlyMap<Node, number>, (node: Node) => HardwareSign | undefined] {
  const kind = deviceKindOf(resource);
  // Machines of one type in one pool have the same hardware.
  const makes = model.tally(`makes with ${resource}`, ({ node }) => (node.allocatable[resource] ? [makeOf(node)] : []));
  const peerSignOf = (node: Node): HardwareSign | undefined => {
    const make = makes.size > 0 && makeOf(node);
    return make && makes.has(make) ? { clause: `other ${make} do`, isClear: true } : undefined;
  };
  const isSuspect = (node: Node): unknown =>
    hasUnhealthy(node, resource) ||
    ((addressNamed(resource) ?? hardwareSignOf(node, kind) ?? peerSignOf(node)) &&
      namesOffered(node, kind).length === 0);
  const key = `lacking ${JSON.stringify([resource, [...makes.keys()].sort()])}`;
  return [model.tally(key, ({ node }) => (node.ready && isSuspect(node) ? [node] : [])), peerSignOf];
}

function fixesOf(missing: MissingDevice, facts: Facts): Fix[] {
  const { resource, remedy, isClear, agent } = missing;
  const renewed = renewal(facts);
  if (renewed) return [renewed];
  if (facts.scaleUp?.isSupplied && (!isClear || isOnPurpose(missing))) return [];
  const addNode: Remedy = {
    type: 'add-node',
    aim: 'supply',
    text: `add a node that offers ${resource}`,
    discreet: true,
  };
  // A plugin that skips a node with no sign of the hardware is likely right to.
  const isSkipped = agent?.type === 'NotSelected';
  const remedies = isClear ? [remedy] : isSkipped ? [addNode, { ...remedy, aim: addNode.aim }] : [remedy, addNode];
  // How much a mended node would offer cannot be tried, so these promise nothing.
  return remedies.map((one) => fixOf(one));
}

function findingFor(missing: MissingDevice, nodes: NodeSet): NodeFinding {
  const { node, resource, offer, why, reason, agent, isClear, isStarting } = missing;
  const candidates = nodes.rankedBy((one) => Number(one !== node));
  const blocker = shortageOf(candidates.first, resource);
  const rest = obstaclesOn(candidates.first).filter((one) => one !== blocker);
  const none = `The pod requests ${resource}, and no node that it may run on offers any.`;
  const summary = ({ describe, scaleUp }: Wording): string => {
    // Where a group can supply it, the nodes that are there were likely never meant to.
    if (!isClear && scaleUp?.isSupplied) return none;
    return sentences(
      `${nodePhrase(node.name, 'Node')} ${rest.length > 0 ? '' : 'has room for the pod, but '}${offer}.`,
      why,
      rest.length > 0 && `Besides, it ${describe(rest)}.`,
      candidates.size > 1 &&
        (isClear
          ? `${counted(candidates.size - 1, 'more such node lacks', 'more such nodes lack')} it too.`
          : 'No other node that the pod may run on offers any.'),
    );
  };
  return {
    type: 'blocked',
    candidates,
    blocker,
    isMendable: isClear && !isOnPurpose(missing) && rest.length === 0,
    cause: () => 'InsufficientResource',
    summary,
    concealed: () =>
      isClear
        ? `The pod requests ${resource}, and a node that should offer it does not${isStarting ? ' yet' : ''}.`
        : none,
    essence: () => [resource, isStarting ?? [reason, agent?.type]],
    fixes: (facts) => fixesOf(missing, facts),
  };
}

function shortOf(resource: string, fit: Fit): { isOffered: boolean; short: NodeSet; onlyShort: NodeSet } {
  const matching = fit.nodes.where(matchesAffinity);
  const short = matching.where((miss) => shortageOf(miss, resource));
  const isOffered = matching.someNode(({ allocatable }) => allocatable[resource]);
  return { isOffered, short, onlyShort: short.where(({ blockers }) => blockers.length === 1) };
}

export function deviceNotOffered(
  resource: string,
  pod: UnscheduledPod,
  fit: Fit,
  context: DiagnosisContext,
): NodeFinding | undefined {
  const { model, view, now, background } = context;
  if (isHugePages(resource)) return undefined;
  const [suspects, peerSignOf] = suspectsFor(resource, model);
  if (suspects.size === 0) return undefined;
  const { isOffered, short, onlyShort } = shortOf(resource, fit);
  const wouldDo = (node: Node): boolean =>
    !hasUnhealthy(node, resource) ||
    (node.capacity[resource] ?? 0) - (model.nodeInfo(node.name)?.requested[resource] ?? 0) >=
      (pod.footprint.requests[resource] ?? 0);
  const shouldOffer = (node: Node): boolean => suspects.has(node) && isStaying(node, context) && wouldDo(node);
  const roomy = onlyShort.whereNode(shouldOffer);
  // Where no node offers a device, its hardware is the place to start, whatever else is wrong there.
  const nodes =
    roomy.size > 0 || isOffered || addressNamed(resource) ? roomy : short.whereNode(shouldOffer).nearestFirst();
  const [survey, kind] = [new DeviceSurvey(view, now, background), deviceKindOf(resource)];
  const judged = nodes
    .rankedBy((node) => Number(hardwareSignOf(node, kind)?.isClear === false))
    .take(NODES_JUDGED)
    .flatMap(({ node }) => survey.on(node, resource, peerSignOf(node)) ?? [])
    // Beside nodes that do offer it, one that is set up otherwise, or shows no clear sign, is of another pool.
    .filter((missing) => !isOffered || (missing.isClear && !isOnPurpose(missing)));
  const lead =
    judged.find(({ mayPass, isClear }) => isClear && !mayPass) ??
    judged.find(({ isStarting }) => !isStarting) ??
    judged[0];
  return lead && findingFor(lead, nodes);
}

const INSTALLED: HardwareSign = { clause: 'a device plugin for it is installed', isClear: false };
/** The likeliest first to be the state of the plugin on a node that has the hardware. */
const TELLING: readonly AgentState['type'][] = ['KeptOff', 'NotReady', 'Unscheduled', 'Ready', 'NotSelected'];

/** No node offers the resource, and none shows the hardware, as on machines that no cloud has labelled. */
export function nothingOffers(
  resource: string,
  _: UnscheduledPod,
  fit: Fit,
  context: DiagnosisContext,
): NodeFinding | undefined {
  const { isOffered, onlyShort } = shortOf(resource, fit);
  if (
    isOffered ||
    context.model.tally(`nodes with ${resource}`, ({ allocatable }) => (allocatable[resource] ? [true] : [])).size > 0
  )
    return undefined;
  const kind = deviceKindOf(resource);
  const nodes = onlyShort
    .whereNode((node) => node.ready && mayHaveHardware(node, kind) && isStaying(node, context))
    // A node with special hardware tends to have a taint, or some other device.
    .rankedBy(({ taints, allocatable }) => -taints.length - Object.keys(allocatable).length);
  if (nodes.size === 0) return undefined;
  if (isHugePages(resource)) {
    const { node } = nodes.first;
    return findingFor(
      { node, resource, offer: `offers no ${resource}`, isClear: false, ...notReserved(node, resource) },
      nodes,
    );
  }
  const survey = new DeviceSurvey(context.view, context.now);
  const judged = nodes.take(NODES_JUDGED).flatMap(({ node }) => survey.on(node, resource, INSTALLED) ?? []);
  const lead = TELLING.map((type) => judged.find(({ agent }) => agent?.type === type)).find(Boolean);
  return lead && findingFor(lead, nodes);
}
