import { expect, test } from 'vitest';
import { ClusterStore } from '../../../../src/cluster/store.ts';
import { Board } from '../../../../src/controller/nodes/board.ts';
import { DEFAULT_POLICY } from '../../../../src/policy/schema.ts';
import { HOUR, hardTaint, node } from '../../../support/objects.ts';

test('a dry run remembers a rehearsal while it spends the budget or its taint stays, and no longer', () => {
  const clock = { time: 1000 * HOUR, now: () => clock.time };
  const store = new ClusterStore();
  const ledger = { removals: { recent: () => [] } };
  const board = new Board({ store, clock, policies: { policy: DEFAULT_POLICY } }, ledger, {});
  for (const name of ['stays', 'deleted', 'untainted']) {
    store.add('Node', node(name, { taints: [hardTaint(0)] }));
    board.rehearse({ node: store.get('Node', name), taint: hardTaint(0) });
  }
  store.remove('Node', node('deleted'));
  store.add('Node', node('untainted'));
  expect(board.gateContext().removals).toHaveLength(3);
  clock.time += HOUR;
  expect(board.gateContext().removals).toHaveLength(1);
});
