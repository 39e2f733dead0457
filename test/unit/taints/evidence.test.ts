import { expect, test } from 'vitest';
import { ClusterStore } from '../../../src/cluster/store.ts';
import { historyOf } from '../../../src/taints/evidence.ts';
import { autoscalerEvent, autoscalerStatus, HOUR, hardTaint, iso, node, SECOND } from '../../support/objects.ts';

const CREATED = Date.parse('2026-03-01T12:00:00Z');

test.each([
  ['in the second of its creation is about the last node of that name', CREATED, false],
  ['a second later is about this node', CREATED + SECOND, true],
])('a removal that names the node %s', (_, time, deleteAccepted) => {
  const store = new ClusterStore();
  const metadata = { uid: 'second', creationTimestamp: iso(CREATED) };
  store.add('Node', node('a', { metadata, taints: [hardTaint(CREATED)] }));
  const message = 'Scale-down: node a removed with drain';
  store.add('Event', autoscalerEvent(autoscalerStatus('NoCandidates', time), { message, time }));
  const record = store.get('Node', 'a');
  expect(historyOf(store, record, record.taints[0], CREATED + HOUR)).toMatchObject({ deleteAccepted });
});
