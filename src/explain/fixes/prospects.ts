// The nodes that the cluster's groups and pools would add, as far as they can be seen.

import type { NodeGroup } from '../../groups/group.ts';
import { CAPACITY_TYPE, canonicalKey, isCatalogueKey, labelSetsOf } from '../../groups/karpenter/labels.ts';
import { ANY_VALUE, hasValue } from '../../groups/karpenter/value-set.ts';
import type { Node, Taint } from '../../resources/node.ts';
import type { Supply } from '../../scheduler/placement.ts';
import type { Facts } from '../context.ts';
import { oncePerShape } from '../once-per-shape.ts';
import { meets, type Requirement, requirementsOf } from '../requirements.ts';
import { pictureOf } from '../scale-up/cluster-autoscaler/picture.ts';
import { likelySize, newNode } from '../scale-up/karpenter/new-node.ts';
import { type KnownPool, knownPools } from '../scale-up/karpenter/pools.ts';
import { isNearMiss } from './spelling.ts';

/** `most` is what the group's own limits leave. */
export interface Prospect extends Supply {
  readonly group: NodeGroup;
}

/** Where a pool leaves a label open, its node gets the value that the pod asks for, or else nearly asks for. */
function prospectOf(known: KnownPool, { pod }: Facts): Prospect {
  const { group, labels, daemons, headroom } = known;
  const choices = requirementsOf(pod.unscheduled.spec).flatMap(({ key, operator, values }) => {
    const offered = labels.get(canonicalKey(key));
    const value = offered
      ? (values.find((one) => hasValue(offered, one)) ??
        offered.listed.find((other) => hasValue(offered, other) && values.some((one) => isNearMiss(one, other))))
      : isCatalogueKey(key, group.pool) && values[0];
    return operator === 'In' && typeof value === 'string' ? [{ key, operator, values: [value] }] : [];
  });
  const need: Record<string, number> = { ...pod.footprint.requests };
  for (const [resource, amount] of daemons.flatMap(({ footprint }) => Object.entries(footprint.requests)))
    need[resource] = (need[resource] ?? 0) + amount;
  const node = { ...newNode(known, new Map([...labels, ...labelSetsOf(choices)])), ...likelySize(need, labels) };
  const counts = Object.entries({ ...node.capacity, nodes: 1 }).map(([resource, each]) =>
    each > 0 ? (headroom[resource] ?? Number.POSITIVE_INFINITY) / each : Number.POSITIVE_INFINITY,
  );
  return { group, template: { node, daemons }, most: Math.max(Math.floor(Math.min(...counts)), 0) };
}

function findProspects(facts: Facts): readonly Prospect[] {
  const { context } = facts;
  return [
    ...pictureOf(context).groups.flatMap(({ group, template }) => {
      const { max = Number.POSITIVE_INFINITY, target } = group.size;
      return template ? [{ group, template, most: Math.max(max - target, 0) }] : [];
    }),
    ...knownPools(context.model).map((pool) => prospectOf(pool, facts)),
  ];
}

export const prospectsOf = oncePerShape(findProspects);

/** Every kind of node that may come. A pool that does not rule spot machines out may launch them too. */
export function possibleNodes(facts: Facts): Node[] {
  const pools = knownPools(facts.context.model);
  return prospectsOf(facts).flatMap(({ group, template: { node } }) => {
    const labels = pools.find((pool) => pool.group === group)?.labels;
    const mayBeSpot = labels && hasValue(labels.get(CAPACITY_TYPE) ?? ANY_VALUE, 'spot');
    return mayBeSpot ? [node, { ...node, labels: { ...node.labels, [CAPACITY_TYPE]: 'spot' } }] : [node];
  });
}

/** Whether some group says that its nodes meet the requirement. What a pool leaves to its catalogue does not count. */
export function isDeclared(requirement: Requirement, facts: Facts): boolean {
  const { key, operator } = requirement;
  const pools = knownPools(facts.context.model);
  const mentions = (group: NodeGroup): boolean =>
    pools.find((pool) => pool.group === group)?.labels.has(canonicalKey(key)) ?? true;
  return (
    (operator === 'In' || operator === 'Exists') &&
    prospectsOf(facts).some(({ group, template }) => meets(template.node, requirement) && mentions(group))
  );
}

/** Those that a NodePool or a MachineSet puts on every node of its own. */
export function declaredTaints({ context }: Facts): Taint[] {
  return [
    ...pictureOf(context).groups.flatMap(({ group }) => group.scalable?.declared.node.taints ?? []),
    ...knownPools(context.model).flatMap(({ group }) => group.pool.taints),
  ];
}
