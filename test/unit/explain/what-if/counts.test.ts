import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { levelled } from '../../../../src/explain/what-if/settle.ts';
import { claimTemplate, DRIVER, deviceClass, fromTemplate, gpusOn } from '../../../support/devices.ts';
import { node, pod, runningPod } from '../../../support/objects.ts';
import { reportIn, whatIfIn } from '../../../support/what-if-command.ts';
import { workloadOf } from '../../../support/workloads.ts';
import {
  commandsIn,
  deployment,
  NODES,
  object,
  placedBy,
  REQUIRED,
  running,
  snapshotOf,
  tryAll,
  tryOne,
} from './cluster.ts';

const rule = (app, topologyKey = 'kubernetes.io/hostname') => ({
  [REQUIRED]: [{ topologyKey, labelSelector: { matchLabels: { app } } }],
});

describe('the command', () => {
  test('gives the report, and exits with 1 only when asked to and some replica has no node', async () => {
    const manifests = [deployment('web', 10, '1')];
    const report = await reportIn(NODES, manifests);
    expect(report).toMatchObject({ status: 1, kind: 'WhatIfReport' });
    expect(report.workloads).toMatchObject([
      {
        namespace: 'default',
        kind: 'Deployment',
        name: 'web',
        wanted: 10,
        placed: 8,
        newNodes: [],
        cause: 'InsufficientResource',
      },
    ]);
    expect(report.workloads[0].unchecked.join()).toContain('webhooks and policies are not run');
    expect(await reportIn(NODES, manifests, '--replicas', '8')).toMatchObject({
      status: 0,
      workloads: [{ cause: 'Schedulable' }],
    });
    const yaml = await whatIfIn(NODES, manifests, ['-', '-o', 'yaml']);
    expect([yaml.status, parse(yaml.out).workloads]).toEqual([0, report.workloads]);
  });

  test('leads with what does not fit, and names what it cannot try', async () => {
    const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'shop', { spec: { replicas: 2 } });
    const { out } = await whatIfIn(NODES, [deployment('small', 1, '1'), deployment('big', 2, '5'), rollout]);
    expect(out.split('\n').slice(0, 5)).toEqual([
      '1 of 2 workloads that were tried does not fit today: big.',
      '',
      'Deployment default/big: 0 of 2 replicas fit today (InsufficientResource)',
      '',
      expect.stringContaining('The pod requests 5 cpu, too much'),
    ]);
    expect(out).toMatch(/Not tried.*Rollout shop/);
  });

  test.each([
    [['-', '--replicas', '1.5'], 'Expected a whole number'],
    [[], 'Here -f is for a dump'],
    [['-', '-f', '-'], 'but not both'],
  ])('refuses %j', async (args, message) => {
    expect(await whatIfIn(NODES, [deployment('web', 1)], args)).toMatchObject({
      status: 2,
      error: expect.stringContaining(message),
    });
  });

  test('answers for any number of replicas', async () => {
    const apart = { affinity: { podAntiAffinity: rule('apart') } };
    const manifests = [deployment('apart', 1, '1', apart), deployment('web', 1, '1')];
    expect(await placedBy(NODES, manifests, '--replicas', '2147483647')).toEqual([2, 6]);
  });

  test('puts an edit in the manifest, and gives no command for what does not exist', async () => {
    const answer = await tryOne(NODES, [
      workloadOf('StatefulSet', 'db', { replicas: 2, requests: { cpu: '2' }, nodeSelector: { zone: 'A' } }),
    ]);
    expect(answer.fixes[0].text).toBe(
      'In the manifest of StatefulSet db (standard input:1), change the node selector from zone=A to zone=a. Both waiting pods then fit.',
    );
    expect([commandsIn(answer), answer.fixes[0].changes]).toEqual([[], []]);
  });
});

