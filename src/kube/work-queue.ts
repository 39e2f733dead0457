import PQueue from 'p-queue';
import type { Logger } from 'pino';
import { messageOf } from '../text/input-error.ts';
import { backoff } from './backoff.ts';
import type { Clock } from './clock.ts';

export interface QueueObserver {
  added(): void;
  retried(): void;
  started(waited: number): void;
  finished(worked: number): void;
  depth(keys: number): void;
}

export interface WorkQueueOptions {
  readonly concurrency: number;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly observer: QueueObserver;
  /** The higher goes first. It is asked at each add, and can move a waiting key forward. */
  readonly priorityOf?: (key: string) => number;
}

/** It may return how soon its key is due again. */
export type Work = (key: string) => Promise<number | undefined> | Promise<void>;

const LONGEST_BACKOFF = 60_000;

/** A queue of keys. A key waits once however often it is added, is never worked on twice at a time, and backs off alone. */
export class WorkQueue {
  readonly #work: Work;
  readonly #options: WorkQueueOptions;
  readonly #queue: PQueue;
  readonly #states = new Map<string, 'waiting' | 'running' | 'running-stale'>();
  /** Of the keys that wait. */
  readonly #priorities = new Map<string, number>();
  readonly #failures = new Map<string, number>();
  /** Cancels the key's next run: a retry if it has `#failures`, and otherwise the one that its work asked for. */
  readonly #alarms = new Map<string, () => void>();
  #stopped = false;

  constructor(work: Work, options: WorkQueueOptions) {
    this.#work = work;
    this.#options = options;
    this.#queue = new PQueue({ concurrency: options.concurrency });
  }

  /** A key that is backing off waits that out, so that a busy object cannot hurry its own retries. */
  add(key: string): void {
    const state = this.#states.get(key);
    if (state === 'running') this.#states.set(key, 'running-stale');
    if (state === 'waiting' && !this.#stopped) this.#promote(key);
    const isBackingOff = this.#failures.has(key) && this.#alarms.has(key);
    if (state !== undefined || this.#stopped || isBackingOff) return;
    const { clock, observer, priorityOf } = this.#options;
    const addedAt = clock.elapsed();
    this.#states.set(key, 'waiting');
    observer.added();
    const priority = priorityOf?.(key) ?? 0;
    this.#priorities.set(key, priority);
    void this.#queue.add(() => this.#process(key, addedAt), { id: key, priority });
    observer.depth(this.#queue.size);
  }

  /** Drops what waits, and returns once what is running has ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const cancel of this.#alarms.values()) cancel();
    this.#queue.clear();
    this.#options.observer.depth(0);
    await this.#queue.onIdle();
  }

  #promote(key: string): void {
    const priority = this.#options.priorityOf?.(key) ?? 0;
    if (priority <= (this.#priorities.get(key) ?? priority)) return;
    this.#priorities.set(key, priority);
    this.#queue.setPriority(key, priority);
  }

  #setAlarm(key: string, delay: number): void {
    this.#alarms.get(key)?.();
    this.#alarms.delete(key);
    if (this.#stopped || !Number.isFinite(delay)) return;
    const ring = (): void => {
      this.#alarms.delete(key);
      this.add(key);
    };
    this.#alarms.set(key, this.#options.clock.after(delay, ring));
  }

  async #process(key: string, addedAt: number): Promise<void> {
    const { clock, logger, observer } = this.#options;
    this.#priorities.delete(key);
    // Work that never waits for I/O would otherwise run back to back, and starve the probes and the lease.
    await clock.yield();
    const startedAt = clock.elapsed();
    this.#states.set(key, 'running');
    observer.started(startedAt - addedAt);
    observer.depth(this.#queue.size);
    try {
      const dueIn = this.#stopped ? undefined : await this.#work(key);
      this.#setAlarm(key, dueIn ?? Number.POSITIVE_INFINITY);
      this.#failures.delete(key);
    } catch (error) {
      if (!this.#stopped) {
        const failures = (this.#failures.get(key) ?? 0) + 1;
        const delay = Math.round(backoff(failures, error, LONGEST_BACKOFF));
        this.#failures.set(key, failures);
        this.#setAlarm(key, delay);
        observer.retried();
        logger.warn({ key, error: messageOf(error), retryInMs: delay }, 'work failed; retrying');
      }
    }
    observer.finished(clock.elapsed() - startedAt);
    const stale = this.#states.get(key) === 'running-stale';
    this.#states.delete(key);
    if (stale) this.add(key);
  }
}
