import { qualifiedName } from '../../api/identity.ts';
import { HARD_TAINT } from '../../api/well-known.ts';
import type { StoreChange } from '../../cluster/store.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { Clock } from '../../kube/clock.ts';
import type { ClusterEvent } from '../../resources/event.ts';
import { findTaint, type Node, type Taint } from '../../resources/node.ts';
import { isFinished, type Pod } from '../../resources/pod.ts';
import type { Activity, Mark } from '../../taints/annotations.ts';
import { historyOf, isMarkOf, isScaleDownEvent, laterActivity, scaleDownEventsOn } from '../../taints/evidence.ts';
import type { Memory } from '../../taints/judgement.ts';
import { EVENTS_LAST } from '../../taints/watching.ts';
import type { Watches } from '../watches.ts';

/** The node whose evidence a change belongs to. */
export function nodeTouchedBy(change: StoreChange, view: ClusterView): string | undefined {
  if (change.kind === 'Node') return (change.after ?? change.before)?.name;
  if (change.kind === 'Pod') return (change.after ?? change.before)?.nodeName;
  if (change.kind !== 'Event' || !change.after || !isScaleDownEvent(change.after)) return undefined;
  const { about, mentionedNode } = change.after;
  if (about.kind === 'Pod') return view.get('Pod', about.name, about.namespace)?.nodeName;
  return about.kind === 'Node' ? about.name : mentionedNode;
}

type EvidenceWatches = Pick<Watches, 'hasSynced' | 'blindSince'>;

interface Sighting {
  at: number;
  /** The Node was there before, without the taint. */
  readonly isArrival: boolean;
}

interface TaintedNode {
  readonly uid: string;
  readonly sightings: ReadonlyMap<string, Sighting>;
  /** Of its hard taint. */
  mark: Mark | undefined;
}

const idOf = ({ key, value }: Taint): string => `${key}=${value}`;

/** What must be remembered of each tainted node when events expire and pods vanish. Standbys keep it too. */
export class NodeMemory implements Memory {
  readonly #view: ClusterView;
  readonly #clock: Clock;
  readonly #watches: EvidenceWatches;
  readonly #nodes = new Map<string, TaintedNode>();

  constructor(view: ClusterView, clock: Clock, watches: EvidenceWatches) {
    this.#view = view;
    this.#clock = clock;
    this.#watches = watches;
  }

