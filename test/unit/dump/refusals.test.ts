import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../../src/text/input-error.ts';
import {
  asJson,
  asYaml,
  folderOf,
  list,
  readContent,
  readPaths,
  recordsOf,
  tarOf,
  typedList,
} from '../../support/dumps.ts';
import { node, pod, runningPod } from '../../support/objects.ts';

const objects = [node('a'), runningPod('running', 'a'), pod('waiting')];

async function refusal(reading) {
  const error = await reading.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}

test.each([
  ['JSON', asJson(list(objects))],
  ['YAML', asYaml(list(objects))],
  ['a typed list in YAML', asYaml(typedList('Pod', objects.slice(1)))],
  ['gzip', gzipSync(asJson(list(objects)))],
])('%s that is cut at any byte is refused, unless it lost no object', async (_, content) => {
  const whole = recordsOf((await readContent(content)).store);
  let refused = 0;
  for (let length = 0; length < content.length; length++) {
    const outcome = await readContent(content.slice(0, length)).catch((error) => error);
    if (outcome instanceof InputError) refused++;
    else expect(recordsOf(outcome.store), `at ${length}`).toEqual(whole);
  }
  expect(refused).toBeGreaterThan(content.length - 50);
});

test('an archive that is cut short is refused', async () => {
  const tar = await tarOf({ 'nodes.json': asJson(list(objects)), 'pods.json': asJson(list(objects)) });
  expect(await refusal(readContent(tar.subarray(0, tar.length - 2500)))).toMatch(/pods\.json: .*cut short/);
  expect(await refusal(readContent(gzipSync(tar).subarray(0, -20)))).toMatch(/cut short/);
});

test.each([
  ['JSON with no kind', asJson({ items: objects }), 1],
  ['JSON whose items are null', asJson(list(null)) + asJson(node('a')), 1],
  ['YAML whose items are null', asYaml(node('a')) + asYaml(list(null)), 1],
  ['YAML that ends in a node with no status', asYaml(list([node('a'), { ...node('b'), status: undefined }])), 2],
  [
    'YAML with its kind first and its metadata last',
    `kind: List\n${asYaml({ items: [node('a'), { ...node('b'), status: undefined }], metadata: {} })}`,
    2,
  ],
])('a whole list in %s is read', async (_, content, nodes) => {
  expect((await readContent(content)).store.count('Node')).toBe(nodes);
});

test.each([asJson, asYaml])('a whole list with a faulty object is not called cut short', async (write) => {
  for (const faulty of [node('a', { taints: [{ key: 'k' }] }), { ...node('a'), kind: undefined }])
    expect(await refusal(readContent(write(list([faulty]))))).toMatch(/(effect is missing|has no kind)$/);
});

test("a StatefulSet's faulty template is refused only in a manifest", async () => {
  const setWith = (metadata) =>
    asJson({ kind: 'StatefulSet', metadata, spec: { template: { spec: { containers: null } } } });
  expect(await refusal(readContent(setWith({ name: 'db' })))).toContain('containers is missing');
  const { store } = await readContent(setWith({ name: 'db', resourceVersion: '1' }));
  expect(store.get('StatefulSet', 'db', 'default').template).toEqual({ containers: [] });
});

const NODE = 'kind: Node\nmetadata:\n  name: a\n';

