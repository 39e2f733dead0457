// How a person undoes a removal. The record may be forged, so only the autoscaler's own kind of taint is ever put back.
import { HARD_TAINT, HOLD, SOFT_TAINT } from '../api/well-known.ts';
import { findTaint, type Node } from '../resources/node.ts';
import { kubectlTarget, shellCommand } from '../text/shell.ts';
import type { HistoryEntry } from './history.ts';

const EFFECTS = { [HARD_TAINT]: 'NoSchedule', [SOFT_TAINT]: 'PreferNoSchedule' };
const TAINT_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;

export const PUT_BACK_NOTE = `Putting a taint back keeps new pods off the node, with the cordon if one was lifted. It moves no pod that has landed since, and neither starts nor resumes a scale-down. It also sets ${HOLD}, which stops every removal on that node until you take it off. The command fails if the node has been replaced or tainted anew.`;

/** None if the taint is not one that the autoscaler would set. */
export function putBackCommands({ taints, uncordoned }: HistoryEntry, node: Node): string[] {
  if (!taints.every(({ key, value, effect }) => effect === EFFECTS[key] && TAINT_VALUE.test(value))) return [];
  const missing = taints.filter(({ key }) => !findTaint(node, key));
  // The API server refuses a second taint of one key and effect. A whole list would replace one that has come since.
  const additions =
    node.taints.length > 0
      ? missing.map((value) => ({ op: 'add', path: '/spec/taints/-', value }))
      : [
          { op: 'test', path: '/spec/taints', value: null },
          { op: 'add', path: '/spec/taints', value: missing },
        ];
  const patch = [
    { op: 'test', path: '/metadata/uid', value: node.uid },
    ...additions,
    ...(uncordoned ? [{ op: 'add', path: '/spec/unschedulable', value: true }] : []),
    ...(HOLD in node.annotations
      ? []
      : [{ op: 'add', path: `/metadata/annotations/${HOLD.replace('/', '~1')}`, value: 'put back' }]),
  ];
  const target = kubectlTarget('node', node.name);
  return [shellCommand('kubectl', 'patch', ...target, '--type=json', '-p', JSON.stringify(patch))];
}
