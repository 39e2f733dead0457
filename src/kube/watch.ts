import { messageOf } from '../text/input-error.ts';
import { isProtobuf } from './answer.ts';
import { ApiError } from './api-error.ts';
import { takeAsItArrives } from './arriving-bytes.ts';
import type { KubeClient } from './client.ts';
import type { Collection } from './list.ts';
import { decodeWatchEvent } from './protobuf.ts';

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

type Cut = { readonly message: Buffer; readonly rest: Buffer } | undefined;

interface Format {
  /** Undefined until the first message is whole. */
  cut(bytes: Buffer): Cut;
  parse(message: Buffer): unknown;
}

const JSON_LINES: Format = {
  cut(bytes: Buffer): Cut {
    const end = bytes.indexOf('\n');
    return end < 0 ? undefined : { message: bytes.subarray(0, end), rest: bytes.subarray(end + 1) };
  },
  parse: (line) => JSON.parse(line.toString()),
};

/** A message of protobuf follows its length, in four bytes. */
function cutFrame(bytes: Buffer): Cut {
  const end = bytes.length < 4 ? 4 : 4 + bytes.readUInt32BE();
  return end > bytes.length ? undefined : { message: bytes.subarray(4, end), rest: bytes.subarray(end) };
}

/** A watch that has said nothing for this long is broken. */
export function longestSilence(lifetime: number): number {
  return Math.ceil(lifetime / 1000) * 1250 + 3000;
}

/** Returns when the server ends the watch in good order. Anything else is an ApiError. */
export async function watch<T>(
  client: KubeClient,
  { path, query, protobuf }: Collection,
  { resourceVersion, lifetime, signal, onOpen }: WatchOptions,
  visit: (event: WatchEvent<T>) => void,
): Promise<void> {
  const timeoutSeconds = Math.ceil(lifetime / 1000);
  const fromProtobuf = protobuf && ((frame: Buffer): unknown => decodeWatchEvent(frame, protobuf));
  const response = await client.stream(path, {
    query: { ...query, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
    signal,
    fromProtobuf,
  });
  const silence = longestSilence(lifetime);
  const idle = setTimeout(() => response.destroy(new Error(`silent for ${Math.round(silence / 1000)}s`)), silence);
  try {
    onOpen();
    const format = fromProtobuf && isProtobuf(response) ? { cut: cutFrame, parse: fromProtobuf } : JSON_LINES;
    await takeAsItArrives(response, (bytes) => {
      idle.refresh();
      let unread = bytes;
      for (let cut = format.cut(unread); cut; cut = format.cut(unread)) {
        unread = cut.rest;
        visit(eventIn(cut.message, format));
      }
      return bytes.length - unread.length;
    });
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, `the watch broke: ${messageOf(error)}`);
  } finally {
    clearTimeout(idle);
  }
}

function eventIn<T>(message: Buffer, format: Format): WatchEvent<T> {
  let event: WatchEvent<T> | WatchFailure;
  try {
    event = format.parse(message) as typeof event;
  } catch {
    // The parser's message would quote the line, which may hold a pod's env. Only a new list can fill the hole.
    throw new ApiError(
      410,
      `the watch sent ${format === JSON_LINES ? 'a line that is not JSON' : 'malformed protobuf'}`,
    );
  }
  if (event.type !== 'ERROR') return event;
  const { code = 500, message: reason = 'the watch failed', details } = event.object;
  throw new ApiError(code, reason, (details?.retryAfterSeconds ?? 0) * 1000);
}
