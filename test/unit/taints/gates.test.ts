import { expect, test } from 'vitest';
import { policySchema } from '../../../src/policy/schema.ts';
import { applyGates, softTaintMayFollow } from '../../../src/taints/gates.ts';
import { judgeNode } from '../../../src/taints/verdict.ts';
import {
  autoscalerStatus,
  HARD,
  HOUR,
  hardTaint,
  iso,
  MINUTE,
  node,
  runningPod,
  SOFT,
  softTaint,
} from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const orphan = (name, options = {}) => node(name, { taints: [hardTaint(NOW - 9 * HOUR)], ...options });
const orphans = (count) => Array.from({ length: count }, (_, index) => orphan(`n${index + 10}`));
const removed = (...ages) => ({
  'taintwarden.io/removed': JSON.stringify(
    ages.map((age) => ({ ...hardTaint(0), at: iso(NOW - age), reason: 'SurvivingPod', uncordoned: false })),
  ),
});
const cordonedBy = (...managers) => ({
  unschedulable: true,
  metadata: {
    managedFields: managers.map((manager) => ({ manager, fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } })),
  },
});

function contextFor({ policy = {}, blocking = [], confirming = [], ...rest } = {}) {
  const [blocksPods, isConfirming] = [blocking, confirming].map((names) => (name) => names.includes(name));
  return {
    policy: policySchema.parse(policy),
    now: NOW,
    nodeCount: 100,
    removals: [],
    blocksPods,
    isConfirming,
    ...rest,
  };
}

function gates(nodes, options?) {
  const view = viewOf(nodes);
  const context = contextFor(options);
  return applyGates(
    [...view.list('Node')].flatMap((one) => judgeNode(one, { ...context, view })),
    context,
  );
}
const cleared = ({ holds }) => [...holds].filter(([, own]) => own.length === 0).map(([name]) => name);

