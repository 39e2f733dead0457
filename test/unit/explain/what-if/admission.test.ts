import { describe, expect, test } from 'vitest';
import { KINDS } from '../../../../src/resources/kinds.ts';
import { node, runningPod } from '../../../support/objects.ts';
import { containerWith, limitRange, quota, workloadOf } from '../../../support/workloads.ts';
import { commandsIn, deployment, NODES, object, placedBy, running, snapshotOf, tryAll, tryOne } from './cluster.ts';

const runtimeClass = (fields) => object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'a', ...fields });
const sandboxed = deployment('web', 20, '1', { runtimeClassName: 'sandbox' });
const withResources = (resources, more = {}) =>
  deployment('web', 20, undefined, { containers: [containerWith(resources)], ...more });

describe('what the API server fills in', () => {
  const gpuNode = (labels) =>
    node('g', {
      labels,
      allocatable: { 'nvidia.com/gpu': '2' },
      taints: [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }],
    });
  const wantsGpu = withResources({ limits: { 'nvidia.com/gpu': 1 } });
  test.each([
    ['a request from a limit', [], [withResources({ limits: { cpu: '2' } })], 4],
    ["a LimitRange's default", [limitRange({ defaultRequest: { cpu: '2' } })], [withResources({})], 4],
    ["a new LimitRange's maximum as its default", [], [limitRange({ max: { cpu: '4' } }), withResources({})], 2],
    [
      "a RuntimeClass's overhead and nodes",
      [runtimeClass({ overhead: { podFixed: { cpu: '1' } }, scheduling: { nodeSelector: { zone: 'a' } } })],
      [sandboxed],
      2,
    ],
    [
      'a host port',
      [],
      [withResources({}, { hostNetwork: true, containers: [containerWith({}, { ports: [{ containerPort: 80 }] })] })],
      2,
    ],
    [
      "a managed cluster's toleration of a device's taint",
      [gpuNode({ 'eks.amazonaws.com/nodegroup': 'g' })],
      [wantsGpu],
      2,
    ],
    ['no such toleration elsewhere', [gpuNode({})], [wantsGpu], 0],
  ])('%s', async (_, cluster, manifests, placed) => {
    expect(await placedBy([NODES, cluster], manifests)).toEqual([placed]);
  });

  test("is unchecked where the count rests on the toleration of a device's taint", async () => {
    const doubtsOf = async (gpus, manifest) => (await tryOne([NODES, gpus], [manifest])).unchecked.join();
    const eks = gpuNode({ 'eks.amazonaws.com/nodegroup': 'g' });
    expect(await doubtsOf(eks, wantsGpu)).toContain('ExtendedResourceToleration is taken to be on');
    expect(await doubtsOf(gpuNode({}), wantsGpu)).toContain('ExtendedResourceToleration is taken to be off');
    const tolerant = withResources({ limits: { 'nvidia.com/gpu': 1 } }, { tolerations: [{ operator: 'Exists' }] });
    expect(await doubtsOf(eks, tolerant)).not.toContain('ExtendedResourceToleration');
    expect(await doubtsOf({ ...eks, spec: {} }, wantsGpu)).not.toContain('ExtendedResourceToleration');
  });
});

test('a nodeName that names no node is not blamed on a webhook', async () => {
  const { placed, cause, summary, fixes } = await tryOne(NODES, [deployment('web', 2, '1', { nodeName: 'gone' })]);
  expect([placed, cause]).toEqual([0, 'NodeAffinity']);
  expect(summary).toMatch(/no node of that name.* Its nodeName/);
  expect(JSON.stringify(fixes)).not.toContain('webhook');
});

test('memory in millibytes fits, and is pointed out', async () => {
  const { placed, summary } = await tryOne(NODES, [withResources({ limits: { memory: '512m' } })]);
  expect(placed).toBe(20);
  expect(summary).toMatch(/limit 512m .* no container can start; 512Mi was probably meant/);
});

