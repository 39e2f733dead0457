import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';

/** Node would hand over megabytes of a backlog in one turn of the event loop. */
const BYTES_PER_TURN = 128 * 1024;

/**
 * Uses the messages that are whole, and returns how many bytes they took. The rest comes again, with more behind it.
 * The bytes are overwritten once it returns.
 */
export type Take = (bytes: Buffer) => number;

/** For an answer that never ends, or is too large to hold. It fails with whatever `take` throws. */
export async function takeAsItArrives(stream: Readable, take: Take): Promise<void> {
  // The start of a message waits here for its end. A new buffer for each would swell the process.
  let [memory, unread] = [Buffer.alloc(0), 0];
  const keep = (bytes: Buffer): void => {
    if (unread + bytes.length > memory.length) memory = Buffer.concat([memory], 2 * (unread + bytes.length));
    unread += bytes.copy(memory, unread);
  };
  let bytesInTurn = 0;
  // An iterator would cost several promises for each chunk.
  stream.on('data', (chunk: Buffer) => {
    if (stream.destroyed) return;
    bytesInTurn += chunk.length;
    if (bytesInTurn > BYTES_PER_TURN) {
      bytesInTurn = 0;
      stream.pause();
      setImmediate(() => stream.resume());
    }
    if (unread > 0) keep(chunk);
    const bytes = unread > 0 ? memory.subarray(0, unread) : chunk;
    unread = 0;
    try {
      keep(bytes.subarray(take(bytes)));
    } catch (error) {
      stream.destroy(error as Error);
    }
  });
  await finished(stream);
}