test.each([
  [[], {}],
  [['Maintenance'], { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled-by-mcm': 'true' } }],
  [['Hold'], { annotations: { 'taintwarden.io/hold': '' } }],
  [['Maintenance'], { annotations: { 'weave.works/kured-reboot-in-progress': 'now' } }],
  [['Maintenance'], { annotations: { 'machineconfiguration.openshift.io/state': 'Working' } }],
  [[], { annotations: { 'machineconfiguration.openshift.io/state': 'Done' } }],
  [[], cordonedBy('cluster-autoscaler-amd64')],
  [['ForeignCordon'], cordonedBy('kubectl')],
  [['ForeignCordon'], cordonedBy('cluster-autoscaler', 'terraform')],
  [['ForeignCordon'], { unschedulable: true }],
  [['ScaleDownDisabledValue'], { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'false' } }],
  [[], { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' } }],
  [['Recurrence'], { annotations: removed(HOUR, 23 * HOUR) }],
  [[], { annotations: removed(HOUR, 24 * HOUR) }],
  [['Hold', 'ForeignCordon'], { annotations: { 'taintwarden.io/hold': 'x' }, ...cordonedBy('kubectl') }],
])('holds %j (case %#)', (reasons, options) => {
  expect(
    gates([orphan('n', options)])
      .holds.get('n')
      .map(({ reason }) => reason),
  ).toEqual(reasons);
});

test.each([
  [11, 21, 50, true],
  [11, 22, 50, false],
  [10, 10, 50, false],
  [30, 30, 100, false],
])('with %i orphans among %i nodes and percent %i, the brake is %s', (count, nodeCount, percent, engaged) => {
  const result = gates(orphans(count), { nodeCount, policy: { limits: { brake: { percent } } } });
  expect([result.brakeEngaged, cleared(result).length]).toEqual([engaged, engaged ? 0 : 10]);
});

test('the budget goes first to nodes that block pods, then to waits under way, and never to a held node', () => {
  const nodes = [orphan('a-held', { annotations: { 'taintwarden.io/hold': '' } }), ...orphans(6)];
  const removals = [MINUTE, 10 * MINUTE].map((age) => ({ key: HARD, at: NOW - age }));
  const result = gates(nodes, {
    policy: { limits: { removals: 4 } },
    removals,
    blocking: ['n15', 'a-held'],
    confirming: ['n13'],
  });
  expect(cleared(result)).toEqual(['n15', 'n13', 'n10']);
  expect(result.holds.get('n11')).toEqual([{ reason: 'Budget', until: NOW + 9 * MINUTE }]);
});

test.each([
  [2, NOW + 8 * MINUTE],
  [0, undefined],
])('a budget that is lowered to %i opens a place only once fewer removals than that are left', (allowed, until) => {
  const removals = [1, 2, 3].map((minutes) => ({ key: HARD, at: NOW - minutes * MINUTE }));
  const { holds } = gates([orphan('a')], { policy: { limits: { removals: allowed } }, removals });
  expect(holds.get('a')).toEqual([{ reason: 'Budget', until }]);
});

test('each key has a budget of its own', () => {
  const spent = (key) => ({ policy: { limits: { removals: 1 } }, removals: [{ key, at: NOW }] });
  const nodes = [orphan('hard'), node('soft', { taints: [softTaint(NOW - 9 * HOUR)] })];
  expect(cleared(gates(nodes, spent(HARD)))).toEqual(['soft']);
  expect(cleared(gates(nodes, spent(SOFT)))).toEqual(['hard']);

  const record = viewOf(nodes).get('Node', 'hard');
  expect(softTaintMayFollow(record, contextFor(spent(HARD)))).toBe(true);
  expect(softTaintMayFollow(record, contextFor(spent(SOFT)))).toBe(false);
  expect(softTaintMayFollow(record, contextFor({ policy: { taints: [{ key: SOFT, actions: ['alert'] }] } }))).toBe(
    false,
  );
});

test('a status that holds some orphans back does not release the brake for the rest', () => {
  const nodes = orphans(12);
  const shrinking = (count) => {
    const groups = nodes.map(({ metadata }, index) => ({
      name: metadata.name,
      registered: 1,
      target: Number(index >= count),
    }));
    return gates([...nodes, autoscalerStatus('NoCandidates', NOW, { groups, namespace: 'tenant' })], {
      nodeCount: 20,
    });
  };
  expect([shrinking(6).holds.size, cleared(shrinking(6)), shrinking(6).brakeEngaged]).toEqual([6, [], true]);
  expect(shrinking(12).brakeEngaged).toBe(false);
});

test('a removal that has been sent takes one place in the budget, and its node still counts for the brake', () => {
  const sent = { removals: [{ key: HARD, at: NOW }], isBeingRemoved: (name) => name === 'n10' };
  const outcome = (count, options) => {
    const context = contextFor({ ...sent, ...options });
    const view = viewOf(orphans(count));
    const { holds, brakeEngaged } = applyGates(
      [...view.list('Node')].flatMap((one) => judgeNode(one, { ...context, view })),
      context,
    );
    return { brakeEngaged, free: [...holds].filter(([, all]) => all.length === 0).map(([name]) => name) };
  };
  expect(outcome(4, { policy: { limits: { removals: 3 } } })).toEqual({ brakeEngaged: false, free: ['n11', 'n12'] });
  expect(outcome(11, { nodeCount: 20 })).toEqual({ brakeEngaged: true, free: [] });
});

test('an orphan with proof goes before an older one without, unless that one is already waiting', () => {
  const cluster = [
    orphan('unproven'),
    node('proven', { taints: [hardTaint(NOW - HOUR)] }),
    runningPod('old', 'proven'),
  ];
  const placed = (options) =>
    [...gates(cluster, { policy: { limits: { removals: 1 } }, ...options }).holds].filter(
      ([, all]) => all.length === 0,
    );
  expect(placed({})).toEqual([['proven', []]]);
  expect(placed({ confirming: ['unproven'] })).toEqual([['unproven', []]]);
});