describe('how many it wants', () => {
  const unset = deployment('web', 1, '1', { spec: { replicas: undefined } });
  const scaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 3, maxReplicas: 9 },
  });
  const tainted = node('c', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
  test.each([
    ['no replicas', [], [unset], 1],
    ["an autoscaler's minimum", [], [unset, scaler], 3],
    ['what it has today', running('web', ['a', 'a', 'b', 'b'], '1'), [unset, scaler], 4],
    ['zero', [], [deployment('web', 0), scaler], 0],
    [
      'fewer completions than parallelism',
      [],
      [workloadOf('Job', 'a', { spec: { parallelism: 9, completions: 4 } })],
      4,
    ],
    ["a CronJob's one Job", [], [workloadOf('CronJob', 'a', { replicas: 2, spec: { suspend: true } })], 2],
    [
      'a pod for each node that suits, cordoned or not',
      [tainted, node('d', { unschedulable: true })],
      [workloadOf('DaemonSet', 'a')],
      3,
    ],
    ['a pod that names its node', [tainted], [pod('a', { nodeName: 'c' })], 1],
  ])('%s', async (_, cluster, manifests, wanted) => {
    expect(await tryOne([NODES, cluster], manifests)).toMatchObject({ wanted, placed: wanted, cause: 'Schedulable' });
  });
});

