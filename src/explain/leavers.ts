// The terminating pods whose leaving is all that a pod waits for.

import type { Node } from '../resources/node.ts';
import type { Pod, UnscheduledPod } from '../resources/pod.ts';
import { fitsWithout, holderOf, isHeldByPods, leaversOf, mayLift } from '../scheduler/departures.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import { MINUTE } from '../text/time.ts';
import { counted } from '../text/words.ts';
import type { DiagnosisContext } from './context.ts';
import { isStaying } from './departure.ts';
import { decodedRefusalOf } from './events.ts';
import type { Fit } from './fit.ts';
import type { Fix } from './fixes/remedy.ts';
import type { NodeFit } from './node-set.ts';
import { timePhrase } from './scale-up/phrases.ts';
import { nodePhrase } from './wording/phrases.ts';

/** A kubelet needs a little time after the grace period, to kill the containers and unmount the volumes. */
const SLACK = 2 * MINUTE;
const MAX_TRIALS = 8;
/** To learn whether a leaver matters takes a trial, so among more than this, all are taken to. */
const MAX_SIFTED = 8;

export interface AwaitedRoom {
  /** Where the pod then fits. A leaver may be elsewhere, if it holds a claim or a whole zone. */
  readonly node: Node;
  readonly leavers: readonly Pod[];
  /** Those that are long past their grace, the longest first. */
  readonly overdue: readonly Pod[];
  /** Their leaving makes no room, and only lets the scheduler preempt again. */
  readonly isTooLittle?: boolean;
}

export function isOverdue({ deletionAt }: Pod, now: number): boolean {
  return deletionAt !== undefined && now > deletionAt + SLACK;
}

export const isTerminating = ({ deletionAt }: Pod): boolean => deletionAt !== undefined;

/** The names of those that have a terminating pod. */
export function emptyingNodes(model: ClusterModel): ReadonlyMap<string, number> {
  return model.tally('terminating', ({ node, pods }) => (pods.some(isTerminating) ? [node.name] : []));
}

function search(
  pod: UnscheduledPod,
  fit: Fit,
  context: DiagnosisContext,
  only: string | undefined,
): AwaitedRoom | undefined {
  const { model, now } = context;
  const emptying = emptyingNodes(model);
  if (emptying.size === 0) return undefined;
  const hopes = ({ node, blockers }: NodeFit): AwaitedRoom[] => {
    const here = emptying.has(node.name) ? (model.nodeInfo(node.name)?.pods ?? []) : [];
    const leavers = [...new Set([...here, ...blockers.flatMap((one) => holderOf(one) ?? [])])].filter(isTerminating);
    const leaving = leaversOf(leavers, model);
    return leavers.length > 0 && blockers.every((one) => mayLift(one, leaving, fit))
      ? [{ node, leavers, overdue: leavers.filter((one) => isOverdue(one, now)) }]
      : [];
  };
  // A terminating pod counts in no spread.
  const open = fit.nodes.where(({ blockers }) =>
    blockers.every((one) => isHeldByPods(one) && one.code !== 'TopologySpread'),
  );
  const hasHolders = open.some(({ blockers }) => blockers.some(holderOf));
  const near = open.whereNode(({ name }) => (only === undefined ? hasHolders || emptying.has(name) : name === only));
  const rooms = [...near].flatMap(hopes).sort((a, b) => a.overdue.length - b.overdue.length);

  let stuck: AwaitedRoom | undefined;
  for (const { node, leavers } of rooms.filter(({ node }) => isStaying(node, context)).slice(0, MAX_TRIALS)) {
    const suffice = (some: readonly Pod[]): boolean => fitsWithout(some, node.name, pod, model);
    if (!suffice(leavers)) continue;
    const timely = leavers.filter((one) => !isOverdue(one, now));
    if (timely.length === leavers.length || suffice(timely))
      return { node, leavers: sifted(timely, suffice), overdue: [] };
    if (stuck) continue;
    const needed = sifted(
      leavers.filter((one) => !timely.includes(one)),
      (some) => suffice([...timely, ...some]),
    );
    stuck = { node, leavers: [...timely, ...needed], overdue: needed };
  }
  return stuck;
}

/** Leaves out each that the rest can do without, the last to be due first. The others come in the order they are due. */
function sifted(pods: readonly Pod[], suffice: (some: readonly Pod[]) => boolean): Pod[] {
  let needed = pods.toSorted((a, b) => (a.deletionAt ?? 0) - (b.deletionAt ?? 0));
  for (const one of needed.length > 1 && needed.length <= MAX_SIFTED ? needed.toReversed() : []) {
    const rest = needed.filter((other) => other !== one);
    if (suffice(rest)) needed = rest;
  }
  return needed;
}

/** The scheduler evicts nothing more for a pod while one of its victims is still on the nominated node. */
function stalledOn(
  nominated: string | undefined,
  pod: UnscheduledPod,
  { model, now }: DiagnosisContext,
): AwaitedRoom | undefined {
  const info = nominated === undefined ? undefined : model.nodeInfo(nominated);
  if (!info || decodedRefusalOf(pod)?.preemption?.outcome !== 'waiting') return undefined;
  const overdue = info.pods.filter((one) => one.footprint.priority < pod.footprint.priority && isOverdue(one, now));
  return overdue.length > 0 ? { node: info.node, leavers: overdue, overdue, isTooLittle: true } : undefined;
}

/** Pods of one shape share a fit, and have one nomination. */
const rooms = new WeakMap<Fit, AwaitedRoom | undefined>();

/** Room that will come by itself is preferred. A pod that is `nominated` waits for that node alone. */
export function awaitedRoom(
  pod: UnscheduledPod,
  fit: Fit,
  context: DiagnosisContext,
  nominated: string | undefined,
): AwaitedRoom | undefined {
  if (!rooms.has(fit))
    rooms.set(
      fit,
      fit.fits.size > 0 ? undefined : (search(pod, fit, context, nominated) ?? stalledOn(nominated, pod, context)),
    );
  return rooms.get(fit);
}

/** For leavers that are within their grace. */
export function waitFor({ node, leavers }: AwaitedRoom): Fix {
  const isHere = leavers.every(({ nodeName }) => nodeName === node.name);
  const text = `wait for ${counted(leavers.length, 'terminating pod')} to leave${isHere ? ` ${nodePhrase(node.name)}` : ''}`;
  // Up to the minute, so that it is never too early.
  const due = timePhrase(Math.ceil((leavers.at(-1)?.deletionAt ?? 0) / MINUTE) * MINUTE);
  return {
    node,
    remedies: [{ type: 'make-room', aim: 'mend', namesNode: isHere, leavers, text }],
    sequel: `${leavers.length === 1 ? 'Its grace period ends' : 'Their grace periods end'} by ${due}.`,
  };
}
