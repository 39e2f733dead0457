import type { Logger } from 'pino';
import { messageOf } from '../text/input-error.ts';
import { ApiError, hasStatus } from './api-error.ts';
import { backoff } from './backoff.ts';
import type { KubeClient } from './client.ts';
import type { Clock } from './clock.ts';
import { type Collection, listAll } from './list.ts';
import { longestSilence, watch } from './watch.ts';

interface Versioned {
  readonly metadata?: { readonly name?: string; readonly namespace?: string; readonly resourceVersion?: string };
}

/** Where the objects go. The informer keeps none itself, so that its owner can keep slim records. */
export interface Sink<T> {
  beginList(): void;
  put(object: T): void;
  /** Whatever was not put since `beginList` is gone. */
  endList(): void;
  remove(object: T): void;
  /** Why the objects cannot be trusted, or undefined once they can be again. */
  onHealth(problem: string | undefined): void;
}

export interface InformerOptions {
  readonly client: KubeClient;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly watchLifetime: number;
  /** The right to it may have been withheld on purpose, so a refusal is no fault, and is seldom tried again. */
  readonly optional?: boolean;
}

// A watch that ends sooner than this is not working, whatever its status was.
const SHORTEST_GOOD_WATCH = 500;
const REFUSAL_STANDS_FOR = 600_000;
// How long a page waits out 429s. To give up on one is to begin the whole list again.
const PAGE_PATIENCE = 60_000;

/** Lists a collection page by page and then watches it, for as long as it runs and whatever goes wrong. */
export class Informer<T extends Versioned> {
  readonly #collection: Collection;
  readonly #sink: Sink<T>;
  readonly #options: InformerOptions;
  #resourceVersion: string | undefined;
  #state: 'starting' | 'healthy' | 'down' = 'starting';
  #hasSynced = false;
  /** When a list or a watch last ended in good order, and so had left nothing out. */
  #currentAt = Number.NEGATIVE_INFINITY;

  constructor(collection: Collection, sink: Sink<T>, options: InformerOptions) {
    this.#collection = collection;
    this.#sink = sink;
    this.#options = options;
  }

  /** It has finished a list at least once. */
  get hasSynced(): boolean {
    return this.#hasSynced;
  }

  /** Synced and connected. An orderly reconnect, even after a few 429s, or a relist that succeeds, is no interruption. */
  get healthy(): boolean {
    return this.#state === 'healthy';
  }

  /** Its first attempt has ended, one way or the other. */
  get settled(): boolean {
    return this.#state !== 'starting';
  }

  get resourceVersion(): string | undefined {
    return this.#resourceVersion;
  }

  async run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const resuming = this.#resourceVersion !== undefined;
      try {
        this.#resourceVersion ??= await this.#list(signal);
        await this.#watch(this.#collection, this.#resourceVersion, signal, () => {
          failures = 0;
        });
        this.#currentAt = this.#options.clock.elapsed();
      } catch (error) {
        if (signal.aborted) return;
        if (this.#options.optional && hasStatus(error, 403)) {
          this.#report(messageOf(error), 'info');
          await this.#options.clock.sleep(REFUSAL_STANDS_FOR, signal);
          continue;
        }
        // 410: our version, or a continue token, has expired. 504: the server has not reached our version.
        // 404: an optional API has gone, or moved to another version.
        const isGone = this.#options.optional === true && hasStatus(error, 404);
        const outdated = hasStatus(error, 410, 504) || isGone;
        if (outdated) this.#resourceVersion = undefined;
        const delay = backoff(++failures, error);
        const isHarmless = (outdated && resuming) || (hasStatus(error, 429) && this.#mayLagFor(delay));
        if (!isHarmless) this.#report(messageOf(error), isGone ? 'info' : 'warn');
        await this.#options.clock.sleep(delay, signal);
      }
    }
  }

  /** A watch that resumes late misses nothing. Until it does, it counts as a silent one, and is given as long. */
  #mayLagFor(delay: number): boolean {
    const { clock, watchLifetime } = this.#options;
    return clock.elapsed() + delay - this.#currentAt < longestSilence(watchLifetime);
  }

  async #list(signal: AbortSignal): Promise<string> {
    // Only the first try reads the cache, since a relist must not go back in time.
    const isCached = this.#collection.fromCache === true && !this.#hasSynced && !this.settled;
    if (!isCached) return this.#listOnce(false, signal);
    // The one answer has a time limit that a slow reader may not meet. That is no outage.
    return this.#listOnce(true, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      this.#options.logger.info({ error: messageOf(error) }, 'cannot list from the cache; listing in pages');
      return this.#listOnce(false, signal);
    });
  }

  async #listOnce(fromCache: boolean, signal: AbortSignal): Promise<string> {
    this.#sink.beginList();
    const put = (object: T): void => this.#deliver('put', object);
    const { client, clock } = this.#options;
    const collection = { ...this.#collection, patience: PAGE_PATIENCE, fromCache };
    const resourceVersion = await listAll(client, collection, put, signal);
    this.#sink.endList();
    this.#hasSynced = true;
    this.#currentAt = clock.elapsed();
    return resourceVersion;
  }

  async #watch(
    collection: Collection,
    resourceVersion: string,
    signal: AbortSignal,
    onProven: () => void,
  ): Promise<void> {
    const { client, clock, watchLifetime } = this.#options;
    let openedAt = Number.POSITIVE_INFINITY;
    const onOpen = (): void => {
      openedAt = clock.elapsed();
      this.#report(undefined);
    };
    const lasted = (): boolean => clock.elapsed() - openedAt >= SHORTEST_GOOD_WATCH;
    // Jitter keeps all watches from reconnecting together.
    const lifetime = watchLifetime * (0.75 + Math.random() / 4);
    try {
      await watch<T>(client, collection, { resourceVersion, lifetime, signal, onOpen }, ({ type, object }) => {
        this.#resourceVersion = object?.metadata?.resourceVersion ?? this.#resourceVersion;
        if (type !== 'BOOKMARK') this.#deliver(type === 'DELETED' ? 'remove' : 'put', object);
      });
    } finally {
      if (lasted()) onProven();
    }
    if (!lasted() && this.#resourceVersion === resourceVersion) throw new ApiError(0, 'the watch was closed at once');
  }

  #deliver(action: 'put' | 'remove', object: T): void {
    try {
      this.#sink[action](object);
    } catch (error) {
      const { name, namespace } = object?.metadata ?? {};
      this.#options.logger.error({ name, namespace, error: messageOf(error) }, 'skipped a malformed object');
    }
  }

  #report(problem: string | undefined, level: 'warn' | 'info' = 'warn'): void {
    const state = problem === undefined ? 'healthy' : 'down';
    if (state === this.#state) return;
    if (problem !== undefined) this.#options.logger[level]({ error: problem }, 'watch is down; retrying');
    else if (this.#state === 'down') this.#options.logger.info('watch is up again');
    this.#state = state;
    this.#sink.onHealth(problem);
  }
}
