import { expect, test } from 'vitest';
import { policySchema } from '../../../src/policy/schema.ts';
import { markDueAt, planNode } from '../../../src/taints/plan.ts';
import { judgeNode } from '../../../src/taints/verdict.ts';
import { autoscalerEvent, HARD, HOUR, hardTaint, iso, MINUTE, node, runningPod } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';
import { FENCE, NO_SCALE_DOWN } from '../../support/warden.ts';

const NOW = Date.parse('2026-03-01T12:05:00Z');
const ACTIVITY = 'taintwarden.io/activity';
const TAINT = hardTaint(NOW - 9 * HOUR);
const SURVIVOR = runningPod('app', 'n');

function situation({ objects = [], annotations, rule, remembered, now = NOW, ...rest } = {}) {
  const view = viewOf([node('n', { taints: [TAINT], annotations, metadata: { uid: 'uid' } }), ...objects]);
  const policy = policySchema.parse({ taints: [{ key: HARD, actions: ['remove'], ...rule }] });
  const mark = { nodeUid: 'uid', taintValue: TAINT.value, firstSeen: NOW, deleteAccepted: false, ...remembered };
  const own = view.get('Node', 'n');
  const judgements = judgeNode(own, { view, policy, now, memory: { mark: () => mark } });
  return { node: own, judgements, holds: [], mark, watchedFor: 0, policy, now, ...rest };
}
const plan = (options?) => planNode(situation(options));

/** The plan for a node whose wait, begun on `before`, has just run out. */
function afterWait(before, after) {
  const { annotations, confirmation } = plan(before);
  return plan({
    ...after,
    annotations: { ...annotations, ...after.annotations },
    confirmation: { ...confirmation, remaining: 0 },
  });
}

test.each([
  ['with proof', { objects: [SURVIVOR] }, 3],
  ['without proof, just found', {}, 15],
  ['without proof, watched for a while', { watchedFor: 10 * MINUTE }, 5],
  ['without proof, watched all along', { watchedFor: 2 * HOUR }, 3],
])('an orphan %s waits behind its fence for as long as the fence says', (_, options, minutes) => {
  const { confirmation, annotations } = plan(options);
  expect(confirmation.remaining).toBe(minutes * MINUTE);
  expect(JSON.parse(annotations[FENCE])).toEqual({ since: iso(NOW), until: iso(NOW + minutes * MINUTE) });
});

test('the wait starts again at a new sign of activity, however old, or when the proof is lost', () => {
  const proven = { objects: [SURVIVOR] };
  const oldEvent = autoscalerEvent(node('n'), { time: NOW - HOUR });
  expect(afterWait(proven, proven).step).toBe('remove');
  expect(afterWait(proven, { objects: [SURVIVOR, oldEvent] }).step).toBe('begin');
  expect(afterWait(proven, {})).toMatchObject({ step: 'begin', confirmation: { remaining: 15 * MINUTE } });
});

test('under a hold the evidence is saved, and nothing else is touched', () => {
  const held = plan({
    annotations: { 'taintwarden.io/hold': '' },
    remembered: { deleteAccepted: true },
    holds: undefined,
  });
  expect(held).toMatchObject({ step: 'idle', removals: [] });
  expect(Object.keys(held.annotations)).toEqual([ACTIVITY]);
  expect(JSON.parse(held.annotations[ACTIVITY]).deleteAccepted).toBe(true);
});

test("beside Gardener's marker, only our own is lifted", () => {
  const annotations = { [FENCE]: '{}', [NO_SCALE_DOWN]: 'true', [`${NO_SCALE_DOWN}-by-mcm`]: 'true' };
  const lifted = plan({ annotations, holds: undefined }).annotations;
  expect([lifted[FENCE], lifted[NO_SCALE_DOWN]]).toEqual([null, undefined]);
});

test('the arrival of a backdated taint is saved at once', () => {
  expect(JSON.parse(plan({ remembered: { arrivedAt: NOW } }).annotations[ACTIVITY]).arrivedAt).toBe(iso(NOW));
});

test('until when it was watched is saved every 20 min, and only where the policy needs it', () => {
  const at = (now, rule) => ({
    now,
    rule,
    holds: undefined,
    remembered: { watched: { since: NOW - HOUR, until: now } },
  });
  const saved = (...args) => JSON.parse(plan(at(...args)).annotations[ACTIVITY]).watched?.until;
  const long = { unprovenAfter: '6h' };
  expect([0, 14, 15].map((minutes) => saved(NOW + minutes * MINUTE, long))).toEqual(
    [-5, -5, 15].map((minutes) => iso(NOW + minutes * MINUTE)),
  );
  expect(markDueAt(situation(at(NOW, long)).judgements, NOW)).toBe(NOW + 15 * MINUTE);
  expect([saved(NOW, {}), markDueAt(situation(at(NOW, {})).judgements, NOW)]).toEqual([undefined, undefined]);
});
