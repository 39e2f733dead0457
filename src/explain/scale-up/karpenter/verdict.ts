// Tests a pod against a NodePool, as Karpenter does, as far as that can be done without its catalogue.

import { type Amounts, MEBIBYTE } from '../../../api/quantity.ts';
import { labelValue } from '../../../api/selectors.ts';
import { INSTANCE_TYPE, NODE_POOL_LABEL } from '../../../api/well-known.ts';
import { type Clash, clashesWith } from '../../../groups/karpenter/clashes.ts';
import { canonicalKey, isCatalogueKey, type LabelSets, labelSetsOf } from '../../../groups/karpenter/labels.ts';
import type { Expression } from '../../../groups/karpenter/value-set.ts';
import type { Reason } from '../../../messages/message.ts';
import type { Node, Taint } from '../../../resources/node.ts';
import { NodeInfo, requestedBy } from '../../../scheduler/node-info.ts';
import { repels } from '../../../scheduler/plugins/taint-toleration.ts';
import { oncePerShape } from '../../once-per-shape.ts';
import type { Situation } from '../scale-up.ts';
import { type DeviceLack, deviceLacks } from './accelerators.ts';
import { type Demand, demandsOf, impossibleKeyIn } from './demands.ts';
import { cpuRange, newNode, suits } from './new-node.ts';
import { type KnownPool, knownPools } from './pools.ts';
import { heaviestPreference, prefersNeighbours, shunnedTaint } from './preferences.ts';
import { isSurelySpread, type TopologyLack, topologyLacks } from './topology.ts';

export type Lack =
  /** `isChosen`: the pod selects the pool, or asks for the device that the taint is named after. */
  | { readonly type: 'taint'; readonly taint: Taint; readonly isChosen: boolean }
  | ({ readonly type: 'label' | 'volume' } & Clash)
  | TopologyLack
  | DeviceLack
  /** `most` is what the largest machine that the pool allows has. */
  | { readonly type: 'size'; readonly resource: string; readonly most: number }
  /** It meets a term that is not the last, but has a PreferNoSchedule `taint`, or else is not as `preferred`. */
  | { readonly type: 'preference'; readonly taint: Taint | undefined; readonly preferred: readonly Expression[] }
  /** It allows a term that is not the last, and a refusal gives only the last one's reasons. */
  | { readonly type: 'unsaid' }
  /** Only Karpenter could tell, and it has. */
  | { readonly type: 'said'; readonly reason: Reason }
  /** Karpenter's refusal leaves the pool out. */
  | { readonly type: 'skipped' };

/** Best first. `may`: only the catalogue can tell. */
const OUTCOMES = ['can', 'may', 'limit', 'lacks'] as const;

export interface Verdict extends KnownPool {
  readonly outcome: (typeof OUTCOMES)[number];
  readonly lacks: readonly Lack[];
  /** The labels that the pool and the pod leave possible. */
  readonly sets: LabelSets;
  /** The pod's requests with the daemons'. */
  readonly need: Amounts;
  /** The seen machines that suit the pod and have room for it, whatever the limits. For `can`, the first is sure. */
  readonly roomy: readonly Node[];
  /** The limits that stand in the way of any node, or for `may`, of those seen. */
  readonly limited: readonly string[];
  readonly termsLeft: number;
  /** A label on which the pod contradicts itself, which Karpenter reads as "no such label". */
  readonly misread?: string;
  /** What a refusal leaves, where its reasons are about another try than the one that is judged here. */
  readonly ifRefused?: Verdict;
}

const MAX_TRIALS = 30;
/** No machine has less. */
const LEAST_MEMORY = 256 * MEBIBYTE;

export function limitsBrokenBy({ headroom }: KnownPool, capacity: Amounts): string[] {
  const one: Amounts = { ...capacity, nodes: 1 };
  return Object.keys(headroom).filter((resource) => (one[resource] ?? 0) > (headroom[resource] ?? 0));
}

function holds({ allocatable }: Node, need: Amounts): boolean {
  return Object.keys(need).every((resource) => (need[resource] ?? 0) <= (allocatable[resource] ?? 0));
}

