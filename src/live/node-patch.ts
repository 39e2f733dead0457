import type { V1Node } from '@kubernetes/client-node';
import type { NodeChange } from '../taints/plan.ts';

/**
 * A merge patch replaces the whole list of taints. With the resourceVersion in it, a taint that someone added
 * since `node` was read makes the write fail with 409, where it would otherwise be lost.
 */
export function nodePatch(node: V1Node, { annotations, removals }: NodeChange): object {
  const metadata = { resourceVersion: node.metadata?.resourceVersion, annotations };
  if (removals.length === 0) return { metadata };
  const taints = (node.spec?.taints ?? []).filter((taint) => !removals.some(({ key }) => key === taint.key));
  const uncordon = removals.some(({ uncordoned }) => uncordoned);
  return { metadata, spec: { taints: taints.length > 0 ? taints : null, ...(uncordon && { unschedulable: null }) } };
}