describe('a refusal', () => {
  const shop = object('v1', 'Namespace', 'shop');
  const inNamespace = (namespace) => deployment('web', 2, '1', { metadata: { namespace } });
  test.each([
    ['no such namespace', [shop], inNamespace('sohp'), 'no namespace sohp', 'Use the namespace shop'],
    [
      'no such PriorityClass',
      [],
      deployment('web', 2, '1', { priorityClassName: 'top' }),
      'PriorityClass top, which does not exist',
      'Create the PriorityClass',
    ],
    ['no such RuntimeClass', [], sandboxed, 'RuntimeClass sandbox, which does not exist', 'Create the RuntimeClass'],
    [
      'a LimitRange',
      [limitRange({ max: { cpu: '1' } })],
      withResources({ limits: { cpu: '2' } }),
      'at most 1 of cpu, and its limit is 2',
      'set max cpu per Container to 2.',
    ],
    [
      'a default limit',
      [limitRange({ default: { cpu: '1' } })],
      deployment('web', 2, '2'),
      'above its limit of 1',
      'In the manifest of Deployment web',
    ],
    [
      'a quota that needs figures',
      [quota('q', { 'limits.memory': '1Gi' })],
      deployment('web', 2, '1'),
      'needs memory limits',
      'In the manifest',
    ],
    [
      'a quota on Deployments',
      [quota('q', { 'count/deployments.apps': '1' }, { used: { 'count/deployments.apps': '1' } })],
      deployment('web', 2),
      'lets in none',
      'count/deployments.apps: 2',
    ],
  ])('by %s', async (_, cluster, workload, summary, fix) => {
    const answer = await tryOne(snapshotOf([NODES, cluster]), [workload]);
    expect(answer).toMatchObject({ placed: 0, cause: 'CreationRefused', summary: expect.stringContaining(summary) });
    expect(answer.fixes[0].text).toContain(fix);
    expect(commandsIn(answer).join()).not.toContain('patch deployment');
  });

  test('is lifted by what the manifests create', async () => {
    expect(await placedBy(snapshotOf([NODES, shop]), [inNamespace('new'), object('v1', 'Namespace', 'new')])).toEqual([
      2,
    ]);
  });

  test('is not claimed where a dump may only lack the object', async () => {
    const early = snapshotOf(
      [NODES],
      KINDS.filter((kind) => kind !== 'PriorityClass'),
    );
    for (const dump of [NODES, early]) {
      const { placed, unchecked } = await tryOne(dump, [sandboxed]);
      expect([placed, unchecked.join()]).toEqual([
        8,
        expect.stringMatching(/RuntimeClass sandbox.*ResourceQuota or LimitRange/),
      ]);
    }
    expect((await tryOne(snapshotOf([NODES]), [deployment('web', 1)])).unchecked).toEqual([
      expect.stringContaining('webhooks'),
    ]);
  });
});

describe('a quota', () => {
  const share = (hard, used) => quota('share', { 'requests.cpu': hard }, { used: { 'requests.cpu': used } });

  test('is shared, and its fix lets in every workload', async () => {
    const [first, second] = await tryAll(
      [NODES, share('5', '1')],
      [deployment('first', 3, '1'), deployment('second', 4, '1')],
    );
    expect([first.placed, second.placed, second.cause]).toEqual([3, 1, 'CreationRefused']);
    expect(commandsIn(second)).toEqual([
      expect.stringContaining('{"op":"replace","path":"/spec/hard/requests.cpu","value":"8"}'),
    ]);
  });

  test('gives back what the replaced pods hold, to their own workload first', async () => {
    const cluster = [NODES, share('3', '3'), running('web', ['a', 'a', 'b'], '1')];
    const [other, web] = await tryAll(cluster, [deployment('other', 1, '1'), deployment('web', 3, '1')]);
    expect([other.placed, web.placed]).toEqual([0, 3]);
    expect(web.summary).toMatch(/its quota has room for none.*would stall/);
  });

  test('has room for the surge of each workload that is replaced', async () => {
    const cluster = [NODES, share('5', '4'), running('web', ['a', 'b'], '1'), running('api', ['a', 'b'], '1')];
    const answers = await tryAll(cluster, [deployment('web', 2, '1'), deployment('api', 2, '1')]);
    expect(answers.map(({ summary }) => summary).join()).not.toContain('surge');
  });

  test("from the manifests counts today's pods, and is raised there", async () => {
    const cluster = [NODES, runningPod('old', 'a', { requests: { cpu: '2' } })];
    const answer = await tryOne(cluster, [quota('share', { cpu: '4' }), deployment('web', 3, '1')]);
    expect([answer.placed, answer.fixes[0].text, commandsIn(answer)]).toEqual([
      2,
      expect.stringContaining('in its manifest, to cpu: 5'),
      [],
    ]);
  });

  test("leaves it open which nodes get a DaemonSet's pods", async () => {
    const { placed, unchecked } = await tryOne([NODES, quota('q', { pods: '1' })], [workloadOf('DaemonSet', 'agent')]);
    expect([placed, unchecked.join()]).toEqual([1, expect.stringContaining('Which nodes get the pods')]);
  });

  test('counts only the pods of its scope', async () => {
    const cluster = [NODES, quota('share', { pods: '1' }, { used: { pods: '0' }, scopes: ['BestEffort'] })];
    expect(await placedBy(cluster, [deployment('sized', 3, '1'), deployment('unsized', 3)])).toEqual([3, 1]);
  });
});

