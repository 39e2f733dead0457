import { describe, expect, test } from 'vitest';
import { alertSource } from '../../../src/controller/alerts.ts';
import { startupTaintsOf } from '../../../src/explain/useless-nodes/startup-taints.ts';
import { policySchema } from '../../../src/policy/schema.ts';
import { judgeNode } from '../../../src/taints/verdict.ts';
import { HARD, HOUR, hardTaint, MINUTE, node, runningPod, softTaint } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const START = Date.parse('2026-03-01T12:00:00Z');

function leaderOver(
  objects,
  {
    policy: given = {},
    holds = [],
    blockedPods = [],
    workloads = [],
    missing = [],
    deleted = [],
    scaleUps = [],
    devices = [],
  } = {},
) {
  const [view, policy] = [viewOf(objects), policySchema.parse(given)];
  let waited = 0;
  const overview = {
    taints: () =>
      [...view.list('Node')]
        .flatMap((one) => judgeNode(one, { view, policy, now: START + waited }))
        .map((judgement) => ({ judgement, holds, blockedPods })),
    leftoverCordons: () => [],
    brakeEngaged: () => false,
    suspectDeletions: () => deleted,
    stuckWorkloads: () => workloads,
    missingPods: () => missing,
    scaleUps: () => scaleUps,
    missingDevices: () => devices,
    startupTaints: () => startupTaintsOf(view, policy, START + waited),
  };
  const clock = { now: () => START + waited, elapsed: () => waited };
  const alerts = alertSource({ clock, view, policies: { policy }, overview: () => overview });
  return {
    alerts,
    namesAt(time) {
      waited = time;
      return alerts().map(({ labels }) => labels.alertname);
    },
  };
}

const ORPHAN = [
  node('n1', { taints: [hardTaint(START - HOUR), softTaint(START - HOUR)] }),
  runningPod('survivor', 'n1', { since: START - 2 * HOUR }),
];

