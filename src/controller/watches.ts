import type { ApiObject } from '../api/identity.ts';
import type { ClusterStore } from '../cluster/store.ts';
import { type Deferred, deferred } from '../kube/deferred.ts';
import { Informer, type InformerOptions } from '../kube/informer.ts';
import type { Collection } from '../kube/list.ts';
import { readServerVersion } from '../live/release.ts';
import { objectsNamed, watchedObjects } from '../live/resources.ts';
import { isBuiltIn, KINDS, type Kind, project, RESOURCES } from '../resources/kinds.ts';
import { NODE, type Node } from '../resources/node.ts';
import { isSpent } from '../resources/pod.ts';
import { GroupWatches } from './group-watches.ts';

/** A verdict rests on these, so an outage of one starts every confirmation again. */
const EVIDENCE: readonly Kind[] = ['Node', 'Pod', 'Event'];

function isOptional(kind: Kind): boolean {
  const { reading } = RESOURCES[kind];
  return reading.type !== 'on-demand' && reading.optional === true;
}

/** An upgrade behind a load balancer may break no watch. */
const RELEASE_STANDS_FOR = 600_000;

/** Keeps the store in step with the cluster, and marks a kind as a gap while its watch is down. */
export class Watches {
  readonly #store: ClusterStore;
  readonly #options: InformerOptions;
  readonly #signal: AbortSignal;
  readonly #informers = new Map<Kind, Informer<ApiObject>>();
  readonly #groups: GroupWatches;
  readonly #checksums = new WeakMap<Node, number>();
  #status: { readonly name: string; readonly stop: AbortController } | undefined;
  #lastOutageAt = Number.NEGATIVE_INFINITY;
  #blindSince: number | undefined;
  /** Called when a watch goes down or comes up, or the release changes. `blindFor`: an outage of the evidence ended. */
  onHealth: (blindFor: number | undefined) => void = () => {};
  /** The same for the watches that only diagnoses read: those on node groups, devices and DaemonSets. */
  onGroupHealth: () => void = () => {};

  constructor(store: ClusterStore, options: InformerOptions, signal: AbortSignal) {
    this.#store = store;
    this.#options = options;
    this.#signal = signal;
    this.#groups = new GroupWatches(store, options, () => this.onGroupHealth());
  }

  start(): void {
    for (const kind of KINDS.filter(isBuiltIn)) {
      if (RESOURCES[kind].reading.type === 'on-demand' || kind === 'ConfigMap') continue;
      const lazily = kind === 'Node' && { protobuf: deferred(NODE.schema.decoder) };
      // Pods are nearly all of the first sync, and what a removal reads of them comes from that cache in any case.
      this.#watch(kind, { ...watchedObjects(kind), ...lazily, fromCache: kind === 'Pod' }, this.#signal);
    }
    void this.#groups.run(this.#signal);
    void this.#followRelease();
  }

  /** The policy names the autoscaler's status ConfigMap, so this watch follows the policy. */
  followStatus(name: string): void {
    if (this.#status?.name === name) return;
    this.#status?.stop.abort();
    this.#status = { name, stop: new AbortController() };
    this.#watch(
      'ConfigMap',
      objectsNamed('ConfigMap', name),
      AbortSignal.any([this.#signal, this.#status.stop.signal]),
    );
  }

  hasSynced(kind: Kind): boolean {
    return this.#informers.get(kind)?.hasSynced ?? false;
  }

  /** Every watch that a removal may wait for has had its first try, so a gap that remains is a real one. */
  get settled(): boolean {
    return [...this.#informers].every(([kind, { settled }]) => settled || kind === 'DaemonSet');
  }

  /** The same for the others. */
  get groupsSettled(): boolean {
    return this.#groups.settled && this.#informers.get('DaemonSet')?.settled === true;
  }

  /** On the clock's `elapsed` scale. */
  get lastOutageAt(): number {
    return this.#lastOutageAt;
  }

  /** Since when a watch on the evidence has been down. */
  get blindSince(): number | undefined {
    return this.#blindSince;
  }

  health(): [resource: string, healthy: boolean][] {
    const required = [...this.#informers].filter(([kind]) => !isOptional(kind));
    return required.map(([kind, { healthy }]) => [RESOURCES[kind].plural, healthy]);
  }

  /** Undefined during a relist. */
  resourceVersion(kind: Kind): string | undefined {
    return this.#informers.get(kind)?.resourceVersion;
  }

  async #followRelease(): Promise<void> {
    while (!this.#signal.aborted) {
      await this.#readRelease();
      await this.#options.clock.sleep(RELEASE_STANDS_FOR, this.#signal);
    }
  }

  async #readRelease(): Promise<void> {
    const before = this.#store.serverVersion;
    this.#store.serverVersion =
      (await readServerVersion(this.#options.client, this.#signal)) ?? this.#store.serverVersion;
    if (this.#store.serverVersion !== before) this.onHealth(undefined);
  }

  #put(kind: Kind, object: ApiObject | Deferred): void {
    if ('checksum' in object) this.#putNode(object);
    else if (kind === 'Pod') this.#putPod(object);
    else this.#store.add(kind, object);
  }

  #putNode({ metadata, checksum, whole }: Deferred): void {
    const stored = (): Node | undefined => this.#store.get('Node', metadata?.name ?? '');
    const known = stored();
    this.#store.put('Node', known && this.#checksums.get(known) === checksum ? known : project('Node', whole()));
    this.#checksums.set(stored() as Node, checksum);
  }

  #putPod(object: ApiObject): void {
    const pod = project('Pod', object);
    if (isSpent(pod)) this.#store.remove('Pod', object);
    else this.#store.put('Pod', pod);
  }

  /** At an outage's start or end. Returns its length, once it is over. */
  #noteOutage(): number | undefined {
    const { clock } = this.#options;
    this.#lastOutageAt = clock.elapsed();
    const blindSince = this.#blindSince ?? clock.now();
    const isOver = EVIDENCE.every((kind) => this.#informers.get(kind)?.healthy);
    this.#blindSince = isOver ? undefined : blindSince;
    if (isOver) void this.#readRelease();
    return isOver ? clock.now() - blindSince : undefined;
  }

  #watch(kind: Kind, collection: Collection, signal: AbortSignal): void {
    const store = this.#store;
    const resource = RESOURCES[kind].plural;
    const setGap = (state: string | undefined): void =>
      store.setGap(
        kind,
        state === undefined ? undefined : { type: 'unreadable', detail: `the watch on ${resource} ${state}` },
      );
    const sink = {
      beginList: (): void => store.beginRelist(kind),
      put: (object: ApiObject): void => this.#put(kind, object),
      endList: (): void => store.endRelist(kind),
      remove(object: ApiObject): void {
        try {
          // A pod's last state can be the only sign of its eviction.
          if (kind === 'Pod') store.add(kind, object);
        } finally {
          store.remove(kind, object);
        }
      },
      onHealth: (problem: string | undefined): void => {
        setGap(problem && `is down: ${problem}`);
        if (kind === 'DaemonSet') this.onGroupHealth();
        else this.onHealth(EVIDENCE.includes(kind) ? this.#noteOutage() : undefined);
      },
    };
    setGap('has not synced yet');
    const informer = new Informer(collection, sink, {
      ...this.#options,
      logger: this.#options.logger.child({ resource }),
      optional: isOptional(kind),
    });
    this.#informers.set(kind, informer);
    void informer.run(signal);
  }
}