/** Whether the machines are every type that is allowed, so that the catalogue has no other. */
function areAll(machines: readonly Node[], sets: LabelSets): boolean {
  const types = sets.get(INSTANCE_TYPE);
  if (!types || types.isOpen || machines.length === 0) return false;
  return types.listed.every((type) => machines.some(({ labels }) => labels[INSTANCE_TYPE] === type));
}

function sizeLacks(need: Amounts, sets: LabelSets, all: readonly Node[] | undefined): Lack[] {
  // A device is no proof: a node offers it only once its plugin runs.
  return ['cpu', 'memory'].flatMap((resource): Lack[] => {
    const unseen = resource === 'cpu' ? cpuRange(sets)[1] : Number.POSITIVE_INFINITY;
    const most = all ? Math.max(...all.map(({ allocatable }) => allocatable[resource] ?? 0)) : unseen;
    return (need[resource] ?? 0) > most ? [{ type: 'size', resource, most }] : [];
  });
}

function meetsMinValues({ group }: KnownPool, machines: readonly Node[]): boolean {
  return group.pool.requirements.every(
    ({ key, minValues = 1 }) => new Set(machines.map(({ labels }) => labelValue(labels, key))).size >= minValues,
  );
}

function judgeDemand(situation: Situation, known: KnownPool, demand: Demand, need: Amounts): Verdict {
  const { pod, fit } = situation;
  const { pool } = known.group;
  const withOwn = labelSetsOf(demand.own, known.labels);
  const sets = labelSetsOf(demand.ofVolumes, withOwn);
  const base = { ...known, sets, need, lacks: [], roomy: [], limited: [], termsLeft: demand.termsLeft };
  const ownClashes = clashesWith(pool, known.labels, demand.own);
  const isSelected =
    ownClashes.length === 0 &&
    demand.own.some(({ key, operator }) => operator === 'In' && !isCatalogueKey(canonicalKey(key), pool));
  const unmet: Lack[] = [
    ...pool.taints
      .filter((taint) => repels(taint, pod.unscheduled.spec.tolerations))
      .map((taint) => ({
        type: 'taint' as const,
        taint,
        isChosen: isSelected || Boolean(pod.footprint.requests[taint.key]),
      })),
    ...ownClashes.map((clash) => ({ type: 'label' as const, ...clash })),
    ...clashesWith(pool, withOwn, demand.ofVolumes)
      .filter(({ key }) => !ownClashes.some((clash) => clash.key === key))
      .map((clash) => ({ type: 'volume' as const, ...clash })),
  ];
  if (unmet.length > 0) return { ...base, outcome: 'lacks', lacks: unmet };

  const suiting = known.offerings.filter((offering) => suits(offering, sets, known)).map(({ like }) => like);
  const isAllSeen = areAll(suiting, sets);
  const lacks = [
    ...deviceLacks(pod.footprint.requests, known),
    ...topologyLacks(situation, known, sets),
    ...sizeLacks(need, sets, isAllSeen ? suiting : undefined),
  ];
  if (lacks.length > 0) return { ...base, outcome: 'lacks', lacks };

  const roomy = suiting.filter((machine) => holds(machine, need));
  // Limits count capacity, of which the pod and the daemons are the least that a machine can have.
  const smallest = {
    ...need,
    cpu: Math.max(need.cpu ?? 0, cpuRange(sets)[0], 1),
    memory: Math.max(need.memory ?? 0, LEAST_MEMORY),
  };
  const spent = limitsBrokenBy(known, smallest);
  if (spent.length > 0) return { ...base, outcome: 'limit', roomy, limited: spent };
  const allowed = roomy.filter(({ capacity }) => limitsBrokenBy(known, capacity).length === 0);
  const limited =
    allowed.length > 0 ? [] : [...new Set(roomy.flatMap(({ capacity }) => limitsBrokenBy(known, capacity)))];
  if (isAllSeen && limited.length > 0) return { ...base, outcome: 'limit', roomy, limited };

  const takesPod = (like: Node): boolean => {
    const node = newNode(known, sets, like);
    return fit.blockersOn(new NodeInfo(node, known.daemons)).length === 0 && isSurelySpread(situation, demand, node);
  };
  const sure = meetsMinValues(known, allowed) ? allowed.slice(0, MAX_TRIALS).find(takesPod) : undefined;
  return sure
    ? { ...base, outcome: 'can', roomy: [sure, ...roomy.filter((other) => other !== sure)] }
    : { ...base, outcome: 'may', roomy, limited };
}

