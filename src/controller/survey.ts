import { messageOf } from '../text/input-error.ts';
import type { LeaderContext } from './context.ts';

/** So that a survey takes at most half a percent of the time. */
const REST_PER_WORK = 200;

/**
 * For a list that takes a look at every node, and that each scrape and each round of alerts asks for. If it fails it is
 * empty, so that the series and the alerts about taints go out all the same.
 */
export function surveyOf<T>(
  find: () => readonly T[],
  standsFor: number,
  { clock, logger }: Pick<LeaderContext, 'clock' | 'logger'>,
): () => readonly T[] {
  let found: readonly T[] = [];
  let until = Number.NEGATIVE_INFINITY;
  return () => {
    const startedAt = clock.elapsed();
    if (startedAt < until) return found;
    try {
      found = find();
    } catch (error) {
      found = [];
      logger.error({ error: messageOf(error) }, 'a survey of the nodes failed');
    }
    until = clock.elapsed() + Math.max(standsFor, (clock.elapsed() - startedAt) * REST_PER_WORK);
    return found;
  };
}
