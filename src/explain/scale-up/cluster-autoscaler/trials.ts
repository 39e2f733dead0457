// Tries a pod on the node that each group would add.

import { memoized } from '../../../api/memoized.ts';
import { HOSTNAME } from '../../../api/places.ts';
import { REQUIRED } from '../../../api/schema/pod-spec.ts';
import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import { type AutoscalerGroup, shortNameOf } from '../../../groups/autoscaler-groups.ts';
import { type Excess, excessesOf } from '../../../groups/totals.ts';
import type { Node } from '../../../resources/node.ts';
import { usesDevices } from '../../../scheduler/devices/pod-claims.ts';
import { prepareFit } from '../../../scheduler/fit.ts';
import { NodeInfo } from '../../../scheduler/node-info.ts';
import {
  dependsOnOtherPods,
  type NodeTemplate,
  newNodeInfo,
  newNodeName,
  placesOn,
  withNewNode,
} from '../../../scheduler/placement.ts';
import type { NodeBlocker } from '../../../scheduler/plugins.ts';
import { lackOf } from '../../causes/devices/lack.ts';
import type { Fit } from '../../fit.ts';
import { slipOf } from '../../fixes/slips.ts';
import { isRoomBlocker } from '../../misses.ts';
import { oncePerShape } from '../../once-per-shape.ts';
import { requirementsOf, unmetBy } from '../../requirements.ts';
import type { Situation } from '../scale-up.ts';
import { mayMeet, namedPoolOf } from './named-pool.ts';
import { type Picture, type PicturedGroup, pictureOf } from './picture.ts';
import { type Request, type Word, wordOn } from './word.ts';

export interface Trial extends PicturedGroup {
  /** Undefined if the node cannot be seen. */
  readonly blockers: readonly NodeBlocker[] | undefined;
  /** The cluster's limits that one more such node would break. */
  readonly excesses: readonly Excess[];
  /** The pod's selector holds the group's name. */
  readonly isNamed: boolean;
}

/** All that is known of one pod's prospects. */
export interface Inquiry extends Situation, Picture {
  readonly word: Word;
  readonly trials: readonly Trial[];
  /** The groups that the pod is known to fit, by our trial or by the autoscaler's request. */
  readonly own: readonly Trial[];
  /** Those whose node cannot be seen, and may be the pod's. */
  readonly unseen: readonly Trial[];
  /** A node whose group cannot be told, and that would take the pod if it were empty. */
  readonly suitableStray: Node | undefined;
}

/** Group names often hold a zone, an architecture or a capacity type, which picks no one group. */
const GENERAL_KEY = /\/(arch|os|zone|region)$|capacity-?type/i;

const isUnseen = (blocker: NodeBlocker): boolean => blocker.code === 'ResourceClaim' && blocker.why === 'unseen';

const daemonNamesOf = memoized(({ daemons }: NodeTemplate): string =>
  daemons
    .map(({ namespace, name, owner }) => `${namespace}/${owner?.name ?? name}`)
    .sort()
    .join(),
);

type Neighbours = (template: NodeTemplate) => readonly NodeBlocker[];

/**
 * Only a model that holds the node counts its zone and its daemons in the rules about other pods. Those rules see no
 * more of it than that, so hundreds of groups share a few trials.
 */
function neighboursOf({ pod, context }: Situation): Neighbours {
  const { topologySpreadConstraints = [], affinity } = pod.unscheduled.spec;
  const ownRules = [
    ...topologySpreadConstraints,
    ...(affinity?.podAffinity?.[REQUIRED] ?? []),
    ...pod.footprint.antiAffinity,
  ];
  const known = new Map<string, readonly NodeBlocker[]>();
  return (template) => {
    const { node, daemons } = template;
    const rules = [...ownRules, ...daemons.flatMap(({ footprint }) => footprint.antiAffinity)];
    const key = JSON.stringify([
      rules.map(({ topologyKey }) => topologyKey !== HOSTNAME && node.labels[topologyKey]),
      daemonNamesOf(template),
    ]);
    if (!known.has(key)) {
      const grown = withNewNode(context.model, template, newNodeName(1));
      known.set(key, prepareFit(pod, grown).blockersOn(grown.nodeInfo(newNodeName(1)) as NodeInfo));
    }
    return known.get(key) ?? [];
  };
}

function blockersOn({ group, template }: PicturedGroup, fit: Fit, neighbours: Neighbours): Trial['blockers'] {
  if (!template) return undefined;
  let blockers = fit.blockersOn(newNodeInfo(template));
  if (blockers.every(dependsOnOtherPods)) blockers = neighbours(template);
  if (blockers.some(isUnseen)) {
    blockers = blockers.filter((blocker) => !isUnseen(blocker));
    if (blockers.length === 0) return undefined;
  }
  if (template.like !== undefined || group.scalable?.declared.isSized) return blockers;
  const others = blockers.filter((blocker) => !isRoomBlocker(blocker));
  // Cluster API takes the size, and the architecture too, from an object that is not read.
  return group.fault?.type === 'unusable' || others.some(({ code }) => code === 'UntoleratedTaint')
    ? others
    : undefined;
}

