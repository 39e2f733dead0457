// What the cluster shows of the autoscaler's work on one node.
import type { ClusterEvent } from '../cluster/event.ts';
import { qualifiedName } from '../cluster/identity.ts';
import type { Node, Taint } from '../cluster/node.ts';
import type { Pod } from '../cluster/pod.ts';
import type { ClusterView } from '../cluster/view.ts';
import { AUTOSCALER, isAutoscalerTaint } from '../cluster/well-known.ts';
import { SECOND } from '../text/time.ts';
import { type Activity, activityAnnotation, type Mark } from './annotations.ts';

// Anything smaller is from before Kubernetes, so it is some other number.
const EARLIEST_UNIX_TIME = 1_000_000_000;
const DELETE_ACCEPTED = /\bnodes? removed by cluster autoscaler|Scale-down: (empty )?node \S+ removed/;

/** When the taint says that it was set. Only the autoscaler's values are times. */
export function statedTime(taint: Taint, now: number): number | undefined {
  const seconds = isAutoscalerTaint(taint.key) && /^\d+$/.test(taint.value) ? Number(taint.value) : 0;
  const times = [seconds >= EARLIEST_UNIX_TIME ? seconds * SECOND : undefined, taint.addedAt];
  return times.find((time) => time !== undefined && time <= now);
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

export function later(left: Activity | undefined, right: Activity | undefined): Activity | undefined {
  return right && (!left || right.at > left.at) ? right : left;
}

function lastActivity(view: ClusterView, node: Node): Activity | undefined {
  const pods = view.podsOn(node.name);
  const events = [...scaleDownEvents(view, 'Node', node), ...pods.flatMap((pod) => scaleDownEvents(view, 'Pod', pod))];
  const sign = (type: Activity['type'], subject: string, at: number | undefined): Activity | undefined =>
    at === undefined ? undefined : { at, type, subject };
  return [
    ...events.map(({ reason, at }) => sign('event', reason, at)),
    ...pods.map((pod) => sign('eviction', qualifiedName(pod), pod.evictedAt)),
    ...pods.map((pod) => (pod.footprint.daemon ? undefined : sign('termination', qualifiedName(pod), pod.deletionAt))),
  ].reduce(later, undefined);
}

function saysDeleteAccepted(view: ClusterView, node: Node, taintedAt: number | undefined): boolean {
  return scaleDownEvents(view, 'Node', node).some(({ message, at = Number.POSITIVE_INFINITY, about }) => {
    // No node is removed in the second of its creation, so that event is about the last node of its name.
    const aboutThisNode = (about.uid !== '' && about.uid === node.uid) || at > (node.createdAt ?? 0);
    // These times are whole seconds. A tie counts, because "live" is the safe mistake.
    return DELETE_ACCEPTED.test(message) && aboutThisNode && at >= (taintedAt ?? 0);
  });
}

export interface History {
  readonly firstSeen: number | undefined;
  readonly lastActivity: Activity | undefined;
  readonly deleteAccepted: boolean;
}

export function isMarkOf(mark: Mark | undefined, node: Node, taint: Taint): mark is Mark {
  return mark?.nodeUid === node.uid && mark.taintValue === taint.value;
}

/** All that is known of a hard taint: what the view shows, what was saved on the node, and what we remember. */
export function historyOf(view: ClusterView, node: Node, taint: Taint, now: number, remembered?: Mark): History {
  const marks = [activityAnnotation.read(node), remembered].filter((mark) => isMarkOf(mark, node, taint));
  return {
    firstSeen: marks.length > 0 ? Math.min(...marks.map((mark) => mark.firstSeen)) : undefined,
    lastActivity: [...marks.map((mark) => mark.lastActivity), lastActivity(view, node)].reduce(later, undefined),
    deleteAccepted: marks.some((mark) => mark.deleteAccepted) || saysDeleteAccepted(view, node, statedTime(taint, now)),
  };
}

/** The autoscaler calls the cloud only once every such pod is gone, so one of them proves that it has not. */
export function survivingPod(view: ClusterView, node: Node, taintedAt: number): Pod | undefined {
  return view
    .podsOn(node.name)
    .filter(({ footprint }) => footprint.priority >= 0 && !footprint.daemon && !footprint.mirror)
    .filter(({ phase, deletionAt, boundAt = taintedAt }) => phase === 'Running' && !deletionAt && boundAt < taintedAt)
    .sort((left, right) => qualifiedName(left).localeCompare(qualifiedName(right)))[0];
}