test.each([
  ['nothing', '', /^standard input: it is empty/],
  ['only an error', 'Error from server (Forbidden): no\n', /holds no YAML or JSON/],
  ['an empty List', asYaml(list([])), /no nodes or pods in it/],
  [
    'describe',
    '$ kubectl describe pod web\nName:         web\n',
    /:2: .*kubectl describe.*\n {2}kubectl get nodes,pods,/,
  ],
  ['a table', 'NAME   READY   STATUS\nweb    0/1     Pending\n', /:1: this is a table/],
  ['a zip file', 'PK\u0003\u0004rest', /zip file; unpack it/],
  ['colour codes', '\u001b[33mkind\u001b[0m: Node\n', /:1: .*colour codes/],
  ['a whole list with a misspelt kind', asYaml({ ...list(objects), kind: 'list' }), /:1: the kind of the list/],
  ['prose', 'see the attachment\n', /:1: this is not a Kubernetes object/],
  ['an object from the API with no status', `${NODE}  resourceVersion: "4"\n`, /:1: .*cut short: its last Node/],
  ['a stream cut in a log', `${NODE}==== START logs for container c of pod a/b ====\nx`, /:5: .*container's log/],
  [
    'a bad quantity',
    `---\n${NODE}status: {allocatable: {cpu: 4 cores}}`,
    /:2: in the Node a .* status\.allocatable\.cpu should be a quantity/,
  ],
  ['a bad time', `${NODE}  deletionTimestamp: yesterday\n`, /metadata\.deletionTimestamp should be a time/],
  ['a taint with no effect', `${NODE}spec: {taints: [{key: k}]}`, /spec\.taints\[0\]\.effect is missing/],
  ['a no-break space', 'kind:\u00a0Node\nmetadata: {}\n', /:2: not valid YAML: .*no-break spaces/],
  ['a repeated key', `${NODE}  name: b\n`, /:4: not valid YAML: duplicated/],
  ['a fault in a later item', 'items:\n- kind: Secret\n- kind: Node\n  a: b: c\nkind: List\n', /:4: not valid YAML/],
  ['a fault beside an anchor', 'items:\n- kind: &a Secret\n- kind: *a\n  a: b: c\nkind: List\n', /:4: not valid YAML/],
  ['an alias to what is only text', `${NODE}  a: x &b\n  c: *b\n`, /not valid YAML: unidentified alias/],
  [
    'an alias into another document',
    `${NODE}  a: &b x\n---\n${NODE}  c: *b\n`,
    /:9: not valid YAML: unidentified alias/,
  ],
  ['a label that is a list', `${NODE}  labels: {app: [x]}\n`, /metadata\.labels\.app should be a string/],
  ['taints that are no list', `${NODE}spec: {taints: {key: k}}`, /spec\.taints should be a list/],
  ['a fault after JSON items', '{"items": [\n{"kind": "Secret"}\n],\n"kind" "List"}', /:4: not valid JSON/],
])('%s is refused with its cause', async (_, content, message) => {
  expect(await refusal(readContent(content))).toMatch(message);
});

test.each([
  [`${NODE}  password: *hunter2\n`, 4],
  [`${NODE}  password: !hunter2 x\n`, 4],
  [`${NODE}  password: !hunter2!x y\n`, 4],
  [`${NODE}  password: !hunter2%zz\n`, 4],
  [`${NODE}  password: hunter2: x\n`, 4],
  ['{"kind": "Node",\n"password": hunter2}', 2],
  ['{"kind": "Node",\n\n"password": "hunter2\n"}', 3],
])('a message does not quote %j', async (content, line) => {
  const message = await refusal(readContent(content));
  expect(message).toContain(`standard input:${line}: not valid`);
  expect(message).not.toContain('hunter');
});

describe('in a folder', () => {
  const good = { 'nodes.json': asJson(list(objects)) };

  test.each([
    ['pods.json', ''],
    ['more.yaml', asYaml(list(objects)).slice(0, -40)],
  ])('a damaged %s fails the read when there is nothing else', async (name, content) => {
    expect(await refusal(readPaths(folderOf({ 'a.txt': 'notes', [name]: content })))).toContain(name);
  });

  test('a file that unpacks past the limit is not skipped as foreign', async () => {
    const bomb = gzipSync(`==== START logs for x\n${'x'.repeat(70 * 2 ** 20)}`);
    expect(await refusal(readPaths(folderOf({ ...good, 'z.txt.gz': bomb })))).toContain('times its size');
  });

  test('describe output is answered when there is nothing else', async () => {
    expect(await refusal(readPaths(folderOf({ 'web.txt': 'Name:    web\n' })))).toContain('kubectl describe');
  });

  test('a path that does not exist is named', async () => {
    expect(await refusal(readPaths(join(folderOf(good), 'gone')))).toMatch(/gone: there is no such file/);
  });
});

describe('past a limit', () => {
  const laughs = Array.from({ length: 12 }, (_, at) => `- {kind: X, a: &a${at + 1} [${`*a${at},`.repeat(9)}]}\n`);

  test.each([
    ['JSON nesting', () => `{"a":${'['.repeat(100_000)}`, /nested over 200 deep/],
    ['YAML nesting', () => `a: ${'['.repeat(100_000)}`, /nested over 200 deep/],
    ['an alias to itself', () => 'a: &a [*a]', /nested over 200 deep/],
    ['aliases', () => `items:\n- {kind: X, a: &a0 x}\n${laughs.join('')}kind: List\n`, /aliases add over/],
    ['aliases of a long string', () => `a: &a ${'x'.repeat(1e6)}\nb: [${'*a,'.repeat(1000)}]`, /aliases add over/],
    ['one JSON object', () => `{"a":"${'x'.repeat(33 * 2 ** 20)}`, /over 32 MiB/],
    ['one line', () => `a: ${'x'.repeat(33 * 2 ** 20)}`, /over 32 MiB/],
    ['decompression', async () => gzipSync(await tarOf({ 'a.log': Buffer.alloc(70 * 2 ** 20) })), /500 times its size/],
  ])('%s is refused', async (_, content, message) => {
    expect(await refusal(readContent(await content()))).toMatch(message);
  });
});
