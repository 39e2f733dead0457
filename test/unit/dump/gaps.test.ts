import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { dumpNotes } from '../../../src/dump/notes.ts';
import { SAVE_COMMAND } from '../../../src/dump/save-command.ts';
import { DISCOVERED_KINDS, KINDS } from '../../../src/resources/kinds.ts';
import { asJson, folderOf, list, readContent, readPaths, typedList } from '../../support/dumps.ts';
import { autoscalerEvent, hardTaint, iso, node, pod, runningPod } from '../../support/objects.ts';

const read = (...documents) => readContent(documents.map(asJson).join(''));
const gapOf = async (kind, ...documents) => (await read(...documents)).store.gap(kind);
const runningIn = (namespace) => runningPod('web', 'a', { namespace });
const cluster = [node('a'), runningIn('shop'), runningIn('kube-system')];
const CLAIM = 'PersistentVolumeClaim';

describe('a kind', () => {
  test('is whole in a list that spans namespaces', async () => {
    expect(await gapOf('Pod', list(cluster))).toBeUndefined();
    expect(await gapOf('Node', list(cluster))).toBeUndefined();
  });

  test('is whole only in the namespaces that were listed one by one', async () => {
    const gap = await gapOf('Pod', list([node('a'), runningIn('shop')]), list([runningIn('db')]));
    expect(gap).toMatchObject({ type: 'partial', namespaces: ['db', 'shop'] });
  });

  test('is whole nowhere if one object was saved by itself, or only a page of a list', async () => {
    const page = { ...typedList('Pod', cluster.slice(1)), metadata: { continue: 'more' } };
    expect(await gapOf('Pod', runningIn('shop'))).toMatchObject({ type: 'partial', namespaces: [] });
    expect(await gapOf('Pod', page)).toMatchObject({ type: 'partial', namespaces: [] });
    expect(await gapOf('Node', node('a'))).toMatchObject({ type: 'partial' });
  });

  test('is not made whole by manifests that are read beside a cluster', async () => {
    const manifests = ['a', 'b'].map((namespace) => ({ kind: CLAIM, metadata: { name: 'data', namespace }, spec: {} }));
    const served = list([node('a', { metadata: { resourceVersion: '7' } })]);
    expect(await gapOf(CLAIM, list(manifests))).toBeUndefined();
    expect(await gapOf(CLAIM, served, list(manifests))).toMatchObject({ type: 'partial', namespaces: [] });
  });

  test('is shown to have no objects by a typed empty list, and not by an empty List', async () => {
    expect(await gapOf(CLAIM, list(cluster), typedList(CLAIM, []))).toBeUndefined();
    expect(await gapOf(CLAIM, list(cluster), list([]))).toMatchObject({ type: 'not-saved' });
  });
});

test('pods of which none runs, and nodes that lack a host of the pods, are partial', async () => {
  const pending = [pod('a', { namespace: 'x' }), pod('b', { namespace: 'y', nodeName: 'a' })];
  expect((await gapOf('Pod', list([node('a'), ...pending]))).detail).toContain('no running pods');
  expect((await gapOf('Node', list([...cluster, runningPod('far', 'b')]))).detail).toContain('lacks 1 node');
});

test('a list of the whole cluster in which no pod runs has no gap, but a note', async () => {
  const namespace = { kind: 'Namespace', metadata: { name: 'x' } };
  const dump = await read(list([node('a'), namespace, pod('a', { namespace: 'x' }), pod('b')]));
  expect(dump.store.gap('Pod')).toBeUndefined();
  expect(dumpNotes(dump)).toEqual([{ text: expect.stringContaining('upper bound') }]);
});

describe('cluster-info dump', () => {
  const listsOf = (namespace, pods) => ({
    [`${namespace}/events.json`]: asJson(typedList('Event', [])),
    [`${namespace}/pods.json`]: asJson(typedList('Pod', pods)),
  });
  const some = {
    'nodes.json': asJson(typedList('Node', [node('a')])),
    ...listsOf('kube-system', [runningIn('kube-system')]),
    ...listsOf('shop', [runningIn('shop')]),
  };
  const all = { ...some, ...listsOf('kube-public', []), ...listsOf('kube-node-lease', []) };

  test.each([
    ['folder', (files) => readPaths(folderOf(files))],
    ['stream', (files) => readContent(Object.values(files).join(''))],
  ])('as a %s is whole only with all namespaces, and its empty lists speak for their own', async (_, readAs) => {
    for (const kind of ['Pod', 'Event']) {
      expect((await readAs(some)).store.gap(kind)).toMatchObject({ namespaces: ['kube-system', 'shop'] });
      expect((await readAs(all)).store.gap(kind)).toBeUndefined();
    }
  });
});

