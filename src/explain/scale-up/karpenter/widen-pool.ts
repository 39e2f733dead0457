// Fixes that make some pool offer what the pod asks for: a label, its volume's zone, or a larger machine.

import { ZONE } from '../../../api/places.ts';
import { labelValue } from '../../../api/selectors.ts';
import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import {
  CAPACITY_TYPE,
  canonicalKey,
  expressionsOf,
  isCatalogueKey,
  labelSetsOf,
  valuesListedFor,
} from '../../../groups/karpenter/labels.ts';
import { overheadOf } from '../../../groups/karpenter/overhead.ts';
import { ANY_VALUE, hasValue } from '../../../groups/karpenter/value-set.ts';
import type { Node } from '../../../resources/node.ts';
import type { NodePool } from '../../../resources/node-pool.ts';
import { repels } from '../../../scheduler/plugins/taint-toleration.ts';
import { counted, listed } from '../../../text/words.ts';
import { appendAt, type Patch, setAt, stillAbsent } from '../../fixes/json-patch.ts';
import { isPoolKey } from '../../fixes/pools.ts';
import type { Aim, Fix, Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { isNearMiss } from '../../fixes/spelling.ts';
import { type Label, requirementsOf } from '../../requirements.ts';
import { labelPhrase, numeral } from '../../wording/phrases.ts';
import { patchObject } from '../commands.ts';
import type { Situation } from '../scale-up.ts';
import { demandsOf } from './demands.ts';
import { allowLarger, mendInstanceTypes } from './instance-types.ts';
import { knownPools } from './pools.ts';
import { growthFor, outgrowsLimits } from './raise-limits.ts';
import { likelyKey } from './spelling.ts';
import { judge, type Lack, type Verdict } from './verdict.ts';
import { isAboutTypes } from './word.ts';
import { untriedPhrase } from './wording.ts';

/** Labels that Kubernetes, a cloud or a device's agent sets, or that state a fact about the machine. */
export const NOT_THE_USERS =
  /^(?!node-restriction\.)([^/]+\.)?(kubernetes\.io|k8s\.io|k8s\.aws|amazonaws\.com|eksctl\.io|azure\.com|google\.com|gke\.io|nvidia\.com|karpenter\.[^/]+)\/|gpu|accelerator/i;

/** It is kept for others: by a taint that the pod does not name, or by a team's label that it does not select. */
export function isReserved({ taints, labels }: NodePool, { pod: { unscheduled } }: Situation): boolean {
  const named = unscheduled.spec.tolerations?.filter(({ key }) => key);
  const selected = requirementsOf(unscheduled.spec).filter(({ operator }) => operator === 'In');
  const isSelected = ([key, value]: Label): boolean =>
    selected.some((one) => one.key === key && one.values.includes(value));
  return (
    taints.some((taint) => repels(taint, named)) ||
    Object.entries(labels).some((label) => isPoolKey(label[0]) && !isSelected(label))
  );
}

function lacksOnlyUnsetLabels({ lacks }: Verdict): boolean {
  return lacks.every((lack) => lack.type === 'label' && !lack.offered);
}

function mayBeSpot({ labels }: Verdict): boolean {
  return labels.has(CAPACITY_TYPE) && hasValue(labels.get(CAPACITY_TYPE) ?? ANY_VALUE, 'spot');
}

/** The label is a near miss of one that exists, or other nodes have it, which makes those the pod's pool. */
export function isFoundElsewhere(
  [key, value]: Label,
  ownNodes: readonly Node[],
  { context: { model } }: Situation,
): boolean {
  const own = ownNodes.filter(({ labels }) => labelValue(labels, key) === value).length;
  const onNodes = model.tally(`label ${key}`, (info) => [info.label(key)]);
  const inPools = knownPools(model).flatMap(({ labels }) => valuesListedFor(key, labels));
  const isNear = (other: string | undefined): boolean =>
    other !== undefined && other !== value && isNearMiss(value, other);
  return (onNodes.get(value) ?? 0) > own || inPools.includes(value) || [...onNodes.keys(), ...inPools].some(isNear);
}

/** One that a pool can be given, and that is no slip. */
function labelFor(lack: Lack, verdict: Verdict, situation: Situation): Label | undefined {
  const { pool } = verdict.group;
  if (lack.type !== 'label' || lack.key === NODE_POOL_LABEL) return undefined;
  const { key } = lack;
  const keys = knownPools(situation.context.model).flatMap(({ labels }) => [...labels.keys()]);
  if (!isCatalogueKey(key, pool) && (NOT_THE_USERS.test(key) || likelyKey(key, keys) !== undefined)) return undefined;
  const labels = valuesListedFor(key, labelSetsOf(lack.wanted)).map((value): Label => [key, value]);
  return labels.some((label) => isFoundElsewhere(label, verdict.group.nodes, situation)) ? undefined : labels[0];
}

/** Tries the pool as it would be, and says how many pods it would then take. Undefined if it would take none. */
export function triedOnPool(
  situation: Situation,
  verdict: Verdict,
  pool: NodePool,
  remedy: Omit<Remedy, 'aim'> & { text: string; aim?: Aim },
): Fix | undefined {
  const { pod, context } = situation;
  const group = { ...verdict.group, pool };
  const labels = labelSetsOf(expressionsOf(pool));
  const edited = { ...verdict, group, labels, daemons: overheadOf(group, context.view) };
  const after = judge(situation, edited, demandsOf(pod, context.model));
  const growth = (after.outcome === 'can' || after.outcome === 'may') && growthFor(situation, after);
  if (!growth) return undefined;
  const { places, of } = growth.reach;
  const whom = of === 1 ? 'the pod' : `${places < of ? `${numeral(places)} of ` : ''}the ${numeral(of)} waiting pods`;
  const conditions = [
    after.outcome === 'may' && 'its catalogue has an instance type that fits',
    outgrowsLimits(growth, after) && "the pool's limits are raised",
  ].filter((one) => one !== false);
  const text = `${remedy.text}. Karpenter can then launch for ${whom}${conditions.length > 0 ? `, if ${listed(conditions)}` : ''}`;
  return { ...fixOf({ aim: 'supply', ...remedy, subject: pool.name, text, tellsReach: true }), reach: growth.reach };
}

function labelPatch({ templateMetadata: metadata }: NodePool, labels: readonly Label[]): Patch {
  const path = ['spec', 'template', 'metadata', 'labels'];
  const document = { spec: { template: { metadata } } };
  const additions = metadata?.labels
    ? labels.map(([key, value]) => setAt(document, [...path, key], value))
    : [setAt(document, path, Object.fromEntries(labels))];
  return additions.flatMap((addition) => [stillAbsent(addition), addition]);
}

function labelsFor(situation: Situation, verdict: Verdict): readonly Label[] | undefined {
  const labels = verdict.lacks.filter(({ type }) => type !== 'taint').map((lack) => labelFor(lack, verdict, situation));
  return labels.length > 0 && labels.every((label) => label !== undefined) ? labels : undefined;
}

function labelsPhrase(labels: readonly Label[]): string {
  return listed(labels.map(([key, value]) => labelPhrase(key, value)));
}

/** Only to a pool with no nodes: any edit of the template drifts them, and Karpenter then replaces them all. */
function addLabels(situation: Situation, verdict: Verdict): Fix | undefined {
  const { group } = verdict;
  const { pool, name, size } = group;
  const labels =
    lacksOnlyUnsetLabels(verdict) && size.target === 0 && !mayBeSpot(verdict) && labelsFor(situation, verdict);
  if (!labels) return undefined;
  const edited = { ...pool, labels: { ...pool.labels, ...Object.fromEntries(labels) } };
  return triedOnPool(situation, verdict, edited, {
    type: 'label-pool',
    text: `add the label ${labelsPhrase(labels)} to NodePool ${name}, which has no node that the edit would replace`,
    provisos: [`every node that ${name} launches may have that label`],
    commands: () => [patchObject(group.object, labelPatch(pool, labels))],
  });
}

/** A pool of the pod's own takes nothing from the others. It is tried with the nearest one's NodeClass. */
function addPool(situation: Situation, verdict: Verdict): Fix | undefined {
  const { pool, name, size } = verdict.group;
  const labels = labelsFor(situation, verdict);
  if (!labels) return undefined;
  const warning =
    lacksOnlyUnsetLabels(verdict) && size.target > 0
      ? ` (to edit ${name} would replace its ${counted(size.target, 'node')})`
      : '';
  const kept = Object.entries(pool.labels).filter(
    ([key]) => !isPoolKey(key) || verdict.sets.get(key) !== verdict.labels.get(key),
  );
  const requirements = pool.requirements.filter((one) => !labels.some(([key]) => key === canonicalKey(one.key)));
  const copy = { ...pool, taints: [], requirements, labels: Object.fromEntries([...kept, ...labels]) };
  return triedOnPool(situation, { ...verdict, headroom: {} }, copy, {
    type: 'add-pool',
    text: `add a NodePool whose nodes have ${labelsPhrase(labels)}${warning}`,
  });
}

/** The zone of the pod's volume, or the emptiest of those that it is spread over. */
function zoneFor(lack: Lack, { fit }: Situation): string | undefined {
  if (lack.type === 'volume') return labelSetsOf(lack.wanted).get(ZONE)?.listed[0];
  if (lack.type !== 'neighbours' || lack.blocker.code !== 'TopologySpread') return undefined;
  const spread = fit.spreads().find(({ required, constraint }) => required && constraint.topologyKey === ZONE);
  return [...(spread?.counts ?? [])].sort(([, a], [, b]) => a - b)[0]?.[0];
}

/** To allow more values drifts no node. */
function addZone(situation: Situation, verdict: Verdict): Fix | undefined {
  const { group, lacks } = verdict;
  const { pool, name } = group;
  const zone = lacks.length === 1 && lacks[0] ? zoneFor(lacks[0], situation) : undefined;
  const index = pool.requirements.findIndex(({ key, operator }) => canonicalKey(key) === ZONE && operator === 'In');
  const requirement = pool.requirements[index];
  if (zone === undefined || !requirement?.values) return undefined;
  const { key, values } = requirement;
  const path = ['spec', 'template', 'spec', 'requirements', index];
  const patch: Patch = [
    { op: 'test', path: `/${path.join('/')}/key`, value: key },
    { op: 'test', path: `/${path.join('/')}/values`, value: values },
    appendAt({ spec: { template: { spec: pool } } }, [...path, 'values'], zone),
  ];
  const edited = {
    ...pool,
    requirements: pool.requirements.with(index, { ...requirement, values: [...values, zone] }),
  };
  return triedOnPool(situation, verdict, edited, {
    type: 'widen-pool',
    text: `allow zone ${zone} in NodePool ${name}`,
    provisos: ['the zone was not left out on purpose', 'the NodeClass has a subnet there'],
    commands: () => [patchObject(group.object, patch)],
  });
}

function allowTypes(situation: Situation, verdict: Verdict): Fix | undefined {
  const { group, lacks } = verdict;
  const [lack] = lacks;
  if (lack?.type === 'said' && isAboutTypes(lack.reason))
    return mendInstanceTypes(situation, lack.reason, group.name, verdict);
  return lacks.every(({ type }) => type === 'size' || type === 'device')
    ? allowLarger(situation, group.name, verdict)
    : undefined;
}

/** To the scheduler, the order of the terms means nothing. */
function reorderTerms({ lacks: [lack], group, limited }: Verdict): Fix | undefined {
  if (lack?.type !== 'preference' && lack?.type !== 'unsaid') return undefined;
  const also = lack.type === 'unsaid' ? ', and says what else is in the way' : '';
  return fixOf({
    type: 'reorder-terms',
    aim: 'correct-slip',
    text: `in the pod's node affinity, put the term that NodePool ${group.name} meets last. The same nodes suit the pod, and Karpenter then sheds preferences for it${also}`,
    provisos: limited.length > 0 ? [`the limits of NodePool ${group.name} leave room`] : [],
    isOwners: true,
  });
}

/** An edit of the nearest pool that is the pod's to use, or else a new pool. */
export function widenPool(situation: Situation, nearestFirst: readonly Verdict[]): Fix[] {
  const usable = nearestFirst.filter(({ group }) => !untriedPhrase(group));
  const reordered = usable[0] && reorderTerms(usable[0]);
  if (reordered) return [reordered];
  for (const verdict of usable.filter(({ group }) => !isReserved(group.pool, situation))) {
    const fix = addLabels(situation, verdict) ?? addZone(situation, verdict) ?? allowTypes(situation, verdict);
    if (fix) return [fix];
  }
  const added = usable[0] && addPool(situation, usable[0]);
  return added ? [added] : [];
}
