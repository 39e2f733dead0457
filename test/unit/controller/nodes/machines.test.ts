import { expect, test } from 'vitest';
import { ClusterStore } from '../../../../src/cluster/store.ts';
import { forgetMachine, refreshMachine } from '../../../../src/controller/nodes/machines.ts';
import { readMachine } from '../../../../src/live/machines.ts';
import { machineNamedBy } from '../../../../src/resources/machine.ts';
import { machine, namesMachine, OPENSHIFT } from '../../../support/machines.ts';
import { node } from '../../../support/objects.ts';

function following() {
  const store = new ClusterStore();
  store.add('Node', node('n', { annotations: namesMachine('n') }));
  const clock = { time: 0, elapsed: () => clock.time };
  const client = { reads: 0, get: async () => ++client.reads && { groups: [] } };
  const [state, context] = [{ name: 'n' }, { store, clock, client }];
  const reference = machineNamedBy(store.get('Node', 'n'));
  return {
    ...context,
    refresh: () => refreshMachine(state, reference, context),
    forget: () => forgetMachine(state, context),
  };
}

test('a Machine is read once in 30 s, however many ask', async () => {
  const { clock, client, refresh } = following();
  await Promise.all([refresh(), refresh()]);
  clock.time = 29_999;
  await refresh();
  expect(client.reads).toBe(1);
  clock.time = 30_000;
  await refresh();
  expect(client.reads).toBe(2);
});

test('none stays in the store once it is forgotten, or if its node goes during the read', async () => {
  const { store, refresh, forget } = following();
  await refresh();
  expect(store.count('Machine')).toBe(1);
  forget();
  const reading = refresh();
  store.remove('Node', node('n'));
  await reading;
  expect(store.count('Machine')).toBe(0);
});

test("a Machine is found although its group's preferred version does not hold Machines", async () => {
  const versions = [{ version: 'v1' }, { version: 'v1beta1' }];
  const client = {
    get: async () => ({ groups: [{ name: OPENSHIFT, versions, preferredVersion: versions[0] }] }),
    find: async (path) => (path.endsWith('/v1beta1/namespaces/default/machines/a') ? machine('a') : undefined),
  };
  const read = (name) => readMachine(client, { group: OPENSHIFT, namespace: 'default', name });
  expect([(await read('a')).state, (await read('b')).state]).toEqual(['found', 'missing']);
});
