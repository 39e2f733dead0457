// One read of a live cluster, for the commands. What the user may not read becomes a gap, not a failure.
import type { ApiObject } from '../cluster/identity.ts';
import { machineNamedBy } from '../cluster/machine.ts';
import { findTaint } from '../cluster/node.ts';
import { ClusterStore } from '../cluster/store.ts';
import { HARD_TAINT } from '../cluster/well-known.ts';
import { hasStatus } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/list.ts';
import type { Policy } from '../policy/schema.ts';
import { readMachine } from './machines.ts';
import { objectPath, RESOURCES, relevantObjects, type ServedKind, WATCHED_KINDS } from './resources.ts';

/** False if the user may not read them. */
async function readInto(
  store: ClusterStore,
  client: KubeClient,
  kind: ServedKind,
  namespace?: string,
): Promise<boolean> {
  try {
    await listAll<ApiObject>(client, relevantObjects(kind, namespace), (object) => store.add(kind, object));
    return true;
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}

async function readKind(store: ClusterStore, client: KubeClient, kind: ServedKind, namespace: string): Promise<void> {
  if (await readInto(store, client, kind)) return;
  const { plural, namespaced } = RESOURCES[kind];
  if (namespaced && (await readInto(store, client, kind, namespace))) {
    store.setGap(kind, {
      type: 'partial',
      detail: `you may list ${plural} in ${namespace}, but not in every namespace`,
      namespaces: [namespace],
      denied: true,
    });
  } else {
    store.setGap(kind, { type: 'unreadable', detail: `you may not list ${plural}` });
  }
}

async function readStatus(store: ClusterStore, client: KubeClient, name: string, namespace: string): Promise<void> {
  try {
    const status = await client.find<ApiObject>(objectPath('ConfigMap', name, namespace));
    if (status) store.add('ConfigMap', status);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    store.setGap('ConfigMap', { type: 'unreadable', detail: `you may not read the ConfigMap ${namespace}/${name}` });
  }
}

/** `namespace` is where to look for a kind that the user may not list everywhere. */
export async function readCluster(
  client: KubeClient,
  { autoscaler }: Policy,
  namespace: string,
): Promise<ClusterStore> {
  const store = new ClusterStore();
  await Promise.all([
    ...WATCHED_KINDS.map((kind) => readKind(store, client, kind, namespace)),
    ...autoscaler.namespaces.map((home) => readStatus(store, client, autoscaler.statusConfigMap, home)),
  ]);
  for (const node of store.list('Node')) {
    const reference = findTaint(node, HARD_TAINT) && machineNamedBy(node);
    if (reference) store.put('Machine', await readMachine(client, reference));
  }
  return store;
}
