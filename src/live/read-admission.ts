// What the API server consults before it lets a pod in, and what else a trial of manifests needs.

import type { ClusterView } from '../cluster/view.ts';
import type { Manifest } from '../explain/what-if/manifest.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Policy } from '../policy/schema.ts';
import { RESOURCES, WORKLOAD_KINDS } from '../resources/kinds.ts';
import { BackgroundReader } from './background-reader.ts';
import { readSupply, supplyWants, withSupply } from './read-supply.ts';
import { collectionPath } from './resources.ts';

const ADMISSION_KINDS = ['ResourceQuota', 'LimitRange', 'PriorityClass'] as const;

/** For a snapshot, which may be asked about any manifest. `reader` has those of the namespaces where something is stuck. */
export async function readAllOfAdmission(reader: BackgroundReader, ownNamespace: string): Promise<void> {
  const { store } = reader;
  const read = async (kind: (typeof ADMISSION_KINDS)[number] | 'RuntimeClass'): Promise<void> => {
    const earlier = store.gap(kind);
    await reader.listOrFallBack(kind, (where) => ({ path: collectionPath(kind, where) }), undefined, ownNamespace);
    if (earlier && store.gap(kind)) store.setGap(kind, earlier);
  };
  await Promise.all([...ADMISSION_KINDS, 'RuntimeClass' as const].map(read));
}

/** The workloads of the manifests' namespaces are among it, since some may be replaced. */
export async function readForManifest(
  client: KubeClient,
  { view, policy, now }: { readonly view: ClusterView; readonly policy: Policy; readonly now: number },
  { workloads }: Manifest,
): Promise<ClusterView> {
  const reader = new BackgroundReader(client, false);
  const namespaces = [...new Set(workloads.map(({ namespace }) => namespace))];
  const runtimeClasses = new Set(workloads.flatMap(({ spec }) => spec.runtimeClassName || []));
  const [supply] = await Promise.all([
    readSupply(client, view, supplyWants(view, policy, now, false)),
    ...[...ADMISSION_KINDS, ...WORKLOAD_KINDS].flatMap((kind) =>
      (RESOURCES[kind].namespaced ? namespaces : [undefined]).map((where) =>
        reader.list(kind, { path: collectionPath(kind, where), protobuf: RESOURCES[kind].schema.decoder }),
      ),
    ),
    ...[...runtimeClasses].map((name) => reader.object('RuntimeClass', name)),
  ]);
  return withSupply(reader.store, supply);
}
