// Only its start-up taints keep the pod off a node.

import type { Node } from '../../resources/node.ts';
import { place } from '../../scheduler/placement.ts';
import type { NodeBlocker } from '../../scheduler/plugins.ts';
import { DAY, HOUR, MINUTE } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { NodeFinding, Wording } from '../causes/cause.ts';
import type { DiagnosisContext, Facts } from '../context.ts';
import { isStaying } from '../departure.ts';
import type { Fit } from '../fit.ts';
import { type Fix, fixOf, modelAfter, type Remedy, wouldFit } from '../fixes/remedy.ts';
import { blockersOf, isRepelled, missingDevice } from '../misses.ts';
import type { NodeFit, NodeSet } from '../node-set.ts';
import { isTaint } from '../taint-roles.ts';
import { waitingReplicas } from '../waiting.ts';
import { hasRoomPhrase, nodePhrase, sentences } from '../wording/phrases.ts';
import { typeBesideOpenNodes } from './closed-node.ts';
import { deviceKindOf, hardwareSignOf } from './device-kinds.ts';
import { sharedStartupTest } from './startup-keys.ts';
import { removalProviso, startupPlans } from './startup-remedies.ts';
import { NETWORK_TAINTS, StartupSurvey, type StartupTaint } from './startup-taints.ts';

/** When every node is stuck, the oldest few tell the story. */
const NODES_JUDGED = 20;
/** Each takes a command of its own. */
const NODES_IN_A_FIX = 5;

interface Closed {
  readonly miss: NodeFit;
  /** The one to tell of comes first. */
  readonly taints: readonly [StartupTaint, ...StartupTaint[]];
}

/** A node offers its devices only once it has started. */
function awaitsDevice(miss: NodeFit): boolean {
  const device = missingDevice(miss);
  return device === undefined || hardwareSignOf(miss.node, deviceKindOf(device)) !== undefined;
}

function rankOf({ isStarting, follows, agent }: StartupTaint): number {
  return (isStarting ? 4 : 0) + (follows ? 2 : 0) + (agent.type === 'Ready' ? 1 : 0);
}

function closedOf(miss: NodeFit, survey: StartupSurvey): Closed[] {
  const [lead, ...others] = survey
    .on(miss.node)
    .filter(({ key }) => miss.blockers.some((one) => isTaint(one, key)))
    .sort((a, b) => rankOf(a) - rankOf(b));
  if (!lead || !awaitsDevice(miss)) return [];
  const taints = [lead, ...others] as const;
  const explainsNetwork = taints.some((one) => !one.isStuck || (one.lifting.isNetwork && one.agent.type !== 'Ready'));
  const isExplained = (key: string): boolean =>
    NETWORK_TAINTS.includes(key) ? explainsNetwork : taints.some((one) => one.key === key);
  return blockersOf(miss, 'UntoleratedTaint').every(({ taint }) => isExplained(taint.key)) ? [{ miss, taints }] : [];
}

/** Rounded down, so that it is still true when it is read on the pod later. */
function roughly(duration: number): string {
  if (duration >= 2 * DAY) return counted(Math.floor(duration / DAY), 'day');
  if (duration >= HOUR) return duration < 2 * HOUR ? 'an hour' : counted(Math.floor(duration / HOUR), 'hour');
  return counted(Math.floor(duration / MINUTE), 'minute');
}

function opening({ miss, taints }: Closed, wording: Wording): string {
  const [{ node, key, isStarting }] = taints;
  const [subject, room] = [nodePhrase(node.name, 'Node'), hasRoomPhrase(wording)];
  const keys = taints.map((one) => one.key).filter((one) => !NETWORK_TAINTS.includes(one));
  const named = `the start-up ${keys.length > 1 ? 'taints' : 'taint'} ${listed(keys)}`;
  if (isStarting) return `${subject} ${room}, and is still starting${keys.length > 0 ? `, with ${named}` : ''}.`;
  if (NETWORK_TAINTS.includes(key)) return `${subject} ${room}, but ${node.ready ? 'has no network' : 'is not Ready'}.`;
  const keeps = `${named} ${keys.length > 1 ? 'keep' : 'keeps'} it off`;
  if (!node.ready) return `${subject} ${room}, but is not Ready, and ${keeps}.`;
  const age = node.readySince === undefined ? 0 : wording.context.now - node.readySince;
  const ready = age < MINUTE ? 'is Ready' : `has been Ready for ${roughly(age)}`;
  return `${subject} ${ready} and ${room}; ${missingDevice(miss) ? '' : 'only '}${keeps}.`;
}

