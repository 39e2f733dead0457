import { describe, expect, test } from 'vitest';
import { Diagnoser } from '../../../src/explain/diagnose.ts';
import { isNearMiss } from '../../../src/explain/fixes/spelling.ts';
import { describeFix } from '../../../src/explain/wording/fixes.ts';
import { DEFAULT_POLICY } from '../../../src/policy/schema.ts';
import { podAnnotation, podEvent } from '../../../src/report/render/on-pod.ts';
import { modelOf } from '../../../src/scheduler/model-cache.ts';
import { explanationOf, refusedWith, workload } from '../../support/diagnoses.ts';
import { HOUR, hardTaint, node, pod, runningPod } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const taint = (key, value?) => ({ key, value, effect: 'NoSchedule' });
const plansOf = (...objects) => explanationOf(objects).plans;
const textsOf = (...objects) => explanationOf(objects).fixes.map(({ text }) => text);

describe('a slip', () => {
  test.each([
    'sdd ssd',
    'x86_64 amd64',
    'SSD ssd',
    'bacth batch',
    'genral general',
    'on_demand on-demand',
    'us-esat-1a us-east-1a',
  ])('is %s', (pair) => expect(isNearMiss(...pair.split(' '))).toBe(true));

  test.each([
    ...['batch general', 'a b', 'zone-a zone-b', 'zonea zoneb', 'gpu-2 gpu-1', 'on-demand spot', 'arm64 amd64'],
    ...['hdd ssd', 'cpu gpu', 'm5.large m5.xlarge', 'm6i.large m6a.large', 'us-east-1a us-west-1a', '1.12 11.2'],
    ...['australiaeast australiawest', 'prod preprod'],
  ])('is not %s', (pair) => expect(isNearMiss(...pair.split(' '))).toBe(false));

  test('is corrected, with the toleration that goes with it, and no node is added for it', () => {
    const batch = node('a', { labels: { pool: 'batch' }, taints: [taint('dedicated', 'batch')] });
    const { plans, fixes } = explanationOf([batch, pod('stuck', { nodeSelector: { pool: 'bacth' } })]);
    expect(plans).toEqual(['tolerate + correct-requirement on a']);
    expect(fixes[0].text).not.toContain('intent');
  });

  test('gets no node with the misspelt label where the nodes are full', () => {
    const full = [node('a', { labels: { disk: 'ssd' } }), runningPod('busy', 'a', { requests: { cpu: '4' } })];
    expect(textsOf(...full, pod('stuck', { nodeSelector: { disk: 'sdd' }, requests: { cpu: '1' } }))[0]).toMatch(
      /^Add a node with disk=ssd.*then change the node selector/,
    );
  });

  test.each([
    ['full', {}, '4', 'add-node + correct-requirement'],
    ['cordoned', { unschedulable: true }, '1', 'uncordon + correct-requirement on meant'],
    ['reserved', { taints: [taint('dedicated', 'solver')] }, '1', 'tolerate + correct-requirement on meant'],
    ['orphaned', { taints: [hardTaint(Date.now() - HOUR)] }, '1', 'remove-taint + correct-requirement on meant'],
  ])('is corrected where the node that was meant is %s, and another is open', (_, state, cpu, plan) => {
    const objects = [
      node('meant', { labels: { pool: 'solver', disk: 'ssd' }, ...state }),
      runningPod('busy', 'meant', { requests: { cpu } }),
      node('open'),
    ];
    for (const nodeSelector of [{ pool: 'solvr' }, { pool: 'solvr', disk: 'ssd' }])
      expect(plansOf(...objects, pod('stuck', { nodeSelector, requests: { cpu: '1' } }))).toEqual([plan]);
  });

  test.each([
    ['disk-type', 'disktype', true],
    ['cpu-pool', 'gpu-pool', false],
    ['team-a', 'team-b', false],
  ])('in a key, %s for %s: %s', (written, meant, isSlip) => {
    const plans = plansOf(node('a', { labels: { [meant]: 'y' } }), pod('stuck', { nodeSelector: { [written]: 'y' } }));
    expect(plans.includes('correct-requirement on a')).toBe(isSlip);
  });

  test.each([
    [taint('dedicated', 'bacth'), true],
    [taint('dedicatd', 'batch'), true],
    [taint('dedicated'), true],
    [{ ...taint('dedicated', 'batch'), effect: 'NoExecute' }, true],
    [taint('dedicated', 'web'), false],
  ])('in the toleration %j: %s', (toleration, isSlip) => {
    const nodes = [node('a', { taints: [taint('dedicated', 'batch')] }), node('small', { allocatable: { cpu: '1' } })];
    const plans = plansOf(...nodes, pod('stuck', { requests: { cpu: '2' }, tolerations: [toleration] }));
    expect(plans[0]).toBe(isSlip ? 'tolerate on a' : 'add-node');
  });

  test.each([
    ['500', '4', /from 500 to 500m/],
    ['100M', '4', /to 100m/],
    ['100', '96', /^Add a node/],
  ])('in the unit of %s cpu, on a node of %s', (cpu, size, words) => {
    expect(textsOf(node('a', { allocatable: { cpu: size } }), pod('stuck', { requests: { cpu } }))[0]).toMatch(words);
  });

  test('is none if some node has the value as written', () => {
    const nodes = [node('a', { labels: { pool: 'webs' } }), node('b', { labels: { pool: 'web' } })];
    const stuck = pod('stuck', { nodeSelector: { pool: 'web', 'kubernetes.io/hostname': 'a' } });
    expect(plansOf(...nodes, stuck).join()).not.toContain('correct-requirement');
  });
});

