// Advice for a node that is closed for a reason.

import { CORDON_TAINT } from '../../../api/well-known.ts';
import type { Node, Taint } from '../../../resources/node.ts';
import { listed } from '../../../text/words.ts';
import { describeNodeCommand } from '../../fixes/commands.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { freed, roleOf } from '../../taint-roles.ts';
import { nodePhrase, taintPhrase } from '../../wording/phrases.ts';

function heal({ name }: Node, subject: string, text: string, changeNode: (node: Node) => Node): Remedy {
  const commands = (): string[] => [describeNodeCommand(name)];
  return { type: 'heal-node', aim: 'mend', subject, text, namesNode: true, changeNode, commands };
}

/** The taint of a condition goes by itself once the node is well. */
export function healTaint(node: Node, taint: Taint, then = 'and mend that'): Remedy {
  const text = `find out why ${nodePhrase(node.name)} has the taint ${taintPhrase(taint)}, ${then}`;
  return heal(node, taint.key, text, (before) => ({
    ...before,
    taints: before.taints.filter(({ key }) => key !== taint.key),
  }));
}

/** What shows that the node is unwell, as a clause. */
export function faultOf({ faults, taints }: Node): string | undefined {
  if (faults.length > 0) return `it reports ${listed(faults)}`;
  const sign = taints.find(
    ({ key, value, effect }) =>
      key !== CORDON_TAINT && effect !== 'PreferNoSchedule' && roleOf(key, value) === 'condition',
  );
  return sign && `it has the taint ${taintPhrase(sign)}`;
}

/** For a cordoned node with a fault. `key` is a taint that would go with the cordon. */
export function healCordoned(node: Node, key = CORDON_TAINT): Remedy {
  const fault = faultOf(node) ?? '';
  const text = `mend or replace ${nodePhrase(node.name)}, and leave it cordoned until it is well: ${fault}`;
  return heal(node, fault, text, (before) => freed(before, key));
}
