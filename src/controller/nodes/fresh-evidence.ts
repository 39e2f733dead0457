// A watch can be behind, or frozen without our knowing yet. So just before a removal the evidence is read again.
import type { ApiObject } from '../../cluster/identity.ts';
import { machineNamedBy } from '../../cluster/machine.ts';
import type { Node } from '../../cluster/node.ts';
import { ClusterStore } from '../../cluster/store.ts';
import { listAll } from '../../kube/list.ts';
import { readMachine } from '../../live/machines.ts';
import { collectionPath, relevantObjects, UNFINISHED_PODS } from '../../live/resources.ts';
import { removedAnnotation } from '../../taints/annotations.ts';
import type { LeaderContext } from '../context.ts';
import type { Ledger } from './ledger.ts';

async function readPods(fresh: ClusterStore, node: Node, { client, tenure }: LeaderContext): Promise<void> {
  // From the API server's cache, which is indexed by node. A read from etcd would scan every pod in the cluster.
  const query = { fieldSelector: `spec.nodeName=${node.name},${UNFINISHED_PODS}`, resourceVersion: '0' };
  const { items } = await client.get<{ items: ApiObject[] | null }>(collectionPath('Pod'), {
    query,
    signal: tenure.signal,
  });
  for (const pod of items ?? []) fresh.add('Pod', pod);
}

async function readEvents(
  fresh: ClusterStore,
  node: Node,
  { client, store, policies, tenure }: LeaderContext,
): Promise<void> {
  const ofPods = store.podsOn(node.name).map(({ namespace }) => namespace);
  const add = (event: ApiObject): void => {
    try {
      fresh.add('Event', event);
    } catch {
      // The watch skips it too, and logs that. Every removal reads these lists, so one bad event would stop them all.
    }
  };
  const read = (namespace: string): Promise<unknown> =>
    listAll(client, relevantObjects('Event', namespace), add, tenure.signal);
  await Promise.all([...new Set(['default', ...policies.policy.autoscaler.namespaces, ...ofPods])].map(read));
}

/** The node's pods, its events and its Machine, as they are now. */
export async function readFreshEvidence(node: Node, context: LeaderContext): Promise<ClusterStore> {
  const { client, store } = context;
  const fresh = new ClusterStore();
  const reference = machineNamedBy(node);
  const [machine] = await Promise.all([
    reference && readMachine(client, reference),
    readPods(fresh, node, context),
    readEvents(fresh, node, context),
  ]);
  if (machine) for (const each of [fresh, store]) each.put('Machine', machine);
  return fresh;
}

/** Every node's record of removals, for a leader whose watch may have missed the last leader's. */
export async function readRemovals(ledger: Ledger, { client, tenure }: LeaderContext): Promise<void> {
  const note = ({ metadata: { uid = '', annotations = {} } = {} }: ApiObject): void =>
    ledger.noteRemovals(uid, removedAnnotation.read({ annotations }) ?? []);
  await listAll(client, relevantObjects('Node'), note, tenure.signal);
}

/** A pod that is gone, and that the watch still shows, may have been evicted. Only the watch can tell. */
export function assertWatchIsCurrent(fresh: ClusterStore, node: Node, { store }: LeaderContext): void {
  const present = new Set(fresh.podsOn(node.name).map(({ uid }) => uid));
  const gone = store.podsOn(node.name).find(({ uid }) => !present.has(uid));
  if (gone) throw new Error(`pod ${gone.namespace}/${gone.name} has left the node, and the watch has yet to say why`);
  for (const kind of ['Node', 'Pod', 'Event'] as const) fresh.setGap(kind, store.gap(kind));
}
