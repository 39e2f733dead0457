// Runs the fit again, on one node, as things would be after a fix.
import type { Node } from '../../cluster/node.ts';
import type { Pod } from '../../cluster/pod.ts';
import { CORDON_TAINT } from '../../cluster/well-known.ts';
import { prepareFit } from '../../scheduling/fit.ts';
import { freed, viewWith } from '../what-if.ts';
import { type Facts, isNodeEdit, isSpecEdit, type NodeEdit, type Remedy } from './remedy.ts';
import { applyEdits } from './spec-patch.ts';

function edited(node: Node, edit: NodeEdit): Node {
  if (edit.type === 'label-node') return { ...node, labels: { ...node.labels, [edit.key]: edit.value } };
  return freed(node, edit.type === 'uncordon' ? CORDON_TAINT : edit.judgement.taint.key);
}

function leavers(remedy: Remedy): readonly Pod[] {
  if (remedy.type === 'make-room') return remedy.pods;
  return remedy.type === 'replace-old-pod' ? [remedy.old] : [];
}

export function wouldFit({ pod, context }: Facts, node: Node, remedies: readonly Remedy[]): boolean {
  const { spec } = applyEdits(pod.unscheduled.spec, remedies.filter(isSpecEdit)) ?? {};
  if (!spec) return false;
  const after = remedies.filter(isNodeEdit).reduce(edited, node);
  const view = remedies.every(isSpecEdit) ? context.view : viewWith(context.view, after, remedies.flatMap(leavers));
  const prepared = prepareFit({ ...pod, unscheduled: { ...pod.unscheduled, spec } }, view);
  return prepared.blockers.length === 0 && prepared.blockersOn(after).length === 0;
}
