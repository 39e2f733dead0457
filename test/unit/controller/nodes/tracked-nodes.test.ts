import { expect, test } from 'vitest';
import { ClusterStore } from '../../../../src/cluster/store.ts';
import { TrackedNodes } from '../../../../src/controller/nodes/tracked-nodes.ts';
import { policySchema } from '../../../../src/policy/schema.ts';
import { HARD, HOUR, hardTaint, MINUTE, node } from '../../../support/objects.ts';

const START = Date.parse('2026-03-01T12:00:00Z');

/** Each node has a hard taint of the given age, and the budget is one removal in 10 min. */
function tracking(ages) {
  const clock = {
    time: START,
    now: () => clock.time,
    after: (delay, ring) => {
      clock.alarm = { delay, ring };
      return () => {};
    },
  };
  const removals = [];
  const store = new ClusterStore();
  const policy = policySchema.parse({ limits: { removals: 1, window: '10m', brake: { percent: 100 } } });
  const woken = [];
  const context = { store, clock, policies: { policy }, removals: { recent: () => removals } };
  const tracked = new TrackedNodes(context, { blocksPods: () => false, onChange: (name) => woken.push(name) });
  for (const [name, age] of Object.entries(ages)) {
    store.add('Node', node(name, { taints: [hardTaint(START - age)] }));
    tracked.invalidate(tracked.track(name));
  }
  const holds = () =>
    Object.fromEntries([...tracked.gates().holds].map(([name, all]) => [name, all.map(({ reason }) => reason)]));
  return { clock, store, removals, tracked, woken, holds };
}

test('time alone changes a verdict, and wakes that node only', () => {
  const { clock, tracked, woken } = tracking({ older: 29 * MINUTE, younger: MINUTE });
  expect(tracked.all().map(({ verdict }) => verdict)).toEqual(['live', 'live']);
  clock.time += MINUTE;
  expect(tracked.all().map(({ verdict }) => verdict)).toEqual(['unknown', 'live']);
  expect(woken).toEqual(['older']);
});

test('a node that is dropped gives its place to the next, even if it was pinned', () => {
  const { store, tracked, woken, holds } = tracking({ first: 9 * HOUR, second: 8 * HOUR });
  tracked.pin(tracked.get('first'), store.get('Node', 'first'));
  expect(holds()).toEqual({ first: [], second: ['Budget'] });
  woken.length = 0;
  tracked.drop(tracked.get('first'));
  expect([holds(), woken]).toEqual([{ second: [] }, ['second']]);
});

test("a dry run's removal spends the budget for one window, even if its node goes, and is not made twice", () => {
  const { clock, tracked, holds } = tracking({ gone: 9 * HOUR, stays: 8 * HOUR, last: 7 * HOUR });
  const remove = (name) => tracked.removeInDryRun(tracked.get(name), tracked.judgementsOf(name)[0]);
  remove('gone');
  tracked.drop(tracked.get('gone'));
  expect(holds()).toEqual({ stays: ['Budget'], last: ['Budget'] });
  clock.time += 10 * MINUTE;
  remove('stays');
  clock.time += 10 * MINUTE;
  expect(holds()).toEqual({ last: [] });
  expect(tracked.gateContext().removals).toHaveLength(1);
});

test('a place that opens wakes only the node that gets it', () => {
  const { clock, removals, woken, holds } = tracking({ first: 9 * HOUR, second: 8 * HOUR, third: 7 * HOUR });
  removals.push({ key: HARD, at: START - MINUTE });
  expect(holds()).toEqual({ first: ['Budget'], second: ['Budget'], third: ['Budget'] });
  woken.length = 0;
  clock.time += clock.alarm.delay;
  clock.alarm.ring();
  expect([clock.time - START, woken]).toEqual([9 * MINUTE, ['first']]);
});

test('the gates are worked out again only for a change that they read', () => {
  const { store, tracked, holds } = tracking({ first: 9 * HOUR, second: 8 * HOUR });
  const annotate = (annotations) => {
    store.add('Node', node('first', { annotations, taints: [hardTaint(START - 9 * HOUR)] }));
    tracked.invalidate(tracked.get('first'));
  };
  const before = tracked.gates();
  annotate({ 'taintwarden.io/verdict': '[]' });
  expect(tracked.gates()).toBe(before);
  annotate({ 'taintwarden.io/hold': 'yes' });
  expect(holds()).toEqual({ first: ['Hold'], second: [] });
});

test("a fresh judgement that meets an earlier leader's removal brings the kept gates up to date", () => {
  const { store, removals, tracked, holds } = tracking({ only: 9 * HOUR });
  expect(holds()).toEqual({ only: [] });
  removals.push({ key: HARD, at: START });
  expect(tracked.judgeAfresh(store.get('Node', 'only')).holds).toMatchObject([{ reason: 'Budget' }]);
  expect(holds()).toEqual({ only: ['Budget'] });
});
