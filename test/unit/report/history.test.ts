import { expect, test } from 'vitest';
import { describeDryRuns } from '../../../src/report/history.ts';
import { taintsText } from '../../../src/report/render/taints-text.ts';
import { taintReport } from '../../../src/report/taints.ts';
import { followed } from '../../../src/taints/fate.ts';
import { bounded, encodeHistory, MAX_BYTES, MAX_ENTRIES, parseHistory } from '../../../src/taints/history.ts';
import { Layout } from '../../../src/text/layout.ts';
import { HOUR, hardTaint, iso, MINUTE, node, softTaint } from '../../support/objects.ts';
import { contextOf, joined, NOW } from '../../support/reports.ts';
import { viewOf } from '../../support/views.ts';

const DAY = 24 * HOUR;
const [hard, soft] = [hardTaint(NOW - 9 * DAY), softTaint(NOW - 9 * DAY)];
const entry = (name, rest = {}) => ({
  dryRun: false,
  node: name,
  nodeUid: `uid-${name}`,
  at: NOW - MINUTE,
  taints: [hard],
  uncordoned: false,
  reason: 'SurvivingPod',
  summary: 'It was quiet.',
  ...rest,
});
function named(name, options = {}) {
  const made = node(name, options);
  return { ...made, metadata: { ...made.metadata, uid: `uid-${name}` } };
}
const reportOn = (objects, text, rest = {}) =>
  taintReport(contextOf(objects, { history: { state: 'found', name: 'ns/h', text }, ...rest }), undefined);
const historyOf = (objects, entries, rest?) => reportOn(objects, encodeHistory({ entries }), rest).history;

test('removals are shown for a day and dry runs for a week, and nothing from the future', () => {
  const ages = [-HOUR, 23 * HOUR, 25 * HOUR, 8 * DAY];
  const entries = [false, true].flatMap((dryRun) => ages.map((age) => entry(`n${age}`, { dryRun, at: NOW - age })));
  const { removals, dryRuns } = historyOf([named('a')], entries);
  expect(removals.map(({ at }) => NOW - at)).toEqual([23 * HOUR]);
  expect(dryRuns.map(({ at }) => NOW - at)).toEqual([23 * HOUR, 25 * HOUR]);
});

test.each([
  ['entries', ''],
  ['bytes', 'é'.repeat(600)],
])('a record with too many %s drops soft taints first, keeps what is worrying, and says so', (_, summary) => {
  const many = Array.from({ length: 600 }, (_, index) => entry(`n${index}`, { at: NOW - index * 1000, summary }));
  const worrying = entry('worrying', { at: NOW - HOUR, fate: { type: 'NodeDeleted' } });
  const record = bounded({ entries: [entry('soft', { at: NOW, taints: [soft] }), ...many, worrying] }, NOW);
  const text = encodeHistory(record);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_BYTES);
  expect(record.entries.length).toBeLessThanOrEqual(MAX_ENTRIES);
  expect([record.entries[0].node, record.entries.at(-1).node]).toEqual(['n0', 'worrying']);
  expect(reportOn([named('a')], text).history.caveat).toContain(`dropped ${602 - record.entries.length} entries`);
  expect(bounded(parseHistory(text), NOW)).toEqual(record);
  expect(bounded(record, NOW + 8 * DAY)).toEqual({ entries: [], dropped: undefined });
});

// The second is past the year 9999 in UTC, and so cannot be written again.
test.each([iso(NOW + DAY), '9999-12-31T23:00:00-05:00'])('entries said to be dropped in %s are forgotten', (until) => {
  const text = JSON.stringify({ version: 1, dropped: { count: 3, until }, entries: [] });
  expect(reportOn([named('a')], text).history.caveat).toBeNull();
  expect(encodeHistory(bounded(parseHistory(text), NOW))).not.toContain('dropped');
});

test.each(['{', 'null', '[]', '{"version":2,"entries":[]}'])('%s is no record, and the nodes still tell', (text) => {
  const removed = JSON.stringify([{ ...hard, at: iso(NOW - MINUTE), reason: 'MachineRunning', uncordoned: false }]);
  const { history } = reportOn([named('a', { annotations: { 'taintwarden.io/removed': removed } })], text);
  expect(history.caveat).toContain('holds no valid record');
  expect(history.removals).toMatchObject([{ node: 'a', reason: 'MachineRunning', commands: [expect.any(String)] }]);
});

