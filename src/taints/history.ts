// The record of what was removed, or would have been, and of what became of each node. Whoever may edit its ConfigMap may have written it.

import * as z from 'zod';
import { memoized } from '../api/memoized.ts';
import { HARD_TAINT, SOFT_TAINT } from '../api/well-known.ts';
import { DAY, MINUTE } from '../text/time.ts';
import { time } from './annotations.ts';

export const HISTORY_KEY = 'history.json';
export const USUAL_HISTORY = 'taintwarden-history';
export const MAX_ENTRIES = 500;
export const MAX_BYTES = 256 * 1024;
export const LONGEST_SUMMARY = 600;
const REMOVALS_KEPT_FOR = DAY;
/** A dry run that was started on Friday is read on Monday. */
const DRY_RUNS_KEPT_FOR = 7 * DAY;

/** Replicas' clocks may differ. A record from further ahead is false. */
export const LONGEST_SKEW = 10 * MINUTE;

const summary = z.string().max(LONGEST_SUMMARY);

const fate = z.object({
  type: z.enum(['TurnedLive', 'TaintGone', 'TaintReplaced', 'RemovedLater', 'NodeDeleted']),
  /** Left out if no controller saw it happen. */
  at: time.optional(),
  summary: summary.optional(),
  /** The verdict turned live, and the taint has gone since. What happens after that says nothing of it. */
  isClosed: z.boolean().optional(),
});

const taint = z.object({
  key: z.enum([HARD_TAINT, SOFT_TAINT]),
  value: z.string().max(63),
  effect: z.string().max(63),
});

const entry = z.object({
  dryRun: z.boolean(),
  node: z.string().max(253),
  nodeUid: z.string().max(63),
  at: time,
  /** A soft taint may go with a hard one. */
  taints: z.array(taint).min(1).max(6).readonly(),
  uncordoned: z.boolean(),
  reason: z.string().regex(/^\w{1,63}$/),
  summary,
  fate: fate.optional(),
});

/** How many entries there was no room for, and the time of the newest. */
const dropped = z.object({ count: z.int().positive(), until: time });
const stored = z.object({ version: z.literal(1), dropped: dropped.optional(), entries: z.array(z.unknown()) });

type Dropped = z.output<typeof dropped>;
export type Fate = z.output<typeof fate>;
export type HistoryEntry = z.output<typeof entry>;

export interface HistoryRecord {
  readonly entries: readonly HistoryEntry[];
  readonly dropped?: Dropped | undefined;
}

/** What a command found where the record belongs. A snapshot carries it as it is. */
export const foundHistory = z.object({
  state: z.enum(['found', 'missing', 'unreadable']),
  /** As namespace/name. */
  name: z.string(),
  text: z.string().optional(),
  /** Where there is no text: the removals that Events tell of, in the same form. */
  events: z.string().optional(),
});
export type FoundHistory = z.output<typeof foundHistory>;

/** The record is kept beside the policy. */
export function historyNameFor(policyName: string): string {
  return `${policyName.replace(/-policy$/, '')}-history`;
}

export function isHard({ taints }: Pick<HistoryEntry, 'taints'>): boolean {
  return taints.some(({ key }) => key === HARD_TAINT);
}

/** The taint that was judged. */
export function mainTaint({ taints }: HistoryEntry): HistoryEntry['taints'][number] | undefined {
  return taints.find(({ key }) => key === HARD_TAINT) ?? taints[0];
}

/** To lose a soft taint harms no node, whatever happens next. */
export function isWorrying(one: HistoryEntry): boolean {
  return isHard(one) && (one.fate?.type === 'NodeDeleted' || one.fate?.type === 'TurnedLive');
}

/** Each new leader's dry run comes to the same taints again, and only the first time counts. */
export function idOf(one: HistoryEntry): string {
  const { key, value } = mainTaint(one) ?? {};
  return [one.nodeUid, key, one.dryRun ? `=${value}` : one.at].join('/');
}

