import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Memberships } from '../../../src/autoscaler/membership.ts';
import { autoscalerStatus } from '../../../src/autoscaler/whereabouts.ts';
import { parsePolicy } from '../../../src/policy/parse.ts';
import { DEFAULT_POLICY } from '../../../src/policy/schema.ts';
import { cordonOwner, hasLeftoverCordon } from '../../../src/taints/cordon.ts';
import { judgeNode } from '../../../src/taints/verdict.ts';
import { HARD, HOUR, MINUTE, SOFT } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

function recording(name) {
  const { items, metadata } = JSON.parse(
    readFileSync(new URL(`../../fixtures/recordings/${name}.json`, import.meta.url), 'utf8'),
  );
  const view = viewOf(items);
  const worker = view.get('Node', 'worker-1');
  const capturedAt = Date.parse(metadata.annotations['captured-at']);
  return {
    view,
    worker,
    capturedAt,
    judge: (later = 0) => judgeNode(worker, { view, policy: DEFAULT_POLICY, now: capturedAt + later }),
  };
}

test.each([
  'live-drain',
  'live-drain-before-eviction',
  'live-drain-pdb',
  'live-empty',
  'live-old-taint-reused',
  'live-old-taint-reused-draining',
  'openshift-live-drain',
  'admin-cordon-before',
  'admin-cordon-after',
  'orphan-just-killed',
  'orphan-survived-restart',
])('%s is live when captured', (name) => {
  expect(recording(name).judge()[0]).toMatchObject({ taint: { key: HARD }, verdict: 'live' });
});

test.each([
  ['openshift-live-machine-deleting', 'live MachineDeleting', 'live MachineDeleting'],
  ['orphan-killed-mid-drain', 'orphaned SurvivingPod', 'orphaned SurvivingPod'],
  ['openshift-orphan-killed', 'orphaned MachineRunning', 'orphaned MachineRunning'],
  ['orphan-killed-empty-no-cordon', 'unknown NoProof', 'orphaned QuietUnproven'],
])('%s is live, then %s, then %s', (name, ...expected) => {
  const [captured, ...later] = [0, 40 * MINUTE, 3 * HOUR].map((delay) => recording(name).judge(delay)[0]);
  expect(captured.verdict).toBe('live');
  expect(later.map(({ verdict, reason }) => `${verdict} ${reason}`)).toEqual(expected);
});

test('a reused taint is quiet from its reuse, not from its value', () => {
  expect(recording('live-old-taint-reused').judge(29 * MINUTE)[0]).toMatchObject({
    verdict: 'live',
    reason: 'RecentActivity',
  });
});

test('a soft taint, a leftover cordon, and a node with nothing to report', () => {
  expect(recording('soft-live').judge()).toMatchObject([{ taint: { key: SOFT }, verdict: 'live' }]);
  expect(hasLeftoverCordon(recording('orphan-untainted-still-cordoned').worker)).toBe(true);
  const clean = recording('after-drain-failed');
  expect([clean.judge(), hasLeftoverCordon(clean.worker)]).toEqual([[], false]);
});

test("an admin's cordon is told from the autoscaler's, unless it came second", () => {
  const { view } = recording('admin-cordon-after');
  expect(['worker-1', 'worker-2', 'worker-3'].map((name) => cordonOwner(view.get('Node', name)))).toEqual([
    'other',
    'autoscaler',
    'other',
  ]);
});

const GROUPS = new URL('../../fixtures/recordings/groups/', import.meta.url);
const GROUPS_POLICY = parsePolicy(readFileSync(new URL('policy.yaml', GROUPS), 'utf8'), 'policy').policy;

test.each([
  [
    'pod-outlives-its-grace',
    { 'stuck-2': 'NoProof', 'fin-2': 'NoProof', 'hook-2': 'MachineDeleting', 'long-2': 'RecentActivity' },
  ],
  ['own-namespace-and-flags', { 'exp-2': 'GroupShrinking', 'hook-2': 'GroupShrinking', 'prio-2': 'NoProof' }],
  [
    'events-expired',
    {
      'true-2': 'QuietUnproven',
      'reuse-2': 'GroupShrinking',
      'seen-2': 'GroupShrinking',
      'rule-2': 'GroupShrinking',
      'hook-2': 'DeleteAccepted',
    },
  ],
  ['soft-own-namespace', { 'soft-2': 'CandidatesUnnamed' }],
])('among many node groups, in %s only a true orphan is called one', (name, expected) => {
  const { view, capturedAt } = recording(`groups/${name}`);
  const context = { view, policy: GROUPS_POLICY, now: capturedAt + 5000 };
  const judgements = [...view.list('Node')].flatMap((one) => judgeNode(one, context).slice(0, 1));
  expect(Object.fromEntries(judgements.map(({ node, reason }) => [node.name, reason]))).toEqual(expected);
});

test("the groups of 1.29's status are read, and joined to their nodes by their Machines", () => {
  const { view, capturedAt } = recording('groups/scale-up-withheld');
  const { countedGroups: groups, registered } = autoscalerStatus(view, DEFAULT_POLICY, capturedAt);
  expect([groups.length, registered]).toEqual([5, 9]);
  expect(new Memberships(groups, view).of(view.get('Node', 'hook-2'))).toMatchObject([
    { group: { name: 'MachineSet/openshift-machine-api/hook', registered: 2, target: 1 } },
  ]);
});
