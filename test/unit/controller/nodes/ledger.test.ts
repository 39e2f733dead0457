import { expect, test } from 'vitest';
import { ClusterStore } from '../../../../src/cluster/store.ts';
import { Ledger } from '../../../../src/controller/nodes/ledger.ts';
import { RemovalRecords } from '../../../../src/controller/nodes/removal-records.ts';
import { policySchema } from '../../../../src/policy/schema.ts';
import { judgeNode } from '../../../../src/taints/verdict.ts';
import {
  autoscalerEvent,
  HARD,
  HOUR,
  hardTaint,
  iso,
  MINUTE,
  node,
  runningPod,
  SOFT,
  softTaint,
} from '../../../support/objects.ts';
import { viewOf } from '../../../support/views.ts';

const START = Date.parse('2026-03-01T12:00:00Z');
const OLD = hardTaint(START - 48 * HOUR);

function watching(rule?) {
  const policy = policySchema.parse({ taints: [{ key: HARD, ...rule }, { key: SOFT }] });
  const clock = { time: START, now: () => clock.time };
  const sight = { synced: true, hasSynced: () => sight.synced, blindSince: undefined };
  const store = new ClusterStore();
  const ledger = new Ledger(store, clock, sight, new RemovalRecords(clock, { policy }));
  store.onChange((change) => ledger.observe(change));
  const reason = () =>
    judgeNode(store.get('Node', 'n'), { view: store, policy, now: clock.time, memory: ledger })[0].reason;
  return { clock, sight, store, ledger, reason, taint: (...taints) => store.add('Node', node('n', { taints })) };
}

test.each([OLD, softTaint(START - 48 * HOUR)])('$key is no older than its arrival on a watched node', (old) => {
  const [found, arrived] = [watching(), watching()];
  found.taint(old);
  arrived.taint();
  arrived.taint(old);
  expect([found.reason(), arrived.reason()]).toEqual([expect.not.stringMatching('TooYoung'), 'TooYoung']);
});

test('an event is no older than its arrival, by the watch or by a fresh read, unless it was there at the start', () => {
  const event = autoscalerEvent(node('n'), { time: START - 5 * HOUR });
  const [atStart, watched, read] = [watching(), watching(), watching()];
  for (const { taint } of [atStart, watched, read]) taint(OLD);
  atStart.sight.synced = false;
  for (const { store } of [atStart, watched]) store.add('Event', event);
  for (const { ledger, store } of [atStart, read]) ledger.absorb(viewOf([event]), store.get('Node', 'n'));
  expect([atStart, watched, read].map(({ reason }) => reason())).toEqual([
    'QuietUnproven',
    'RecentActivity',
    'RecentActivity',
  ]);
});

test.each([
  [59 * MINUTE, 'QuietUnproven'],
  [61 * MINUTE, 'NotWatchedLongEnough'],
])('after an outage of %i ms, a long wait is %s', (outage, expected) => {
  const { clock, ledger, reason, taint } = watching({ unprovenAfter: '6h' });
  taint(OLD);
  clock.time += 5 * HOUR;
  ledger.sightRestored(outage);
  expect(reason()).toBe(expected);
});

test("a jump of the API server's clock does not age what has just arrived", () => {
  const { clock, ledger, reason, taint } = watching();
  taint();
  taint(hardTaint(START));
  clock.time += 3 * HOUR;
  ledger.advance(3 * HOUR);
  expect(reason()).toBe('TooYoung');
});

test('without proof, the wait runs from when a pod that outlived its grace finally went', () => {
  const { clock, store, reason, taint } = watching();
  const lingering = runningPod('slow', 'n', { metadata: { deletionTimestamp: iso(START - 119 * MINUTE) } });
  taint(OLD);
  store.add('Pod', lingering);
  store.remove('Pod', lingering);
  clock.time += 119 * MINUTE;
  expect(reason()).toBe('NoProof');
  clock.time += MINUTE;
  expect(reason()).toBe('QuietUnproven');
});

test('proof counts again only five times confirmFor after such a pod went', () => {
  const { clock, store, reason, taint } = watching();
  const lingering = runningPod('slow', 'n', { metadata: { deletionTimestamp: iso(START - HOUR) } });
  taint(OLD);
  for (const pod of [runningPod('survivor', 'n'), lingering]) store.add('Pod', pod);
  store.remove('Pod', lingering);
  clock.time += 14 * MINUTE;
  expect(reason()).toBe('DrainJustEnded');
  clock.time += MINUTE;
  expect(reason()).toBe('SurvivingPod');
});
