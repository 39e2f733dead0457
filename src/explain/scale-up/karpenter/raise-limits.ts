// The limits at which a pool has room for all the pods that wait alike.

import type { V1PodSpec } from '@kubernetes/client-node';
import { groupBy } from '../../../api/group-by.ts';
import { ZONE } from '../../../api/places.ts';
import { type Amounts, GIBIBYTE } from '../../../api/quantity.ts';
import type { Node } from '../../../resources/node.ts';
import type { UnscheduledPod } from '../../../resources/pod.ts';
import { NodeInfo } from '../../../scheduler/node-info.ts';
import { place, placesOn } from '../../../scheduler/placement.ts';
import { listed } from '../../../text/words.ts';
import { isBytes, toQuantity } from '../../amounts.ts';
import { guarded, replaceAt } from '../../fixes/json-patch.ts';
import { applyEdits, type Fix, fixOf, type Reach, type Remedy } from '../../fixes/remedy.ts';
import { waitingAlike, waitingReplicas } from '../../waiting.ts';
import { amountsPhrase, numeral } from '../../wording/phrases.ts';
import { patchObject } from '../commands.ts';
import { needPhrase } from '../phrases.ts';
import type { Situation } from '../scale-up.ts';
import { likelySize, newNode } from './new-node.ts';
import { limitsOf } from './pools.ts';
import type { Verdict } from './verdict.ts';

interface Growth {
  readonly reach: Reach;
  /** The capacity that is added, with `nodes` as one more resource. */
  readonly added: Amounts;
  /** The commonest of the new nodes. */
  readonly machine: Node;
}

/** In each zone, the seen machine that holds so many pods in the least cpu. With none seen, a likely one. */
function machinesFor({ pod }: Situation, verdict: Verdict, count: number): Node[] {
  const { roomy, sets, need, daemons } = verdict;
  const costOf = (node: Node): number =>
    Math.ceil(count / placesOn(new NodeInfo(node, daemons), pod.footprint.requests)) * (node.capacity.cpu ?? 0);
  const cheapest = roomy.map((node) => ({ node, cost: costOf(node) })).sort((a, b) => a.cost - b.cost);
  const seen = groupBy(cheapest, ({ node }) => node.labels[ZONE]);
  const zones = sets.get(ZONE);
  const anyZone = roomy.length === 0 ? ['(any)'] : [];
  const unseen = (zones && !zones.isOpen ? zones.listed : anyZone).filter((zone) => !seen.has(zone));
  const like = cheapest[0]?.node;
  return [
    ...[...seen.values()].map(([{ node }]) => newNode(verdict, sets, node)),
    ...unseen.map((zone) => ({
      ...newNode(verdict, sets, like, { [ZONE]: zone }),
      ...(!like && likelySize(need, sets)),
    })),
  ];
}

/** With no regard to limits. Undefined if the new nodes would take none of the pods. */
export function growthFor(situation: Situation, verdict: Verdict, edits: readonly Remedy[] = []): Growth | undefined {
  const { pod, context } = situation;
  // An edit of the pod's spec reaches only its own workload.
  const pods = edits.length > 0 ? waitingReplicas(pod, context) : waitingAlike(pod, context);
  const machines = machinesFor(situation, verdict, pods.length);
  const supplies = machines.map((node) => ({ template: { node, daemons: verdict.daemons }, most: pods.length }));
  const specOf = ({ unscheduled: { spec } }: UnscheduledPod): V1PodSpec => applyEdits(spec, edits)?.spec ?? spec;
  const options = { supplies, nodeNames: [], specOf: edits.length > 0 ? specOf : undefined };
  const { placed, added: counts, isExact } = place(pods, context.model, options);
  const added: Record<string, number> = {};
  machines.forEach(({ capacity }, index) => {
    for (const [resource, amount] of Object.entries({ ...capacity, nodes: 1 }))
      added[resource] = (added[resource] ?? 0) + amount * (counts[index] ?? 0);
  });
  const machine = machines[counts.indexOf(Math.max(...counts))];
  return placed > 0 && machine ? { reach: { places: placed, of: pods.length, isExact }, added, machine } : undefined;
}

