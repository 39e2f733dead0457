// Bytes to text, however an editor or a shell saved them.
import { TextDecoder } from 'node:util';

/** Windows PowerShell's `>` writes UTF-16. Without a byte order mark it shows in the zero half of an ASCII letter. */
export function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

function withUnixLineEnds(text: string): string {
  return text.includes('\r') ? text.replace(/\r\r?\n|\r/g, '\n') : text;
}

/** The text has no byte order mark, and its lines end in \n. */
export function decodeText(bytes: Uint8Array): string {
  return withUnixLineEnds(new TextDecoder(encodingOf(bytes)).decode(bytes));
}

/** As `decodeText`, piece by piece. The first chunk must hold two bytes, unless it is the only one. */
export async function* decodeStream(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let held = '';
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    const text = held + decoder.decode(chunk, { stream: true });
    // The \n that belongs to a last \r may open the next chunk.
    held = /\r{1,2}$/.exec(text.slice(-2))?.[0] ?? '';
    yield withUnixLineEnds(text.slice(0, text.length - held.length));
  }
  yield withUnixLineEnds(held + (decoder?.decode() ?? ''));
}

/** Ends a syntax error's message. A web page or a chat puts these in, and nobody can see them. */
export function noBreakSpaceHint(text: string): string {
  return text.includes('\u00a0')
    ? '; the text holds no-break spaces (U+00A0), which YAML does not take for spaces'
    : '';
}
