// Patches of a node as commands, made to fail if it is no longer the node that was looked at.

import type { Node } from '../../resources/node.ts';
import { formatTime } from '../../text/time.ts';
import { patchCommand } from './commands.ts';
import type { Patch } from './json-patch.ts';
import { sparesNamesake } from './json-patch.ts';

export function patchNodeCommand({ name, uid }: Node, patch: Patch): string {
  return patchCommand({ kind: 'Node', name }, undefined, [...sparesNamesake(uid), ...patch]);
}

/** It fails once the node has fallen ill or a scale-down has begun, since either adds a taint. */
export function uncordonByPatch(node: Node): string {
  const taints = node.taints.map(({ key, value, effect, addedAt }) => ({
    key,
    ...(value && { value }),
    effect,
    ...(addedAt !== undefined && { timeAdded: formatTime(addedAt) }),
  }));
  return patchNodeCommand(node, [
    { op: 'test', path: '/spec/taints', value: taints.length > 0 ? taints : null },
    { op: 'remove', path: '/spec/unschedulable' },
  ]);
}
