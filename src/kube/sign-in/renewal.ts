import { formatDuration } from '../../text/time.ts';
import type { Proof, Setting } from './method.ts';

export interface Grant extends Proof {
  /** Without it, the grant lasts until the server rejects it. */
  readonly expiresAt: number | undefined;
}

/** Keeps what `obtain` gives while it is good. All who ask meanwhile share one attempt, since it may prompt. */
export function renewing(
  source: string,
  { closed, limit }: Setting,
  obtain: (stop: AbortSignal) => Promise<Grant>,
): () => Proof | Promise<Proof> {
  let held: Grant | undefined;
  let underWay: Promise<Proof> | undefined;

  async function renew(): Promise<Proof> {
    closed.throwIfAborted();
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const timer = limit === undefined ? undefined : setTimeout(abort, limit);
    closed.addEventListener('abort', abort);
    try {
      const grant: Grant = {
        ...(await obtain(stop.signal)),
        // Of many requests that are rejected together, only the first brings on a renewal.
        discard(): void {
          if (held === grant) held = undefined;
        },
      };
      held = grant;
      return grant;
    } catch (error) {
      if (limit === undefined || !stop.signal.aborted || closed.aborted) throw error;
      throw new Error(`${source} gave no answer within ${formatDuration(limit)}`);
    } finally {
      clearTimeout(timer);
      closed.removeEventListener('abort', abort);
    }
  }

  return () => {
    if (held && Date.now() < (held.expiresAt ?? Number.POSITIVE_INFINITY)) return held;
    underWay ??= renew().finally(() => {
      underWay = undefined;
    });
    return underWay;
  };
}