describe('claims', () => {
  const spec = (more = {}) => ({
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    ...more,
  });
  const database = (more) =>
    workloadOf('StatefulSet', 'db', {
      replicas: 6,
      requests: { cpu: '1' },
      spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: spec(more) }] },
    });
  const storageClass = (fields) => ({
    ...object('storage.k8s.io/v1', 'StorageClass', 'disk', {
      provisioner: 'disk.example.com',
      volumeBindingMode: 'WaitForFirstConsumer',
      ...fields,
    }),
    metadata: { name: 'disk', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  });
  const inZone = (zone) => ({
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] }] },
  });
  const volume = (name, zone) =>
    object('v1', 'PersistentVolume', name, {
      spec: {
        storageClassName: 'disk',
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        nodeAffinity: inZone(zone),
      },
    });
  const zonal = { allowedTopologies: [{ matchLabelExpressions: [{ key: 'zone', values: ['a'] }] }] };
  const bound = {
    ...object('v1', 'PersistentVolumeClaim', '', { spec: spec({ volumeName: 'old' }) }),
    metadata: { name: 'data-db-2', namespace: 'default', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
  };

  test.each([
    ['get the default class', [storageClass(zonal)], database(), 4, 'InsufficientResource'],
    [
      'get a volume at once',
      [storageClass({ ...zonal, volumeBindingMode: 'Immediate' })],
      database(),
      4,
      'InsufficientResource',
    ],
    ['find no default', [], database(), 0, 'VolumeUnbound'],
    ['name a class that is not there', [storageClass()], database({ storageClassName: 'fast' }), 0, 'VolumeUnbound'],
    [
      'use up the free volumes',
      [storageClass({ provisioner: 'kubernetes.io/no-provisioner' }), volume('one', 'a'), volume('two', 'b')],
      database(),
      2,
      'VolumeUnbound',
    ],
    [
      'are kept from before, and hold up the later replicas',
      [storageClass(), volume('old', 'gone'), bound],
      database(),
      2,
      'VolumeNodeAffinity',
    ],
    [
      'count against a quota',
      [storageClass(), quota('q', { 'disk.storageclass.storage.k8s.io/requests.storage': '3Gi' })],
      database(),
      3,
      'CreationRefused',
    ],
  ])('%s', async (_, cluster, workload, placed, cause) => {
    const answer = await tryOne(snapshotOf([NODES, cluster]), [workload]);
    expect(answer).toMatchObject({ placed, cause });
    expect(commandsIn(answer).join()).not.toContain('pvc');
  });

  test('of the manifests are there for their pods, and one that they must share is pointed out', async () => {
    const web = deployment('web', 2, '1', {
      volumes: [{ name: 'files', persistentVolumeClaim: { claimName: 'files' } }],
    });
    const dump = snapshotOf([NODES, storageClass()]);
    expect(await tryOne(dump, [web])).toMatchObject({ placed: 0, cause: 'VolumeMissing' });
    const { placed, unchecked } = await tryOne(dump, [
      web,
      object('v1', 'PersistentVolumeClaim', 'files', { spec: spec() }),
    ]);
    expect([placed, unchecked[0]]).toEqual([2, expect.stringContaining('only those on one node can start')]);
  });
});
