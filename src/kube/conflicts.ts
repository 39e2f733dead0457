import { hasStatus } from './api-error.ts';

const MAX_CONFLICTS = 20;

/** Each attempt must read the object anew. */
export async function retryingConflicts<T>(attempt: () => Promise<T>): Promise<T> {
  for (let conflicts = 1; ; conflicts++) {
    try {
      return await attempt();
    } catch (error) {
      if (!hasStatus(error, 409) || conflicts >= MAX_CONFLICTS) throw error;
    }
  }
}
