// A cordon, whether someone set it or a scale-down left it behind.

import { CORDON_TAINT, HARD_TAINT, HOLD } from '../../../api/well-known.ts';
import { findTaint, type Node } from '../../../resources/node.ts';
import { hasLeftoverCordon } from '../../../taints/cordon.ts';
import { maintenanceSign } from '../../../taints/gates.ts';
import { listed } from '../../../text/words.ts';
import type { DiagnosisContext } from '../../context.ts';
import { departureOf } from '../../departure.ts';
import { remarks } from '../../evidence/evidence.ts';
import type { Fit } from '../../fit.ts';
import { kubectl } from '../../fixes/commands.ts';
import type { Patch } from '../../fixes/json-patch.ts';
import { uncordonByPatch } from '../../fixes/node-patch.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { freed, isCordon } from '../../taint-roles.ts';
import { nodePhrase } from '../../wording/phrases.ts';
import type { NodeCause, NodeFinding } from '../cause.ts';
import { faultOf, healCordoned } from './heal.ts';
import { repelled } from './repelled.ts';
import { LEFT_CLOSED, removeOrphan } from './scale-down-taint.ts';

const MAX_CORDONS = 2;

/** What shows that a node's cordon is there for a reason. */
function cordonReasonOf(node: Node, context: DiagnosisContext): string | undefined {
  const sign = maintenanceSign(node);
  const held = node.annotations[HOLD] === undefined ? undefined : `someone set ${HOLD} on it`;
  return departureOf(node, context) ?? (sign === undefined ? held : `it is under maintenance (${sign})`);
}

/** Kubernetes records the program that set a cordon, and never the person. */
function describeUncordon(node: Node): string {
  const [target, managers] = [nodePhrase(node.name), node.cordonedBy ?? []];
  if (hasLeftoverCordon(node)) return `uncordon ${target}`;
  if (managers.length === 0) return `find out who cordoned ${target}, and why; then uncordon it`;
  return managers.every((manager) => /^(kubectl|oc|k9s)\b/.test(manager))
    ? `find out who cordoned ${target} by hand, with ${listed(managers)}, and why; then uncordon it`
    : `find out why ${listed(managers)} cordoned ${target}; then uncordon it`;
}

function showManagers({ name }: Node): string {
  return kubectl('get', { kind: 'Node', name }, undefined, '-o', 'yaml', '--show-managed-fields');
}

function uncordonPatch({ taints }: Node): Patch {
  const mirror = taints.findIndex(({ key }) => key === CORDON_TAINT);
  const path = `/spec/taints/${mirror}`;
  const unmirror: Patch = [
    { op: 'test', path: `${path}/key`, value: CORDON_TAINT },
    { op: 'remove', path },
  ];
  return [...(mirror < 0 ? [] : unmirror), { op: 'remove', path: '/spec/unschedulable' }];
}

/** A cordon that came with the autoscaler's taint goes only with that taint. */
export function liftCordon(node: Node, context: DiagnosisContext): Remedy | false {
  if (findTaint(node, HARD_TAINT)) return removeOrphan(node, HARD_TAINT, context);
  if (!node.cordoned || cordonReasonOf(node, context)) return false;
  if (faultOf(node)) return healCordoned(node);
  return {
    type: 'uncordon',
    aim: 'mend',
    text: describeUncordon(node),
    provisos: ['the node is not under maintenance or being removed'],
    namesNode: true,
    perishable: true,
    changeNode: (before) => freed(before, CORDON_TAINT),
    patchNode: () => uncordonPatch(node),
    commands: () => [...(node.cordonedBy ? [] : [showManagers(node)]), uncordonByPatch(node)],
  };
}

export const nodeUnschedulable: NodeCause<'NodeUnschedulable'> = {
  detail: () => '',
  label: () => 'cordoned',
  describe: () => 'is cordoned',
  answer: (_, candidates) => repelled(candidates),
  // Why the obvious fix, to uncordon, is not offered.
  evidence({ fit, context, onNodes }) {
    if (!onNodes || onNodes.type === 'scale-down-taint') return [];
    const lines: string[] = [];
    for (const node of fit.nodes.where(({ blockers }) => blockers.every(isCordon)).nodes()) {
      const reason = node.cordoned && (cordonReasonOf(node, context) ?? faultOf(node));
      if (reason && lines.push(`Leave ${node.name} cordoned: ${reason}.`) === MAX_CORDONS) break;
    }
    return remarks('Cordon', ...lines);
  },
  shortfall: () => 0.5,
  options: (_, node, { context }) => [liftCordon(node, context)],
};

export function leftoverCordon({ nodes }: Fit): NodeFinding | undefined {
  const candidates = nodes.where(({ blockers }) => blockers.every(isCordon)).whereNode(hasLeftoverCordon);
  if (candidates.size === 0) return undefined;
  const { name } = candidates.first.node;
  return {
    type: 'leftover-cordon',
    candidates,
    cause: () => 'NodeUnschedulable',
    summary: () =>
      `${nodePhrase(name, 'Node')} has room for the pod, and only a cordon keeps it off. The autoscaler set that cordon, and will never lift it, because its taint is gone.`,
    concealed: () => LEFT_CLOSED,
    essence: () => name,
  };
}
