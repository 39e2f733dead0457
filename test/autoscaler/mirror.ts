// The simulated parts of the cluster react to what they watch, as the real ones do.
import { sleep } from '../support/wait.ts';

/** `follow` keeps a collection by name. An error in a reaction is kept in `errors`, and fails the run. */
export function mirrorsOf(api) {
  const errors = [];
  let stopped = false;
  const report = (error) => stopped || errors.push(error.message);

  async function keepUp(path, version, apply) {
    while (!stopped) {
      for await (const { type, object } of api.watch(path, version)) {
        if (type === 'ERROR') throw new Error(`the watch of ${path} broke: ${object.message}`);
        version = object.metadata.resourceVersion;
        apply(type, object);
      }
      await sleep(100);
    }
  }

  return {
    errors,
    async follow(path, react = async () => {}) {
      const objects = new Map();
      const { metadata } = await api.get(path);
      keepUp(path, metadata.resourceVersion, (type, object) => {
        const before = objects.get(object.metadata.name);
        if (type === 'DELETED') objects.delete(object.metadata.name);
        else objects.set(object.metadata.name, object);
        react(objects.get(object.metadata.name), before).catch(report);
      }).catch(report);
      return objects;
    },
    stop() {
      stopped = true;
    },
  };
}
