// `explain` frees one node at a time. A status says what freeing all of them does.

import { removeOrphan } from '../../explain/causes/taints/scale-down-taint.ts';
import { isStaying } from '../../explain/departure.ts';
import type { Diagnosis } from '../../explain/diagnose.ts';
import { checksOf, commandsOf } from '../../explain/fixes/commands.ts';
import { modelAfter } from '../../explain/fixes/remedy.ts';
import { waitingReplicas } from '../../explain/waiting.ts';
import { describeFix } from '../../explain/wording/fixes.ts';
import { place } from '../../scheduler/placement.ts';
import { listed } from '../../text/words.ts';
import type { FixReport } from '../pod.ts';

/** Each takes a fork of the model. */
const MOST_NODES = 50;

/** Undefined unless the first fix removes an orphan, and others stand in the way that nothing holds back. */
export function allOrphansFix(diagnosis: Diagnosis): FixReport | undefined {
  const { pod, context, lineage, finding, onNodes, fixes } = diagnosis;
  const [first, second] = fixes[0]?.remedies ?? [];
  if (finding !== onNodes || onNodes.type !== 'scale-down-taint' || first?.type !== 'remove-taint' || second)
    return undefined;
  const key = String(first.subject);
  const removals = onNodes.candidates.take(MOST_NODES).flatMap(({ node }) => {
    const remedy = isStaying(node, context) && removeOrphan(node, key, context);
    return remedy && remedy.type === first.type && !remedy.provisos?.length ? { node, remedy } : [];
  });
  if (removals.length < 2) return undefined;
  const pods = waitingReplicas(pod, context);
  const freed = removals.reduce((fork, { node, remedy }) => modelAfter([remedy], node, fork), context.model);
  const { placed, isExact } = place(pods, freed);
  const reach = { places: placed, of: pods.length, isExact };
  const cordons = removals.some(({ node }) => node.cordoned) ? ', and lift any cordon on them' : '';
  const text = `remove the orphaned taint ${key} from nodes ${listed(removals.map(({ node }) => node.name))}${cordons}`;
  const fix = { remedies: removals.map(({ remedy }) => remedy), node: undefined };
  return {
    text: describeFix({ remedies: [{ type: first.type, aim: 'mend', text }], node: undefined, reach }, diagnosis),
    aim: 'mend',
    reach,
    changes: removals.map(({ node, remedy }) => ({ kind: 'Node', name: node.name, patch: remedy.patchNode?.() ?? [] })),
    checks: [...new Set(checksOf(fix))],
    commands: commandsOf(fix, pod, lineage),
  };
}
