// Starts the pods that the scheduler binds, and ends those that are evicted.
import { sleep } from '../support/wait.ts';

/** Milliseconds from a pod's eviction to its exit, whatever its grace. */
export const EXITS_AFTER = 'conformance.example/exits-after';
export const READY = { type: 'Ready', status: 'True' };

/** Returns the pods, by name. */
export function startKubelets(cluster, mirrors) {
  async function end(pod) {
    await sleep(Number(pod.metadata.annotations?.[EXITS_AFTER] ?? 0), undefined, { ref: false });
    if (pod.metadata.finalizers) await cluster.insist((api) => api.setStatus(pod, { phase: 'Succeeded' }), 404);
    await cluster.remove(pod);
  }

  return mirrors.follow('/api/v1/namespaces/default/pods', async (pod, before) => {
    if (!pod || !before) return;
    if (pod.spec.nodeName && !before.spec.nodeName) {
      const conditions = [...pod.status.conditions, READY];
      await cluster.insist((api) => api.setStatus(pod, { phase: 'Running', conditions }), 404);
    }
    if (pod.metadata.deletionTimestamp && !before.metadata.deletionTimestamp) await end(pod);
  });
}
