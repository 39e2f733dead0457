// A write to a Node is always decided on a fresh read of it, and fails if anyone has changed it since.
import type { V1Node } from '@kubernetes/client-node';
import { hasStatus } from '../../kube/api-error.ts';
import { nodePatch } from '../../live/node-patch.ts';
import { objectPath } from '../../live/resources.ts';
import type { NodeChange } from '../../taints/plan.ts';
import type { LeaderContext } from '../context.ts';

/** It does not wait out a 429, since the evidence that was read before it would age meanwhile. */
export function readNode(name: string, { client, term }: LeaderContext): Promise<V1Node | undefined> {
  return client.find(objectPath('Node', name), { signal: term.signal, patience: 0 });
}

/** Throws at once, with nothing sent, if the term is over. */
export function sendChange(object: V1Node, change: NodeChange, { client, term }: LeaderContext): Promise<V1Node> {
  term.assertHeld();
  const path = objectPath('Node', object.metadata?.name ?? '');
  return client.mergePatch(path, nodePatch(object, change), { signal: term.signal });
}

/** No answer came, or one that does not rule out that the write was stored. */
export function mayHaveLanded(error: unknown): boolean {
  return !hasStatus(error, 400, 401, 403, 404, 409, 422, 429);
}
