import { isDeepStrictEqual } from 'node:util';
import type { ApiObject, Identity } from '../api/identity.ts';
import { parseRelease } from '../api/release.ts';
import type { ClusterEvent } from '../resources/event.ts';
import { type Kind, project, type RecordOf, storedIdentity } from '../resources/kinds.ts';
import type { Node } from '../resources/node.ts';
import { awaitsNode, isFinished, isSpent, type Pod, type UnscheduledPod } from '../resources/pod.ts';
import type { ClusterView, Gap } from './view.ts';

export type StoreChange = {
  [K in Kind]: {
    readonly kind: K;
    readonly before: RecordOf<K> | undefined;
    readonly after: RecordOf<K> | undefined;
    /** It went while nobody watched, so its last state is not known. */
    readonly unseen: boolean;
  };
}[Kind];

type Table = Map<string, Map<string, Identity>>;

const NONE: readonly never[] = [];

function subjectKey(kind: string, name: string, namespace: string): string {
  return `${kind}/${namespace}/${name}`;
}

function addTo<T>(index: Map<string, readonly T[]>, key: string, item: T): void {
  index.set(key, (index.get(key) ?? (NONE as readonly T[])).concat([item]));
}

function takeFrom<T>(index: Map<string, readonly T[]>, key: string, item: T): void {
  const rest = index.get(key)?.filter((other) => other !== item) ?? NONE;
  if (rest.length === 0) index.delete(key);
  else index.set(key, rest);
}

/** The records of a cluster, with their indexes. Listeners hear only of changes that a record shows. */
export class ClusterStore implements ClusterView {
  readonly #tables = new Map<Kind, Table>();
  readonly #podsByNode = new Map<string, readonly Pod[]>();
  readonly #finishedByNode = new Map<string, readonly Pod[]>();
  readonly #autoscalers = new Set<Pod>();
  readonly #unscheduled = new Set<UnscheduledPod>();
  /** The same list until one of them changes, so that an index of it lasts as long. */
  #unscheduledList: readonly UnscheduledPod[] | undefined;
  readonly #eventsBySubject = new Map<string, readonly ClusterEvent[]>();
  readonly #gaps = new Map<Kind, Gap>();
  /** During a relist. An array takes a third of a set's memory, and all kinds may be listed at once. */
  readonly #relisted = new Map<Kind, Identity[]>();
  readonly #listeners: ((change: StoreChange) => void)[] = [];
  /** How many kubelets run each minor release. */
  readonly #kubelets = new Map<number, number>();
  serverVersion: string | undefined;

  get<K extends Kind>(kind: K, name: string, namespace = ''): RecordOf<K> | undefined {
    return this.#tables.get(kind)?.get(namespace)?.get(name) as RecordOf<K> | undefined;
  }

  list<K extends Kind>(kind: K, namespace?: string): Iterable<RecordOf<K>> {
    const table = this.#tables.get(kind);
    if (namespace !== undefined || (table?.size === 1 && table.has('')))
      return [...(table?.get(namespace ?? '')?.values() ?? NONE)] as RecordOf<K>[];
    const records: Identity[] = [];
    for (const names of table?.values() ?? NONE) for (const record of names.values()) records.push(record);
    return records as RecordOf<K>[];
  }

