// The node that a pool would add for a pod.

import { HOSTNAME } from '../../../api/places.ts';
import { type Amounts, GIBIBYTE } from '../../../api/quantity.ts';
import { type Labels, labelValue } from '../../../api/selectors.ts';
import { ALIASES, isCatalogueKey, type LabelSets, STAGE_LABELS } from '../../../groups/karpenter/labels.ts';
import type { Offering } from '../../../groups/karpenter/offerings.ts';
import { ANY_VALUE, hasValue, isNegative, someValue, type ValueSet } from '../../../groups/karpenter/value-set.ts';
import { type Node, projectNode } from '../../../resources/node.ts';
import { newNodeName } from '../../../scheduler/placement.ts';
import type { KnownPool } from './pools.ts';

const BLANK = { ...projectNode({ metadata: { name: newNodeName(0) } }), ready: true };
const CPU_LABEL = /\/(instance|sku)-cpu$/;

/** Whether the machine has the labels that the pool and the pod, together, leave to the catalogue. */
export function suits({ like, isOwn }: Offering, sets: LabelSets, { group, labels }: KnownPool): boolean {
  for (const [key, set] of sets) {
    if (!isCatalogueKey(key, group.pool)) continue;
    if (STAGE_LABELS.includes(key)) return false;
    const value = labelValue(like.labels, key);
    // What the pool alone asks for, its own nodes met, even if they do not show it.
    const isTaken = isOwn && set === labels.get(key);
    if (value === undefined ? !isNegative(set) && !isTaken : !hasValue(set, value)) return false;
  }
  return true;
}

/** A copy of `like` if there is one. `chosen` settles labels that `sets` leave open. */
export function newNode({ group: { pool } }: KnownPool, sets: LabelSets, like?: Node, chosen: Labels = {}): Node {
  const given = [...sets].filter(([key, set]) => !(isNegative(set) && isCatalogueKey(key, pool)));
  const labels: Record<string, string | undefined> = {
    ...Object.fromEntries(given.map(([key, set]) => [key, someValue(set)])),
    ...Object.fromEntries(Object.entries(like?.labels ?? {}).filter(([key]) => isCatalogueKey(key, pool))),
    ...chosen,
    [HOSTNAME]: BLANK.name,
  };
  for (const [alias, key] of ALIASES) labels[alias] = labels[key];
  const { allocatable, capacity, declaredFeatures } = like ?? BLANK;
  const present = Object.fromEntries(Object.entries(labels).filter(([, value]) => value !== undefined)) as Labels;
  return {
    ...BLANK,
    copyOf: like?.name,
    labels: present,
    taints: pool.taints,
    allocatable,
    capacity,
    declaredFeatures,
  };
}

/** In millicores, as far as a requirement on the number of cpus tells. */
export function cpuRange(sets: LabelSets): readonly [least: number, most: number] {
  const { listed, isOpen, least, most }: ValueSet = [...sets].find(([key]) => CPU_LABEL.test(key))?.[1] ?? ANY_VALUE;
  const counts = listed.map(Number).filter(Number.isFinite);
  const [low, high] = isOpen || counts.length === 0 ? [least, most] : [Math.min(...counts), Math.max(...counts)];
  return [Math.max(low, 0) * 1000, high * 1000];
}

/** A guess, where no node has been seen: a general-purpose machine, of which a tenth is kept for the system. */
export function likelySize(need: Amounts, sets: LabelSets): Pick<Node, 'capacity' | 'allocatable'> {
  const wanted = Math.max(
    (need.cpu ?? 0) / 900,
    (need.memory ?? 0) / (0.9 * 4 * GIBIBYTE),
    cpuRange(sets)[0] / 1000,
    2,
  );
  const cpus = 2 ** Math.ceil(Math.log2(wanted));
  const capacity = { ...need, cpu: cpus * 1000, memory: cpus * 4 * GIBIBYTE, pods: 110 };
  return { capacity, allocatable: { ...capacity, cpu: cpus * 900, memory: Math.ceil(capacity.memory * 0.9) } };
}
