import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { runProgram } from '../../../src/cli/program.ts';
import { dumpNotes } from '../../../src/dump/notes.ts';
import { systemClock } from '../../../src/kube/clock.ts';
import { DEFAULT_POLICY } from '../../../src/policy/schema.ts';
import { judgeNode } from '../../../src/taints/verdict.ts';
import { asJson, asYaml, folderOf, list, readContent, readPaths, tarOf, typedList } from '../../support/dumps.ts';
import { machine, namesMachine } from '../../support/machines.ts';
import {
  autoscalerEvent,
  autoscalerStatus,
  HOUR,
  hardTaint,
  MINUTE,
  node,
  pod,
  runningPod,
  softTaint,
} from '../../support/objects.ts';

const now = Date.parse('2026-03-01T12:00:00Z');
const tainted = node('a', { taints: [hardTaint(now - 5 * HOUR)], annotations: namesMachine('m') });
const dns = runningPod('dns', 'a', { namespace: 'kube-system' });
const db = runningPod('db', 'a', { namespace: 'shop', requests: { cpu: '4' } });
const kindless = ({ kind: _kind, apiVersion: _version, ...rest }) => rest;
const notesOf = (dump) =>
  dumpNotes(dump)
    .map(({ text }) => text)
    .join('\n');
const verdictOn = ({ store }, name = 'a') =>
  judgeNode(store.get('Node', name), { view: store, policy: DEFAULT_POLICY, now })[0].verdict;
const halved = (content) => content.slice(0, content.length / 2);

const NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system', 'shop'];
const at = (path) => `bundle/cluster-resources/${path}`;

function supportBundle(write = typedList) {
  const byNamespace = (folder, kind, objects) =>
    NAMESPACES.map((name) => [
      at(`${folder}/${name}.json`),
      asJson(
        write(
          kind,
          objects.filter(({ metadata }) => metadata.namespace === name),
        ),
      ),
    ]);
  const namespaces = NAMESPACES.map((name) => ({ metadata: { name } }));
  return Object.fromEntries([
    [at('nodes.json'), asJson(write('Node', [tainted]))],
    [at('namespaces.json'), asJson(write('Namespace', namespaces))],
    [at('custom-resources/machines.machine.openshift.io/default.json'), asJson([machine('m')])],
    ...byNamespace('pods', 'Pod', [dns, db]),
    ...byNamespace('events', 'Event', []),
    ...byNamespace('pvcs', 'PersistentVolumeClaim', []),
  ]);
}

const gatherExtra = {
  'artifacts/nodes.json': asJson(list([tainted, node('soft', { taints: [softTaint(now - 50 * HOUR)] })])),
  'artifacts/pods.json': asJson(list([dns, db])),
  'artifacts/events.json': asJson(list([dns, db].map((one) => autoscalerEvent(one, { reason: 'Other', time: 1000 })))),
  'artifacts/configmaps.json': asJson(list([autoscalerStatus('NoCandidates', now)])),
  'artifacts/machines.json': asJson(list([machine('m')])),
  'artifacts/machines.cluster.x-k8s.io.json': '',
  'artifacts/machinesets.cluster.x-k8s.io.json': '',
  'artifacts/statefulsets.json.gz': gzipSync(''),
  'artifacts/clusteroperators.json': '{"apiVersion": "v1", "items": [{"kind": "ClusterOp',
};

async function run(files, ...args) {
  const result = { text: '', status: 0 };
  const stream = new Writable({
    write(chunk, _, done) {
      result.text += chunk;
      done();
    },
  });
  const setExitStatus = (status) => Object.assign(result, { status });
  const terminal = { stdout: stream, stderr: stream, env: {}, clock: systemClock, setExitStatus };
  await runProgram([...args, '-f', folderOf(files)], terminal);
  return { ...result, text: result.text.replace(/\s+/g, ' ') };
}

