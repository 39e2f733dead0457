import { expect, test } from 'vitest';
import { ClusterStore } from '../../../../src/cluster/store.ts';
import { Ledger } from '../../../../src/controller/nodes/ledger.ts';
import { HARD, HOUR, iso, MINUTE, node } from '../../../support/objects.ts';

test('a record dated in the future spends no budget, unless clocks that differ explain it', () => {
  const now = Date.parse('2026-03-01T12:00:00Z');
  const store = new ClusterStore();
  const ledger = new Ledger(store, { now: () => now });
  store.onChange((change) => ledger.observe(change));
  const record = (at) => ({ key: HARD, value: '1', effect: 'NoSchedule', at: iso(at), reason: '', uncordoned: false });
  const records = [now - MINUTE, now + MINUTE, now + HOUR].map(record);
  store.add('Node', node('a', { annotations: { 'taintwarden.io/removed': JSON.stringify(records) } }));
  expect(ledger.removalsSince(0).map(({ at }) => at)).toEqual([now - MINUTE, now + MINUTE]);
});
