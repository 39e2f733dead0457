// Cluster API's controllers and the cloud behind them: a marked Machine goes once its MachineSet is scaled down.
import { CLUSTER_API, machine, serveMachines } from '../support/machines.ts';

const MACHINES = `/apis/${CLUSTER_API}/v1beta1/namespaces/default/machines`;
const MACHINE_SETS = `/apis/${CLUSTER_API}/v1beta1/namespaces/default/machinesets`;
const SET_LABEL = `${CLUSTER_API}/set-name`;
const sizeKey = (bound) => `${CLUSTER_API}/cluster-api-autoscaler-node-group-${bound}-size`;

export const providerId = (name) => `simulated:///${name}`;

export async function serveClusterApi(api) {
  await serveMachines(api, CLUSTER_API);
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  await serveMachines(api, CLUSTER_API, { kind: 'MachineSet', subresources: { scale } });
}

function machineSet(name, size, autoscaled) {
  const annotations = { [sizeKey('min')]: String(size), [sizeKey('max')]: String(size + 1) };
  return {
    apiVersion: `${CLUSTER_API}/v1beta1`,
    kind: 'MachineSet',
    metadata: { name, namespace: 'default', ...(autoscaled && { annotations }) },
    spec: { replicas: size, selector: { matchLabels: { [SET_LABEL]: name } }, template: { spec: {} } },
    status: { replicas: size },
  };
}

function machineOf(name, { apiVersion, kind, metadata }) {
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  const labels = { [SET_LABEL]: metadata.name };
  return {
    ...machine(name, { group: CLUSTER_API, labels, ownerReferences, finalizers: [`${CLUSTER_API}/machine`] }),
    spec: { providerID: providerId(name) },
    status: { phase: 'Running', nodeRef: { kind: 'Node', name } },
  };
}

/** A Machine has the name of its Node. `deletions` holds `{ acceptedAt, goneAt, podsKilled }` by that name. */
export async function startCloud(cluster, mirrors, pods) {
  const deletions = new Map();
  const groups = new Map();
  const patch = (target, change) => cluster.insist((api) => api.patch(target, change), 404);

  async function terminate(name, linger) {
    const deletion = { acceptedAt: Date.now() };
    deletions.set(name, deletion);
    await cluster.remove(`${MACHINES}/${name}`);
    await patch(`${MACHINES}/${name}`, { status: { phase: 'Deleting' } });
    await linger();
    await cluster.remove(`/api/v1/nodes/${name}`);
    const killed = [...pods.values()].filter(({ spec }) => spec.nodeName === name);
    await Promise.all(killed.map(cluster.remove));
    await patch(`${MACHINES}/${name}`, { metadata: { finalizers: null } });
    Object.assign(deletion, { goneAt: Date.now(), podsKilled: killed.map(({ metadata }) => metadata.name) });
  }

  async function reconcile(setName) {
    if (!groups.has(setName) || !sets.has(setName)) return;
    const { names, linger } = groups.get(setName);
    const running = names.filter((name) => !deletions.has(name));
    const marked = running.filter(
      (name) => machines.get(name)?.metadata.annotations?.[`${CLUSTER_API}/delete-machine`],
    );
    const surplus = Math.max(running.length - sets.get(setName).spec.replicas, 0);
    await Promise.all(marked.slice(0, surplus).map((name) => terminate(name, linger)));
  }

  const machines = await mirrors.follow(MACHINES, (one) => reconcile(one?.metadata.labels[SET_LABEL]));
  const sets = await mirrors.follow(MACHINE_SETS, (one) => reconcile(one?.metadata.name));
  const resize = (name, least, spec?) =>
    patch(`${MACHINE_SETS}/${name}`, { metadata: { annotations: { [sizeKey('min')]: String(least) } }, spec });

  return {
    deletions,

    /** It starts at its minimum size. A deleted machine stays up until the promise from `linger` settles. */
    async addGroup(name, names, { linger, autoscaled }) {
      groups.set(name, { names, linger });
      const set = await cluster.create(machineSet(name, names.length, autoscaled));
      await Promise.all(names.map((machineName) => cluster.create(machineOf(machineName, set))));
    },

    setMinimum: (name, least) => resize(name, least),

    /** A scale-up for which the cloud has no capacity, so that the group's target equals its nodes again. */
    regrow(name) {
      const replicas = groups.get(name).names.length;
      return resize(name, replicas, { replicas });
    },
  };
}
