import { expect, test } from 'vitest';
import { RemovalRecords } from '../../../../src/controller/nodes/removal-records.ts';
import { DEFAULT_POLICY } from '../../../../src/policy/schema.ts';
import { HARD, HOUR, MINUTE } from '../../../support/objects.ts';

const START = Date.parse('2026-03-01T12:00:00Z');
const record = (at) => ({ key: HARD, value: '1', effect: 'NoSchedule', at, reason: '', uncordoned: false });

test('a record dated in the future spends no budget, unless clocks that differ explain it', () => {
  const records = new RemovalRecords({ now: () => START }, { policy: DEFAULT_POLICY });
  records.note('a', [START - MINUTE, START + MINUTE, START + HOUR].map(record));
  expect(records.recent().map(({ at }) => at)).toEqual([START - MINUTE, START + MINUTE]);
});

test('a standby, which never asks for them, keeps only those of the last day', () => {
  let now = START;
  const records = new RemovalRecords({ now: () => now }, { policy: DEFAULT_POLICY });
  for (; now < START + 1000 * HOUR; now += HOUR) records.note(`node-${now}`, [record(now)]);
  expect(records.size).toBe(25);
});
