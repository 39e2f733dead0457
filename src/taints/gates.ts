// What may hold back the removal of an orphan, and which orphans go first.

import {
  HARD_TAINT,
  HOLD,
  KURED_REBOOT,
  MACHINE_CONFIG_STATE,
  SCALE_DOWN_DISABLED,
  SCALE_DOWN_DISABLED_BY_MCM,
  SOFT_TAINT,
} from '../api/well-known.ts';
import { ruleFor } from '../policy/rules.ts';
import type { Policy } from '../policy/schema.ts';
import type { Node } from '../resources/node.ts';
import { DAY } from '../text/time.ts';
import { type Removal, removedAnnotation } from './annotations.ts';
import { cordonOwner } from './cordon.ts';
import type { Judgement } from './judgement.ts';

export type Hold =
  | { readonly reason: 'Hold' }
  | { readonly reason: 'Maintenance'; readonly sign: string }
  | { readonly reason: 'ForeignCordon'; readonly by: readonly string[] | undefined }
  | { readonly reason: 'ScaleDownDisabledValue'; readonly value: string }
  | { readonly reason: 'Brake'; readonly orphans: number; readonly nodes: number }
  | { readonly reason: 'Budget'; readonly until: number | undefined }
  | { readonly reason: 'Recurrence'; readonly until: number }
  | WriteFailure;

/** A write that fenced or removed has failed. Until it is tried again, the node takes no place in the budget. */
export interface WriteFailure {
  readonly reason: 'WriteFailed';
  readonly error: string;
  readonly until: number;
}

export interface GateContext {
  readonly policy: Policy;
  readonly now: number;
  readonly nodeCount: number;
  /** Every removal that is known, on any node. */
  readonly removals: readonly Pick<Removal, 'key' | 'at'>[];
  blocksPods(nodeName: string): boolean;
  isConfirming(nodeName: string): boolean;
  /** Only a running controller knows of these. */
  lastFailure?(nodeName: string): WriteFailure | undefined;
  /** Its removal is among `removals` already, so it needs no second place. The brake still counts it. */
  isBeingRemoved?(nodeName: string): boolean;
}

export interface GateResults {
  /** By node, for each orphan that the policy wants removed. An empty list means that it may go ahead. */
  readonly holds: ReadonlyMap<string, readonly Hold[]>;
  readonly brakeEngaged: boolean;
}

const RECURRENCE_WINDOW = DAY;
const RECURRENCE_LIMIT = 2;

/** The budget and the recurrence count are rebuilt from the records of removals, so those stay as long as either looks back. */
export function recordsKeptFor({ limits }: Policy): number {
  return Math.max(RECURRENCE_WINDOW, limits.window);
}

/** The brake counts a taint that only a status holds back, or a planted one could release it. */
export function looksOrphaned({ verdict, grounds }: Judgement): boolean {
  return verdict === 'orphaned' || (grounds.reason === 'GroupShrinking' && grounds.isOtherwiseOrphaned);
}

export function wantsRemoval({ verdict, rule, followsHard }: Judgement): boolean {
  return verdict === 'orphaned' && rule.actions.includes('remove') && !followsHard;
}

/** Newest first. */
function timesWithin(removals: GateContext['removals'], key: string, window: number, now: number): number[] {
  const times = removals.filter((removal) => removal.key === key && now < removal.at + window).map(({ at }) => at);
  return times.sort((left, right) => right - left);
}

export function maintenanceSign({ annotations }: Node): string | undefined {
  if (annotations[KURED_REBOOT] !== undefined) return KURED_REBOOT;
  // Alone, Gardener's marker would claim our fence, which could then never be lifted.
  if (SCALE_DOWN_DISABLED_BY_MCM in annotations && !(SCALE_DOWN_DISABLED in annotations))
    return SCALE_DOWN_DISABLED_BY_MCM;
  const state = annotations[MACHINE_CONFIG_STATE];
  return state === undefined || state === 'Done' ? undefined : `${MACHINE_CONFIG_STATE}=${state}`;
}

