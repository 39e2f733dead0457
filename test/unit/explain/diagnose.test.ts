import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../../src/policy/schema.ts';
import { explanationOf, refusedWith } from '../../support/diagnoses.ts';
import {
  autoscalerEvent,
  autoscalerPod,
  HOUR,
  hardTaint,
  iso,
  MINUTE,
  node,
  pod,
  runningPod,
} from '../../support/objects.ts';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const GI = 2 ** 30;
const explain = (objects, options = {}) => explanationOf(objects, { now: NOW, ...options });
const taint = (key, value?) => ({ key, value, effect: 'NoSchedule' });
const full = (name) => [node(name), runningPod(`on-${name}`, name, { requests: { cpu: '4' } })];
const wanting = (options = {}) => pod('stuck', { requests: { cpu: '1' }, ...options });

describe('the cause', () => {
  test('is the nearest miss among the nodes that the pod is meant for', () => {
    const { cause, candidates, blocker } = explain([
      node('a', { allocatable: { memory: '1Gi' } }),
      node('b'),
      runningPod('db', 'b', { requests: { memory: '9Gi' } }),
      node('roomy', { taints: [taint('dedicated', 'batch')] }),
      pod('stuck', { requests: { memory: '8Gi' } }),
    ]);
    expect(cause).toBe('InsufficientResource');
    expect(candidates).toEqual(['b', 'a']);
    expect(blocker).toMatchObject({ resource: 'memory', requested: 8 * GI, allocatable: 16 * GI, used: 9 * GI });
  });

  test.each([
    ['too big', '5', undefined],
    ['fragmented', '2', { requested: 2000, total: { nodes: 2, free: 2000, mostOnOne: 1000 } }],
    ['full', '3', { requested: 3000, total: { nodes: 2, free: 2000, mostOnOne: 1000 } }],
  ])('tells %s from the other shortages', (_, cpu, room) => {
    const nodes = ['a', 'b'].flatMap((name) => [node(name), runningPod(name, name, { requests: { cpu: '3' } })]);
    const { cause, summary, tables } = explain([...nodes, pod('stuck', { requests: { cpu } })]);
    expect(cause).toBe('InsufficientResource');
    expect(tables.room).toEqual(room && expect.objectContaining(room));
    expect(summary.includes('even when empty')).toBe(!room);
  });

  test('of two resources that the nearest node lacks, is the one that every node lacks', () => {
    const nodes = [node('a', { allocatable: { cpu: '1' } }), node('b', { allocatable: { memory: '1Gi', pods: '0' } })];
    const { blocker } = explain([...nodes, pod('stuck', { requests: { cpu: '1100m', memory: '17Gi' } })]);
    expect(blocker).toMatchObject({ resource: 'memory', requested: 17 * GI });
  });

  test('is a request that no node could ever hold, before any other obstacle', () => {
    const objects = [
      node('a', { allocatable: { pods: '1' } }),
      runningPod('db', 'a', { requests: { memory: '15Gi' } }),
    ];
    const { blocker, summary } = explain([...objects, pod('stuck', { requests: { memory: '2Gi', cpu: '500' } })]);
    expect(blocker).toMatchObject({ resource: 'cpu', requested: 500_000 });
    expect(summary).toContain('was 500m meant?');
  });

  test.each([
    ['500', '500m'],
    ['2k', '2000m'],
    ['250M', '250m'],
    ['250Mi', '250m'],
  ])('is a mistaken unit, with one figure in the answer and the fix, for cpu: %s', (cpu, meant) => {
    const { summary, plans } = explain([node('a'), pod('stuck', { requests: { cpu } })]);
    expect(summary).toContain(`was ${meant} meant?`);
    expect(plans).toEqual(['correct-unit on a']);
  });

  test('is not NoScheduler in the first seconds, however short pendingFor is', () => {
    const policy = { ...DEFAULT_POLICY, pods: { ...DEFAULT_POLICY.pods, pendingFor: 0 } };
    const causeAfter = (age) =>
      explain([node('a'), wanting({ metadata: { creationTimestamp: iso(NOW - age) } })], { live: true, policy }).cause;
    expect([2000, MINUTE].map(causeAfter)).toEqual(['Schedulable', 'NoScheduler']);
  });

  test('is the taint on the GPU nodes, not the lack of a GPU on the others', () => {
    const gpu = { 'nvidia.com/gpu': '1' };
    const gpuNode = node('gpu', { allocatable: gpu, taints: [taint('nvidia.com/gpu')] });
    const { cause, candidates, blocker, plans } = explain([node('plain'), gpuNode, pod('stuck', { requests: gpu })]);
    expect(cause).toBe('UntoleratedTaint');
    expect([candidates, blocker.taint.key, plans]).toEqual([['gpu'], 'nvidia.com/gpu', ['tolerate on gpu']]);
  });

  test('is the cordon on the workers, not the taint on the control plane', () => {
    const control = node('control', { taints: [taint('node-role.kubernetes.io/control-plane')] });
    const worker = node('worker', { unschedulable: true, taints: [taint('node.kubernetes.io/unschedulable')] });
    expect(explain([control, worker, wanting()]).cause).toBe('NodeUnschedulable');
  });

  test('is not an orphaned taint whose removal would not help, and says so', () => {
    const orphan = node('orphan', { allocatable: { cpu: '500m' }, taints: [hardTaint(NOW - 5 * HOUR)] });
    const { cause, evidence } = explain([...full('a'), orphan, wanting()]);
    expect(cause).toBe('InsufficientResource');
    expect(evidence).toMatch(/orphan has an orphaned .* removing it would not help this pod/);
  });

  test('prefers an orphaned taint to a live one', () => {
    const live = node('a', { taints: [hardTaint(NOW - MINUTE)] });
    const { cause, candidates } = explain([live, node('b', { taints: [hardTaint(NOW - 5 * HOUR)] }), wanting()]);
    expect([cause, candidates]).toEqual(['OrphanedTaint', ['b']]);
  });

  test('names labels that are only unmatched together', () => {
    const nodes = [node('a', { labels: { disk: 'ssd' } }), node('b', { labels: { team: 'red' } })];
    expect(explain([...nodes, wanting({ nodeSelector: { disk: 'ssd', team: 'red' } })]).summary).toBe(
      'None of the 2 nodes has all the labels that the pod requires at once: 1 has disk=ssd and 1 has team=red.',
    );
  });

  test('is NoNodes in an empty cluster, but not where nodes cannot be read', () => {
    const gaps = { Node: { type: 'unreadable', detail: 'you may not list nodes' } };
    expect(explain([wanting()]).cause).toBe('NoNodes');
    expect(explain([wanting()], { gaps }).cause).toBe('Unexplained');
  });

  test('is a missing claim, but not where claims cannot be read', () => {
    const objects = [node('a'), wanting({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] })];
    const gaps = { PersistentVolumeClaim: { type: 'not-saved', detail: 'the dump holds no claims' } };
    expect(explain(objects).cause).toBe('VolumeMissing');
    expect(explain(objects, { gaps })).toMatchObject({
      cause: 'Schedulable',
      unchecked: expect.stringContaining('The dump holds no claims'),
    });
  });

  test('is NoScheduler after a long wait, but only in a live cluster', () => {
    const created = (ago) => [node('a'), wanting({ metadata: { creationTimestamp: iso(NOW - ago) } })];
    expect(explain(created(HOUR), { live: true }).cause).toBe('NoScheduler');
    expect(explain(created(MINUTE), { live: true }).cause).toBe('Schedulable');
    expect(explain(created(HOUR)).cause).toBe('Schedulable');
  });

  test.each([
    ['0/2 nodes are available: 1 Insufficient cpu, 1 cannot allocate all claims.', 'ResourceClaim'],
    ['0/2 nodes are available: 1 Insufficient cpu, 1 the moon is full.', 'Unexplained'],
    ['0/1 nodes are available: 1 Insufficient cpu.', 'Unexplained'],
  ])('of a pod that seems to fit comes from "%s"', (message, cause) => {
    const explanation = explain([...full('a'), node('b'), wanting({ status: refusedWith(message) })]);
    expect(explanation).toMatchObject({ cause, fixes: [] });
    expect(explanation.summary).toMatch(/^The scheduler has refused the pod\. .* ruled out .* it would fit on b,/);
  });
});

