// What to write on one node, given its judgements and how far its removal has come.

import { ACTIVITY, FENCE, HARD_TAINT, REMOVED, SCALE_DOWN_DISABLED, SOFT_TAINT, VERDICT } from '../api/well-known.ts';
import type { Policy } from '../policy/schema.ts';
import { findTaint, type Node } from '../resources/node.ts';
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
import { backdatedTo, isMarkOf, statedTime } from './evidence.ts';
import { type Hold, recordsKeptFor, wantsRemoval } from './gates.ts';
import type { Judgement } from './judgement.ts';
import { unbrokenWatchNeeded, watchingNeeded } from './watching.ts';
import { summaryOf } from './wording.ts';

/** Null removes an annotation. */
export type AnnotationChanges = Readonly<Record<string, string | null>>;

/** The wait between finding an orphan and removing it. */
export interface Confirmation {
  readonly nodeUid: string;
  readonly key: string;
  readonly value: string;
  /** It starts again at a new sign of activity, and when a proof is lost or found. */
  readonly quietSince: number | undefined;
  readonly watchNeeded: number;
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
  /** How long this process has watched the hard taint with no break. */
  readonly watchedFor: number;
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
// Well within the life of an event, so that a restart does not look like a break.
const WATCHING_SAVED_EVERY = 20 * MINUTE;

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

function removableHardTaint(judgements: readonly Judgement[]): Judgement | undefined {
  return judgements.find(({ taint, rule }) => taint.key === HARD_TAINT && rule.actions.includes('remove'));
}

/** The next leader would believe a backdated taint, so its mark is saved at once. */
function firstMarkAt({ taint, rule, since }: Judgement): number {
  if (since === undefined) return Number.POSITIVE_INFINITY;
  return backdatedTo(taint, since) ? since : since + Math.min(MARK_SAVED_AFTER, rule.provenAfter);
}

function recordsWatching({ rule }: Judgement): boolean {
  return watchingNeeded(rule) > 0 && Number.isFinite(rule.unprovenAfter);
}

const lastHeartbeat = (time: number): number => time - (time % WATCHING_SAVED_EVERY);

/** When time alone next calls for the hard taint's mark to be saved. */
export function markDueAt(judgements: readonly Judgement[], now: number): number | undefined {
  const hard = removableHardTaint(judgements);
  if (!hard) return undefined;
  if (now < firstMarkAt(hard)) return firstMarkAt(hard);
  return recordsWatching(hard) ? lastHeartbeat(now) + WATCHING_SAVED_EVERY : undefined;
}

function savedMark({ node, judgements, mark, now }: Situation): string | undefined {
  const taint = findTaint(node, HARD_TAINT);
  if (!taint) return undefined;
  const hard = removableHardTaint(judgements);
  if (!hard || now < firstMarkAt(hard) || !isMarkOf(mark, node, taint))
    return isMarkOf(activityAnnotation.read(node), node, taint) ? node.annotations[ACTIVITY] : undefined;
  const { watched } = mark;
  const heartbeat = watched && { since: watched.since, until: Math.max(lastHeartbeat(watched.until), watched.since) };
  return activityAnnotation.encode({ ...mark, watched: recordsWatching(hard) ? heartbeat : undefined });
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
  const fingerprint = (list: readonly VerdictEntry[] = []): string =>
    JSON.stringify(list.map(({ key, value, verdict, reason }) => [key, value, verdict, reason]));
  const unchanged = fingerprint(entries) === fingerprint(verdictAnnotation.read(node));
  return unchanged ? node.annotations[VERDICT] : verdictAnnotation.encode(entries);
}

function differences(node: Node, wanted: Readonly<Record<string, string | undefined>>): AnnotationChanges {
  const changed = Object.entries(wanted).filter(([key, value]) => node.annotations[key] !== value);
  return Object.fromEntries(changed.map(([key, value]) => [key, value ?? null]));
}

/** A hold does not stop it: what was seen under a hold must still be known once the hold is lifted. */
function upkeep(situation: Situation): AnnotationChanges {
  const { node, judgements, policy, now } = situation;
  if (policy.dryRun) return {};
  return differences(node, { [VERDICT]: savedVerdicts(node, judgements, now), [ACTIVITY]: savedMark(situation) });
}

export function removal(situation: Situation, target: Judgement): NodeChange {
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
  const keptSince = now - recordsKeptFor(policy);
  const earlier = (removedAnnotation.read(node) ?? []).filter(({ at }) => at > keptSince);
  const staying = judgements.filter(({ taint }) => !keys.includes(taint.key) && taint.key !== SOFT_TAINT);
  const annotations = differences(node, {
    [REMOVED]: removedAnnotation.encode([...earlier, ...removals]),
    [VERDICT]: savedVerdicts(node, staying, now),
    [ACTIVITY]: undefined,
  });
  return { annotations: { ...annotations, ...liftFence(node) }, removals };
}

function stillConfirms(confirmation: Confirmation, target: Judgement, needsFence: boolean): boolean {
  const { node, taint, quietSince } = target;
  const sameTaint =
    confirmation.nodeUid === node.uid && confirmation.key === taint.key && confirmation.value === taint.value;
  const sameGrounds =
    confirmation.quietSince === quietSince && confirmation.watchNeeded === unbrokenWatchNeeded(target);
  const fenceIntact = isFenced(node) && node.annotations[FENCE] === confirmation.fence && !node.fenceContested;
  return sameTaint && sameGrounds && (fenceIntact || !needsFence);
}

export function planNode(situation: Situation): Plan {
  const { node, judgements, holds, confirmation, watchedFor, policy, now } = situation;
  const target = holds?.length === 0 ? judgements.find(wantsRemoval) : undefined;
  const unfenced = { annotations: { ...upkeep(situation), ...liftFence(node) }, removals: [] };
  if (!target) return { step: 'idle', ...unfenced };

  const needsFence = target.taint.key === HARD_TAINT && !policy.dryRun;
  if (confirmation && stillConfirms(confirmation, target, needsFence)) {
    const standing = needsFence ? { annotations: upkeep(situation), removals: [] } : unfenced;
    if (confirmation.remaining > 0) return { step: 'wait', target, confirmation, ...standing };
    return { step: 'remove', target, confirmation, ...(policy.dryRun ? standing : removal(situation, target)) };
  }

  const { taint, rule, quietSince } = target;
  const watchNeeded = unbrokenWatchNeeded(target);
  const remaining = Math.max(rule.confirmFor, Math.ceil(watchNeeded - watchedFor));
  // A fence that we inherit is written anew. That changes the resourceVersion, so a former leader's late write fails.
  const fences = needsFence && (fenceIsOurs(node) || !isFenced(node));
  const fence = fences ? fenceAnnotation.encode({ since: now, until: now + remaining }) : undefined;
  return {
    step: 'begin',
    target,
    confirmation: { nodeUid: node.uid, key: taint.key, value: taint.value, quietSince, watchNeeded, fence, remaining },
    ...unfenced,
    ...(fence && { annotations: { ...upkeep(situation), [FENCE]: fence, [SCALE_DOWN_DISABLED]: 'true' } }),
  };
}
