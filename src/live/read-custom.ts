// Lists custom resources. Nothing that goes wrong with them is a failure, since every answer can do without.

import type { ApiObject } from '../api/identity.ts';
import { combinedGap, describeMalformed, malformedGap, projectChecked } from '../cluster/malformed.ts';
import type { ClusterStore } from '../cluster/store.ts';
import type { Gap } from '../cluster/view.ts';
import { ApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/list.ts';
import { DEVICE_KINDS, DISCOVERED_KINDS, type Kind, RESOURCES, type RecordOf } from '../resources/kinds.ts';
import { groupsOf } from '../resources/resource.ts';
import { collectionPath, JSON_PAGE_SIZE } from './resources.ts';
import { failedListGap, oneNamespaceGap, ServedApis } from './served-apis.ts';

export interface CustomList<K extends Kind> {
  readonly kind: K;
  readonly group: string;
  readonly namespace?: string;
  readonly labelSelector?: string;
}

/** Undefined if the list was whole. */
export async function visitCustom<K extends Kind>(
  client: KubeClient,
  apis: ServedApis,
  { kind, group, namespace, labelSelector }: CustomList<K>,
  visit: (record: RecordOf<K>) => void,
): Promise<Gap | 'not-served' | undefined> {
  const malformed: string[] = [];
  const take = (object: ApiObject): void => {
    try {
      visit(projectChecked(kind, object));
    } catch (error) {
      malformed.push(describeMalformed(kind, object, error));
    }
  };
  try {
    const api = await apis.find(kind, group);
    if (!api) return 'not-served';
    await listAll(
      client,
      {
        path: collectionPath({ kind, api }, namespace),
        query: { labelSelector },
        // From etcd, the API server would decode thousands of Machines to pick out a few.
        fromCache: labelSelector !== undefined,
        pageSize: JSON_PAGE_SIZE,
        isDispensable: true,
      },
      take,
    );
    return malformedGap(malformed);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 404 ? 'not-served' : failedListGap(`${RESOURCES[kind].plural}.${group}`, error);
  }
}

/** `namespace` is where to look for device claims, if they cannot be listed everywhere. */
export async function readDiscoveredKinds(store: ClusterStore, client: KubeClient, namespace: string): Promise<void> {
  const apis = new ServedApis(client);
  const read = async (kind: Kind, namespace?: string): Promise<Gap | undefined> => {
    const outcomes = await Promise.all(
      groupsOf(RESOURCES[kind]).map((group) =>
        visitCustom(client, apis, { kind, group, namespace }, (one) => store.put(kind, one)),
      ),
    );
    return combinedGap(outcomes.filter((outcome) => outcome !== 'not-served'));
  };
  const readKind = async (kind: Kind): Promise<void> => {
    const gap = await read(kind);
    const mayBeOwn = gap?.type === 'unreadable' && DEVICE_KINDS.includes(kind) && RESOURCES[kind].namespaced;
    store.setGap(kind, mayBeOwn && !(await read(kind, namespace)) ? oneNamespaceGap(kind, namespace) : gap);
  };
  await Promise.all(DISCOVERED_KINDS.map(readKind));
}
