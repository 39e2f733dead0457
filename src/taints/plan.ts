// What to write on one node, given its judgements and how far its removal has come.
import { findTaint, type Node } from '../cluster/node.ts';
import {
  ACTIVITY,
  FENCE,
  HARD_TAINT,
  HOLD,
  REMOVED,
  SCALE_DOWN_DISABLED,
  SOFT_TAINT,
  VERDICT,
} from '../cluster/well-known.ts';
import type { Policy } from '../policy/schema.ts';
import { MINUTE } from '../text/time.ts';
import {
  activityAnnotation,
  fenceAnnotation,
  type Mark,
  type Removal,
  removedAnnotation,
  type VerdictEntry,
  verdictAnnotation,
} from './annotations.ts';
import { isMarkOf, statedTime } from './evidence.ts';
import { type Hold, RECURRENCE_WINDOW, wantsRemoval } from './gates.ts';
import type { Judgement } from './judgement.ts';
import { summaryOf } from './wording.ts';

/** Null removes an annotation. */
export type AnnotationChanges = Readonly<Record<string, string | null>>;

/** The wait between finding an orphan and removing it. */
export interface Confirmation {
  readonly nodeUid: string;
  readonly key: string;
  readonly value: string;
  /** Undefined where we set no fence: a soft taint, a dry run, or a user's own scale-down-disabled. */
  readonly fence: string | undefined;
  readonly remaining: number;
}

export interface Situation {
  readonly node: Node;
  readonly judgements: readonly Judgement[];
  /** Undefined when the node is not in line for a removal. */
  readonly holds: readonly Hold[] | undefined;
  readonly confirmation: Confirmation | undefined;
  readonly mark: Mark | undefined;
  readonly softMayFollow: boolean;
  readonly policy: Policy;
  readonly now: number;
}

export interface NodeChange {
  readonly annotations: AnnotationChanges;
  readonly removals: readonly Removal[];
}

export type Plan = NodeChange &
  (
    | { readonly step: 'idle' }
    | { readonly step: 'begin' | 'wait' | 'remove'; readonly target: Judgement; readonly confirmation: Confirmation }
  );

// An ordinary scale-down is over by then, and so causes no write.
const MARK_SAVED_AFTER = 20 * MINUTE;

export function changesNode({ annotations, removals }: NodeChange): boolean {
  return Object.keys(annotations).length > 0 || removals.length > 0;
}

function isFenced(node: Node): boolean {
  return node.annotations[SCALE_DOWN_DISABLED] === 'true';
}

function fenceIsOurs(node: Node): boolean {
  return node.annotations[FENCE] !== undefined && isFenced(node) && !node.fenceContested;
}

/** Someone else's scale-down-disabled is never lifted, even where our marker is beside it. */
export function liftFence(node: Node): AnnotationChanges {
  if (node.annotations[FENCE] === undefined) return {};
  return fenceIsOurs(node) ? { [FENCE]: null, [SCALE_DOWN_DISABLED]: null } : { [FENCE]: null };
}

/** When the hard taint's mark is first to be saved, if it is to be. */
export function markDueAt(judgements: readonly Judgement[]): number | undefined {
  const hard = judgements.find(({ taint, rule }) => taint.key === HARD_TAINT && rule.actions.includes('remove'));
  return hard?.since === undefined ? undefined : hard.since + Math.min(MARK_SAVED_AFTER, hard.rule.provenAfter);
}

function savedMark({ node, judgements, mark, now }: Situation): string | undefined {
  const hard = findTaint(node, HARD_TAINT);
  if (!hard) return undefined;
  const due = now >= (markDueAt(judgements) ?? Number.POSITIVE_INFINITY);
  if (due && isMarkOf(mark, node, hard)) return activityAnnotation.encode(mark);
  return isMarkOf(activityAnnotation.read(node), node, hard) ? node.annotations[ACTIVITY] : undefined;
}