describe.each([
  ['a folder', (files) => readPaths(folderOf(files))],
  ['an archive', async (files) => readContent(gzipSync(await tarOf(files)), 100)],
])('as %s', (_, read) => {
  describe('a troubleshoot.sh bundle', () => {
    test.each([
      ['typed lists', typedList],
      ['arrays of objects with no kind', (_kind, objects) => objects.map(kindless)],
    ])('of %s credits an empty one to its namespace', async (_, write) => {
      const dump = await read(supportBundle(write));
      expect(['Node', 'Pod', 'Event', 'PersistentVolumeClaim'].flatMap((kind) => dump.store.gap(kind) ?? [])).toEqual(
        [],
      );
      expect([dump.store.count('Pod'), verdictOn(dump)]).toEqual([2, 'orphaned']);
    });

    test('loses nothing with a file of no interest that redaction has made invalid', async () => {
      const dump = await read({
        ...supportBundle(),
        [at('custom-resources/nodes.longhorn.io/shop.yaml')]: '- apiVersion: a/v1\n  kind: Node\n  x: 1\n  x: 2\n',
        [at('services/shop.json')]: '{\n  "kind": "ServiceList",\n  "items": [{"port": ***HIDDEN***}]}',
      });
      expect([dump.losses, verdictOn(dump)]).toEqual([[], 'orphaned']);
    });

    test('is not whole if it left out a namespace that it lists', async () => {
      const { [at('pods/shop.json')]: _gone, ...files } = supportBundle();
      expect((await read(files)).store.gap('Pod').namespaces).toEqual(NAMESPACES.slice(0, -1));
    });

    test.each([
      ['pods/shop.json', 'Pod'],
      ['events/default.json', 'Event'],
    ])('with a damaged %s keeps the other namespaces, and calls no taint orphaned', async (path, kind) => {
      const files = supportBundle();
      const dump = await read({ ...files, [at(path)]: halved(files[at(path)]) });
      expect(dump.store.gap(kind).namespaces).toEqual(NAMESPACES.filter((name) => !path.includes(name)));
      expect(verdictOn(dump)).toBe('unknown');
      expect(notesOf(dump)).toMatch(new RegExp(`Warning: skipped .*${path}:\\d+: `));
    });

    test('whose collector met errors calls no taint orphaned', async () => {
      const dump = await read({ ...supportBundle(), [at('events-errors.json')]: asJson({ other: 'timeout' }) });
      expect(verdictOn(dump)).toBe('unknown');
    });
  });

  describe("Prow's gather-extra", () => {
    test('is judged in spite of empty files', async () => {
      const dump = await read(gatherExtra);
      expect([verdictOn(dump), verdictOn(dump, 'soft')]).toEqual(['orphaned', 'orphaned']);
      expect(dump.store.gap('StatefulSet').detail).toContain('statefulsets.json.gz');
    });

    describe.each([
      ['empty', () => ''],
      ['cut short', halved],
      ['censored', () => 'This file has been removed.\n'],
      ['damaged gzip', (content) => gzipSync(content).subarray(0, -12)],
    ])('with a file that is %s', (_, damage) => {
      test.each([
        ['pods', 'a'],
        ['events', 'a'],
        ['machines', 'a'],
        ['configmaps', 'soft'],
      ])('of %s, the verdict that rests on it is unknown', async (plural, name) => {
        const path = `artifacts/${plural}.json`;
        const dump = await read({ ...gatherExtra, [path]: damage(gatherExtra[path]) });
        expect([verdictOn(dump, name), notesOf(dump)]).toEqual(['unknown', expect.stringContaining(path)]);
      });
    });
  });

  test('an Insights archive has nodes and pods with no kind, and only some of its pods', async () => {
    const masked = node('a', { labels: { disk: 'xxx', team: 'xxxx' } });
    const dump = await read({
      'config/node/a.json': asJson(kindless(masked)),
      'config/pod/shop/web.json': asJson(kindless(pod('web', { namespace: 'shop', nodeSelector: { disk: 'ssd' } }))),
      'conditional/namespaces/shop/pods/db/db.json': asJson(kindless(db)),
      'config/machines/default/m.json': asJson(machine('m')),
      'config/storage/storageclasses/fast.json': asJson({ metadata: { name: 'fast' }, provisioner: 'disks' }),
      'config/version.json': asJson({ metadata: { name: 'version' } }),
      'events/shop.json': asJson({ items: [{ namespace: 'shop', reason: 'Failed' }] }),
    });
    const { store } = dump;
    expect(['Node', 'Pod', 'Machine', 'StorageClass'].map((kind) => store.count(kind))).toEqual([1, 2, 1, 1]);
    expect([store.gap('Node'), store.gap('Pod').namespaces, store.gap('Event').type]).toEqual([
      undefined,
      [],
      'not-saved',
    ]);
    expect(notesOf(dump)).toContain("masks the nodes' values of disk, so");
  });
});

test.each([asJson, asYaml])('a live taint is not orphaned wherever the file that shows it is cut', async (write) => {
  const whole = write(list([dns, db, autoscalerEvent(tainted, { time: now - MINUTE })]));
  const files = { 'nodes.json': asJson(list([tainted, dns, db])) };
  const verdictWith = async (content) => verdictOn(await readContent(await tarOf({ ...files, 'rest.txt': content })));
  expect(await verdictWith(whole)).toBe('live');
  for (let length = 20; length < whole.length; length += 7)
    expect(await verdictWith(whole.slice(0, length)), `at ${length}`).not.toBe('orphaned');
});

test('a node that has lost its end is left out, and so is a link that leads nowhere', async () => {
  const served = asYaml(node('b', { metadata: { resourceVersion: '1' } }));
  const folder = folderOf({
    'cluster-scoped-resources/core/nodes/a.yaml': asYaml(node('a')),
    'cluster-scoped-resources/core/nodes/b.yaml': served.slice(0, served.indexOf('  capacity')),
  });
  symlinkSync('gone', join(folder, 'events.json'));
  const { store } = await readPaths(folder);
  expect([store.count('Node'), store.gap('Node').detail, store.gap('Event').detail]).toEqual([
    1,
    expect.stringContaining('b.yaml'),
    expect.stringContaining('events.json'),
  ]);
});

describe('a command', () => {
  const shopless = { ...supportBundle(), [at('pods/shop.json')]: '' };

  test.each([
    [['taints'], { ...gatherExtra, 'artifacts/nodes.json': '' }, /nodes\.json: it is empty\)/],
    [['explain'], { ...gatherExtra, 'artifacts/pods.json': '' }, /pods\.json: it is empty\)/],
    [['explain', '-n', 'shop'], shopless, /shop\.json were skipped/],
  ])('%j fails if it cannot answer without the file', async (args, files, text) => {
    expect(await run(files, ...args)).toEqual({ status: 2, text: expect.stringMatching(text) });
  });

  test('does not say that nothing waits, or that a full node has room', async () => {
    expect((await run(shopless, 'explain')).text).toMatch(/^No pod that could be read is waiting/);
    const waiting = asJson(typedList('Pod', [pod('web', { requests: { cpu: '1' } })]));
    const files = { ...shopless, [at('pods/default.json')]: waiting, [at('nodes.json')]: asJson(list([node('a')])) };
    expect((await run(files, 'explain')).text).toContain('shop.json were skipped, so free capacity is an upper bound');
  });
});
