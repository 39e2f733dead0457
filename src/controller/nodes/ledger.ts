import { qualifiedName } from '../../cluster/identity.ts';
import { findTaint, type Node, type Taint } from '../../cluster/node.ts';
import type { Change } from '../../cluster/store.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { HARD_TAINT } from '../../cluster/well-known.ts';
import type { Clock } from '../../kube/clock.ts';
import { type Mark, type Removal, removedAnnotation } from '../../taints/annotations.ts';
import { historyOf, isMarkOf, isScaleDownEvent, later } from '../../taints/evidence.ts';
import type { Memory } from '../../taints/judgement.ts';
import { MINUTE } from '../../text/time.ts';

/** The node whose evidence a change belongs to. */
export function nodeTouchedBy(change: Change, view: ClusterView): string | undefined {
  if (change.kind === 'Node') return (change.after ?? change.before)?.name;
  if (change.kind === 'Pod') return (change.after ?? change.before)?.nodeName;
  if (change.kind !== 'Event' || !change.after || !isScaleDownEvent(change.after)) return undefined;
  const { about, mentionedNode } = change.after;
  if (about.kind === 'Pod') return view.get('Pod', about.name, about.namespace)?.nodeName;
  return about.kind === 'Node' ? about.name : mentionedNode;
}

// Replicas' clocks may differ. A record from further ahead is false, and would spend every node's budget until then.
const LONGEST_SKEW = 10 * MINUTE;

const sightingOf = ({ key, value }: Taint): string => `${key}=${value}`;
const removalId = (nodeUid: string, { key, at }: Removal): string => `${nodeUid}/${key}/${at}`;

/** What must be remembered when events expire, pods vanish and nodes go. Every replica keeps one, leader or not. */
export class Ledger implements Memory {
  readonly #view: ClusterView;
  readonly #clock: Clock;
  readonly #marks = new Map<string, Mark>();
  readonly #sightings = new Map<string, ReadonlyMap<string, number>>();
  readonly #removals = new Map<string, Removal>();

  constructor(view: ClusterView, clock: Clock) {
    this.#view = view;
    this.#clock = clock;
  }

  mark(node: Node): Mark | undefined {
    return this.#marks.get(node.name);
  }

  firstSeen(node: Node, taint: Taint): number | undefined {
    return this.#sightings.get(node.uid)?.get(sightingOf(taint));
  }

  /** Call it at once, for every change: the next one may take the evidence away. */
  observe(change: Change): void {
    if (change.kind === 'Node') this.#observeNode(change.before, change.after);
    const name = nodeTouchedBy(change, this.#view);
    const node = name !== undefined && this.#marks.has(name) ? this.#view.get('Node', name) : undefined;
    if (!node) return;
    this.absorb(this.#view, node);
    if (change.kind === 'Pod' && change.unseen && change.before && !change.before.footprint.daemon) {
      // It may only have finished, but it may have been evicted.
      const mark = this.#marks.get(node.name) as Mark;
      const left = { type: 'disappearance', subject: qualifiedName(change.before), at: this.#clock.now() } as const;
      this.#marks.set(node.name, { ...mark, lastActivity: later(mark.lastActivity, left) });
    }
  }

  /** Raises the node's mark to whatever `view` shows. */
  absorb(view: ClusterView, node: Node): void {
    const taint = findTaint(node, HARD_TAINT);
    const mark = this.#marks.get(node.name);
    if (!taint || !isMarkOf(mark, node, taint)) return;
    const { firstSeen = mark.firstSeen, ...history } = historyOf(view, node, taint, this.#clock.now(), mark);
    this.#marks.set(node.name, { ...mark, ...history, firstSeen });
  }

  /** Those of nodes that have since gone count too. Older ones are forgotten. */
  removalsSince(time: number): Removal[] {
    for (const [id, { at }] of this.#removals) if (at < time) this.#removals.delete(id);
    return [...this.#removals.values()];
  }

  noteRemovals(nodeUid: string, removals: readonly Removal[]): void {
    const latest = this.#clock.now() + LONGEST_SKEW;
    for (const removal of removals) if (removal.at <= latest) this.#removals.set(removalId(nodeUid, removal), removal);
  }

  retractRemovals(nodeUid: string, removals: readonly Removal[]): void {
    for (const removal of removals) this.#removals.delete(removalId(nodeUid, removal));
  }

  #observeNode(before: Node | undefined, after: Node | undefined): void {
    const { name, uid } = (after ?? before) as Node;
    const now = this.#clock.now();
    const seen = after?.taints.map((taint) => [sightingOf(taint), this.firstSeen(after, taint) ?? now] as const) ?? [];
    if (seen.length > 0) this.#sightings.set(uid, new Map(seen));
    else this.#sightings.delete(uid);

    const hard = after && findTaint(after, HARD_TAINT);
    if (!hard) this.#marks.delete(name);
    else if (!isMarkOf(this.#marks.get(name), after, hard)) {
      this.#marks.set(name, { nodeUid: uid, taintValue: hard.value, firstSeen: now, deleteAccepted: false });
    }
    if (after) this.noteRemovals(uid, removedAnnotation.read(after) ?? []);
  }
}
