// The shipped kustomize base on a real control plane. The controller gets its ServiceAccount's rights, and no more.
import { join } from 'node:path';
import { stringify } from 'yaml';
import { HARD, HOUR, hardTaint, node, runningPod, SOFT } from './objects.ts';
import { startController } from './product.ts';
import { projectRoot } from './programs.ts';
import { deleteAll, stage } from './scenarios.ts';

export const FENCE = 'taintwarden.io/fence';
export const REMOVED = 'taintwarden.io/removed';
export const NO_SCALE_DOWN = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
export const HISTORY_PATH = '/api/v1/namespaces/taintwarden/configmaps/taintwarden-history';
const POLICY_PATH = '/api/v1/namespaces/taintwarden/configmaps/taintwarden-policy';
const POLICY_FLAGS = ['--policy-configmap', 'taintwarden/taintwarden-policy'];

/** A policy with the same timers for both of the autoscaler's taints. */
export function policyWith(rule = {}, rest = {}) {
  const taints = [HARD, SOFT].map((key) => ({ key, confirmFor: '1s', ...rule }));
  return { apiVersion: 'taintwarden.io/v1alpha1', kind: 'Policy', taints, ...rest };
}

/** A node whose hard taint is 45 minutes old, and the pod that proves it orphaned. */
export function orphan(name, { taints = [], taintedAt = Date.now() - 0.75 * HOUR, ...options } = {}) {
  return [
    node(name, { taints: [...taints, hardTaint(taintedAt)], ...options }),
    runningPod(`on-${name}`, name, { since: taintedAt - HOUR }),
  ];
}

export const applyManifests = (plane) => plane.kubectl(['apply', '-k', join(projectRoot, 'manifests/base')]);

export async function install(plane) {
  await applyManifests(plane);
  const token = await plane.serviceAccountToken('taintwarden', 'taintwarden');
  const kubeconfig = plane.kubeconfigFor({ token }, { namespace: 'taintwarden' });
  const controllers = [];
  const getNode = (name) => plane.api.get(`/api/v1/nodes/${name}`);

  const warden = {
    plane,
    token,
    kubeconfig,
    getNode,
    stage: (objects) => stage(plane.api, objects),
    taintKeys: async (name) => ((await getNode(name)).spec.taints ?? []).map(({ key }) => key),
    hasHardTaint: async (name) => (await warden.taintKeys(name)).includes(HARD),
    annotations: async (name) => (await getNode(name)).metadata.annotations ?? {},
    isFenced: async (name) => FENCE in (await warden.annotations(name)),
    annotate: (name, annotations, options?) =>
      plane.api.patch(`/api/v1/nodes/${name}`, { metadata: { annotations } }, options),
    events: (reason) => plane.api.list(`/api/v1/events?fieldSelector=reason=${reason}`),

    setPolicy: (policy) =>
      plane.api.patch(POLICY_PATH, {
        data: { 'policy.yaml': typeof policy === 'string' ? policy : stringify(policy) },
      }),

    async start(args = [], { config = kubeconfig, ...options } = {}) {
      const policy = args.includes('--policy') || args.includes('--policy-configmap') ? [] : POLICY_FLAGS;
      controllers.push(await startController(config, [...policy, ...args], options));
      return controllers.at(-1);
    },

    async reset() {
      await Promise.all(controllers.splice(0).map((controller) => controller.stop()));
      const leases = '/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases';
      for (const path of ['/api/v1/pods', '/api/v1/nodes', '/api/v1/events', leases]) await deleteAll(plane.api, path);
      // An uninstall takes it away.
      await plane.api.patch(HISTORY_PATH, { data: null }).catch((error) => {
        if (error.status !== 404) throw error;
      });
    },
  };
  return warden;
}
