// The workloads of a live cluster, and what tells why one has not created its pods.

import { groupBy } from '../api/group-by.ts';
import type { ClusterView } from '../cluster/view.ts';
import { type Family, familiesIn } from '../explain/workloads/family.ts';
import { predecessorIn } from '../explain/workloads/series.ts';
import { shortfallsOf } from '../explain/workloads/shortfall.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Collection } from '../kube/list.ts';
import { RESOURCES, WORKLOAD_KINDS } from '../resources/kinds.ts';
import { BackgroundReader } from './background-reader.ts';
import { readAllOfAdmission } from './read-admission.ts';
import { collectionPath, JSON_PAGE_SIZE } from './resources.ts';

/** An undefined namespace means all. */
export function refusalEvents(namespace?: string): Collection {
  return {
    path: collectionPath('Event', namespace),
    query: { fieldSelector: 'reason=FailedCreate' },
    pageSize: JSON_PAGE_SIZE,
  };
}

/** The reader holds the families and their FailedCreate events already. */
export async function readAroundShortfalls(
  reader: BackgroundReader,
  families: Iterable<Family>,
  view: ClusterView,
): Promise<void> {
  const shortfalls = [...families].flatMap((family) => shortfallsOf(family, view, reader.store));
  const reads = [...groupBy(shortfalls, ({ family }) => family.namespace)].flatMap(([namespace, own]) => {
    const starting = own.flatMap((one) => predecessorIn(one) ?? []).filter(({ startingSpec }) => startingSpec);
    const hasSuspendedJob = own.some(({ maker }) => maker.kind === 'Job' && maker.demand.isSuspended);
    return [
      reader.list('ResourceQuota', { path: collectionPath('ResourceQuota', namespace) }),
      reader.list('LimitRange', { path: collectionPath('LimitRange', namespace) }),
      reader.eventsOfPods(starting, namespace, view),
      hasSuspendedJob && reader.custom('Workload', namespace),
    ];
  });
  await Promise.all(reads);
}

/** Where a workload lacks pods with no refusal on record, its nodes may be turning them away. */
export async function readFailedPods(
  reader: BackgroundReader,
  families: Iterable<Family>,
  view: ClusterView,
): Promise<void> {
  const shortfalls = [...families].flatMap((family) => shortfallsOf(family, view, reader.store));
  const silent = shortfalls.filter(({ refusal, maker }) => !refusal && !maker.demand.isSuspended);
  const failedIn = (where: string): Collection => ({
    path: collectionPath('Pod', where),
    query: { fieldSelector: 'status.phase=Failed' },
    protobuf: RESOURCES.Pod.schema.decoder,
  });
  const namespaces = new Set(silent.map(({ family }) => family.namespace));
  await Promise.all([...namespaces].map((where) => reader.list('Pod', failedIn(where))));
}

/** Every workload in the namespace, or in all. `ownNamespace` is where to look if they cannot be listed everywhere. */
export async function readWorkloads(
  client: KubeClient,
  namespace: string | undefined,
  ownNamespace: string | undefined,
): Promise<BackgroundReader> {
  const reader = new BackgroundReader(client, false);
  const read = (kind: (typeof WORKLOAD_KINDS)[number] | 'Event'): Promise<void> => {
    const protobuf = RESOURCES[kind].schema.decoder;
    const collectionIn = (where: string | undefined): Collection =>
      kind === 'Event' ? refusalEvents(where) : { path: collectionPath(kind, where), protobuf };
    return reader.listOrFallBack(kind, collectionIn, namespace, namespace === undefined ? ownNamespace : undefined);
  };
  await Promise.all([...WORKLOAD_KINDS, 'Event' as const].map(read));
  return reader;
}

/** For a snapshot. */
export async function readAllWorkloads(
  client: KubeClient,
  view: ClusterView,
  ownNamespace: string,
): Promise<ClusterView> {
  const reader = await readWorkloads(client, undefined, ownNamespace);
  const families = [...familiesIn(view, reader.store, undefined).values()];
  await Promise.all([readFailedPods(reader, families, view), reader.queueEntries(undefined)]);
  await readAroundShortfalls(reader, families, view);
  await readAllOfAdmission(reader, ownNamespace);
  return reader.store;
}