export function outgrowsLimits({ added }: Growth, { headroom }: Verdict): boolean {
  return Object.entries(headroom).some(([resource, left]) => (added[resource] ?? 0) > left);
}

function roundedUp(resource: string, amount: number): number {
  const step = resource === 'cpu' ? 1000 : isBytes(resource) ? GIBIBYTE : 1;
  return Math.ceil(amount / step) * step;
}

function describeGrowth({ reach: { places, of, isExact }, added, machine }: Growth, isSeen: boolean): string {
  const size = amountsPhrase({ cpu: machine.capacity.cpu ?? 0, memory: machine.capacity.memory ?? 0 });
  const need = `${needPhrase(places, added.nodes ?? 0, isExact)} of ${size}`;
  const rest = places < of ? `; ${numeral(of - places)} more would still wait` : '';
  return `${need}${isSeen ? '' : ' (an inferred size, since no such node has been seen)'}${rest}`;
}

export function raiseLimits(situation: Situation, verdict: Verdict): Fix[] {
  const { group, roomy } = verdict;
  const growth = growthFor(situation, verdict);
  const limits = limitsOf(group);
  const raised = Object.entries(limits).flatMap(([resource, limit]) => {
    const needed = (group.used[resource] ?? 0) + (growth?.added[resource] ?? 0);
    return needed > limit ? { resource, to: roundedUp(resource, needed) } : [];
  });
  const isOff = verdict.limited.some((resource) => limits[resource] === 0);
  const provisos = isOff ? ['the limit of 0 is not there to keep the pool switched off'] : [];
  const remedy = { type: 'raise-limit', aim: 'supply', subject: group.name, provisos } as const;
  if (!growth || raised.length === 0)
    return [
      fixOf({
        ...remedy,
        text: `raise spec.limits of NodePool ${group.name}, so that what is left of ${listed(verdict.limited)} covers a whole machine of a type that it allows`,
      }),
    ];
  const figures = listed(raised.map(({ resource, to }) => `${resource}: ${toQuantity(resource, to)}`));
  const edits = raised.map(({ resource, to }) => replaceAt(['spec', 'limits', resource], toQuantity(resource, to)));
  const text = `raise spec.limits of NodePool ${group.name} to ${figures}. ${describeGrowth(growth, roomy.length > 0)}`;
  const commands = (): string[] => [patchObject(group.object, guarded({ spec: { limits: group.pool.limits } }, edits))];
  return [{ ...fixOf({ ...remedy, text, commands, tellsReach: true }), reach: growth.reach }];
}

/** A static pool grows only when its replicas are raised. */
export function raiseReplicas(situation: Situation, verdict: Verdict): Fix[] {
  const { group, roomy } = verdict;
  const { replicas, deleting, limits } = group.pool;
  const growth = replicas !== undefined && !deleting && growthFor(situation, verdict);
  if (!growth) return [];
  const to = replicas + (growth.added.nodes ?? 0);
  const edits = [replaceAt(['spec', 'replicas'], to)];
  if (Number(limits.nodes) < to) edits.push(replaceAt(['spec', 'limits', 'nodes'], String(to)));
  const fix = fixOf({
    type: 'raise-limit',
    aim: 'supply',
    subject: group.name,
    text: `raise spec.replicas of NodePool ${group.name} to ${to}. ${describeGrowth(growth, roomy.length > 0)}`,
    tellsReach: true,
    provisos: ['its types are all large enough, since a static pool does not choose them for the pod'],
    commands: () => [patchObject(group.object, guarded({ spec: { replicas, limits } }, edits))],
  });
  return [{ ...fix, reach: growth.reach }];
}