  mark(node: Node): Mark | undefined {
    const mark = this.#nodes.get(node.name)?.mark;
    if (!mark?.watched) return mark;
    return { ...mark, watched: { since: mark.watched.since, until: this.#watches.blindSince ?? this.#clock.now() } };
  }

  firstSeen(node: Node, taint: Taint): number | undefined {
    return this.#sighting(node, taint)?.at;
  }

  arrivedAt(node: Node, taint: Taint): number | undefined {
    const sighting = this.#sighting(node, taint);
    return sighting?.isArrival ? sighting.at : undefined;
  }

  /** Call it at once, for every change: the next one may take the evidence away. */
  observe(change: StoreChange): void {
    if (change.kind === 'Node') this.#observeNode(change.before, change.after);
    const name = nodeTouchedBy(change, this.#view);
    const node = name !== undefined && this.#nodes.get(name)?.mark ? this.#view.get('Node', name) : undefined;
    if (!node) return;
    this.absorb(this.#view, node);
    if (change.kind === 'Event' && this.#watches.hasSynced('Event'))
      this.#noteArrivals(this.#view, node, (event) => event === change.after);
    if (change.kind === 'Pod' && change.before && !change.after)
      this.#noteDeparture(node, change.before, change.unseen);
  }

  /** Raises the node's mark to whatever `view` shows. */
  absorb(view: ClusterView, node: Node): void {
    const taint = findTaint(node, HARD_TAINT);
    const mark = this.mark(node);
    if (!taint || !isMarkOf(mark, node, taint)) return;
    const now = this.#clock.now();
    const { firstSeen = mark.firstSeen, watchedSince, ...history } = historyOf(view, node, taint, now, mark);
    this.#amend(node.name, { ...history, firstSeen, watched: { since: watchedSince, until: now } });
    const isUnheard = ({ name, namespace, at }: ClusterEvent): boolean =>
      this.#view.get('Event', name, namespace)?.at !== at;
    if (view !== this.#view) this.#noteArrivals(view, node, isUnheard);
  }

  /** The watches are up again. If events have expired unseen meanwhile, the watching before that counts for nothing. */
  watchesRestored(blindFor: number): void {
    if (blindFor <= EVENTS_LAST) return;
    const now = this.#clock.now();
    for (const name of this.#nodes.keys()) this.#amend(name, { watched: { since: now, until: now } });
  }

  /** The API server's clock has jumped ahead. What we saw a moment ago is no older for that. */
  advance(step: number): void {
    for (const [name, { sightings, mark }] of this.#nodes) {
      for (const sighting of sightings.values()) sighting.at += step;
      const { arrivedAt, drainedAt, lastActivity, watched } = mark ?? {};
      this.#amend(name, {
        arrivedAt: arrivedAt && arrivedAt + step,
        drainedAt: drainedAt && drainedAt + step,
        lastActivity: lastActivity && { ...lastActivity, at: lastActivity.at + step },
        watched: watched && { ...watched, since: watched.since + step },
      });
    }
  }

  #sighting({ name, uid }: Node, taint: Taint): Sighting | undefined {
    const known = this.#nodes.get(name);
    return known?.uid === uid ? known.sightings.get(idOf(taint)) : undefined;
  }

  #amend(name: string, changes: Partial<Mark>): void {
    const known = this.#nodes.get(name);
    if (known?.mark) known.mark = { ...known.mark, ...changes };
  }

  /** An event is no older than its arrival, whatever its sender's clock says. */
  #noteArrivals(view: ClusterView, node: Node, hasJustArrived: (event: ClusterEvent) => boolean): void {
    const event = scaleDownEventsOn(view, node).find(hasJustArrived);
    if (event) this.#noteNow(node, 'event', event.reason);
  }

  #noteDeparture(node: Node, pod: Pod, unseen: boolean): void {
    if (pod.footprint.daemon) return;
    // It may only have finished, but it may have been evicted.
    if (unseen) this.#noteNow(node, 'disappearance', qualifiedName(pod));
    const now = this.#clock.now();
    const wasAwaited = now > (pod.deletionAt ?? now) && (!isFinished(pod) || pod.evictedAt !== undefined);
    if (wasAwaited) this.#amend(node.name, { drainedAt: now });
  }

  #noteNow(node: Node, type: Activity['type'], subject: string): void {
    const activity = { type, subject, at: this.#clock.now() };
    this.#amend(node.name, { lastActivity: laterActivity(this.mark(node)?.lastActivity, activity) });
  }

  #observeNode(before: Node | undefined, after: Node | undefined): void {
    const { name, uid } = (after ?? before) as Node;
    if (!after?.taints.length) return void this.#nodes.delete(name);
    const now = this.#clock.now();
    const sighting = (taint: Taint): Sighting =>
      this.#sighting(after, taint) ?? { at: now, isArrival: before !== undefined };
    const sightings = new Map(after.taints.map((taint) => [idOf(taint), sighting(taint)]));
    const hard = findTaint(after, HARD_TAINT);
    const mark = this.#nodes.get(name)?.mark;
    const known = { uid, sightings, mark: hard && isMarkOf(mark, after, hard) ? mark : undefined };
    this.#nodes.set(name, known);
    if (!hard) return;
    known.mark ??= {
      nodeUid: uid,
      taintValue: hard.value,
      firstSeen: now,
      arrivedAt: this.arrivedAt(after, hard),
      watched: { since: now, until: now },
      deleteAccepted: false,
    };
  }
}
