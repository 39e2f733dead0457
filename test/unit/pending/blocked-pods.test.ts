import { expect, test } from 'vitest';
import { blockedPods } from '../../../src/pending/blocked-pods.ts';
import { HARD, hardTaint, node, pod, runningPod, softTaint } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

function blockedBy(objects) {
  const view = viewOf(objects);
  return [...blockedPods(view, view.list('Node'))].flatMap(([name, byKey]) =>
    [...byKey].map(([key, pods]) => [name, key, pods.map((one) => one.name)]),
  );
}

test('a taint blocks the pods that would fit but for it and its cordon', () => {
  const taints = [softTaint(0), hardTaint(0), { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }];
  expect(
    blockedBy([
      node('a', { unschedulable: true, taints }),
      pod('twin-0'),
      pod('twin-1'),
      pod('tolerant', { tolerations: [{ key: HARD, operator: 'Exists' }] }),
      pod('too-big', { requests: { cpu: '5' } }),
      pod('elsewhere', { nodeSelector: { pool: 'other' } }),
      pod('gated', { schedulingGates: [{ name: 'example.com/quota' }] }),
    ]),
  ).toEqual([['a', HARD, ['twin-0', 'twin-1', 'tolerant']]]);
});

test('neither of two taints is to blame by itself', () => {
  expect(blockedBy([node('a', { taints: [hardTaint(0), { key: 'spot', effect: 'NoSchedule' }] }), pod('p')])).toEqual(
    [],
  );
});

test('a spread that would start to count the freed node is taken into account', () => {
  const labels = { app: 'web' };
  const spread = {
    topologyKey: 'kubernetes.io/hostname',
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    nodeTaintsPolicy: 'Honor',
    labelSelector: { matchLabels: labels },
  };
  const objects = [
    node('tainted', { taints: [hardTaint(0)] }),
    node('small', { allocatable: { pods: '0' } }),
    pod('web-1', { labels, topologySpreadConstraints: [spread] }),
  ];
  expect(blockedBy(objects)).toHaveLength(1);
  expect(blockedBy([...objects, runningPod('web-0', 'tainted', { labels })])).toEqual([]);
});
