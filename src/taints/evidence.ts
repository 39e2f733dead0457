// What the cluster shows of the autoscaler's work on one node.

import { qualifiedName } from '../api/identity.ts';
import { AUTOSCALER, isAutoscalerTaint } from '../api/well-known.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { ClusterEvent } from '../resources/event.ts';
import type { Node, Taint } from '../resources/node.ts';
import type { Pod } from '../resources/pod.ts';
import { latest, MINUTE, SECOND } from '../text/time.ts';
import { type Activity, activityAnnotation, type Mark } from './annotations.ts';
import { watchedSince } from './watching.ts';

// Anything smaller is from before Kubernetes, so it is some other number.
const EARLIEST_UNIX_TIME = 1_000_000_000;
const DELETE_ACCEPTED = /\bnodes? removed by cluster autoscaler|Scale-down: (empty )?node \S+ removed/;

/** When the taint says that it was set. Only the autoscaler's values are times. */
export function statedTime(taint: Taint, now: number): number | undefined {
  const seconds = isAutoscalerTaint(taint.key) && /^\d+$/.test(taint.value) ? Number(taint.value) : 0;
  const times = [seconds >= EARLIEST_UNIX_TIME ? seconds * SECOND : undefined, taint.addedAt];
  return times.find((time) => time !== undefined && time <= now);
}

/** The time that a taint's value gives, if it is known to have been set well after that. */
export function backdatedTo(taint: Taint, since: number | undefined): number | undefined {
  const stated = since === undefined ? undefined : statedTime(taint, since);
  return stated !== undefined && stated + MINUTE < (since ?? 0) ? stated : undefined;
}

export function isScaleDownEvent({ source, reason }: ClusterEvent): boolean {
  return source === AUTOSCALER && reason.startsWith('ScaleDown');
}

/** Names are reused, so a UID decides wherever both sides have one. */
function concernsAnother({ about, mentionedNode }: ClusterEvent, { name, uid }: Node | Pod): boolean {
  return mentionedNode === undefined && ![uid, name, ''].includes(about.uid) && uid !== '';
}

function scaleDownEvents(view: ClusterView, kind: 'Node' | 'Pod', object: Node | Pod): ClusterEvent[] {
  const events = view.eventsAbout(kind, object.name, object.namespace);
  return events.filter((event) => isScaleDownEvent(event) && !concernsAnother(event, object));
}

export function laterActivity(left: Activity | undefined, right: Activity | undefined): Activity | undefined {
  return right && (!left || right.at > left.at) ? right : left;
}

function allPodsOn(view: ClusterView, { name }: Node): Pod[] {
  return [...view.podsOn(name), ...view.finishedPodsOn(name)];
}

/** The autoscaler's events about a scale-down of the node, or of a pod on it. */
export function scaleDownEventsOn(view: ClusterView, node: Node): ClusterEvent[] {
  const ofPods = allPodsOn(view, node).flatMap((pod) => scaleDownEvents(view, 'Pod', pod));
  return [...scaleDownEvents(view, 'Node', node), ...ofPods];
}

function lastActivity(view: ClusterView, node: Node): Activity | undefined {
  const sign = (type: Activity['type'], subject: string, at: number | undefined): Activity | undefined =>
    at === undefined ? undefined : { at, type, subject };
  // The deletion of a pod that had finished is mere clearing up, unless it was an eviction.
  const running = view.podsOn(node.name).filter(({ footprint }) => !footprint.daemon);
  return [
    ...scaleDownEventsOn(view, node).map(({ reason, at, storedAt }) => sign('event', reason, latest(at, storedAt))),
    ...allPodsOn(view, node).map((pod) => sign('eviction', qualifiedName(pod), pod.evictedAt)),
    ...running.map((pod) => sign('termination', qualifiedName(pod), pod.deletionAt)),
  ].reduce(laterActivity, undefined);
}

function saysDeleteAccepted(view: ClusterView, node: Node, taintedAt: number | undefined): boolean {
  return scaleDownEvents(view, 'Node', node).some(({ message, about, ...times }) => {
    const at = latest(times.at, times.storedAt) ?? Number.POSITIVE_INFINITY;
    // No node is removed in the second of its creation, so that event is about the last node of its name.
    const aboutThisNode = (about.uid !== '' && about.uid === node.uid) || at > (node.createdAt ?? 0);
    // These times are whole seconds. A tie counts, because "live" is the safe mistake.
    return DELETE_ACCEPTED.test(message) && aboutThisNode && at >= (taintedAt ?? 0);
  });
}

export interface TaintHistory {
  readonly firstSeen: number | undefined;
  readonly arrivedAt: number | undefined;
  readonly drainedAt: number | undefined;
  readonly watchedSince: number;
  readonly lastActivity: Activity | undefined;
  readonly deleteAccepted: boolean;
}

export function isMarkOf(mark: Mark | undefined, node: Node, taint: Taint): mark is Mark {
  return mark?.nodeUid === node.uid && mark.taintValue === taint.value;
}

/** All that is known of a hard taint: what the view shows, what was saved on the node, and what we remember. */
export function historyOf(view: ClusterView, node: Node, taint: Taint, now: number, remembered?: Mark): TaintHistory {
  const marks = [activityAnnotation.read(node), remembered].filter((mark) => isMarkOf(mark, node, taint));
  return {
    firstSeen: marks.length > 0 ? Math.min(...marks.map((mark) => mark.firstSeen)) : undefined,
    arrivedAt: latest(...marks.map((mark) => mark.arrivedAt)),
    drainedAt: latest(...marks.map((mark) => mark.drainedAt)),
    watchedSince: watchedSince(marks, now),
    lastActivity: [...marks.map((mark) => mark.lastActivity), lastActivity(view, node)].reduce(
      laterActivity,
      undefined,
    ),
    deleteAccepted: marks.some((mark) => mark.deleteAccepted) || saysDeleteAccepted(view, node, statedTime(taint, now)),
  };
}

function firstByName(pods: Pod[]): Pod | undefined {
  return pods.sort((left, right) => qualifiedName(left).localeCompare(qualifiedName(right)))[0];
}

/** The autoscaler calls the cloud only once every such pod is gone, so one of them proves that it has not. */
export function survivingPod(view: ClusterView, node: Node, taintedAt: number, cutoff: number): Pod | undefined {
  return firstByName(
    view
      .podsOn(node.name)
      .filter(({ footprint }) => footprint.priority >= cutoff && !footprint.daemon && !footprint.mirror)
      .filter(
        ({ phase, deletionAt, boundAt = taintedAt }) => phase === 'Running' && !deletionAt && boundAt < taintedAt,
      ),
  );
}

/** A pod that has been deleted and has not gone. A drain waits for it in silence, and leaves later pods and the Machine alone. */
export function lingeringPod(view: ClusterView, node: Node): Pod | undefined {
  return firstByName(allPodsOn(view, node).filter(({ footprint, deletionAt }) => deletionAt && !footprint.daemon));
}