function savedVerdicts(node: Node, judgements: readonly Judgement[], now: number): string | undefined {
  const entries = judgements
    .filter(({ verdict, rule }) => verdict !== 'live' && rule.actions.includes('annotate'))
    .map((judgement): VerdictEntry => {
      const { taint, verdict, reason, since } = judgement;
      const firstSeen = statedTime(taint, now) === undefined ? since : undefined;
      return {
        key: taint.key,
        value: taint.value,
        verdict,
        reason,
        summary: summaryOf(judgement, now),
        judgedAt: now,
        firstSeen,
      };
    });
  if (entries.length === 0) return undefined;
  const substance = (list: readonly VerdictEntry[] = []): string =>
    JSON.stringify(list.map(({ key, value, verdict, reason }) => [key, value, verdict, reason]));
  const unchanged = substance(entries) === substance(verdictAnnotation.read(node));
  return unchanged ? node.annotations[VERDICT] : verdictAnnotation.encode(entries);
}

function differences(node: Node, wanted: Readonly<Record<string, string | undefined>>): AnnotationChanges {
  const changed = Object.entries(wanted).filter(([key, value]) => node.annotations[key] !== value);
  return Object.fromEntries(changed.map(([key, value]) => [key, value ?? null]));
}

function upkeep(situation: Situation): AnnotationChanges {
  const { node, judgements, policy, now } = situation;
  if (policy.dryRun || node.annotations[HOLD] !== undefined) return {};
  return differences(node, { [VERDICT]: savedVerdicts(node, judgements, now), [ACTIVITY]: savedMark(situation) });
}

function removal(situation: Situation, target: Judgement): NodeChange {
  const { node, judgements, softMayFollow, policy, now } = situation;
  const hard = target.taint.key === HARD_TAINT;
  const keys = hard && softMayFollow ? [HARD_TAINT, SOFT_TAINT] : [target.taint.key];
  const removals = node.taints
    .filter(({ key }) => keys.includes(key))
    .map(({ key, value, effect }) => ({
      key,
      value,
      effect,
      at: now,
      reason: target.reason,
      uncordoned: key === HARD_TAINT && node.cordoned,
    }));
  // The budget and the recurrence count are rebuilt from these records, so they stay as long as either looks back.
  const keptSince = now - Math.max(RECURRENCE_WINDOW, policy.limits.window);
  const earlier = (removedAnnotation.read(node) ?? []).filter(({ at }) => at > keptSince);
  const staying = judgements.filter(({ taint }) => !keys.includes(taint.key) && taint.key !== SOFT_TAINT);
  const annotations = differences(node, {
    [REMOVED]: removedAnnotation.encode([...earlier, ...removals]),
    [VERDICT]: savedVerdicts(node, staying, now),
    [ACTIVITY]: undefined,
  });
  return { annotations: { ...annotations, ...liftFence(node) }, removals };
}

function stillConfirms(confirmation: Confirmation, { node, taint }: Judgement, needsFence: boolean): boolean {
  const sameTaint =
    confirmation.nodeUid === node.uid && confirmation.key === taint.key && confirmation.value === taint.value;
  const fenceIntact = isFenced(node) && node.annotations[FENCE] === confirmation.fence && !node.fenceContested;
  return sameTaint && (fenceIntact || !needsFence);
}

export function planNode(situation: Situation): Plan {
  const { node, judgements, holds, confirmation, policy, now } = situation;
  const target = holds?.length === 0 ? judgements.find(wantsRemoval) : undefined;
  const unfenced = { annotations: { ...upkeep(situation), ...liftFence(node) }, removals: [] };
  if (!target) return { step: 'idle', ...unfenced };

  const needsFence = target.taint.key === HARD_TAINT && !policy.dryRun;
  if (confirmation && stillConfirms(confirmation, target, needsFence)) {
    const standing = needsFence ? { annotations: upkeep(situation), removals: [] } : unfenced;
    if (confirmation.remaining > 0) return { step: 'wait', target, confirmation, ...standing };
    return { step: 'remove', target, confirmation, ...(policy.dryRun ? standing : removal(situation, target)) };
  }

  // A fence that we inherit is written anew. That changes the resourceVersion, so a former leader's late write fails.
  const fence =
    needsFence && (fenceIsOurs(node) || !isFenced(node)) ? fenceAnnotation.encode({ since: now }) : undefined;
  const { key, value } = target.taint;
  return {
    step: 'begin',
    target,
    confirmation: { nodeUid: node.uid, key, value, fence, remaining: target.rule.confirmFor },
    ...unfenced,
    ...(fence && { annotations: { ...upkeep(situation), [FENCE]: fence, [SCALE_DOWN_DISABLED]: 'true' } }),
  };
}