describe('pushed alerts', () => {
  test('keep quiet about an orphan that is being removed, until the removal is late', () => {
    const leader = leaderOver(ORPHAN, { blockedPods: ['shop/web'] });
    expect(leader.namesAt(0)).toEqual([]);
    expect(leader.namesAt(5 * MINUTE - 1)).toEqual([]);
    expect(leader.namesAt(5 * MINUTE)).toEqual(['TaintwardenOrphanedTaint', 'TaintwardenOrphanedTaintBlocksPods']);
    expect(leader.alerts()[0].annotations.description).toContain('orphaned for 5m and is not gone yet');
  });

  test.each([
    ['a dry run', { policy: { dryRun: true } }, 'this is a dry run'],
    ['a gate', { holds: [{ reason: 'Hold' }] }, 'Removal is held'],
    ['a rule without remove', { policy: { taints: [{ key: HARD, actions: ['alert'] }] } }, 'no remove action'],
  ])('tell at once, and once for both taints, of an orphan kept by %s', (_, settings, why) => {
    expect(leaderOver(ORPHAN, settings).alerts()).toMatchObject([
      {
        labels: { alertname: 'TaintwardenOrphanedTaint', node: 'n1', key: HARD },
        annotations: {
          description: expect.stringContaining(why),
          fix: expect.stringMatching(/^kubectl patch node n1 .*"remove"/),
        },
      },
    ]);
  });

  test.each([
    ['TaintwardenDeletionStuck', { metadata: { deletionTimestamp: new Date(START).toISOString() } }],
    ['TaintwardenVerdictUnknown', { ready: false }],
  ])('%s waits until the taint is three hours old, and offers no removal', (name, state) => {
    const leader = leaderOver([node('n1', { taints: [hardTaint(START)], ...state })]);
    expect(leader.namesAt(3 * HOUR - 1)).toEqual([]);
    expect(leader.namesAt(3 * HOUR)).toEqual([name]);
    expect(leader.alerts()[0].annotations).not.toHaveProperty('fix');
  });

  test('name the nodes that were deleted after a removal', () => {
    expect(leaderOver([], { deleted: ['n1', 'n2'] }).alerts()).toMatchObject([
      {
        labels: { alertname: 'TaintwardenDeletionAfterRemoval' },
        annotations: { description: expect.stringContaining('n1 and n2') },
      },
    ]);
  });

  test('tell of a group that fails or is full, and once of an autoscaler that is down', () => {
    const awaited = (state, group, pods = 1) => ({ state, group, pods, text: `It is ${state}.`, fix: 'Act.' });
    const scaleUps = [
      awaited('Failing', 'gpu\n'),
      awaited('AtLimit', undefined),
      awaited('Coming', 'web'),
      awaited('AutoscalerDown', 'a', 2),
      awaited('AutoscalerDown', 'b', 3),
    ];
    const alerts = leaderOver([], { scaleUps }).alerts();
    expect(alerts.map(({ labels }) => labels)).toEqual([
      { alertname: 'TaintwardenScaleUpFailing', severity: 'warning', group: 'gpu\n' },
      { alertname: 'TaintwardenScaleUpAtLimit', severity: 'warning' },
      { alertname: 'TaintwardenAutoscalerDown', severity: 'warning' },
    ]);
    expect(alerts[0].annotations.summary).toContain('group gpu\\u000a');
    expect(alerts[2].annotations).toMatchObject({ description: expect.stringContaining('5 pods'), fix: 'Act.' });
    expect(leaderOver([], { scaleUps, policy: { pods: { actions: [] } } }).alerts()).toEqual([]);
  });

  test('give a start-up taint its time', () => {
    const taints = [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoSchedule' }];
    const leader = leaderOver([
      node('new', { taints, metadata: { creationTimestamp: new Date(START).toISOString() } }),
    ]);
    expect(leader.namesAt(10 * MINUTE - 1)).toEqual([]);
    expect(leader.namesAt(10 * MINUTE)).toEqual(['TaintwardenStartupTaintStuck']);
    expect(leader.alerts()[0].annotations.description).toContain('Cilium agent');
  });

  test('tell of a device that has been missing without a break', () => {
    const gpu = { node: 'n1', resource: 'nvidia.com/gpu', summary: 'It offers none.', fixes: [{ text: 'Mend it.' }] };
    const devices = [gpu];
    const leader = leaderOver([], { devices });
    expect(leader.namesAt(0)).toEqual([]);
    devices.pop();
    expect(leader.namesAt(MINUTE)).toEqual([]);
    devices.push(gpu);
    expect([2, 6, 7].map((minutes) => leader.namesAt(minutes * MINUTE).length)).toEqual([0, 0, 1]);
    expect(leader.alerts()[0]).toMatchObject({
      labels: { alertname: 'TaintwardenDeviceMissing', node: 'n1', resource: 'nvidia.com/gpu' },
      annotations: { description: 'It offers none.', fix: 'Mend it.' },
    });
  });

  test('tell of a workload that is refused its pods, and of no other that lacks some', () => {
    const causes = ['Suspended', 'Queued', 'CreationRefused', 'WaitingForPredecessor'];
    const missing = causes.map((cause) => ({ namespace: 'shop', kind: 'Job', name: cause, cause, summary: 'Why.' }));
    expect(leaderOver([], { missing }).alerts()).toMatchObject([
      { labels: { alertname: 'TaintwardenCreationRefused', owner_name: 'CreationRefused' } },
    ]);
    expect(leaderOver([], { missing, policy: { pods: { actions: [] } } }).alerts()).toEqual([]);
  });

  test('need the alert action', () => {
    const workloads = [{ namespace: 'shop', kind: 'Job', name: 'report', cause: 'HostPort', summary: 'Port 80.' }];
    const policy = { taints: [{ key: HARD, actions: ['annotate'] }], pods: { actions: [] } };
    expect(leaderOver(ORPHAN, { workloads }).namesAt(0)).toEqual(['TaintwardenWorkloadStuck']);
    expect(leaderOver(ORPHAN, { workloads, policy }).namesAt(0)).toEqual([]);
  });
});
