// How everyone but the controller writes: straight to the API server, and again until it answers.
import { randomUUID } from 'node:crypto';
import { eventually } from '../support/wait.ts';

/** Each of our writes to a Node changes this annotation, so any other write is the controller's. */
export const STAMP = 'chaos.example/write';

export function clusterOf(plane) {
  /** Undefined where the API server answers with one of the `accepted` refusals. */
  const insist = (call, ...accepted) =>
    eventually(
      () =>
        call(plane.api).catch((error) => {
          if (!accepted.includes(error.status)) throw error;
        }),
      { timeout: 300_000, interval: 150 },
    );
  const readNode = (name) => insist((api) => api.get(`/api/v1/nodes/${name}`), 404);

  return {
    insist,
    readNode,
    remove: (object) => insist((api) => api.delete(object), 404),

    async create(object) {
      const created = await insist((api) => api.create(object), 409);
      if (object.kind === 'Pod') await insist((api) => api.setStatus(object, object.status));
      return created ?? insist((api) => api.get(object));
    },

    /** `change` edits the Node in place, or returns false to leave it. Undefined if nothing was written. */
    editNode: (name, manager, change) =>
      insist(async (api) => {
        const node = await api.get(`/api/v1/nodes/${name}`);
        node.spec.taints ??= [];
        node.metadata.annotations = { ...node.metadata.annotations, [STAMP]: randomUUID() };
        if (change(node) === false) return undefined;
        // An earlier try may have landed just as the API server went down.
        node.spec.taints = node.spec.taints.filter(
          ({ key }, at, all) => all.findIndex((one) => one.key === key) === at,
        );
        return api.replace(node, { manager });
      }, 404),
  };
}