/** Nothing more can come of it. */
export function isSettled({ fate }: HistoryEntry): boolean {
  return fate?.type === 'TurnedLive' ? fate.isClosed === true : fate !== undefined && fate.type !== 'TaintGone';
}

const progressOf = (one: HistoryEntry): number => Number(one.fate !== undefined) + Number(isSettled(one));

/** Of an entry that is in both, the first telling stands, with whichever fate has come further. */
export function merged(known: readonly HistoryEntry[], news: readonly HistoryEntry[]): HistoryEntry[] {
  const byId = new Map<string, HistoryEntry>();
  for (const one of [...known, ...news]) {
    const first = byId.get(idOf(one)) ?? one;
    byId.set(idOf(one), progressOf(one) > progressOf(first) ? { ...first, fate: one.fate } : first);
  }
  return [...byId.values()];
}

export const isValid = memoized((one: HistoryEntry): boolean => entry.safeEncode(one).success);

const isWithin = (age: number, keptFor: number): boolean => age > -LONGEST_SKEW && age < keptFor;

export function isRecent({ dryRun, at, fate }: HistoryEntry, now: number): boolean {
  return isWithin(now - Math.max(at, fate?.at ?? at), dryRun ? DRY_RUNS_KEPT_FOR : REMOVALS_KEPT_FOR);
}

/** Whether one of the dropped entries might still be shown. */
export function isRecentDrop({ until }: Dropped, now: number): boolean {
  return isWithin(now - until, DRY_RUNS_KEPT_FOR);
}

/** Undefined if it is no record at all. An entry that is not valid is left out, and counted. */
export function parseHistory(text: string | undefined): (HistoryRecord & { readonly invalid: number }) | undefined {
  if (!text) return { entries: [], invalid: 0 };
  try {
    const { entries: all, dropped } = stored.parse(JSON.parse(text));
    const entries = all.slice(0, MAX_ENTRIES).flatMap((one) => entry.safeParse(one).data ?? []);
    return { entries, dropped, invalid: all.length - entries.length };
  } catch {
    return undefined;
  }
}

const encoded = memoized((one: HistoryEntry): string => JSON.stringify(entry.encode(one)));

/** An entry a line, for whoever reads the ConfigMap itself. */
export function encodeHistory(record: HistoryRecord): string {
  const head = JSON.stringify({ version: 1, dropped: record.dropped && dropped.encode(record.dropped) });
  return `${head.slice(0, -1)},"entries":[\n${record.entries.map(encoded).join(',\n')}\n]}\n`;
}

/** Newest first. Where room is short, soft taints go first and what is worrying goes last. */
export function bounded(record: HistoryRecord, now: number, alsoDropped?: Dropped): HistoryRecord {
  const recent = record.entries
    .filter((one) => isValid(one) && isRecent(one, now))
    .sort((left, right) => right.at - left.at);
  const worth = (one: HistoryEntry): number => Number(isHard(one)) + Number(isWorrying(one));
  // 200 bytes are kept for the JSON around the entries, and 2 for each one's comma and line end.
  let room = MAX_BYTES - 200;
  const lost = new Set(
    recent
      .toSorted((left, right) => worth(right) - worth(left))
      .filter((one, index) => {
        room -= Buffer.byteLength(encoded(one)) + 2;
        return room < 0 || index >= MAX_ENTRIES;
      }),
  );
  const drops = [record.dropped ?? [], alsoDropped ?? [], [...lost].map(({ at }) => ({ count: 1, until: at }))]
    .flat()
    .filter((drop) => isRecentDrop(drop, now));
  const count = drops.reduce((sum, drop) => sum + drop.count, 0);
  const until = Math.max(...drops.map((drop) => drop.until));
  return { entries: recent.filter((one) => !lost.has(one)), dropped: count > 0 ? { count, until } : undefined };
}