/** Karpenter takes preferences for rules, and drops every term but the last before it sheds any of them. */
function judgeTerm(situation: Situation, known: KnownPool, demand: Demand, need: Amounts): Verdict {
  const { pod } = situation;
  const { pool } = known.group;
  const isCustom = (key: string | undefined): boolean => key !== undefined && !isCatalogueKey(canonicalKey(key), pool);
  const judged = (own: readonly Expression[]): Verdict => {
    const verdict = judgeDemand(situation, known, { ...demand, own }, need);
    const misread = verdict.outcome === 'may' ? impossibleKeyIn(own) : undefined;
    return isCustom(misread) ? { ...verdict, misread } : verdict;
  };
  const plain = judged(demand.own);
  const [preferred, taint] = [heaviestPreference(pod), shunnedTaint(pod, pool)];
  const withPreference = (): Verdict => (preferred.length > 0 ? judged([...demand.own, ...preferred]) : plain);
  if (plain.outcome === 'lacks') {
    // Merged with a preference, a rule may read as a negative one, which a pool without the label meets.
    const merged =
      !taint && plain.lacks.every((lack) => lack.type === 'label' && isCustom(lack.key)) && withPreference();
    return merged && ['can', 'may'].includes(merged.outcome) ? { ...merged, outcome: 'may', ifRefused: plain } : plain;
  }
  if (demand.termsLeft === 0) return plain;
  const strict = withPreference();
  if (taint || strict.outcome === 'lacks')
    return { ...plain, outcome: 'lacks', lacks: [{ type: 'preference', taint, preferred }] };
  if (strict.outcome === 'limit' || (strict.outcome === 'can' && !prefersNeighbours(pod))) return strict;
  const refused: Partial<Verdict> =
    strict.limited.length > 0 ? { outcome: 'limit' } : { outcome: 'lacks', lacks: [{ type: 'unsaid' }] };
  return { ...strict, outcome: 'may', ifRefused: { ...strict, ...refused } };
}

/** A pool that the pod does not name, or that is another team's, is further off than one that lacks a label. */
export function distanceOf({ outcome, lacks, group }: Verdict): number {
  const weightOf = (lack: Lack): number => {
    if (lack.type === 'taint') return lack.isChosen ? 1 : 5;
    if (lack.type === 'preference' || lack.type === 'unsaid') return 0.5;
    if (lack.type === 'device') return 4.5;
    if (lack.type !== 'label') return lack.type === 'skipped' ? 3 : 2;
    if (lack.key === NODE_POOL_LABEL) return 20;
    return lack.offered && !isCatalogueKey(lack.key, group.pool) ? 6 : 4;
  };
  return lacks.reduce((sum, lack) => sum + weightOf(lack), OUTCOMES.indexOf(outcome));
}

export function byDistance(verdicts: readonly Verdict[]): Verdict[] {
  return verdicts.toSorted((a, b) => distanceOf(a) - distanceOf(b));
}

export function judge(situation: Situation, known: KnownPool, demands: readonly Demand[]): Verdict {
  const need = { ...requestedBy([situation.pod, ...known.daemons]), pods: known.daemons.length + 1 };
  // Of two that are as near, the one that a refusal would tell of.
  const rank = (verdict: Verdict): number => distanceOf(verdict) + (verdict.ifRefused ? 0.1 : 0);
  return demands
    .map((demand) => judgeTerm(situation, known, demand, need))
    .reduce((best, next) => (rank(next) < rank(best) ? next : best));
}

function judgeAll(situation: Situation): readonly Verdict[] {
  const { pod, context } = situation;
  const demands = demandsOf(pod, context.model);
  return knownPools(context.model).map((known) => judge(situation, known, demands));
}

/** For every pool, in Karpenter's order, as if it were Ready. */
export const verdictsOf = oncePerShape(judgeAll);
