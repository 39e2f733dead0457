/** Stops waiting for work that heeds no signal: a sign-in that others share, or a request that has no socket yet. */
export function unlessAborted<T>(work: Promise<T>, ...signals: readonly (AbortSignal | undefined)[]): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      forget();
      reject(new Error('the call was given up'));
    };
    const forget = (): void => {
      for (const signal of signals) signal?.removeEventListener('abort', abort);
    };
    for (const signal of signals) signal?.addEventListener('abort', abort);
    if (signals.some((signal) => signal?.aborted)) abort();
    work.then(resolve, reject).finally(forget);
  });
}
