// The incidents under test/fixtures/scenarios, and how to stage objects on a real cluster.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { projectRoot } from './programs.ts';

export const scenarioPath = (name) => join(projectRoot, 'test/fixtures/scenarios', `${name}.yaml`);
export const scenarioObjects = (name) => parse(readFileSync(scenarioPath(name), 'utf8'), { maxAliasCount: -1 }).items;

/** Creates objects in order, with real owner UIDs and with their status, and returns them as stored. */
export async function stage(api, objects) {
  const created = [];
  for (const original of objects) {
    const object = structuredClone(original);
    delete object.metadata.uid;
    for (const owner of object.metadata.ownerReferences ?? []) {
      const stored = created.find(({ kind, metadata }) => kind === owner.kind && metadata.name === owner.name);
      owner.uid = stored?.metadata.uid ?? owner.uid;
    }
    const stored = await api.create(object);
    // Only a Node can be created with its status.
    created.push(object.status && object.kind !== 'Node' ? await api.setStatus(stored, object.status) : stored);
  }
  return created;
}

/** Empties a collection, such as /api/v1/nodes, without waiting for kubelets or controllers. */
export async function deleteAll(api, path) {
  const { apiVersion, kind, items } = await api.get(path);
  const remove = async ({ metadata }) => {
    const object = { apiVersion, kind: kind.replace(/List$/, ''), metadata };
    try {
      if (metadata.finalizers) await api.patch(object, { metadata: { finalizers: null } });
      await api.delete(object);
    } catch (error) {
      if (error.status !== 404) throw error;
    }
  };
  await Promise.all(items.map(remove));
}
