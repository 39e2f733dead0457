// Watches the kinds of API groups that a cluster may lack, for as long as it serves them: node groups and devices.

import { type ApiObject, qualifiedName } from '../api/identity.ts';
import { combinedGap, describeMalformed, malformedGap, nameOfMalformed, projectChecked } from '../cluster/malformed.ts';
import type { ClusterStore } from '../cluster/store.ts';
import type { Gap } from '../cluster/view.ts';
import { Informer, type InformerOptions, type Sink } from '../kube/informer.ts';
import { watchedObjects } from '../live/resources.ts';
import { failedListGap, ServedApis } from '../live/served-apis.ts';
import { DISCOVERED_KINDS, type Kind, RESOURCES, type RecordOf } from '../resources/kinds.ts';
import { groupsOf } from '../resources/resource.ts';
import { messageOf } from '../text/input-error.ts';
import { MINUTE, SECOND } from '../text/time.ts';

const DISCOVERY_STANDS_FOR = MINUTE;
const DISCOVERY_RETRY = 10 * SECOND;
/** An object outranks the autoscaler's status, so it is forgotten once its watch has been down for this many looks at discovery. */
const MOST_LOOKS_IN_OUTAGE = 3;

/** The objects of one kind in one API group. Two groups may fill one table of the store. */
class GroupSource implements Sink<ApiObject> {
  readonly kind: Kind;
  readonly #group: string;
  readonly #store: ClusterStore;
  readonly #options: InformerOptions;
  readonly #onGap: () => void;
  /** What is wrong with each, by name. */
  readonly #malformed = new Map<string, string>();
  #listed: Set<string> | undefined;
  #running: { readonly version: string; readonly stop: AbortController } | undefined;
  #outage: Gap | undefined;
  #looksInOutage = 0;
  settled = false;

  constructor(kind: Kind, group: string, store: ClusterStore, options: InformerOptions, onGap: () => void) {
    this.kind = kind;
    this.#group = group;
    this.#store = store;
    this.#options = { ...options, logger: options.logger.child({ resource: this.#resource }), optional: true };
    this.#onGap = onGap;
  }

  get gap(): Gap | 'not-served' | undefined {
    if (this.#outage) return this.#outage;
    if (!this.settled) return { type: 'unreadable', detail: `the watch on ${this.#resource} has not synced yet` };
    return this.#running ? malformedGap(this.#malformed.values()) : 'not-served';
  }

  /** Starts, moves or ends the watch, as discovery says. False if discovery failed. */
  async follow(apis: ServedApis, signal: AbortSignal): Promise<boolean> {
    try {
      const api = await apis.find(this.kind, this.#group);
      if (this.#outage) this.#looksInOutage++;
      const isStale = this.#looksInOutage >= MOST_LOOKS_IN_OUTAGE && this.#records().length > 0;
      const isFollowed = api ? api.version === this.#running?.version : !this.#running && this.gap === 'not-served';
      if (isFollowed && !isStale) return true;
      this.#running?.stop.abort();
      if (isStale || !api) {
        this.beginList();
        this.endList();
      }
      if (this.#running && !api) this.#options.logger.info('the API is no longer served');
      this.#running = api && { version: api.version, stop: new AbortController() };
      if (api && this.#running) {
        const informer = new Informer(watchedObjects({ kind: this.kind, api }), this, this.#options);
        void informer.run(AbortSignal.any([signal, this.#running.stop.signal]));
      } else this.onHealth(undefined);
      return true;
    } catch (error) {
      // What an earlier discovery said still stands.
      if (!this.settled && !this.#running) this.#setOutage(failedListGap(this.#resource, error));
      return false;
    }
  }

  beginList(): void {
    this.#listed = new Set();
  }

  put(object: ApiObject): void {
    if (!this.#running) return;
    const name = nameOfMalformed(object);
    this.#listed?.add(name);
    let record: RecordOf<Kind>;
    try {
      record = projectChecked(this.kind, object);
    } catch (error) {
      this.#skip(name, object, error);
      return;
    }
    this.#store.put(this.kind, record);
    if (this.#malformed.delete(name)) this.#onGap();
  }

  endList(): void {
    const listed = this.#listed ?? new Set();
    this.#listed = undefined;
    for (const record of this.#records())
      if (!listed.has(qualifiedName(record))) this.#store.remove(this.kind, { metadata: record });
    for (const name of this.#malformed.keys()) if (!listed.has(name)) this.#malformed.delete(name);
    this.#onGap();
  }

  remove(object: ApiObject): void {
    this.#store.remove(this.kind, object);
    if (this.#malformed.delete(nameOfMalformed(object))) this.#onGap();
  }

  onHealth(problem: string | undefined): void {
    const detail = `the watch on ${this.#resource} is down: ${problem}`;
    this.#setOutage(problem === undefined ? undefined : { type: 'unreadable', detail });
  }

  get #resource(): string {
    return `${RESOURCES[this.kind].plural}.${this.#group}`;
  }

  #records(): RecordOf<Kind>[] {
    return [...this.#store.list(this.kind)].filter((one) => !('apiGroup' in one) || one.apiGroup === this.#group);
  }

  #setOutage(outage: Gap | undefined): void {
    this.#outage = outage;
    if (!outage) this.#looksInOutage = 0;
    this.settled = true;
    this.#onGap();
  }

  #skip(name: string, object: ApiObject, error: unknown): void {
    const description = describeMalformed(this.kind, object, error);
    if (this.#malformed.get(name) === description) return;
    this.#options.logger.warn({ name, error: messageOf(error) }, 'skipped a malformed object');
    this.#malformed.set(name, description);
    // Its last good state is no longer true.
    this.#store.remove(this.kind, object);
    if (!this.#listed) this.#onGap();
  }
}

export class GroupWatches {
  readonly #store: ClusterStore;
  readonly #options: InformerOptions;
  readonly #sources: readonly GroupSource[];
  readonly #onChange: () => void;

  /** `onChange` is called when a kind's gap changes. */
  constructor(store: ClusterStore, options: InformerOptions, onChange: () => void) {
    this.#store = store;
    this.#options = options;
    this.#onChange = onChange;
    this.#sources = DISCOVERED_KINDS.flatMap((kind) =>
      groupsOf(RESOURCES[kind]).map((group) => new GroupSource(kind, group, store, options, () => this.#setGap(kind))),
    );
  }

  /** Each has had its first try. */
  get settled(): boolean {
    return this.#sources.every(({ settled }) => settled);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { client, clock, watchLifetime } = this.#options;
    for (const kind of DISCOVERED_KINDS) this.#setGap(kind);
    while (!signal.aborted) {
      const apis = new ServedApis(client, signal);
      const followed = await Promise.all(this.#sources.map((source) => source.follow(apis, signal)));
      const rest = followed.every(Boolean) ? DISCOVERY_STANDS_FOR : DISCOVERY_RETRY;
      await clock.sleep(Math.min(rest, watchLifetime), signal);
    }
  }

  #setGap(kind: Kind): void {
    const gaps = this.#sources.filter((source) => source.kind === kind).map(({ gap }) => gap);
    const [before, gap] = [this.#store.gap(kind), combinedGap(gaps.filter((one) => one !== 'not-served'))];
    this.#store.setGap(kind, gap);
    if (before?.detail !== gap?.detail) this.#onChange();
  }
}