export function holdsOnNode({ node, taint, rule }: Judgement, now: number): Hold[] {
  const holds: Hold[] = [];
  if (node.annotations[HOLD] !== undefined) holds.push({ reason: 'Hold' });
  const sign = maintenanceSign(node);
  if (sign) holds.push({ reason: 'Maintenance', sign });
  if (!['none', 'autoscaler'].includes(cordonOwner(node)) && rule.uncordon !== 'any') {
    holds.push({ reason: 'ForeignCordon', by: node.cordonedBy });
  }
  const value = node.annotations[SCALE_DOWN_DISABLED];
  if (value !== undefined && value !== 'true') holds.push({ reason: 'ScaleDownDisabledValue', value });
  const removedAt = timesWithin(removedAnnotation.read(node) ?? [], taint.key, RECURRENCE_WINDOW, now);
  const earlier = removedAt[RECURRENCE_LIMIT - 1];
  if (earlier !== undefined) holds.push({ reason: 'Recurrence', until: earlier + RECURRENCE_WINDOW });
  return holds;
}

/**
 * Nodes that block pods first. Then those whose wait has begun, so that a place is not lost for nothing. Then those with
 * proof: the others need a longer unbroken watch, and while watches keep breaking they would hold every place in vain.
 * One whose write has failed gets only a place that no other wants.
 */
function byUrgency(
  judgements: readonly Judgement[],
  { blocksPods, isConfirming, lastFailure }: GateContext,
): Judgement[] {
  return judgements
    .map((judgement) => {
      const {
        node: { name },
        since = 0,
      } = judgement;
      const demerits = [
        lastFailure?.(name),
        !blocksPods(name),
        !isConfirming(name),
        judgement.grounds.reason === 'QuietUnproven',
      ];
      const rank = demerits.reduce<number>((sum, has) => 2 * sum + Number(Boolean(has)), 0);
      return { judgement, rank, since, name };
    })
    .sort((left, right) => left.rank - right.rank || left.since - right.since || (left.name < right.name ? -1 : 1))
    .map(({ judgement }) => judgement);
}

export function applyGates(judgements: readonly Judgement[], context: GateContext): GateResults {
  const { policy, now, nodeCount: nodes, removals } = context;
  const { brake, window, removals: allowed } = policy.limits;
  const suspects = judgements.filter((one) => one.taint.key === HARD_TAINT && looksOrphaned(one));
  const orphans = suspects.length;
  const tooMany = orphans > brake.atLeast && orphans * 100 > brake.percent * nodes;
  const brakeEngaged = tooMany && suspects.some(({ verdict }) => verdict === 'orphaned');

  const inLine = judgements.filter((one) => wantsRemoval(one) && !context.isBeingRemoved?.(one.node.name));
  const holds = new Map<string, Hold[]>();
  for (const key of [HARD_TAINT, SOFT_TAINT]) {
    const spent = timesWithin(removals, key, window, now);
    let places = allowed - spent.length;
    // Under a budget that has been lowered, the oldest removals expire without opening a place.
    const opener = spent.slice(0, allowed).at(-1);
    for (const judgement of byUrgency(
      inLine.filter(({ taint }) => taint.key === key),
      context,
    )) {
      const own = holdsOnNode(judgement, now);
      const failure = context.lastFailure?.(judgement.node.name);
      if (failure && now < failure.until) own.push(failure);
      if (brakeEngaged && key === HARD_TAINT) own.push({ reason: 'Brake', orphans, nodes });
      if (own.length === 0 && places-- <= 0)
        own.push({ reason: 'Budget', until: opener === undefined ? undefined : opener + window });
      holds.set(judgement.node.name, own);
    }
  }
  return { holds, brakeEngaged };
}

/** A soft taint goes with its hard one, unless its own rule or its own budget says no. */
export function softTaintMayFollow(node: Node, { policy, now, removals }: GateContext): boolean {
  const { window, removals: allowed } = policy.limits;
  const permitted = ruleFor(policy, node, SOFT_TAINT)?.actions.includes('remove') ?? true;
  return permitted && timesWithin(removals, SOFT_TAINT, window, now).length < allowed;
}