  count(kind: Kind): number {
    return [...(this.#tables.get(kind)?.values() ?? [])].reduce((total, names) => total + names.size, 0);
  }

  podsOn(nodeName: string): readonly Pod[] {
    return this.#podsByNode.get(nodeName) ?? NONE;
  }

  finishedPodsOn(nodeName: string): readonly Pod[] {
    return this.#finishedByNode.get(nodeName) ?? NONE;
  }

  autoscalerPods(): Iterable<Pod> {
    return this.#autoscalers;
  }

  unscheduledPods(): Iterable<UnscheduledPod> {
    this.#unscheduledList ??= [...this.#unscheduled];
    return this.#unscheduledList;
  }

  eventsAbout(kind: string, name: string, namespace = ''): readonly ClusterEvent[] {
    return this.#eventsBySubject.get(subjectKey(kind, name, namespace)) ?? NONE;
  }

  gap(kind: Kind): Gap | undefined {
    return this.#gaps.get(kind);
  }

  newestKubelet(): number | undefined {
    return this.#kubelets.size > 0 ? Math.max(...this.#kubelets.keys()) : undefined;
  }

  setGap(kind: Kind, gap: Gap | undefined): void {
    if (gap) this.#gaps.set(kind, gap);
    else this.#gaps.delete(kind);
  }

  onChange(listener: (change: StoreChange) => void): void {
    this.#listeners.push(listener);
  }

  add(kind: Kind, object: ApiObject): void {
    this.put(kind, project(kind, object));
  }

  put<K extends Kind>(kind: K, record: RecordOf<K>): void {
    const known = this.get(kind, record.name, record.namespace);
    const isSame = known !== undefined && isDeepStrictEqual(known, record);
    this.#relisted.get(kind)?.push(isSame ? known : record);
    if (isSame) return;
    // Names are reused, and another UID is another object.
    const replaced = known !== undefined && known.uid !== record.uid;
    if (replaced) this.#swap(kind, known, undefined, true);
    this.#swap(kind, replaced ? undefined : known, record, false);
  }

  remove(kind: Kind, object: ApiObject): void {
    const { name, namespace, uid } = storedIdentity(kind, object);
    const known = this.get(kind, name, namespace);
    if (known && (known.uid === uid || known.uid === '' || uid === '')) this.#swap(kind, known, undefined, false);
  }

  /** Whatever is not added again before `endRelist` is gone. */
  beginRelist(kind: Kind): void {
    this.#relisted.set(kind, []);
  }

  endRelist(kind: Kind): void {
    const seen = this.#relisted.get(kind);
    this.#relisted.delete(kind);
    const kept = new Set(seen);
    if (seen) for (const record of this.list(kind)) if (!kept.has(record)) this.#swap(kind, record, undefined, true);
  }

  #swap(kind: Kind, before: Identity | undefined, after: Identity | undefined, unseen: boolean): void {
    const { name, namespace } = (after ?? before) as Identity;
    const table: Table = this.#tables.get(kind) ?? new Map();
    const names = table.get(namespace) ?? new Map<string, Identity>();
    this.#tables.set(kind, table.set(namespace, names));
    if (after) names.set(name, after);
    else names.delete(name);
    if (names.size === 0) table.delete(namespace);

    const change = { kind, before, after, unseen } as StoreChange;
    if (change.kind === 'Node') {
      this.#countKubelet(change.before, -1);
      this.#countKubelet(change.after, 1);
    }
    if (change.kind === 'Pod') this.#indexPod(change.before, change.after);
    if (change.kind === 'Event') this.#indexEvent(change.before, change.after);
    for (const listener of this.#listeners) listener(change);
  }

  #countKubelet(node: Node | undefined, step: number): void {
    const release = parseRelease(node?.kubeletVersion)?.minor;
    if (release === undefined) return;
    const count = (this.#kubelets.get(release) ?? 0) + step;
    if (count > 0) this.#kubelets.set(release, count);
    else this.#kubelets.delete(release);
  }

  #indexPod(before: Pod | undefined, after: Pod | undefined): void {
    const byNode = (pod: Pod): Map<string, readonly Pod[]> =>
      isFinished(pod) ? this.#finishedByNode : this.#podsByNode;
    if (before?.nodeName) takeFrom(byNode(before), before.nodeName, before);
    if (before?.unscheduled || after?.unscheduled) this.#unscheduledList = undefined;
    if (before && awaitsNode(before)) this.#unscheduled.delete(before);
    if (before) this.#autoscalers.delete(before);
    if (after?.nodeName && !isSpent(after)) addTo(byNode(after), after.nodeName, after);
    if (after && awaitsNode(after)) this.#unscheduled.add(after);
    if (after?.footprint.autoscalerArguments && !isFinished(after)) this.#autoscalers.add(after);
  }

  #indexEvent(before: ClusterEvent | undefined, after: ClusterEvent | undefined): void {
    const keyOf = ({ about, mentionedNode }: ClusterEvent): string =>
      mentionedNode ? subjectKey('Node', mentionedNode, '') : subjectKey(about.kind, about.name, about.namespace);
    if (before) takeFrom(this.#eventsBySubject, keyOf(before), before);
    if (after) addTo(this.#eventsBySubject, keyOf(after), after);
  }
}
