// Takes back what the controller wrote, for an uninstall.
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { identityOf, qualifiedName } from '../api/identity.ts';
import { ACTIVITY, DIAGNOSIS, REMOVED, VERDICT } from '../api/well-known.ts';
import { hasStatus } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { retryingConflicts } from '../kube/conflicts.ts';
import { listAll } from '../kube/list.ts';
import { projectNode } from '../resources/node.ts';
import { type AnnotationChanges, liftFence } from '../taints/plan.ts';
import { nodePatch } from './node-patch.ts';
import { collectionPath, objectPath } from './resources.ts';

export interface CleanupOptions {
  readonly annotations: boolean;
  readonly dryRun: boolean;
  onCleared(object: string, keys: readonly string[]): void;
}

function leftOn(object: V1Node, { annotations }: CleanupOptions): AnnotationChanges {
  const node = projectNode(object);
  // The hold annotation is a person's, and stays.
  const records = annotations ? [VERDICT, REMOVED, ACTIVITY].filter((key) => key in node.annotations) : [];
  return { ...liftFence(node), ...Object.fromEntries(records.map((key) => [key, null])) };
}

async function cleanNode(client: KubeClient, name: string, options: CleanupOptions): Promise<void> {
  const path = objectPath('Node', name);
  const node = await client.find<V1Node>(path);
  const annotations = node ? leftOn(node, options) : {};
  if (!node || Object.keys(annotations).length === 0) return;
  try {
    if (!options.dryRun) await client.mergePatch(path, nodePatch(node, { annotations, removals: [] }));
    options.onCleared(`node ${name}`, Object.keys(annotations));
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
}

async function cleanPods(client: KubeClient, { dryRun, onCleared }: CleanupOptions): Promise<void> {
  const pods: ReturnType<typeof identityOf>[] = [];
  await listAll<V1Pod>(client, { path: collectionPath('Pod') }, (pod) => {
    if (pod.metadata?.annotations?.[DIAGNOSIS] !== undefined) pods.push(identityOf(pod));
  });
  for (const pod of pods) {
    try {
      const patch = { metadata: { annotations: { [DIAGNOSIS]: null } } };
      if (!dryRun) await client.mergePatch(objectPath('Pod', pod.name, pod.namespace), patch);
      onCleared(`pod ${qualifiedName(pod)}`, [DIAGNOSIS]);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }
}

export async function cleanUp(client: KubeClient, options: CleanupOptions): Promise<void> {
  const names: string[] = [];
  await listAll<V1Node>(client, { path: collectionPath('Node') }, (node) => {
    if (Object.keys(leftOn(node, options)).length > 0) names.push(identityOf(node).name);
  });
  for (const name of names) await retryingConflicts(() => cleanNode(client, name, options));
  if (options.annotations) await cleanPods(client, options);
}