test('a selector is not dropped if the pod could then land in another pool, whichever node it was tried on', () => {
  const stuck = pod('stuck', { nodeSelector: { workload: 'ci' } });
  expect(plansOf(node('a'), stuck)).toEqual(['label-node on a', 'add-node', 'drop-requirement on a']);
  const pci = node('b', { labels: { 'eks.amazonaws.com/nodegroup': 'pci' } });
  expect(plansOf(node('a'), pci, stuck)).toEqual(['label-node on a', 'add-node']);
});

test('a pool with a number for a name is kept for no one', () => {
  const common = node('a', { labels: { 'eks.amazonaws.com/nodegroup': 'ng-1' } });
  expect(plansOf(common, pod('stuck', { nodeSelector: { ingress: 'true' } }))[0]).toBe('label-node on a');
});

test.each([
  [taint('sku', 'gpu'), {}, 'tolerate on a'],
  [taint('gpu-check', 'running'), {}, 'heal-node on a'],
  [taint('dedicated', 'arm-payments'), {}, 'add-node'],
  [taint('dedicated', 'db'), { 'kubernetes.io/hostname': 'a' }, 'tolerate on a'],
  [taint('dedicated', 'upgrade-tests'), { dedicated: 'upgrade-tests' }, 'tolerate on a'],
])('a pod for a GPU that meets %j and selects %j gets first: %s', (one, nodeSelector, plan) => {
  const requests = { 'nvidia.com/gpu': '1' };
  const tainted = node('a', { labels: nodeSelector, allocatable: requests, taints: [one] });
  expect(plansOf(tainted, pod('stuck', { requests, nodeSelector }))[0]).toBe(plan);
});

describe('a taint that is not known', () => {
  const tainted = node('a', { taints: [taint('example.com/x', 'y')] });
  const tolerating = (kind, namespace) =>
    workload(kind, 'w', pod('w', { tolerations: [{ key: 'example.com/x', operator: 'Exists' }] }), {
      metadata: { namespace },
    });

  test.each([
    ['nobody', [], ['heal-node on a', 'tolerate on a']],
    ['only a DaemonSet', [tolerating('DaemonSet', 'default')], ['heal-node on a', 'add-node']],
    ['another namespace', [tolerating('Deployment', 'theirs')], ['add-node']],
    ["the pod's namespace", [tolerating('Deployment', 'default')], ['tolerate on a']],
  ])('and that %s tolerates', (_, others, plans) => {
    expect(plansOf(tainted, ...others, pod('stuck'))).toEqual(plans);
  });
});

test('CriticalAddonsOnly is tolerated by an add-on, and by nothing else', () => {
  const system = node('a', { taints: [taint('CriticalAddonsOnly', 'true')] });
  expect(plansOf(system, pod('stuck', { namespace: 'kube-system' }))).toEqual(['tolerate on a', 'add-node']);
  expect(textsOf(system, pod('stuck'))).toEqual([expect.stringMatching(/^Add a node.*not have the taint Critical/)]);
});