test('free room is called an upper bound where pods are hidden', () => {
  const gaps = { Pod: { type: 'partial', detail: 'only some pods were saved', namespaces: ['default'] } };
  const objects = [node('a'), runningPod('db', 'a', { requests: { cpu: '3500m' } }), wanting()];
  expect(explain(objects, { gaps }).summary).toContain('at most 500m free');
  expect(explain(objects).summary).not.toContain('at most');
});

describe('what is already under way', () => {
  const scaleUp = (ago) =>
    autoscalerEvent(wanting(), {
      reason: 'TriggeredScaleUp',
      message: 'pod triggered scale-up: [{workers 1->2 (max: 5)}]',
      time: NOW - ago,
    });

  test('a new node is on its way, until it is overdue', () => {
    expect(explain([...full('a'), scaleUp(MINUTE), wanting()]).summary).toMatch(/^A new node is on its way/);
    const late = explain([...full('a'), scaleUp(40 * MINUTE), wanting()]);
    expect(late.summary).not.toContain('on its way');
    expect(late.evidence).toMatch(/workers from 1 to 2 nodes .*40m ago.* overdue/);
  });

  test('a node is not overdue within --max-node-provision-time', () => {
    const patient = autoscalerPod(['--max-node-provision-time=1h']);
    const { evidence } = explain([...full('a'), patient, scaleUp(40 * MINUTE), wanting()]);
    expect(evidence).toContain('workers from 1 to 2 nodes');
    expect(evidence).not.toContain('overdue');
  });

  test('a selector is left alone while its node is on its way', () => {
    const later = (ago) =>
      explain([node('a', { labels: { pool: 'web' } }), scaleUp(ago), wanting({ nodeSelector: { pool: 'batch' } })]);
    expect(later(MINUTE)).toMatchObject({ plans: ['await-node'], fixes: [{ changes: [], commands: [] }] });
    expect(later(40 * MINUTE).plans).not.toContain('await-node');
    expect(later(40 * MINUTE).fixes.flatMap(({ changes }) => changes)).toEqual([]);
  });

  test('a nominated pod is waiting for preemption, and needs no fix', () => {
    const status = refusedWith('0/1 nodes are available: 1 Insufficient cpu.', { nominatedNodeName: 'a' });
    expect(explain([...full('a'), wanting({ status })])).toMatchObject({
      nominatedNode: 'a',
      summary: expect.stringContaining('waiting for preemption'),
      fixes: [],
    });
  });
});

