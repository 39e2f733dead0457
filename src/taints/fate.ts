// What became of a node after its taint was removed, or would have been.
import { HARD_TAINT } from '../api/well-known.ts';
import { findTaint, type Node } from '../resources/node.ts';
import { HOUR } from '../text/time.ts';
import { truncated } from '../text/words.ts';
import { removedAnnotation } from './annotations.ts';
import { type Fate, type HistoryEntry, isHard, isSettled, LONGEST_SUMMARY, mainTaint } from './history.ts';
import type { Judgement } from './judgement.ts';
import { summaryOf } from './wording.ts';

/** A node that is deleted this soon after it lost its taint may have been on its way out all along. */
export const SUSPECT_FOR = HOUR;

export interface Sight {
  /** The node of the entry's name, if there is one. */
  readonly node: Node | undefined;
  readonly judgements: readonly Judgement[];
  readonly now: number;
  /** Whether what is seen has only just happened. */
  readonly isWatched: boolean;
}

type Turn = Fate | undefined;

/** Once the taint is off, a new one means a proper scale-down, and only an early deletion without one is of note. */
function turnWithoutTaint(entry: HistoryEntry, node: Node | undefined, { now, isWatched }: Sight): Turn {
  const goneAt = entry.dryRun ? entry.fate?.at : entry.at;
  if (!isHard(entry) || goneAt === undefined || now >= goneAt + SUSPECT_FOR) return undefined;
  const hard = node && findTaint(node, HARD_TAINT);
  // One with the old value has been put back, or is shown by a watch that lags.
  if (hard && hard.value !== mainTaint(entry)?.value) return { type: 'TaintReplaced' };
  // Unwatched, the node may have had a whole scale-down of its own.
  return isWatched && (!node || node.deleting) ? { type: 'NodeDeleted' } : undefined;
}

function turnWithTaint(entry: HistoryEntry, node: Node | undefined, { judgements, now }: Sight): Turn {
  const { key = '', value } = mainTaint(entry) ?? {};
  if (!node) return { type: 'NodeDeleted' };
  const current = findTaint(node, key);
  if (current?.value === value && node.deleting) return { type: 'NodeDeleted' };
  // That the verdict once failed stays on record.
  if (entry.fate) return current?.value === value ? undefined : { ...entry.fate, isClosed: true };
  if (current && current.value !== value) return { type: 'TaintReplaced' };
  if (!current) {
    const isOurs = removedAnnotation.read(node)?.some((removal) => removal.key === key && removal.value === value);
    return { type: isOurs ? 'RemovedLater' : 'TaintGone' };
  }
  // A taint that tells no time is young again to each new process, and that is no news of the node.
  const live = judgements.find((one) => one.taint.key === key && one.verdict === 'live' && one.reason !== 'TooYoung');
  return live && { type: 'TurnedLive', summary: truncated(summaryOf(live, now), LONGEST_SUMMARY) };
}

/** The same entry, unless its fate has taken a turn. */
export function followed(entry: HistoryEntry, sight: Sight): HistoryEntry {
  if (isSettled(entry)) return entry;
  const node = sight.node?.uid === entry.nodeUid ? sight.node : undefined;
  const mayHaveTaint = entry.dryRun && entry.fate?.type !== 'TaintGone';
  const turn = mayHaveTaint ? turnWithTaint(entry, node, sight) : turnWithoutTaint(entry, node, sight);
  return turn ? { ...entry, fate: { ...(sight.isWatched && !turn.isClosed && { at: sight.now }), ...turn } } : entry;
}
