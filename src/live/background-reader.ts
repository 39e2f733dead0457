// Reads on demand what only some answers need. What cannot be read becomes a gap, not a failure.

import PQueue from 'p-queue';
import { groupBy } from '../api/group-by.ts';
import type { ApiObject, Identity, Owner } from '../api/identity.ts';
import { OUR_NAME } from '../api/well-known.ts';
import { ClusterStore } from '../cluster/store.ts';
import { unboundClaimsOf } from '../cluster/unbound-claims.ts';
import type { ClusterView, Gap } from '../cluster/view.ts';
import { MAX_OWNERS } from '../explain/lineage.ts';
import { isGatedByKueue } from '../explain/queues/systems.ts';
import { isForVolcano } from '../explain/queues/volcano.ts';
import { ApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { type Collection, listAll } from '../kube/list.ts';
import { type BuiltInKind, isWorkloadKind, type Kind, project, RESOURCES, type RecordOf } from '../resources/kinds.ts';
import type { Pod, UnscheduledPod } from '../resources/pod.ts';
import { groupsOf } from '../resources/resource.ts';
import { visitCustom } from './read-custom.ts';
import { collectionPath, objectPath } from './resources.ts';
import { oneNamespaceGap, ServedApis } from './served-apis.ts';

const READS_AT_ONCE = 8;
/** From this many in one namespace, objects are picked out of a list, and not asked for one by one. */
const FEWEST_TO_LIST = 10;
/** Past this many objects for each one that is wanted, a list costs more than it saves. */
const MAX_LISTED_FOR_EACH = 100;
const PAGE_SIZE = 200;

function eventsAbout(kind: string, namespace: string, condition: string): Collection {
  return {
    path: collectionPath('Event', namespace),
    query: { fieldSelector: `involvedObject.kind=${kind},${condition}` },
  };
}

export class BackgroundReader {
  readonly store = new ClusterStore();
  readonly #client: KubeClient;
  readonly #mayList: boolean;
  readonly #apis: ServedApis;
  readonly #queue = new PQueue({ concurrency: READS_AT_ONCE });

  /** Without `mayList`, nothing that is about another pod is fetched. */
  constructor(client: KubeClient, mayList: boolean) {
    this.#client = client;
    this.#mayList = mayList;
    this.#apis = new ServedApis(client);
  }

  object(kind: BuiltInKind, name: string, namespace?: string): Promise<void> {
    return this.#read(kind, 'get', async () => {
      const object = await this.#client.find<ApiObject>(objectPath(kind, name, namespace));
      if (object) this.store.add(kind, object);
    });
  }

  list(kind: BuiltInKind, collection: Collection): Promise<void> {
    return this.#read(kind, 'list', () =>
      listAll<ApiObject>(this.#client, collection, (one) => this.store.add(kind, one)),
    );
  }

  /** Lists the kind in `namespace` or everywhere, and failing that, in `fallback`. The outcome replaces its gap. */
  async listOrFallBack(
    kind: BuiltInKind,
    collectionIn: (namespace: string | undefined) => Collection,
    namespace: string | undefined,
    fallback: string | undefined,
  ): Promise<void> {
    const gapIn = async (where: string | undefined): Promise<Gap | undefined> => {
      this.store.setGap(kind, undefined);
      await this.list(kind, collectionIn(where));
      return this.store.gap(kind);
    };
    const gap = await gapIn(namespace);
    if (!gap) return;
    const fellBack = fallback !== undefined && RESOURCES[kind].namespaced && !(await gapIn(fallback));
    // Partial even with no list at all, since one of them may still be had by name.
    const unlisted = { type: 'partial', detail: gap.detail, namespaces: [], denied: true } as const;
    this.store.setGap(kind, fellBack ? oneNamespaceGap(kind, fallback) : unlisted);
  }

  async custom(kind: Kind, namespace?: string): Promise<void> {
    const [group = ''] = groupsOf(RESOURCES[kind]);
    const list = () =>
      visitCustom(this.#client, this.#apis, { kind, group, namespace }, (one) => this.store.put(kind, one));
    const gap = await this.#queue.add(list);
    if (gap && gap !== 'not-served') this.store.setGap(kind, gap);
  }

  /** Those of the pods, and of their claims that have no volume. */
  async eventsOfPods(pods: readonly Pod[], namespace: string, view: ClusterView): Promise<void> {
    const namesOf = (some: readonly Identity[]): Set<string> => new Set(some.map(({ name }) => name));
    await Promise.all([
      this.#events('Pod', namesOf(pods.filter(({ nodeName }) => !nodeName)), namespace),
      this.#eventsByName('Pod', namesOf(pods.filter(({ nodeName }) => nodeName)), namespace),
      this.#events('PersistentVolumeClaim', namesOf(pods.flatMap((pod) => unboundClaimsOf(pod, view))), namespace),
    ]);
  }

  async queuesOf(pods: readonly UnscheduledPod[], namespace: string): Promise<void> {
    const groups = new Set(pods.filter(isForVolcano).flatMap(({ unscheduled }) => unscheduled.queueEntry ?? []));
    await Promise.all([
      pods.some(isGatedByKueue) && this.custom('Workload', namespace),
      ...(groups.size > 0 ? [this.custom('PodGroup', namespace), this.custom('Queue')] : []),
      this.#events('PodGroup', groups, namespace),
    ]);
  }

  /** An undefined namespace means all. */
  async queueEntries(namespace: string | undefined): Promise<void> {
    await Promise.all([this.custom('Workload', namespace), this.custom('PodGroup', namespace)]);
    const held = [...this.store.list('PodGroup')].filter(({ phase }) => phase === 'Pending');
    const eventsIn = ([where, groups]: [string, readonly Identity[]]): Promise<void> =>
      this.#events('PodGroup', new Set(groups.map(({ name }) => name)), where);
    if (held.length > 0)
      await Promise.all([this.custom('Queue'), ...[...groupBy(held, (one) => one.namespace)].map(eventsIn)]);
  }

  async #events(kind: string, names: ReadonlySet<string>, namespace: string): Promise<void> {
    // Most events are the kubelet's or our own, and the diagnosis of a pod with no node reads neither.
    const all = eventsAbout(kind, namespace, `source!=kubelet,source!=${OUR_NAME}`);
    if (!(await this.#pick('Event', all, names, (event) => event.about.name)))
      await this.#eventsByName(kind, names, namespace);
  }

  async #eventsByName(kind: string, names: ReadonlySet<string>, namespace: string): Promise<void> {
    const named = (name: string): string => `involvedObject.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    await Promise.all([...names].map((name) => this.list('Event', eventsAbout(kind, namespace, named(name)))));
  }

  async owners(owners: readonly (Owner | undefined)[], namespace: string, step = 0): Promise<void> {
    const kinds =
      step < MAX_OWNERS ? [...new Set(owners.map((owner) => owner?.kind ?? ''))].filter(isWorkloadKind) : [];
    const readKind = async (kind: (typeof kinds)[number]): Promise<void> => {
      const names = new Set(owners.flatMap((owner) => (owner?.kind === kind ? owner.name : [])));
      // Only Jobs come by the thousand, each with a pod of its own.
      const all = { path: collectionPath(kind, namespace) };
      if (kind !== 'Job' || !(await this.#pick(kind, all, names, ({ name }) => name)))
        await Promise.all(
          [...names].map((name) => this.store.get(kind, name, namespace) ?? this.object(kind, name, namespace)),
        );
      await this.owners(
        [...names].map((name) => this.store.get(kind, name, namespace)?.owner),
        namespace,
        step + 1,
      );
    };
    await Promise.all(kinds.map(readKind));
  }

  /** False unless the whole list was read. The right to it is optional. */
  async #pick<K extends BuiltInKind>(
    kind: K,
    collection: Collection,
    names: ReadonlySet<string>,
    nameOf: (record: RecordOf<K>) => string,
  ): Promise<boolean> {
    if (!this.#mayList || names.size < FEWEST_TO_LIST) return false;
    const tooLong = new AbortController();
    let allowance = names.size * MAX_LISTED_FOR_EACH;
    const visit = (object: ApiObject): void => {
      const record = project(kind, object);
      if (names.has(nameOf(record))) this.store.put(kind, record);
      else if (--allowance === 0) tooLong.abort();
    };
    const list = (): Promise<string> =>
      listAll(
        this.#client,
        { ...collection, pageSize: PAGE_SIZE, protobuf: RESOURCES[kind].schema.decoder },
        visit,
        tooLong.signal,
      );
    return this.#queue.add(list).then(
      () => true,
      () => false,
    );
  }

  async #read(kind: BuiltInKind, verb: 'get' | 'list', request: () => Promise<unknown>): Promise<void> {
    try {
      await this.#queue.add(request);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { plural } = RESOURCES[kind];
      const detail =
        error.status === 403 ? `you may not ${verb} ${plural}` : `${plural} could not be read: ${error.message}`;
      this.store.setGap(kind, { type: 'unreadable', detail });
    }
  }
}
