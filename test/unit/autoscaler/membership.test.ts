import { expect, test } from 'vitest';
import { Memberships } from '../../../src/autoscaler/membership.ts';
import { CLUSTER_API, machine, namesMachine } from '../../support/machines.ts';
import { node } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const UUID = '0ac3f5b2-1d4e-6f70-8192-a3b4c5d6e7f8';
const GKE = 'https://www.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups';

function groupsOf(own, names, others = []) {
  const view = viewOf([own, ...others]);
  const groups = names.map((name) => ({ name, registered: 2, target: 2, arriving: 0 }));
  return new Memberships(groups, view).of(view.get('Node', own.metadata.name)).map(({ group }) => group.name);
}

test.each([
  ['EKS', node('n', { labels: { 'eks.amazonaws.com/nodegroup': 'web' } }), `eks-web-${UUID}`, `eks-web-large-${UUID}`],
  ['GKE', node('gke-prod-web-1a2b3c4d-x7k2'), `${GKE}/gke-prod-web-1a2b3c4d-grp`, `${GKE}/gke-prod-web-9f8e7d6c-grp`],
  [
    'Azure',
    node('n', {
      providerID: 'azure:///subscriptions/s/virtualMachineScaleSets/AKS-web-12345678-vmss/virtualMachines/3',
    }),
    'aks-web-12345678-vmss',
    'aks-web-87654321-vmss',
  ],
  [
    'AKS, with no providerID',
    node('n', { labels: { 'kubernetes.azure.com/agentpool': 'web' } }),
    'aks-web-12345678-vmss',
    'aks-web2-12345678-vmss',
  ],
  [
    'OpenShift',
    node('n', { annotations: namesMachine('web-a-x7k2p') }),
    'MachineSet/default/web-a',
    'MachineSet/default/web',
  ],
  [
    'Cluster API',
    node('n', { annotations: { ...namesMachine('m', CLUSTER_API), 'cluster.x-k8s.io/owner-name': 'web-5d9f8' } }),
    'MachineDeployment/default/web',
    'MachineDeployment/other/web',
  ],
])('on %s a node is joined to its group, and not to one of a like name', (_, own, group, decoy) => {
  expect(groupsOf(own, [decoy, group])).toEqual([group]);
});

test('a Machine that has been read is believed over its name', () => {
  const owned = machine('web-x', { ownerReferences: [{ kind: 'MachineSet', name: 'batch', controller: true }] });
  const names = ['MachineSet/default/web', 'MachineSet/default/batch'];
  expect(groupsOf(node('n', { annotations: namesMachine('web-x') }), names, [owned])).toEqual([names[1]]);
});

test('a label joins only if it is on as many nodes as the group has', () => {
  const [own, ...others] = ['a', 'b', 'c'].map((name) => node(name, { labels: { pool: 'web' } }));
  expect([0, 1, 2].map((count) => groupsOf(own, ['web', 'batch'], others.slice(0, count)))).toEqual([[], ['web'], []]);
});