describe('recordings of a real autoscaler', () => {
  function explainRecorded(recording, podName, later) {
    const { metadata, items } = JSON.parse(readFileSync(`test/fixtures/recordings/${recording}.json`, 'utf8'));
    const stuck = items.find(({ kind, metadata }) => kind === 'Pod' && metadata.name === podName);
    return explanationOf([...items, stuck], { now: Date.parse(metadata.annotations['captured-at']) + later });
  }

  test('the taint of a killed drain is live at first, and orphaned 40 minutes later', () => {
    const [first, later] = [0, 40 * MINUTE].map((time) =>
      explainRecorded('orphan-killed-mid-drain', 'solver-job', time),
    );
    expect([first.cause, later.cause]).toEqual(['UntoleratedTaint', 'OrphanedTaint']);
    expect(first.fixes.flatMap(({ changes }) => changes)).toEqual([]);
    expect(later.plans[0]).toBe('remove-taint on worker-1');
    expect(later.fixes[0].changes[0].patch).toContainEqual(expect.objectContaining({ path: '/spec/unschedulable' }));
  });

  test('two pods to which the autoscaler gives one reason are told apart', () => {
    const pods = ['solver-job', 'fits-nowhere'].map((name) => explainRecorded('scale-up-refused', name, 3 * HOUR));
    expect(pods.map(({ cause }) => cause)).toEqual(['OrphanedTaint', 'InsufficientResource']);
    for (const { evidence } of pods) expect(evidence).toMatch(/1 node group was ruled out by .*maximum/);
    expect(pods[1].evidence).toContain('removing it would not help');
  });

  test('a cordon that outlived its taint is the cause', () => {
    const { cause, finding, fixes } = explainRecorded('orphan-untainted-still-cordoned', 'solver-job', 0);
    expect([cause, fixes[0].commands]).toEqual([
      'NodeUnschedulable',
      [expect.stringMatching(/^kubectl patch node worker-1 .*"test".*"remove","path":"\/spec\/unschedulable"/)],
    ]);
    expect(finding).toBe('leftover-cordon');
  });
});

test('a pod slot is not freed by moving an older replica, even one of lower priority', () => {
  const of = (name, hash) => ({
    labels: { 'pod-template-hash': hash },
    ownerReferences: [
      { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${name}-${hash}`, uid: hash, controller: true },
    ],
  });
  const plansBeside = (name) =>
    explain([
      node('a', { allocatable: { pods: '1' } }),
      runningPod('old', 'a', { metadata: of(name, 'aaa') }),
      wanting({ priority: 5, metadata: of('web', 'bbb') }),
    ]).plans;
  expect(plansBeside('batch')).toContain('make-room on a');
  expect(plansBeside('web')).not.toContain('make-room on a');
});