describe('a cordon', () => {
  const by = (manager) => ({ managedFields: [{ manager, fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } }] });
  const cordoned = (options) => node('a', { unschedulable: true, ...options });

  test.each([
    [undefined, /who cordoned node a, and why; then uncordon/],
    [by('kubectl-cordon'), /who cordoned node a by hand/],
    [by('draino'), /why draino cordoned node a; then uncordon/],
  ])('is traced to whoever set it: %#', (metadata, words) => {
    expect(textsOf(cordoned({ metadata }), pod('stuck'))[0]).toMatch(words);
  });

  test.each([
    ['FrequentKubeletRestart', 'True', 'heal-node'],
    ['NetworkingReady', 'False', 'heal-node'],
    ['NetworkUnavailable', 'True', 'heal-node'],
    ['NetworkUnavailable', 'False', 'uncordon'],
    ['NetworkingReady', 'True', 'uncordon'],
    ['SysctlChanged', 'True', 'uncordon'],
  ])('on a node with %s=%s gets %s', (type, status, remedy) => {
    expect(plansOf(cordoned({ conditions: [{ type, status }] }), pod('stuck'))[0]).toBe(`${remedy} on a`);
  });
});

describe('a fix for many replicas', () => {
  const set = workload('ReplicaSet', 'web', pod('template'));
  const replicas = (count, spec) =>
    Array.from({ length: count }, (_, index) => pod(`web-${index}`, { ...spec, metadata: set.owns }));
  const requests = { cpu: '1' };

  test.each([
    [4, 'All 4 waiting pods then fit.'],
    [28, 'That places 4 of the 28 waiting pods.'],
  ])('says how many of %i it places', (count, words) => {
    expect(textsOf(node('a', { unschedulable: true }), ...replicas(count, { requests }))[0]).toContain(words);
  });

  test('counts every node that an edit opens, less the room that is kept for a nominated pod', () => {
    const nodes = ['a', 'b'].map((name) => node(name, { labels: { disk: 'ssd' } }));
    const nominee = pod('nominee', { requests, status: refusedWith('', { nominatedNodeName: 'a' }) });
    const stuck = replicas(9, { requests, nodeSelector: { disk: 'sdd' } });
    expect(textsOf(...nodes, nominee, ...stuck)[0]).toContain('7 of the 9');
  });

  test('adds as many nodes as they need beside the DaemonSets', () => {
    const agent = runningPod('agent', 'a', { requests, metadata: workload('DaemonSet', 'agent', pod('t')).owns });
    const full = runningPod('full', 'a', { requests: { cpu: '3' } });
    expect(textsOf(node('a'), agent, full, ...replicas(10, { requests }))[0]).toMatch(
      /^Add 4 nodes the size of a\. All 10/,
    );
    expect(textsOf(node('a'), ...replicas(3, { requests: { cpu: '6' } }))[0]).toMatch(
      /^Add 3 nodes, each with room for 6/,
    );
  });
});

test("pods of one shape and two owners are each spared their own owner's replicas", () => {
  const requests = { cpu: '3' };
  const [one, two] = ['one', 'two'].map((name) => ({ requests, metadata: workload('Job', name, pod('t')).owns }));
  const view = viewOf([node('a'), runningPod('runs', 'a', two), pod('of-one', one), pod('of-two', two)]);
  const moment = { view, model: modelOf(view), policy: DEFAULT_POLICY, now: 0, live: false, judge: () => [] };
  const diagnoser = new Diagnoser(moment);
  const namesHolder = (name) => {
    const diagnosis = diagnoser.diagnose(view.get('Pod', name, 'default'), view);
    return diagnosis.fixes.some((fix) => describeFix(fix, diagnosis).includes('pod runs'));
  };
  expect(['of-one', 'of-two'].map(namesHolder)).toEqual([true, false]);
});

describe('what is written on a pod', () => {
  const tooLarge = [node('a'), pod('stuck', { requests: { cpu: '5' } })];

  test.each([true, false])('says whom to ask, and what its owner can do (details: %s)', (revealNodeDetails) => {
    const policy = { ...DEFAULT_POLICY, pods: { ...DEFAULT_POLICY.pods, revealNodeDetails } };
    const { note } = explanationOf(tooLarge, { policy });
    expect(podEvent(note).message).toMatch(/administrators.*yourself: Lower the cpu request.*change of intent/);
    expect(JSON.parse(podAnnotation(note)).forOwner).toContain('administrators');
  });

  test('sends its owner to nobody for a slip', () => {
    const { note } = explanationOf([
      node('a', { labels: { disk: 'ssd' } }),
      pod('p', { nodeSelector: { disk: 'sdd' } }),
    ]);
    expect(podEvent(note).message).not.toContain('administrators');
  });
});
