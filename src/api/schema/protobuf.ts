// Reads Kubernetes' protobuf into what its JSON would have been, but only the fields that a table names.
import { PbfReader } from 'pbf';

/** Reads one occurrence of a field. `soFar` is what its earlier ones came to. Undefined leaves the field out. */
export type Decoder = ((reader: PbfReader, soFar?: unknown) => unknown) & { readonly table?: FieldTable };

/** By field number. The fields of one that is named INLINE go straight into its parent. */
export type FieldTable = Record<number, readonly [name: string, decoder: Decoder, omitEmpty?: boolean]>;
type Fields = Record<string, unknown>;

export const INLINE = '';
const MALFORMED = 'its protobuf is malformed';

export function endOfValue(reader: PbfReader): number {
  const end = reader.readVarint() + reader.pos;
  if (end > reader.length) throw new Error(MALFORMED);
  return end;
}

function readFields(reader: PbfReader, end: number, table: FieldTable, into: Fields): Fields {
  for (let number = reader.nextField(end); number !== 0; number = reader.nextField(end)) {
    const field = table[number];
    if (!field) continue;
    const name = field[0];
    const value = field[1](reader, name === INLINE ? into : into[name]);
    if (name !== INLINE && (field[2] ? value : value !== undefined)) into[name] = value;
  }
  if (reader.pos !== end) throw new Error(MALFORMED);
  return into;
}

/** A message that fills a buffer, and so has no length before it. */
export function decode(body: Buffer, table: FieldTable): Fields {
  return readFields(new PbfReader(body), body.length, table, {});
}

export function message(table: FieldTable): Decoder {
  const read: Decoder = (reader, into = {}) => readFields(reader, endOfValue(reader), table, into as Fields);
  return Object.assign(read, { table });
}

export function repeated(item: Decoder): Decoder {
  const read: Decoder = (reader, items) => {
    if (!items) return [item(reader)];
    (items as unknown[]).push(item(reader));
    return items;
  };
  return Object.assign(read, { table: item.table });
}

export function mapOf(decodeValue: Decoder, keep?: (key: string) => boolean): Decoder {
  const entry = message({ 1: ['key', text], 2: ['value', decodeValue] });
  return (reader, map) => {
    const { key, value } = entry(reader, { key: '', value: '' }) as { key: string; value: unknown };
    if (keep && !keep(key)) return map;
    const entries = (map ?? {}) as Fields;
    entries[key] = value;
    return entries;
  };
}

/** A power of two. */
const RECENT_SLOTS = 4096;
const LONGEST_RECENT = 48;
/** Most strings of a list are keys and values that came a moment ago, and to find one here is quicker than to make it. */
const recent = new Array<string>(RECENT_SLOTS).fill('');

export function text(reader: PbfReader): string {
  const end = endOfValue(reader);
  const [body, start] = [reader.buf as Buffer, reader.pos];
  const length = end - start;
  reader.pos = end;
  if (length > LONGEST_RECENT) return body.toString(undefined, start, end);
  if (length === 0) return '';
  let [hash, allBits] = [length, 0];
  for (let at = start; at < end; at++) {
    hash = Math.imul(hash ^ (body[at] as number), 0x01000193);
    allBits |= body[at] as number;
  }
  const slot = (hash >>> 16) & (RECENT_SLOTS - 1);
  const known = recent[slot] as string;
  // Only in ASCII is each byte a character.
  let isSame = allBits < 0x80 && known.length === length;
  for (let at = 0; isSame && at < length; at++) isSame = known.charCodeAt(at) === body[start + at];
  if (!isSame) recent[slot] = body.toString(undefined, start, end);
  return recent[slot] as string;
}

export const integer: Decoder = (reader) => reader.readVarint(true);
export const flag: Decoder = (reader) => reader.readBoolean();
export const bytes: Decoder = (reader) => reader.readBytes();

const eitherForm = message({ 1: ['isText', flag], 2: ['number', integer], 3: ['text', text] });

/** An IntOrString, as text. */
export const integerOrText: Decoder = (reader) => {
  const value = eitherForm(reader) as { isText?: boolean; number?: number; text?: string };
  return value.isText ? value.text : String(value.number ?? 0);
};

/** A message that only wraps one value, as a Quantity wraps its text. */
export function wrapped<T>(inner: Decoder, convert: (value: T) => unknown = (value) => value): Decoder {
  const wrapper = message({ 1: ['value', inner] });
  return (reader) => {
    const { value } = wrapper(reader) as { value?: T };
    return value === undefined ? undefined : convert(value);
  };
}
