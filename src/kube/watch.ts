import { messageOf } from '../text/input-error.ts';
import { ApiError } from './api-error.ts';
import type { KubeClient } from './client.ts';
import type { Collection } from './list.ts';

export interface WatchEvent<T> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

interface WatchFailure {
  readonly type: 'ERROR';
  readonly object: {
    readonly code?: number;
    readonly message?: string;
    readonly details?: { readonly retryAfterSeconds?: number };
  };
}

export interface WatchOptions {
  readonly resourceVersion: string;
  /** The server ends the watch after this long, which is the only sign of life that a quiet one gives. */
  readonly lifetime: number;
  readonly signal: AbortSignal;
  onOpen(): void;
}

/** Returns when the server ends the watch in good order. Anything else is an ApiError. */
export async function watch<T>(
  client: KubeClient,
  { path, query }: Collection,
  { resourceVersion, lifetime, signal, onOpen }: WatchOptions,
  visit: (event: WatchEvent<T>) => void,
): Promise<void> {
  const timeoutSeconds = Math.ceil(lifetime / 1000);
  const response = await client.stream(path, {
    query: { ...query, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
    signal,
  });
  const longestSilence = timeoutSeconds * 1250 + 3000;
  const idle = setTimeout(
    () => response.destroy(new Error(`silent for ${Math.round(longestSilence / 1000)}s`)),
    longestSilence,
  );
  try {
    onOpen();
    let unfinished = '';
    for await (const text of response.setEncoding('utf8')) {
      idle.refresh();
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) visit(eventIn(line));
    }
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, `the watch broke: ${messageOf(error)}`);
  } finally {
    clearTimeout(idle);
  }
}

function eventIn<T>(line: string): WatchEvent<T> {
  let event: WatchEvent<T> | WatchFailure;
  try {
    event = JSON.parse(line);
  } catch {
    // The parser's message would quote the line, which may hold a pod's env. Only a new list can fill the hole.
    throw new ApiError(410, 'the watch sent a line that is not JSON');
  }
  if (event.type !== 'ERROR') return event;
  const { code = 500, message = 'the watch failed', details } = event.object;
  throw new ApiError(code, message, (details?.retryAfterSeconds ?? 0) * 1000);
}
