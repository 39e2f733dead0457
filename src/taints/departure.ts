// The signs that a node is going away.
import { qualifiedName } from '../api/identity.ts';
import { HARD_TAINT, KARPENTER_TAINT } from '../api/well-known.ts';
import type { ClusterView } from '../cluster/view.ts';
import { type Machine, machineNamedBy } from '../resources/machine.ts';
import { findTaint, type Node } from '../resources/node.ts';
import { historyOf, type TaintHistory } from './evidence.ts';
import { type Grounds, type JudgeContext, withheld } from './judgement.ts';

const TERMINATION_TAINTS = [
  'node.cloudprovider.kubernetes.io/shutdown',
  'node.kubernetes.io/out-of-service',
  'cloud.google.com/impending-node-termination',
  KARPENTER_TAINT,
  'karpenter.sh/disruption',
];
const TERMINATION_HANDLER_PREFIX = 'aws-node-termination-handler/';

/** Undefined where there is nothing to go by: no Machine is named, or a dump left Machines out. */
export function machineOf(view: ClusterView, node: Node): Machine | undefined {
  const reference = machineNamedBy(node);
  if (!reference) return undefined;
  const { name, namespace } = reference;
  const gap = view.gap('Machine');
  const absent = { name, namespace, uid: '' };
  const machine = view.get('Machine', name, namespace);
  if (machine) return machine;
  if (!gap) return { ...absent, state: 'missing' };
  return withheld(gap) ? { ...absent, state: 'unreadable', why: gap.detail } : undefined;
}

export function signOfDeletion(node: Node, machine: Machine | undefined, history: TaintHistory): Grounds | undefined {
  if (node.deleting) return { reason: 'NodeDeleting', pods: [] };
  if (machine?.state === 'found' && (machine.deleting || machine.phase === 'Deleting')) {
    return { reason: 'MachineDeleting', machine: qualifiedName(machine) };
  }
  if (history.deleteAccepted) return { reason: 'DeleteAccepted' };
  const taint = node.taints.find(
    ({ key }) => TERMINATION_TAINTS.includes(key) || key.startsWith(TERMINATION_HANDLER_PREFIX),
  );
  if (taint) return { reason: 'NodeTerminating', sign: `the taint ${taint.key}` };
  return node.terminating ? { reason: 'NodeTerminating', sign: 'the condition Terminating' } : undefined;
}

/** Known to be leaving its group. Without the hard taint, a machine that is shutting down may be replaced instead. */
export function isGoing(node: Node, { view, now, memory }: JudgeContext): boolean {
  const taint = findTaint(node, HARD_TAINT);
  if (!taint) return node.deleting;
  const history = historyOf(view, node, taint, now, memory?.mark(node));
  return signOfDeletion(node, machineOf(view, node), history) !== undefined;
}
