import type { ClusterEvent } from '../resources/event.ts';
import type { Kind, RecordOf } from '../resources/kinds.ts';
import type { Pod, UnscheduledPod } from '../resources/pod.ts';

/** Why the absence of an object from a view proves nothing. `detail` is a clause that a person can read. */
export type Gap =
  /** A live cluster refused the read, or its watch is down. */
  | { readonly type: 'unreadable'; readonly detail: string }
  /** A dump holds none of this kind. */
  | { readonly type: 'not-saved'; readonly detail: string }
  /**
   * Only some are there. `namespaces` are those known to be whole. `denied`: the rest was refused, or its file
   * cannot be read. `malformed`: some were skipped.
   */
  | {
      readonly type: 'partial';
      readonly detail: string;
      readonly namespaces: readonly string[];
      readonly denied?: boolean;
      readonly malformed?: boolean;
    };

/** All that a decision may know about a cluster, whether it came from watches, one read, or files. */
export interface ClusterView {
  get<K extends Kind>(kind: K, name: string, namespace?: string): RecordOf<K> | undefined;
  /** In all namespaces unless one is given, and in no particular order. */
  list<K extends Kind>(kind: K, namespace?: string): Iterable<RecordOf<K>>;
  count(kind: Kind): number;
  /** The unfinished pods bound to a node. Any change to them gives a new array, so it can key a WeakMap. */
  podsOn(nodeName: string): readonly Pod[];
  /** The pods on a node that have finished and are being deleted. They take no room, but a drain waits for them. */
  finishedPodsOn(nodeName: string): readonly Pod[];
  autoscalerPods(): Iterable<Pod>;
  unscheduledPods(): Iterable<UnscheduledPod>;
  /** For a Node, also the events that only mention it. */
  eventsAbout(kind: string, name: string, namespace?: string): readonly ClusterEvent[];
  gap(kind: Kind): Gap | undefined;
  /** Such as "v1.34.3", if the API server said. */
  readonly serverVersion: string | undefined;
  /** Its minor release. */
  newestKubelet(): number | undefined;
}

/** Whether a namespace's objects are all there in spite of the gap. */
export function spares(gap: Gap, namespace: string): boolean {
  return gap.type === 'partial' && gap.namespaces.includes(namespace);
}

/** Whether the view holds all of the namespace's objects of that kind. */
export function isWhole(view: ClusterView, kind: Kind, namespace: string): boolean {
  const gap = view.gap(kind);
  return gap === undefined || spares(gap, namespace);
}
