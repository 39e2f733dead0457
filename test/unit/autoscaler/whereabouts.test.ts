import { expect, test } from 'vitest';
import { autoscalerStatuses } from '../../../src/autoscaler/whereabouts.ts';
import { reportOnAutoscaler } from '../../../src/autoscaler/wording.ts';
import { DEFAULT_POLICY, policySchema } from '../../../src/policy/schema.ts';
import { autoscalerEvent, autoscalerPod, autoscalerStatus, HOUR, MINUTE } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const status = (namespace, age = 0) => autoscalerStatus('NoCandidates', NOW - age, { namespace });
const lease = (namespace) => ({ kind: 'Lease', metadata: { name: 'cluster-autoscaler', namespace } });
const found = (objects, policy = DEFAULT_POLICY) =>
  autoscalerStatuses(viewOf(objects), policy, NOW).map(({ namespace, trace }) => `${namespace} ${trace}`);

test.each([
  ['events', autoscalerEvent(status('own'))],
  ['Lease', lease('own')],
  ['pod', autoscalerPod(['--namespace=own'])],
  ['pod', autoscalerPod(['--namespace=$(POD_NAMESPACE)'], { namespace: 'own' })],
])('a status that its %s vouch for outranks one left behind, and a newer one that nothing does', (trace, sign) => {
  expect(found([status('kube-system', 9 * HOUR), status('tenant'), status('own', MINUTE), sign])).toEqual([
    `own ${trace}`,
    'kube-system policy',
    'tenant undefined',
  ]);
});

test("a fresh status in the policy's namespaces comes first, and silences one that nothing vouches for", () => {
  expect(found([status('kube-system', MINUTE), status('forged'), lease('forged'), status('tenant')])).toEqual([
    'kube-system policy',
    'forged Lease',
  ]);
});

test("a planted status does not hide that the autoscaler's own is stale", () => {
  expect(found([status('kube-system', HOUR), status('tenant')])[0]).toBe('kube-system policy');
});

test('the policy can keep the search to its own namespaces', () => {
  expect(found([status('own'), lease('own')], policySchema.parse({ autoscaler: { searchElsewhere: false } }))).toEqual(
    [],
  );
});

test('with no status, the report says so, and gives the name that the flags do', () => {
  const report = reportOnAutoscaler(viewOf([autoscalerPod(['--status-config-map-name=ca'])]), DEFAULT_POLICY, NOW);
  expect(report).toEqual({
    status: null,
    pod: 'kube-system/cluster-autoscaler',
    summary: expect.stringContaining('Set autoscaler.statusConfigMap to ca'),
  });
});
