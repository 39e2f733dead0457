// Tells a slip of the keyboard from a wish for something that the cluster lacks.

import type { V1Toleration } from '@kubernetes/client-node';
import { HOSTNAME } from '../../api/places.ts';
import type { Node, Taint } from '../../resources/node.ts';
import { repels } from '../../scheduler/plugins/taint-toleration.ts';
import type { Facts } from '../context.ts';
import { meets, type Requirement, valueOn } from '../requirements.ts';
import { declaredTaints, isDeclared } from './prospects.ts';
import { isNearMiss, lastPartOf } from './spelling.ts';

/** Its prefix may be wrong or missing. */
function isNearKey(written: string, meant: string): boolean {
  return isNearMiss(lastPartOf(written), lastPartOf(meant));
}

/** The requirement as the node would meet it: with the node's value, or with a key of its that is spelt much the same. */
export function asMetBy(node: Node, requirement: Requirement): Requirement | undefined {
  const { list, key, operator, values } = requirement;
  if (operator !== 'In' || list === 'matchFields' || key === HOSTNAME) return undefined;
  const actual = valueOn(node, requirement);
  if (actual !== undefined) return { ...requirement, values: [actual] };
  const meant = Object.entries(node.labels).find(([other, value]) => values.includes(value) && isNearKey(key, other));
  return meant && { ...requirement, key: meant[0] };
}

/** The requirement as the node meets it, if the two differ by no more than a slip. */
export function asNearlyMetBy(node: Node, requirement: Requirement): Requirement | undefined {
  const meant = asMetBy(node, requirement);
  const isNear = (value: string): boolean => isNearMiss(value, meant?.values[0] ?? '');
  return meant && (meant.key !== requirement.key || requirement.values.some(isNear)) ? meant : undefined;
}

/** What was evidently meant, if the requirement is a near miss of a label of the node and nothing could supply it. */
export function slipOf(requirement: Requirement, node: Node, facts: Facts): Requirement | undefined {
  const meant = asNearlyMetBy(node, requirement);
  if (!meant || facts.scaleUp?.isSupplied || isDeclared(requirement, facts)) return undefined;
  const { model } = facts.context;
  const exists = model.derive(`exists ${JSON.stringify(requirement)}`, () =>
    model.nodes.some((info) => meets(info.node, requirement)),
  );
  return exists ? undefined : meant;
}

function knownTaints(facts: Facts): Taint[] {
  const { model } = facts.context;
  const onNodes = model.derive('distinct taints', () => {
    const all = model.nodes.flatMap(({ node }) => node.taints);
    return [...new Map(all.map((taint) => [`${taint.key}=${taint.value}`, taint])).values()];
  });
  return [...onNodes, ...declaredTaints(facts)];
}

/** The pod's toleration that was evidently meant for this taint: it has the wrong effect, a typo, or no value. */
export function mistypedToleration(taint: Taint, facts: Facts): V1Toleration | undefined {
  return facts.pod.unscheduled.spec.tolerations?.find((toleration) => {
    const { key, value = '', operator } = toleration;
    const names = (other: Taint): boolean => !repels({ ...other, effect: 'NoSchedule' }, [{ key, operator, value }]);
    if (!key || !isNearKey(key, taint.key)) return false;
    if (names(taint)) return true;
    if (knownTaints(facts).some(names)) return false;
    if (operator === 'Exists' || isNearMiss(value, taint.value)) return true;
    return value === '' && knownTaints(facts).every((other) => other.key !== taint.key || other.value === taint.value);
  });
}
