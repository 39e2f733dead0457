import { expect } from 'vitest';
import { HOUR, pod, softTaint } from '../support/objects.ts';
import { eventually } from '../support/wait.ts';
import { FENCE, NO_SCALE_DOWN, orphan } from '../support/warden.ts';

export const podFor = (name, nodeName) => pod(name, { nodeSelector: { 'kubernetes.io/hostname': nodeName } });

export function plantOrphan(warden, name, options?) {
  return warden.stage(orphan(name, { taints: [softTaint(Date.now() - HOUR)], ...options }));
}

export async function fenceOn(warden, name) {
  const annotations = await warden.annotations(name);
  return [FENCE, NO_SCALE_DOWN].filter((key) => key in annotations);
}

export async function expectFreed(warden, name) {
  await eventually(async () => expect((await warden.getNode(name)).spec).toEqual({}));
  expect(await fenceOn(warden, name)).toEqual([]);
}
