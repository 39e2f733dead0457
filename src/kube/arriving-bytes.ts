import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';

/** Node would hand over megabytes of a backlog in one turn of the event loop. */
const BYTES_PER_TURN = 128 * 1024;

/** Uses the messages that are whole, and returns how many bytes they took. The rest comes again, with more behind it. */
export type Take = (bytes: Buffer) => number;

/** For an answer that never ends, or is too large to hold. It fails with whatever `take` throws. */
export async function takeAsItArrives(stream: Readable, take: Take): Promise<void> {
  let unread: Buffer = Buffer.alloc(0);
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
    unread = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    try {
      unread = unread.subarray(take(unread));
    } catch (error) {
      stream.destroy(error as Error);
    }
  });
  await finished(stream);
}
