import type { V1APIGroupList } from '@kubernetes/client-node';
import type { ApiObject } from '../api/identity.ts';
import type { KubeClient } from '../kube/client.ts';
import { type Machine, type MachineReference, projectMachine } from '../resources/machine.ts';
import { messageOf } from '../text/input-error.ts';
import { objectPath } from './resources.ts';

export async function readMachine(client: KubeClient, { group, namespace, name }: MachineReference): Promise<Machine> {
  const identity = { name, namespace, uid: '' };
  try {
    // Only discovery can tell: an API that is not served answers 403, not 404, to a caller without the right.
    const { groups } = await client.get<V1APIGroupList>('/apis');
    const served = groups.find((one) => one.name === group);
    if (!served) return { ...identity, state: 'not-served' };
    // The best version comes first, but need not hold the kind: OpenShift prefers v1, and has its Machines in v1beta1.
    for (const { version } of served.versions) {
      const path = objectPath({ kind: 'Machine', api: { group, version } }, name, namespace);
      const machine = await client.find<ApiObject>(path);
      if (machine?.metadata?.name === name) return projectMachine(machine);
    }
    return { ...identity, state: 'missing' };
  } catch (error) {
    return { ...identity, state: 'unreadable', why: messageOf(error) };
  }
}
