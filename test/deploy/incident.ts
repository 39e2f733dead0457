import { expect } from 'vitest';
import { HARD, HOUR, hardTaint, node, pod, runningPod, SOFT, softTaint } from '../support/objects.ts';
import { stage } from '../support/scenarios.ts';
import { eventually } from '../support/wait.ts';

export const FENCE = ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'taintwarden.io/fence'];

/** The default rules for the autoscaler's taints, with other settings. */
export const taintRules = (settings) => [HARD, SOFT].map((key) => ({ key, ...settings }));

/** Replaces the policy that the base installed. */
export const setPolicy = (api, policy) =>
  api.patch('/api/v1/namespaces/taintwarden/configmaps/taintwarden-policy', {
    data: { 'policy.yaml': JSON.stringify(policy) },
  });

export const podFor = (name, nodeName, options?) =>
  pod(name, { nodeSelector: { 'kubernetes.io/hostname': nodeName }, ...options });

/** A node whose scale-down died a day ago, with a pod that survived it. Returns the node. */
export async function plantOrphan(api, name, settings?) {
  const since = Date.now() - 24 * HOUR;
  const [orphan] = await stage(api, [
    node(name, { taints: [hardTaint(since), softTaint(since)], ...settings }),
    runningPod(`${name}-survivor`, name, { since: since - HOUR }),
  ]);
  return orphan;
}

export async function fenceOn(api, orphan) {
  const { annotations = {} } = (await api.get(orphan)).metadata;
  return FENCE.filter((name) => name in annotations);
}

export async function expectFreed(api, orphan) {
  await eventually(async () => expect((await api.get(orphan)).spec).toEqual({}));
  expect(await fenceOn(api, orphan)).toEqual([]);
}
