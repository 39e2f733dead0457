// Reads Kubernetes' protobuf into what its JSON would have been, but only the fields that a schema names.
import { PbfReader } from 'pbf';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

/** Reads one occurrence of a field. `soFar` is what its earlier ones came to. Undefined leaves the field out. */
export type Decoder = (reader: PbfReader, soFar?: unknown) => unknown;

/** By field number. The fields of one that is named INLINE go straight into its parent. */
type Schema = Readonly<Record<number, readonly [name: string, decoder: Decoder]>>;
type Fields = Record<string, unknown>;

export const INLINE = '';
const MALFORMED = 'its protobuf is malformed';
const MAGIC = 'k8s\0';

function endOfValue(reader: PbfReader): number {
  const end = reader.readVarint() + reader.pos;
  if (end > reader.length) throw new Error(MALFORMED);
  return end;
}

function readFields(reader: PbfReader, end: number, schema: Schema, into: Fields): Fields {
  for (let number = reader.nextField(end); number !== 0; number = reader.nextField(end)) {
    const field = schema[number];
    if (!field) continue;
    const name = field[0];
    const value = field[1](reader, name === INLINE ? into : into[name]);
    if (value !== undefined && name !== INLINE) into[name] = value;
  }
  if (reader.pos !== end) throw new Error(MALFORMED);
  return into;
}

export function message(schema: Schema): Decoder {
  return (reader, into = {}) => readFields(reader, endOfValue(reader), schema, into as Fields);
}

export function repeated(item: Decoder): Decoder {
  return (reader, items) => {
    if (!items) return [item(reader)];
    (items as unknown[]).push(item(reader));
    return items;
  };
}

export function mapOf(decodeValue: Decoder): Decoder {
  const entry = message({ 1: ['key', text], 2: ['value', decodeValue] });
  return (reader, map = {}) => {
    const { key, value } = entry(reader, { key: '', value: '' }) as { key: string; value: unknown };
    (map as Fields)[key] = value;
    return map;
  };
}

/** Go writes a field that is not a pointer even when it is empty, where its JSON leaves it out. */
export function omitEmpty(decoder: Decoder): Decoder {
  return (reader) => decoder(reader) || undefined;
}

export function text(reader: PbfReader): string {
  const end = endOfValue(reader);
  const start = reader.pos;
  reader.pos = end;
  return start === end ? '' : (reader.buf as Buffer).toString(undefined, start, end);
}

export const integer: Decoder = (reader) => reader.readVarint(true);
export const flag: Decoder = (reader) => reader.readBoolean();
const bytes: Decoder = (reader) => reader.readBytes();

const QUANTITY = message({ 1: ['text', text] });
export const quantity: Decoder = (reader) => (QUANTITY(reader) as Fields).text;

const TIME = message({ 1: ['seconds', integer] });
export const time: Decoder = (reader) => {
  const { seconds } = TIME(reader) as { seconds?: number };
  return seconds === undefined ? undefined : new Date(seconds * 1000);
};

function decode(body: Buffer, schema: Schema): Fields {
  return readFields(new PbfReader(body), body.length, schema, {});
}

function unwrap(body: Buffer): Buffer {
  const wrapped = body.toString('latin1', 0, MAGIC.length) === MAGIC;
  const object = wrapped && decode(body.subarray(MAGIC.length), { 2: ['raw', bytes] }).raw;
  if (!object) throw new Error("its answer is not in Kubernetes' protobuf");
  return object as Buffer;
}

export function statusMessage(body: Buffer): string {
  return (decode(unwrap(body), { 3: ['message', text] }).message as string | undefined) ?? '';
}

const LIST_METADATA = message({ 2: ['resourceVersion', text], 3: ['continue', text] });

/** Each item is decoded only when its turn comes, so that it is garbage before the collector has to move it. */
export function decodeList(body: Buffer, item: Decoder): { metadata: unknown; items: Iterable<unknown> } {
  const list = unwrap(body);
  function* items(): Iterable<unknown> {
    const reader = new PbfReader(list);
    for (let number = reader.nextField(); number !== 0; number = reader.nextField())
      if (number === 2) yield item(reader);
  }
  return { metadata: decode(list, { 1: ['metadata', LIST_METADATA] }).metadata, items: items() };
}
