// The envelopes in which the API server sends protobuf: a list, a watch event and a Status.
import type { Readable } from 'node:stream';
import { PbfReader } from 'pbf';
import { bytes, type Decoder, decode, integer, message, text, wrapped } from '../api/schema/protobuf.ts';
import { takeAsItArrives } from './arriving-bytes.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const MAGIC = 'k8s\0';
const NOT_PROTOBUF = "its answer is not in Kubernetes' protobuf";
const CUT_SHORT = 'its list was cut short';
/** A field's tag takes one byte, and its length at most this many. */
const LONGEST_LENGTH = 6;
/** The wire type of every field of an envelope and of a list. */
const WITH_LENGTH = 2;
const LIST_METADATA = message({ 2: ['resourceVersion', text], 3: ['continue', text] });
const STATUS = message({
  3: ['message', text],
  5: ['details', message({ 5: ['retryAfterSeconds', integer] })],
  6: ['code', integer],
});
const WATCH_EVENT = { 1: ['type', text], 2: ['object', wrapped(bytes)] } as const;

function unwrap<T>(body: Buffer, content: Decoder): T {
  const isWrapped = body.toString('latin1', 0, MAGIC.length) === MAGIC;
  const object = isWrapped && decode(body.subarray(MAGIC.length), { 2: ['raw', content] }).raw;
  if (!object) throw new Error(NOT_PROTOBUF);
  return object as T;
}

export function statusMessage(body: Buffer): string {
  return unwrap<{ message?: string }>(body, STATUS).message ?? '';
}

/** Each item is decoded only when its turn comes, so that it is garbage before the collector has to move it. */
export function decodeList(body: Buffer, item: Decoder): { metadata: unknown; items: Iterable<unknown> } {
  const list = unwrap<Buffer>(body, bytes);
  function* items(): Iterable<unknown> {
    const reader = new PbfReader(list);
    for (let number = reader.nextField(); number !== 0; number = reader.nextField())
      if (number === 2) yield item(reader);
  }
  return { metadata: decode(list, { 1: ['metadata', LIST_METADATA] }).metadata, items: items() };
}

/** Where the content of the field at `at` lies. Undefined until its length has arrived. */
function fieldAt(reader: PbfReader, at: number): { number: number; start: number; end: number } | undefined {
  const { buf } = reader;
  let start = at + 1;
  while ((buf[start] ?? 0) >= 0x80 && start < at + LONGEST_LENGTH) start++;
  if (start++ >= buf.length) return undefined;
  reader.pos = at;
  const number = reader.nextField();
  if (reader.type !== WITH_LENGTH) throw new Error(NOT_PROTOBUF);
  return { number, start, end: start + reader.readVarint() };
}

/** Hands over the items of a list as they arrive, however long it is, and returns its metadata. */
export async function followList(body: Readable, item: Decoder, visit: (item: unknown) => void): Promise<unknown> {
  let metadata: unknown;
  /** Both count from the start of the body. The list lies within the envelope, whose other fields are skipped. */
  let [taken, listEnd] = [0, 0];
  await takeAsItArrives(body, (bytes) => {
    const reader = new PbfReader(bytes);
    let at = taken === 0 ? MAGIC.length : 0;
    if (bytes.length < at) return 0;
    if (taken === 0 && bytes.toString('latin1', 0, at) !== MAGIC) throw new Error(NOT_PROTOBUF);
    for (let field = fieldAt(reader, at); field; field = fieldAt(reader, at)) {
      const isInList = taken + at < listEnd;
      if (isInList && taken + field.end > listEnd) throw new Error(CUT_SHORT);
      const opensList = !isInList && field.number === 2;
      if (opensList) listEnd = taken + field.end;
      else if (field.end > bytes.length) break;
      reader.pos = at + 1;
      if (isInList && field.number === 1) metadata = LIST_METADATA(reader);
      if (isInList && field.number === 2) visit(item(reader));
      at = opensList ? field.start : field.end;
    }
    taken += at;
    return at;
  });
  if (!metadata || taken < listEnd) throw new Error(CUT_SHORT);
  return metadata;
}

export function decodeWatchEvent(frame: Buffer, item: Decoder): unknown {
  const { type, object } = decode(frame, WATCH_EVENT);
  return { type, object: unwrap(object as Buffer, type === 'ERROR' ? STATUS : item) };
}
