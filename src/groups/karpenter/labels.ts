// Which labels a NodePool must declare, and which come with the instance type.

import type { V1PodSpec } from '@kubernetes/client-node';
import { HOSTNAME, OLD_REGION, OLD_ZONE, REGION, ZONE } from '../../api/places.ts';
import { ARCHITECTURE, INSTANCE_TYPE, NODE_POOL_LABEL, OLD_INSTANCE_TYPE, OS } from '../../api/well-known.ts';
import type { NodePool } from '../../resources/node-pool.ts';
import { requiredTerms } from '../../scheduler/plugins/node-affinity.ts';
import { type Expression, intersection, type ValueSet, valueSetOf } from './value-set.ts';

export const CAPACITY_TYPE = 'karpenter.sh/capacity-type';
export const CAPACITY_TYPES = ['on-demand', 'spot', 'reserved'];
export const INITIALIZED = 'karpenter.sh/initialized';
/** Every node gets these in time, and releases differ on whether a pod may ask for them. */
export const STAGE_LABELS = ['karpenter.sh/registered', INITIALIZED];

export const WELL_KNOWN = [
  ZONE,
  REGION,
  INSTANCE_TYPE,
  ARCHITECTURE,
  OS,
  CAPACITY_TYPE,
  'node.kubernetes.io/windows-build',
];

/** By the API group of the NodeClass. Any other provider is taken to own that group's labels. */
const PROVIDER_LABELS = new Map([
  ['karpenter.k8s.aws', /^(karpenter|topology)\.k8s\.aws\//],
  ['eks.amazonaws.com', /^eks\.amazonaws\.com\/(instance-|capacity-reservation-|compute-type$)|^topology\.k8s\.aws\//],
  ['karpenter.azure.com', /^(karpenter|kubernetes)\.azure\.com\//],
]);

export const ALIASES: ReadonlyMap<string, string> = new Map([
  [OLD_ZONE, ZONE],
  [OLD_REGION, REGION],
  ['beta.kubernetes.io/arch', ARCHITECTURE],
  ['beta.kubernetes.io/os', OS],
  [OLD_INSTANCE_TYPE, INSTANCE_TYPE],
  ['topology.ebs.csi.aws.com/zone', ZONE],
  ['topology.ebs.csi.eks.amazonaws.com/zone', ZONE],
  ['topology.disk.csi.azure.com/zone', ZONE],
]);

export function canonicalKey(key: string): string {
  return ALIASES.get(key) ?? key;
}

function nodeClassLabel({ nodeClass }: NodePool): string {
  return `${nodeClass?.group}/${nodeClass?.kind?.toLowerCase()}`;
}

/** Its value is for the catalogue to give, so the pool need not mention it. */
export function isCatalogueKey(key: string, pool: NodePool): boolean {
  if (WELL_KNOWN.includes(key) || STAGE_LABELS.includes(key)) return true;
  const group = pool.nodeClass?.group;
  // A v1beta1 pool need not say whose class it names.
  if (!group) return [...PROVIDER_LABELS.values()].some((pattern) => pattern.test(key));
  return key !== nodeClassLabel(pool) && (PROVIDER_LABELS.get(group)?.test(key) ?? key.startsWith(`${group}/`));
}

/** Karpenter refuses a pod that so much as mentions one. */
export function isRestrictedKey(key: string): boolean {
  const isAllowed = key === NODE_POOL_LABEL || key === CAPACITY_TYPE || STAGE_LABELS.includes(key);
  return key === HOSTNAME || (/^([^/]+\.)?karpenter\.sh\//.test(key) && !isAllowed);
}

function labelExpressions(labels: Readonly<Record<string, string>> = {}): Expression[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

/** Each way to meet a pod's rules on labels: its node selector, with one term of its node affinity. */
export function labelChoicesOf(spec: V1PodSpec): Expression[][] {
  const terms = requiredTerms(spec);
  return (terms.length > 0 ? terms : [{}]).map(({ matchExpressions = [] }) => [
    ...labelExpressions(spec.nodeSelector),
    ...matchExpressions,
  ]);
}

/** All that the pool says of its nodes' labels. */
export function expressionsOf(pool: NodePool): Expression[] {
  const { name, labels, requirements, nodeClass } = pool;
  const ofClass = nodeClass?.group && nodeClass.name ? { [nodeClassLabel(pool)]: nodeClass.name } : {};
  return [...requirements, ...labelExpressions({ ...labels, ...ofClass, [NODE_POOL_LABEL]: name })];
}

export type LabelSets = ReadonlyMap<string, ValueSet>;

export function labelSetsOf(expressions: readonly Expression[], start: LabelSets = new Map()): LabelSets {
  const sets = new Map(start);
  for (const expression of expressions) {
    const [key, set] = [canonicalKey(expression.key), valueSetOf(expression)];
    const known = sets.get(key);
    sets.set(key, known ? intersection(known, set) : set);
  }
  return sets;
}

/** None unless the label is confined to a list. */
export function valuesListedFor(key: string, sets: LabelSets): readonly string[] {
  const set = sets.get(canonicalKey(key));
  return set && !set.isOpen ? set.listed : [];
}
