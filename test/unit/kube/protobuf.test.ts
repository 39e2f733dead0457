import { Readable } from 'node:stream';
import fc from 'fast-check';
import { PbfWriter } from 'pbf';
import { expect, it } from 'vitest';
import { message, text } from '../../../src/api/schema/protobuf.ts';
import { decodeList, followList } from '../../../src/kube/protobuf.ts';

function listOf(names, damage = (list) => list) {
  const list = new PbfWriter();
  list.writeMessage(1, (version, metadata) => metadata.writeStringField(2, version), '7');
  for (const name of names) {
    list.writeMessage(2, (_, item) => {
      item.writeDoubleField(99, 1.5);
      item.writeStringField(1, name);
    });
  }
  const envelope = new PbfWriter();
  envelope.writeMessage(1, (kind, type) => type.writeStringField(2, kind), 'PodList');
  envelope.writeBytesField(2, damage(list.finish()));
  return Buffer.concat([Buffer.from('k8s\0'), envelope.finish()]);
}

const itemsOf = (body) => [...decodeList(body, message({ 1: ['name', text] })).items];

it('passes over fields that it does not know', () => {
  expect(itemsOf(listOf(['a', 'é']))).toEqual([{ name: 'a' }, { name: 'é' }]);
});

it('never takes a damaged list for a shorter one', () => {
  expect(() => itemsOf(listOf(['a', 'b']).subarray(0, -1))).toThrow('malformed');
  expect(() => itemsOf(listOf(['a', 'b'], (list) => list.subarray(0, -1)))).toThrow('malformed');
  expect(() => itemsOf(listOf(['a', 'b'], (list) => list.fill(0, 5)))).toThrow('malformed');
  expect(() => itemsOf(Buffer.from('<html>'))).toThrow("not in Kubernetes' protobuf");
});

async function followed(body, sizes = [body.length]) {
  const [chunks, names] = [[], []];
  for (let at = 0; at < body.length; at += chunks.at(-1).length)
    chunks.push(body.subarray(at, at + sizes[chunks.length % sizes.length]));
  const item = message({ 1: ['name', text] });
  const metadata = await followList(Readable.from(chunks), item, ({ name }) => names.push(name));
  return { metadata, names };
}

it('follows a list to the same items, wherever it is cut into chunks', async () => {
  // Lengths of one, two and three bytes.
  const name = fc
    .tuple(fc.string({ minLength: 1 }), fc.constantFrom(1, 30, 3000))
    .map(([one, times]) => one.repeat(times));
  const sizes = fc.array(fc.constantFrom(1, 2, 3, 50, 16_384), { minLength: 1 }).map((some) => [...some, 500]);
  const emptyEncoding = Buffer.from([0x1a, 0]);
  const holds = async (names, sizes) => {
    const body = Buffer.concat([listOf(names), emptyEncoding]);
    expect(await followed(body, sizes)).toEqual({ metadata: { resourceVersion: '7' }, names });
  };
  await fc.assert(fc.asyncProperty(fc.array(name), sizes, holds), { seed: 1, examples: [[['a'.repeat(200)], [1]]] });
});

it('never follows a list that is cut short or damaged to an end', async () => {
  const whole = listOf(['a', 'b'.repeat(200)]);
  for (let length = 0; length < whole.length; length++)
    await expect(followed(whole.subarray(0, length), [7])).rejects.toThrow('cut short');
  await expect(followed(listOf(['a', 'b'], (list) => list.fill(0, 5)))).rejects.toThrow('protobuf');
  await expect(followed(listOf(['a', 'b'], (list) => list.subarray(0, -1)))).rejects.toThrow('cut short');
  await expect(followed(Buffer.from('<html>'))).rejects.toThrow("not in Kubernetes' protobuf");
});