function namerFor({ pod }: Situation): (group: AutoscalerGroup) => boolean {
  const values = requirementsOf(pod.unscheduled.spec)
    .filter(({ key, operator }) => operator === 'In' && !GENERAL_KEY.test(key))
    .flatMap(({ values }) => values.map((value) => `-${value.toLowerCase()}-`));
  return ({ name }) => values.some((value) => `-${name.toLowerCase()}-`.includes(value));
}

interface Tried extends Pick<Inquiry, 'trials' | 'unseen' | 'suitableStray'> {
  readonly picture: Picture;
  readonly fitting: readonly Trial[];
}

const OF_NEIGHBOURS: readonly NodeBlocker['code'][] = ['HostPort', 'PodAntiAffinity', 'ExistingPodAntiAffinity'];

function suitableStrayFor({ pod, fit }: Situation, { strays, groups }: Picture): Node | undefined {
  if (groups.length > 0 && strays.size === 0) return undefined;
  const isStray = (node: Node): boolean => (groups.length > 0 ? strays.has(node) : !(NODE_POOL_LABEL in node.labels));
  const suitable = fit.nodes
    .where(({ blockers }) =>
      blockers.every((one) => isRoomBlocker(one) || lackOf(one)?.stage === 'busy' || OF_NEIGHBOURS.includes(one.code)),
    )
    .whereNode((node) => isStray(node) && placesOn(new NodeInfo(node, []), pod.footprint.requests) > 0);
  return suitable.size > 0 ? suitable.first.node : undefined;
}

/** All that the pod's selector lacks on some node is a near miss of that node's labels. */
function isMistyped(situation: Situation): boolean {
  const { onNodes } = situation;
  if (onNodes?.type !== 'no-match' || onNodes.blocker?.code !== 'NodeAffinity') return false;
  const facts = { ...situation, scaleUp: undefined };
  return unmetBy(onNodes.blocker).every((one) => slipOf(one, onNodes.candidates.first.node, facts));
}

function tryGroups(situation: Situation): Tried {
  const picture = pictureOf(situation.context);
  const [isNamed, neighbours] = [namerFor(situation), neighboursOf(situation)];
  const trials = picture.groups.map((pictured) => ({
    group: pictured.group,
    template: pictured.template,
    blockers: blockersOn(pictured, situation.fit, neighbours),
    excesses: pictured.template ? excessesOf(picture.totals, [[pictured.template.node, 1]]) : [],
    isNamed: isNamed(pictured.group),
  }));
  const suitableStray = picture.status && suitableStrayFor(situation, picture);
  const mayBeStray = suitableStray !== undefined || situation.context.view.gap('Node') !== undefined;
  const mayLackDevices = usesDevices(situation.pod, situation.context.view);
  const pool = namedPoolOf(situation.pod);
  const hidden = trials.filter(
    ({ blockers, group, template }) =>
      !blockers && mayMeet(group, pool) && (group.size.current === 0 || mayBeStray || (template && mayLackDevices)),
  );
  const named = hidden.filter(({ isNamed }) => isNamed);
  const unseen = hidden.length === 0 || named.length > 0 || isMistyped(situation) ? named : hidden;
  return { picture, trials, fitting: trials.filter(({ blockers }) => blockers?.length === 0), suitableStray, unseen };
}

/** Where the status cannot be read, a request is all that is known of a group. */
function trialFrom({ name: id, from, to, max }: Request): Trial {
  const size = { current: from, target: to, min: undefined, max: max ?? undefined };
  const unknown = { object: undefined, pool: undefined, fault: undefined, growingSince: undefined };
  const group = {
    ...unknown,
    id,
    name: shortNameOf(id),
    nodes: [],
    size,
    limits: {},
    reported: undefined,
    scalable: undefined,
  };
  return { group, template: undefined, blockers: undefined, excesses: [], isNamed: false };
}

const triedOnce = oncePerShape(tryGroups);

export function inquiryInto(situation: Situation): Inquiry {
  const { picture, trials, fitting, unseen, suitableStray } = triedOnce(situation);
  const word = wordOn(situation);
  const asked = word.requests
    .filter((request, index, all) => all.findIndex(({ name }) => name === request.name) === index)
    .map((request) => trials.find(({ group }) => group.id === request.name) ?? trialFrom(request))
    .filter(({ blockers }) => !blockers?.length);
  const own = asked.length > 0 ? [...new Set([...asked, ...fitting])] : fitting;
  const others = unseen.filter((one) => !asked.includes(one));
  return { ...situation, ...picture, word, trials, own, unseen: others, suitableStray };
}

export function isAtMaximum({ group: { size } }: Trial): boolean {
  return size.max !== undefined && size.target >= size.max;
}

export function canGrow(trial: Trial): boolean {
  return !trial.group.fault && !isAtMaximum(trial) && trial.excesses.length === 0;
}