describe('an absent Machine', () => {
  const named = node('a', { annotations: { 'machine.openshift.io/machine': 'api/a' }, taints: [hardTaint(0)] });
  const machine = (namespace) => ({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: { name: 'other', namespace },
  });

  test("is missing only if its namespace's Machines were listed", async () => {
    expect(await gapOf('Machine', list([named]), list([machine('api')]))).toBeUndefined();
    expect(await gapOf('Machine', list([named]), list([machine('elsewhere')]))).toBeDefined();
    expect(await gapOf('Machine', list([named]), machine('api'))).toBeDefined();
    expect(await gapOf('Machine', list([named]))).toBeDefined();
  });

  test('is noted with the command that saves it', async () => {
    expect(dumpNotes(await read(list([named]))).at(-1)).toEqual({
      text: expect.stringMatching(/^kubectl get machines\.machine\.openshift\.io /),
      isCommand: true,
    });
  });
});

describe('a snapshot', () => {
  const denied = { type: 'partial', detail: 'refused', namespaces: ['shop'], denied: true };
  const machines = [{ name: 'a', namespace: 'api', uid: '', state: 'not-served' }];
  const taintwarden = { takenAt: '2026-02-27T08:30:00Z', objects: 2, kinds: KINDS, gaps: { Event: denied }, machines };
  const snapshot = { ...list([node('a'), pod('web')]), taintwarden };

  test('has just the gaps that it declares', async () => {
    const { store, newest } = await read(snapshot);
    expect(KINDS.flatMap((kind) => store.gap(kind) ?? [])).toEqual([denied]);
    expect(store.get('Machine', 'a', 'api').state).toBe('not-served');
    expect(newest).toEqual({ at: Date.parse(taintwarden.takenAt), sign: 'snapshot' });
  });

  test('from before node groups were read does not prove that there are none', async () => {
    const { store } = await read({ ...snapshot, taintwarden: { ...taintwarden, kinds: undefined } });
    expect(KINDS.filter((kind) => store.gap(kind)?.type === 'not-saved')).toEqual(
      expect.arrayContaining(['DaemonSet', 'CSIStorageCapacity', 'ResourceQuota', 'Workload', ...DISCOVERED_KINDS]),
    );
    expect(['Node', 'Namespace', 'StorageClass', 'LimitRange'].flatMap((kind) => store.gap(kind) ?? [])).toEqual([]);
  });

  test('from before all workloads were saved does not prove that one is absent', async () => {
    const kinds = KINDS.filter((kind) => kind !== 'ResourceQuota');
    const { store } = await read({ ...snapshot, taintwarden: { ...taintwarden, kinds } });
    expect([store.gap('Deployment')?.type, store.gap('NodePool')]).toEqual(['not-saved', undefined]);
  });

  test('is read after a YAML library has respelled its inventory', async () => {
    const respelled = { ...taintwarden, takenAt: '2026-02-27 08:30:00', objects: '2' };
    const dump = await read({ ...snapshot, taintwarden: respelled });
    expect(dump).toMatchObject({ hasIntactSnapshot: true, newest: { at: Date.parse(taintwarden.takenAt) } });
  });

  test('loses a gap that another file fills', async () => {
    const events = ['x', 'y'].map((namespace) => autoscalerEvent(pod('web', { namespace })));
    expect(await gapOf('Event', snapshot, list(events))).toBeUndefined();
  });

  test('is no longer whole once objects are taken out, but what was refused still was', async () => {
    const dump = await read({ ...snapshot, items: [node('a')] });
    expect(dump.store.gap('Pod')).toMatchObject({ type: 'not-saved' });
    expect(dump.store.gap('Event')).toEqual(denied);
    expect(dumpNotes(dump)[0].text).toContain('gained or lost objects');
  });
});

test('the notes name only the gaps that cost something', async () => {
  const claiming = pod('db', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
  expect(dumpNotes(await read(list([...cluster, pod('plain')])))).toEqual([]);
  expect(dumpNotes(await read(list([node('a'), claiming])))).toEqual([
    { gap: 'Pod', text: 'The dump holds no running pods, so free capacity is an upper bound.' },
    { gap: 'PersistentVolumeClaim', text: expect.stringContaining('unchecked, not missing') },
    { text: expect.stringContaining('taintwarden snapshot'), brief: expect.stringContaining('taintwarden snapshot') },
    { text: SAVE_COMMAND, isCommand: true },
  ]);
});

test.each(['node heartbeat', 'lease renewal', 'event'])('the time is that of the newest %s', async (sign) => {
  const timeOf = (which) => (which === sign ? 9000 : 5000);
  const { newest } = await read(
    node('a', {
      conditions: [{ type: 'DiskPressure', status: 'False', lastHeartbeatTime: iso(timeOf('node heartbeat')) }],
    }),
    { kind: 'Lease', metadata: { name: 'a' }, spec: { renewTime: iso(timeOf('lease renewal')) } },
    autoscalerEvent(node('a'), { time: timeOf('event') }),
  );
  expect(newest).toEqual({ at: 9000, sign });
});

test('the manual gives the command that the notes give', () => {
  expect(readFileSync(new URL('../../../docs/dumps.md', import.meta.url), 'utf8')).toContain(`\n${SAVE_COMMAND}\n`);
});
