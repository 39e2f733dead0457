import { SECOND } from '../text/time.ts';
import type { Terminal } from './terminal.ts';

const CLEAR_LINE = '\r\u001b[K';
const INTERVAL = SECOND / 4;

/** Runs `work`, which may report how far it is. After a second that shows on a terminal, and is wiped at the end. */
export async function withProgress<T>(
  { stderr, env, clock }: Terminal,
  work: (show: (describe: () => string) => void) => Promise<T>,
): Promise<T> {
  if (!stderr.isTTY || env.TERM === 'dumb') return work(() => {});
  let due = clock.elapsed() + SECOND;
  let shown = false;
  try {
    return await work((describe) => {
      if (clock.elapsed() < due) return;
      due = clock.elapsed() + INTERVAL;
      shown = true;
      stderr.write(CLEAR_LINE + describe());
    });
  } finally {
    if (shown) stderr.write(CLEAR_LINE);
  }
}
