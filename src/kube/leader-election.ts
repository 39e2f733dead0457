import type { Logger } from 'pino';
import { messageOf } from '../text/input-error.ts';
import { hasStatus } from './api-error.ts';
import { apiPath, type KubeClient } from './client.ts';
import type { Clock } from './clock.ts';

/** One unbroken spell as leader. */
export interface LeaderTerm {
  /** Aborts when the lead is lost, and with it any write under way. */
  readonly signal: AbortSignal;
  /** Ask just before each write. It reads the clock, because a paused process wakes before its timers fire. */
  assertHeld(): void;
}

/** Leads until the term is lost or the process is stopping, and returns once it has stopped all its work. */
export type Lead = (term: LeaderTerm) => Promise<void>;

export interface ElectionOptions {
  readonly client: KubeClient;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly namespace: string;
  readonly name: string;
  readonly identity: string;
  readonly leaseDuration: number;
  /** A leader that has not renewed for this long stops. It is shorter than `leaseDuration`. */
  readonly renewDeadline: number;
  readonly retryPeriod: number;
}

interface Lease {
  readonly metadata: { readonly name: string; readonly resourceVersion?: string };
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

export const UNCONTESTED: LeaderTerm = { signal: new AbortController().signal, assertHeld(): void {} };

/** Tries come closer together as the deadline nears, whatever Retry-After says: a lost lead costs the server far more. */
function pauseAfterFailure(timeLeft: number, retryPeriod: number): number {
  return Math.min(Math.max(timeLeft / 4, retryPeriod / 20), retryPeriod);
}

export class LeaderElection {
  readonly #options: ElectionOptions;
  readonly #leases: string;
  // Another holder's lease is timed from when we saw it change, so that clocks need not agree.
  #observed: { readonly lease: Lease; readonly at: number } | undefined;
  /** The lease as we wrote it, while nothing says that it has changed. With it, a renewal is one call and not two. */
  #written: Lease | undefined;
  #heldUntil = Number.NEGATIVE_INFINITY;
  #lastProblem: string | undefined;

  constructor(options: ElectionOptions) {
    this.#options = options;
    this.#leases = apiPath('/apis/coordination.k8s.io/v1', 'namespaces', options.namespace, 'leases');
  }

  async run(lead: Lead, stopping: AbortSignal): Promise<void> {
    const { clock, retryPeriod } = this.#options;
    while (!stopping.aborted) {
      if ((await this.#claim(stopping)) === 'held') await this.#serve(lead);
      await clock.sleep(retryPeriod * (1 + Math.random() / 5), stopping);
    }
  }

  async #serve(lead: Lead): Promise<void> {
    const { clock, logger, identity, retryPeriod } = this.#options;
    const lost = new AbortController();
    const done = new AbortController();
    const lose = (): void => lost.abort(new Error('this replica no longer holds the lease'));
    // Whatever a leader that threw has left running must not outlast the lease.
    const signal = AbortSignal.any([lost.signal, done.signal]);
    const assertHeld = (): void => {
      if (clock.elapsed() >= this.#heldUntil) lose();
      signal.throwIfAborted();
    };
    logger.info({ identity }, 'became the leader');
    const leading = lead({ signal, assertHeld });
    // Its failure is met below, once the lease is no longer being renewed.
    leading.catch(() => {}).finally(() => done.abort());

    let pause = retryPeriod;
    while (!done.signal.aborted && !lost.signal.aborted) {
      const cancelDeadline = clock.after(this.#heldUntil - clock.elapsed(), lose);
      await clock.sleep(pause, done.signal);
      const deadline = this.#heldUntil;
      const outcome = done.signal.aborted || lost.signal.aborted ? undefined : await this.#claim(lost.signal);
      // A renewal that came too late does not mend the break: someone else may have led in between.
      if (outcome === 'taken' || clock.elapsed() >= deadline) lose();
      cancelDeadline();
      pause = outcome === 'held' ? retryPeriod : pauseAfterFailure(deadline - clock.elapsed(), retryPeriod);
    }
    if (lost.signal.aborted) logger.warn({ identity }, 'lost the lead; stopped writing');
    try {
      await leading;
    } finally {
      if (!lost.signal.aborted) await this.#release();
    }
  }

  async #claim(signal: AbortSignal): Promise<'held' | 'taken' | 'failed'> {
    const { client, clock, logger, name, identity, leaseDuration, renewDeadline } = this.#options;
    const call = { signal, timeout: renewDeadline / 2, patience: 0 };
    const written = this.#written;
    try {
      const current = written ?? (await client.find<Lease>(apiPath(this.#leases, name), call));
      if (current ? this.#isAnothers(current) : this.#mayStillBeAnothers()) return 'taken';
      const sentAt = clock.elapsed();
      const now = new Date(clock.now()).toISOString().replace('Z', '000Z');
      const renewing = current?.spec?.holderIdentity === identity;
      const spec = {
        holderIdentity: identity,
        leaseDurationSeconds: Math.ceil(leaseDuration / 1000),
        acquireTime: renewing ? current.spec?.acquireTime : now,
        renewTime: now,
        leaseTransitions: (current?.spec?.leaseTransitions ?? -1) + (renewing ? 0 : 1),
      };
      const lease = await (current
        ? client.replace<Lease>(apiPath(this.#leases, name), { ...current, spec }, call)
        : client.create<Lease>(this.#leases, { metadata: { name }, spec }, call));
      this.#observed = { lease, at: sentAt };
      this.#written = lease;
      this.#heldUntil = sentAt + renewDeadline;
      this.#lastProblem = undefined;
      return 'held';
    } catch (error) {
      if (!hasStatus(error, 429)) this.#written = undefined;
      if (written && hasStatus(error, 409)) return this.#claim(signal);
      const problem = messageOf(error);
      const news = problem !== this.#lastProblem && !hasStatus(error, 409) && !signal.aborted;
      if (news) logger.warn({ error: problem }, 'cannot take or renew the lease; retrying');
      this.#lastProblem = problem;
      return 'failed';
    }
  }

  #isAnothers(lease: Lease): boolean {
    if (lease.metadata.resourceVersion !== this.#observed?.lease.metadata.resourceVersion) {
      this.#observed = { lease, at: this.#options.clock.elapsed() };
    }
    return this.#mayStillBeAnothers();
  }

  /** By the last lease that we saw. If that has since been deleted, its holder does not know yet. */
  #mayStillBeAnothers(): boolean {
    const { clock, identity } = this.#options;
    const { holderIdentity, leaseDurationSeconds = 0 } = this.#observed?.lease.spec ?? {};
    const expired = clock.elapsed() >= (this.#observed?.at ?? 0) + leaseDurationSeconds * 1000;
    return Boolean(holderIdentity) && holderIdentity !== identity && !expired;
  }

  async #release(): Promise<void> {
    const { client, logger, name, identity } = this.#options;
    const path = apiPath(this.#leases, name);
    try {
      const lease = await client.get<Lease>(path, { timeout: 2000, patience: 2000 });
      if (lease.spec?.holderIdentity !== identity) return;
      await client.replace(
        path,
        { ...lease, spec: { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 } },
        { timeout: 2000 },
      );
      logger.info({ identity }, 'gave up the lease');
    } catch (error) {
      logger.warn({ error: messageOf(error) }, 'cannot give up the lease; it will run out');
    }
  }
}