function summary(closed: Closed, alike: NodeSet, wording: Wording): string {
  const [lead, ...others] = closed.taints;
  const device = !lead.isStarting && missingDevice(closed.miss);
  return sentences(
    opening(closed, wording),
    others.length > 0 && !NETWORK_TAINTS.includes(lead.key)
      ? `As for the first, ${lead.text.replace(/^./, (letter) => letter.toLowerCase())}`
      : lead.text,
    device && `It offers no ${device} yet.`,
    alike.size > 1 && `${counted(alike.size - 1, 'more node with room has', 'more nodes with room have')} that taint.`,
  );
}

/** Tried for all the replicas, with the taints gone from each of the nodes. */
function removal(remedies: readonly Remedy[], node: Node, others: readonly Node[], facts: Facts): Fix {
  if (!wouldFit(facts, node, remedies)) return fixOf(...remedies);
  if (others.length === 0) return { remedies, node };
  const { model } = facts.context;
  const pods = waitingReplicas(facts.pod, facts.context);
  const { placed, isExact } = place(
    pods,
    [node, ...others].reduce((fork, one) => modelAfter(remedies, one, fork), model),
  );
  return { remedies, node, reach: { places: placed, of: pods.length, isExact } };
}

function fixes(lead: Closed, judged: readonly Closed[], facts: Facts): Fix[] {
  // The autoscaler's own advice is then to wait.
  if (lead.taints[0].isStarting && facts.scaleUp?.reason === 'Requested') return [];
  const stateOf = ({ taints }: Closed): string => JSON.stringify(taints.map((one) => [one.key, removalProviso(one)]));
  const others = judged
    .filter((one) => one !== lead && stateOf(one) === stateOf(lead))
    .slice(0, NODES_IN_A_FIX - 1)
    .map(({ miss }) => miss.node);
  // Whether an agent that is mended lifts its taint cannot be tried, so such a fix promises nothing.
  return startupPlans(lead.taints, others).map((remedies) =>
    remedies.every(({ patchNode }) => patchNode)
      ? removal(remedies, lead.miss.node, others, facts)
      : fixOf(...remedies),
  );
}

export function closedByStartupTaint(fit: Fit, context: DiagnosisContext): NodeFinding | undefined {
  const isStartup = sharedStartupTest(context);
  const passes = (one: NodeBlocker): boolean =>
    one.code === 'UntoleratedTaint'
      ? isStartup(one.taint.key) || NETWORK_TAINTS.includes(one.taint.key)
      : missingDevice({ blockers: [one] }) !== undefined;
  const closed = fit.nodes
    .where((miss) => isRepelled(miss) && miss.blockers.every(passes))
    .whereNode((node) => isStaying(node, context));
  if (closed.size === 0) return undefined;
  const survey = new StartupSurvey(context.view, isStartup, context.now);
  const judged = closed
    .rankedBy(({ createdAt = 0, ready }) => (ready ? createdAt : createdAt + context.now))
    .take(NODES_JUDGED)
    .flatMap((miss) => closedOf(miss, survey));
  const lead = judged.find(({ taints }) => !taints[0].isStarting) ?? judged[0];
  if (!lead) return undefined;
  const [first] = lead.taints;
  const candidates = closed
    .where(({ blockers }) => blockers.some((one) => isTaint(one, first.key)))
    .rankedBy((node) => Number(node !== first.node));
  return {
    type: typeBesideOpenNodes(fit),
    candidates,
    blocker: lead.miss.blockers.find((one) => isTaint(one, first.key)),
    isMendable: true,
    cause: () => 'UntoleratedTaint',
    summary: (wording) => summary(lead, candidates, wording),
    concealed: () =>
      first.isStarting
        ? 'A node has room for the pod, and is still starting.'
        : 'A node has room for the pod, but has never finished starting. Whoever runs the cluster can mend that.',
    essence: () => [first.key, first.isStarting || first.agent.type],
    fixes: (facts) => fixes(lead, judged, facts),
  };
}