describe('several workloads', () => {
  test('share the room, by priority and then in their order', async () => {
    const [first, second] = await tryAll(NODES, [deployment('first', 6, '1'), deployment('second', 6, '1')]);
    expect([first.placed, second.placed]).toEqual([6, 2]);
    expect(second.unchecked.join()).toContain('shares with Deployment first');
    const urgent = [
      object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 9 }),
      deployment('second', 6, '1', { priorityClassName: 'urgent' }),
    ];
    expect(await placedBy(NODES, [deployment('first', 6, '1'), ...urgent])).toEqual([2, 6]);
  });

  test('are spread as the scheduler spreads them, and not packed', async () => {
    expect(await placedBy(NODES, [deployment('small', 4, '1'), deployment('big', 1, '3')])).toEqual([4, 0]);
  });

  test('may wait for one that comes later', async () => {
    const near = deployment('web', 5, '1', { affinity: { podAffinity: rule('cache') } });
    expect(await placedBy(snapshotOf([NODES]), [near, deployment('cache', 1, '1')])).toEqual([3, 1]);
  });

  test('include a DaemonSet that waits for another', async () => {
    const agent = workloadOf('DaemonSet', 'agent', { affinity: { podAffinity: rule('cache') } });
    expect(await placedBy(snapshotOf([NODES]), [agent, deployment('cache', 1, '1')])).toEqual([1, 1]);
  });

  test('are offered no fix that moves a pod which does not exist', async () => {
    const [, { fixes }] = await tryAll(NODES, [deployment('first', 2, '3'), deployment('second', 1, '2')]);
    expect(fixes.map(({ text }) => text).join()).not.toContain('(new)');
  });

  test('each get what is due, and never more than there is room for', () => {
    const property = fc.property(fc.array(fc.nat(20)), fc.nat(200), (rooms, count) => {
      const [shares, sum] = [levelled(rooms, count), (all) => all.reduce((a, b) => a + b, 0)];
      expect(sum(shares)).toBe(Math.min(count, sum(rooms)));
      expect(shares.every((share, index) => share >= 0 && share <= rooms[index])).toBe(true);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('one that exists', () => {
  const full = [NODES, running('web', ['a', 'a', 'b', 'b'], '2')];

  test('replaces its own pods, and keeps their room from the others', async () => {
    const [other, web] = await tryAll(full, [deployment('other', 2, '2'), deployment('web', 4, '2')]);
    expect([other.placed, web.placed, web.replaces]).toEqual([0, 4, 4]);
    expect(await placedBy(full, [deployment('other', 2, '2'), deployment('web', 3, '2')])).toEqual([1, 3]);
    expect(await placedBy(full, [deployment('web', 4, '2', { metadata: { namespace: 'other' } })])).toEqual([0]);
  });

  test('counts once when it was exported with its ReplicaSet and pods', async () => {
    expect(await tryAll(full, full[1])).toMatchObject([{ kind: 'Deployment', wanted: 4, placed: 4 }]);
  });

  test('is told when its surge would not fit, and when that stalls the rollout', async () => {
    const withStrategy = (strategy) => tryOne(full, [deployment('web', 4, '2', { spec: { strategy } })]);
    expect((await withStrategy(undefined)).summary).toMatch(/room for none of that surge, so it would go more slowly/);
    const stalled = await withStrategy({ rollingUpdate: { maxUnavailable: 0 } });
    expect([stalled.summary, stalled.fixes[0].text]).toEqual([
      expect.stringContaining('would stall'),
      expect.stringContaining('maxUnavailable to 1'),
    ]);
    expect((await withStrategy({ type: 'Recreate' })).summary).not.toContain('surge');
    expect((await tryOne([full, node('c')], [deployment('web', 4, '2')])).summary).not.toContain('surge');
  });

  test('that also grows is given a maxUnavailable that lets an old pod stop', async () => {
    const { summary, fixes } = await tryOne(full, [deployment('web', 8, '1')]);
    expect([summary, fixes[0].text]).toEqual([
      expect.stringContaining('would stall'),
      expect.stringContaining('maxUnavailable to 5'),
    ]);
  });
});

test('only a workload that runs is told to delete a pod after softening its anti-affinity', async () => {
  const term = { topologyKey: 'zone', labelSelector: { matchLabels: { app: 'web' } } };
  const apart = deployment('web', 3, '1', { affinity: { podAntiAffinity: { [REQUIRED]: [term] } } });
  const softening = async (cluster) =>
    (await tryOne(cluster, [apart])).fixes.find(({ text }) => text.includes('into a preference')).text;
  expect(await softening(NODES)).not.toMatch(/delete|spare/);
  expect(await softening([NODES, running('web', ['a', 'b'], '1')])).toContain('delete a running pod');
});

test('says that preemption could help, and does not count on it', async () => {
  const cluster = [
    NODES,
    runningPod('low-a', 'a', { requests: { cpu: '4' } }),
    runningPod('low-b', 'b', { requests: { cpu: '4' } }),
  ];
  const answer = await tryOne(snapshotOf(cluster), [
    deployment('web', 1, '1', { priorityClassName: 'system-cluster-critical' }),
  ]);
  expect(answer).toMatchObject({
    placed: 0,
    preemption: { couldHelp: true },
    summary: expect.stringContaining('Preemption could make room'),
  });
});

test('a gate holds every replica', async () => {
  const gated = deployment('web', 2, '1', { schedulingGates: [{ name: 'example.com/approval' }] });
  expect(await tryOne(NODES, [gated])).toMatchObject({ placed: 0, cause: 'SchedulingGated' });
});

test('each replica takes devices of its own', async () => {
  const manifests = [claimTemplate('gpu'), deployment('train', 5, '1', fromTemplate('gpu'))];
  const answer = await tryOne([NODES, deviceClass(DRIVER), gpusOn('a', 2), gpusOn('b', 1)], manifests);
  expect(answer).toMatchObject({ placed: 3, cause: 'ResourceClaim' });
});

test("a DaemonSet's spread counts only the pod's own node, unless it ignores node affinity", async () => {
  const crowd = ['one', 'two'].map((name) => runningPod(name, 'a', { labels: { app: 'cache' } }));
  const agent = (nodeAffinityPolicy) => {
    const spread = { ...rule('cache', 'zone')[REQUIRED][0], maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
    return workloadOf('DaemonSet', 'agent', { topologySpreadConstraints: [{ ...spread, nodeAffinityPolicy }] });
  };
  expect(await placedBy([NODES, crowd], [agent('Honor')])).toEqual([2]);
  expect(await placedBy([NODES, crowd], [agent('Ignore')])).toEqual([1]);
});
