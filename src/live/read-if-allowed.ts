// Reads that a user may lack the right to, where a command can do without.
import type { V1ConfigMap } from '@kubernetes/client-node';
import { hasStatus } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { type Collection, listAll } from '../kube/list.ts';
import { objectPath, objectsNamed } from './resources.ts';

/** False if the user may not list them. */
export async function visitIfAllowed<T>(
  client: KubeClient,
  collection: Collection,
  visit: (item: T) => void,
): Promise<boolean> {
  try {
    await listAll(client, collection, visit);
    return true;
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}

export async function listIfAllowed<T>(client: KubeClient, collection: Collection): Promise<T[] | undefined> {
  const items: T[] = [];
  return (await visitIfAllowed<T>(client, collection, (item) => items.push(item))) ? items : undefined;
}

/** The controller may list its ConfigMaps by name but not get them, and for many people it is the other way round. */
export async function readConfigMap(
  client: KubeClient,
  name: string,
  namespace: string,
): Promise<V1ConfigMap | 'refused' | undefined> {
  const listed = await listIfAllowed<V1ConfigMap>(client, objectsNamed('ConfigMap', name, namespace));
  if (listed) return listed[0];
  try {
    return await client.find<V1ConfigMap>(objectPath('ConfigMap', name, namespace));
  } catch (error) {
    if (hasStatus(error, 403)) return 'refused';
    throw error;
  }
}
