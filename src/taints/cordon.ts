import { AUTOSCALER, HARD_TAINT } from '../api/well-known.ts';
import { findTaint, type Node } from '../resources/node.ts';

/** `unrecorded`: the node came without managedFields, which kubectl hides by default. */
type CordonOwner = 'none' | 'autoscaler' | 'other' | 'unrecorded';

export function cordonOwner({ cordoned, cordonedBy }: Node): CordonOwner {
  if (!cordoned) return 'none';
  if (!cordonedBy) return 'unrecorded';
  return cordonedBy.length > 0 && cordonedBy.every((manager) => manager.startsWith(AUTOSCALER))
    ? 'autoscaler'
    : 'other';
}

/** The autoscaler uncordons only a node on which it finds its taint, so it will never lift this one. */
export function hasLeftoverCordon(node: Node): boolean {
  return cordonOwner(node) === 'autoscaler' && !findTaint(node, HARD_TAINT);
}
