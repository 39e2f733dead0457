import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlay } from '../../../src/cluster/overlay.ts';
import { ClusterStore } from '../../../src/cluster/store.ts';
import { membersOf } from '../../../src/groups/members.ts';
import { OPENSHIFT } from '../../support/machines.ts';

const GROUPS = ['a', 'b', 'c'].map((name) => ({ id: `MachineSet/machines/${name}`, registered: undefined }));

const nodeOf = (index, set, version = '') => ({
  metadata: {
    name: `node-${index}`,
    labels: { version, ...(set === 'pool' && { 'karpenter.sh/nodepool': 'pool' }) },
    annotations: { [`${OPENSHIFT}/machine`]: `machines/${set}-${index}` },
  },
});

test('the groups that are mended after each change are those that a new sorting gives', () => {
  const [index, set] = [fc.nat(5), fc.constantFrom('a', 'b', 'c', 'stray', 'pool')];
  const change = fc.record({ type: fc.constantFrom('put', 'put', 'remove', 'read', 'forget'), index, set, owner: set });
  const holds = (rounds) => {
    const store = new ClusterStore();
    for (const changes of rounds) {
      for (const { type, index, set, owner } of changes) {
        const machine = { name: `${set}-${index}`, namespace: 'machines', uid: '' };
        if (type === 'put') store.add('Node', nodeOf(index, set, owner));
        if (type === 'remove') store.remove('Node', nodeOf(index, set));
        if (type === 'read') store.put('Machine', { ...machine, state: 'found', owner });
        if (type === 'forget') store.remove('Machine', { metadata: machine });
      }
      expect(membersOf(GROUPS, store)).toEqual(membersOf(GROUPS, overlay(store, {})));
    }
  };
  const rounds = fc.array(fc.array(change, { maxLength: 4 }), { minLength: 30, maxLength: 30 });
  fc.assert(fc.property(rounds, holds), { seed: 1 });
});

test('a group in which no node has changed keeps its list', () => {
  const store = new ClusterStore();
  for (const [index, set] of ['a', 'b', 'a', 'b'].entries()) store.add('Node', nodeOf(index, set));
  const lists = () => GROUPS.slice(0, 2).map(({ id }) => membersOf(GROUPS, store).get(id));
  const [, before] = lists();
  store.remove('Node', nodeOf(0, 'a'));
  const [changed, after] = lists();
  expect([changed, after].map((nodes) => nodes.map(({ name }) => name))).toEqual([['node-2'], ['node-1', 'node-3']]);
  expect(after).toBe(before);
});
