// Where each kind is served, and which of its objects are asked for.
import { apiPath } from '../kube/client.ts';
import type { Collection } from '../kube/list.ts';
import { type BuiltInKind, type Kind, RESOURCES } from '../resources/kinds.ts';
import type { BuiltInApi } from '../resources/resource.ts';

/** A built-in kind, or any other with the group and version in which discovery found it. */
export type Served = BuiltInKind | { readonly kind: Kind; readonly api: BuiltInApi };

/** A page of JSON is parsed whole, and in a relist those of all kinds come on top of a full store. */
export const JSON_PAGE_SIZE = 100;

const kindOf = (served: Served): Kind => (typeof served === 'string' ? served : served.kind);

export function collectionPath(served: Served, namespace?: string): string {
  const { api, plural, namespaced } = RESOURCES[kindOf(served)];
  const { group, version } = typeof served === 'string' ? (api as BuiltInApi) : served.api;
  const base = group === '' ? apiPath('/api', version) : apiPath('/apis', group, version);
  return namespaced && namespace ? apiPath(base, 'namespaces', namespace, plural) : apiPath(base, plural);
}

export function objectPath(served: Served, name: string, namespace?: string): string {
  return apiPath(collectionPath(served, namespace), name);
}

/** A list by name, which a right limited by `resourceNames` allows. */
export function objectsNamed(served: Served, name: string, namespace?: string): Collection {
  return { path: collectionPath(served, namespace), query: { fieldSelector: `metadata.name=${name}` } };
}

/** The objects that the kind's declaration asks for, with all their fields. */
export function relevantObjects(served: Served, namespace?: string): Collection {
  const { reading } = RESOURCES[kindOf(served)];
  if (reading.type === 'by-name') return objectsNamed(served, reading.name, namespace);
  const fieldSelector = reading.type === 'whole' ? reading.fieldSelector : undefined;
  return { path: collectionPath(served, namespace), query: { fieldSelector } };
}

/** The same for a watch, which keeps nothing but records, and so can skip the other fields. */
export function watchedObjects(served: Served): Collection {
  const { reading, schema } = RESOURCES[kindOf(served)];
  const objects =
    'watchesAll' in reading && reading.watchesAll ? { path: collectionPath(served) } : relevantObjects(served);
  return { ...objects, ...(schema.decoder ? { protobuf: schema.decoder } : { pageSize: JSON_PAGE_SIZE }) };
}

/** From the API server's cache, which is indexed by node. A read from etcd would scan every pod in the cluster. */
export function podsOnNode(name: string, ...conditions: readonly string[]): Collection {
  const fieldSelector = [`spec.nodeName=${name}`, ...conditions].join();
  return { path: collectionPath('Pod'), query: { fieldSelector, resourceVersion: '0' }, pageSize: 0 };
}