test('a forged entry gives no command, and cannot control the terminal', () => {
  const forged = [
    entry('evicts', { taints: [{ ...hard, effect: 'NoExecute' }] }),
    entry('quotes', { taints: [{ ...hard, value: "'; echo x #" }], summary: '\u001b[2Jclear' }),
    entry('another-key', { taints: [{ ...hard, key: 'gpu' }] }),
  ];
  const entries = forged.map((one) => ({ ...one, at: iso(one.at), commands: ['echo x'] }));
  const report = reportOn(
    forged.map((one) => named(one.node)),
    JSON.stringify({ version: 1, entries }),
  );
  expect(report.history.removals.map(({ commands }) => commands)).toEqual([[], []]);
  expect(report.history.caveat).toContain('1 entry that is not valid');
  const text = joined(taintsText(report, new Layout(100, false), true));
  expect(text).toContain('clear');
  for (const unwanted of ['\u001b', 'echo']) expect(text).not.toContain(unwanted);
});

test('only the latest removal from a node can be put back', () => {
  const { removals } = historyOf([named('a')], [entry('a', { at: NOW - HOUR }), entry('a')]);
  expect(removals.map(({ commands }) => commands.length)).toEqual([1, 0]);
});

test('a node that was not read is not called deleted, and a soft taint worries nobody', () => {
  const entries = [entry('hard', { dryRun: true }), entry('soft', { dryRun: true, taints: [soft] })];
  const outcomes = ({ dryRuns }) => dryRuns.map(({ outcome, isWorrying }) => `${outcome} ${isWorrying}`);
  const gaps = { Node: { type: 'partial', detail: 'some are missing', namespaces: [] } };
  expect(outcomes(historyOf([named('a')], entries, { gaps }))).toEqual(['Unknown false', 'Unknown false']);
  const whole = historyOf([named('a')], entries);
  expect(outcomes(whole)).toEqual(['NodeDeleted true', 'NodeDeleted false']);
  expect(describeDryRuns(whole.dryRuns, NOW)).toBe(
    'In the last 1m a dry run would have made 2 removals (nodes since: 2 deleted), and 1 may have been WRONG: hard.',
  );
});

const anew = [hardTaint(NOW)];
// Each step is the minutes from now, and the node's taints then; or null once it is deleted.
test.each([
  [
    'a dry run: freed, and soon deleted',
    true,
    [
      [0, []],
      [30, null],
    ],
    'NodeDeleted',
  ],
  [
    'a dry run: freed, and deleted much later',
    true,
    [
      [0, []],
      [90, null],
    ],
    'TaintGone',
  ],
  [
    'a dry run: freed, and scaled down anew',
    true,
    [
      [0, []],
      [20, anew],
      [21, null],
    ],
    'TaintReplaced',
  ],
  [
    'a dry run: live, and deleted',
    true,
    [
      [0, [hard], 'live'],
      [200, null],
    ],
    'NodeDeleted',
  ],
  [
    'a dry run: live, and then quiet again',
    true,
    [
      [0, [hard], 'live'],
      [40, [hard]],
    ],
    'TurnedLive',
  ],
  [
    'a dry run: live, freed, and deleted',
    true,
    [
      [0, [hard], 'live'],
      [5, []],
      [200, null],
    ],
    'TurnedLive',
  ],
  [
    'a removal: shown late by the watch, and soon deleted',
    false,
    [
      [0, [hard]],
      [30, null],
    ],
    'NodeDeleted',
  ],
  [
    'a removal: scaled down anew',
    false,
    [
      [20, anew],
      [21, null],
    ],
    'TaintReplaced',
  ],
  ['a removal: deleted much later', false, [[90, null]], undefined],
])('%s', (_, dryRun, steps, fate) => {
  let current = entry('a', { dryRun });
  for (const [minutes, taints, verdict] of steps) {
    const seen = taints ? viewOf([named('a', { taints })]).get('Node', 'a') : undefined;
    const grounds = { reason: 'DeleteAccepted' };
    const judgements = verdict ? [{ node: seen, taint: hard, verdict, grounds, ...grounds }] : [];
    current = followed(current, { node: seen, judgements, now: NOW + minutes * MINUTE, isWatched: true });
  }
  expect(current.fate?.type).toBe(fate);
});
