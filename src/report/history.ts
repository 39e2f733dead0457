// What was removed, what a dry run would have removed, and what became of each node.
import { groupBy } from '../api/group-by.ts';
import { isAutoscalerTaint } from '../api/well-known.ts';
import { findTaint, type Node } from '../resources/node.ts';
import { removedAnnotation } from '../taints/annotations.ts';
import { followed, type Sight, SUSPECT_FOR } from '../taints/fate.ts';
import {
  type Fate,
  type HistoryEntry,
  idOf,
  isHard,
  isRecent,
  isRecentDrop,
  isWorrying,
  mainTaint,
  parseHistory,
} from '../taints/history.ts';
import type { Judgement } from '../taints/judgement.ts';
import { putBackCommands } from '../taints/put-back.ts';
import { formatDuration, formatTime, MINUTE } from '../text/time.ts';
import { counted, listed } from '../text/words.ts';
import type { ReportContext } from './basis.ts';

interface PastEntry {
  readonly node: string;
  readonly keys: readonly string[];
  readonly at: number;
  readonly reason: string;
  /** The evidence, as it stood then. */
  readonly summary: string;
  readonly uncordoned: boolean;
  /** The taint may have been live. */
  readonly isWorrying: boolean;
}

export interface RemovalEntry extends PastEntry {
  /** Null while the node is there and the taint is not. */
  readonly outcomeText: string | null;
  /** They put it back; `PUT_BACK_NOTE` says what that does. None if the node has gone or is tainted again. */
  readonly commands: readonly string[];
}

export interface DryRunEntry extends PastEntry {
  readonly outcome: Fate['type'] | 'StillTainted' | 'Unknown';
  readonly outcomeText: string;
}

/** Each list has the newest first. */
export interface History {
  readonly removals: readonly RemovalEntry[];
  readonly dryRuns: readonly DryRunEntry[];
  /** What it may lack, and why. */
  readonly caveat: string | null;
}

/** A node's annotation keeps only the reason. */
const GROUNDS = new Map([
  [
    'SurvivingPod',
    'There was no sign of a scale-down, and a pod that a drain would have evicted still ran on the node.',
  ],
  ['MachineRunning', "There was no sign of a scale-down, and the node's Machine was Running."],
  ['QuietUnproven', 'There had long been no sign of a scale-down, and the node was Ready: a judgement, not a proof.'],
  ['NoCandidates', 'The autoscaler said that no node was a scale-down candidate.'],
  ['AutoscalerSilent', 'The taint was old, and there was no fresh autoscaler status: a judgement, not a proof.'],
]);

const NOT_READ = 'The node is not among those that were read.';
const SIGNS_OF_LEAVING: readonly Judgement['reason'][] = ['NodeNotReady', 'GroupShrinking', 'DeletionDelayed'];

function annotatedRemovals(node: Node): HistoryEntry[] {
  const removals = (removedAnnotation.read(node) ?? []).filter(({ key }) => isAutoscalerTaint(key));
  return [...groupBy(removals, ({ at }) => String(at))].map(([at, group]) => {
    const reason = group.map((one) => one.reason).find((one) => GROUNDS.has(one)) ?? 'Unknown';
    return {
      dryRun: false,
      node: node.name,
      nodeUid: node.uid,
      at: Number(at),
      taints: group.map(({ key, value, effect }) => ({ key, value, effect })) as HistoryEntry['taints'],
      uncordoned: group.some(({ uncordoned }) => uncordoned),
      reason,
      summary: GROUNDS.get(reason) ?? 'The node does not say why.',
    };
  });
}

/** An Event has the evidence and outlasts its node. The annotation has the rest. */
function withEvents(annotated: readonly HistoryEntry[], events: readonly HistoryEntry[]): HistoryEntry[] {
  const isSame = (one: HistoryEntry, other: HistoryEntry): boolean =>
    one.nodeUid === other.nodeUid && isHard(one) === isHard(other) && Math.abs(one.at - other.at) < MINUTE;
  return [
    ...annotated.map((one) => ({ ...one, summary: (events.find((event) => isSame(one, event)) ?? one).summary })),
    ...events.filter((event) => !annotated.some((one) => isSame(one, event))),
  ];
}

function pastEntry(entry: HistoryEntry): PastEntry {
  const { node, taints, at, reason, summary, uncordoned } = entry;
  return { node, keys: taints.map(({ key }) => key), at, reason, summary, uncordoned, isWorrying: isWorrying(entry) };
}

function delayOf({ at, fate }: HistoryEntry): string {
  return fate?.at === undefined ? 'since' : `${formatDuration(fate.at - at)} later`;
}

function describeAbsence(entry: HistoryEntry, now: number): string {
  if (entry.fate?.type === 'TaintReplaced') return 'The node was tainted anew, and has been deleted since.';
  return isHard(entry) && now < entry.at + SUSPECT_FOR
    ? 'The node was deleted within the hour. Unless it was scaled down anew, the taint may have been live.'
    : 'The node has been deleted since.';
}

function removalEntry(entry: HistoryEntry, { node, now }: Sight, isLatest: boolean, seesAll: boolean): RemovalEntry {
  const closed = (outcomeText: string): RemovalEntry => ({ ...pastEntry(entry), outcomeText, commands: [] });
  if (isWorrying(entry))
    return closed(
      `The node was deleted ${delayOf(entry)}, so the taint may have been live. Check the pods that ran there.`,
    );
  if (!node) return closed(seesAll ? describeAbsence(entry, now) : NOT_READ);
  if (node.deleting) return closed('The node is being deleted.');
  if (findTaint(node, mainTaint(entry)?.key ?? '')) return closed('The node has that taint again.');
  if (!isLatest) return closed('The taint came back, and was removed again.');
  return { ...pastEntry(entry), outcomeText: null, commands: putBackCommands(entry, node) };
}

function describeFate(entry: HistoryEntry, { type, at, summary = '' }: Fate): string {
  const later = at === undefined ? '' : ` ${delayOf(entry)}`;
  const harmless = 'To lose a soft taint would have done it no harm.';
  switch (type) {
    case 'NodeDeleted': {
      const doubt = at === undefined ? 'No controller saw how. Unless it was scaled down anew or' : 'Unless it was';
      const verdict = `${doubt} deleted for another reason, this removal would have been WRONG. Find out what deleted it.`;
      return `The node was deleted${later || ' afterwards'}. ${isHard(entry) ? verdict : harmless}`;
    }
    case 'TurnedLive':
      return `The verdict turned live${later}. ${summary} ${isHard(entry) ? 'Find out whether that was a scale-down.' : harmless}`;
    case 'TaintGone':
      return `Someone else removed the taint${later}.`;
    case 'TaintReplaced':
      return `The node was tainted anew${later}${isHard(entry) ? ', which is another scale-down' : ''}.`;
    case 'RemovedLater':
      return `The controller did remove it${later}.`;
  }
}

function dryRunEntry(entry: HistoryEntry, { node, judgements, now }: Sight): DryRunEntry {
  const past = pastEntry(entry);
  if (entry.fate) return { ...past, outcome: entry.fate.type, outcomeText: describeFate(entry, entry.fate) };
  if (!node) return { ...past, outcome: 'Unknown', outcomeText: NOT_READ };
  const doubt = judgements.find(({ reason }) => SIGNS_OF_LEAVING.includes(reason));
  const but = doubt ? ` But its verdict is now unknown (${doubt.reason}).` : '';
  const outcomeText = `The node is still there and still tainted, ${formatDuration(now - entry.at)} later.${but}`;
  return { ...past, outcome: 'StillTainted', outcomeText };
}

function caveatOn(
  { history, policy, now }: ReportContext,
  record: ReturnType<typeof parseHistory>,
  hasRemovals: boolean,
): string | null {
  const only = 'so what a dry run did is not shown, and removals from nodes that have gone may be missing.';
  // With no sign that a controller has been at work, there is no record to miss.
  if ((!history || history.state === 'missing') && !hasRemovals && !policy.dryRun) return null;
  if (!history) return `The dump has no record of history, ${only}`;
  const { state, name } = history;
  if (state === 'missing') return `There is no ConfigMap ${name}, ${only}`;
  if (state === 'unreadable') return `The ConfigMap ${name} could not be read, ${only}`;
  if (!record) return `The ConfigMap ${name} holds no valid record, ${only}`;
  const { dropped, invalid } = record;
  const caveats = [
    dropped &&
      isRecentDrop(dropped, now) &&
      `The record of history was full, and dropped ${counted(dropped.count, 'entry', 'entries')} from ${formatTime(dropped.until)} or before.`,
    invalid > 0 && `History leaves out ${counted(invalid, 'entry that is', 'entries that are')} not valid in ${name}.`,
  ];
  return caveats.filter(Boolean).join(' ') || null;
}

/** `judgements` are those of every node. */
export function historyReport(
  context: ReportContext,
  judgements: readonly Judgement[],
  nodeName: string | undefined,
): History {
  const { view, history, now } = context;
  const record = parseHistory(history?.text);
  const annotated = [...view.list('Node')].flatMap(annotatedRemovals);
  const known = [...withEvents(annotated, parseHistory(history?.events)?.entries ?? []), ...(record?.entries ?? [])];
  const entries = [...new Map(known.map((entry) => [idOf(entry), entry])).values()]
    .filter((entry) => isRecent(entry, now) && (nodeName === undefined || entry.node === nodeName))
    .sort((left, right) => right.at - left.at);
  const judged = groupBy(judgements, ({ node }) => node.name);
  const seesAll = !view.gap('Node');
  const removals: RemovalEntry[] = [];
  const dryRuns: DryRunEntry[] = [];
  const seen = new Set<string>();
  for (const stored of entries) {
    const named = view.get('Node', stored.node);
    const node = named?.uid === stored.nodeUid ? named : undefined;
    // The controller may have stopped, or be yet to write.
    const sight = { node, judgements: judged.get(stored.node) ?? [], now, isWatched: false };
    const entry = named || seesAll ? followed(stored, sight) : stored;
    const subject = `${entry.nodeUid}/${isHard(entry)}/${entry.dryRun}`;
    if (entry.dryRun) dryRuns.push(dryRunEntry(entry, sight));
    else removals.push(removalEntry(entry, sight, !seen.has(subject), seesAll));
    seen.add(subject);
  }
  return { removals, dryRuns, caveat: caveatOn(context, record, removals.length > 0) };
}

const OUTCOME_WORDS: Readonly<Record<DryRunEntry['outcome'], string>> = {
  NodeDeleted: 'deleted',
  TurnedLive: 'turned live',
  StillTainted: 'still tainted',
  TaintGone: 'freed by someone else',
  TaintReplaced: 'tainted anew',
  RemovedLater: 'freed by the controller',
  Unknown: 'not known',
};

/** The whole record of dry runs in one sentence. Null if there is none. */
export function describeDryRuns(dryRuns: readonly DryRunEntry[], now: number): string | null {
  const oldest = dryRuns.at(-1);
  if (!oldest) return null;
  const tally = Object.entries(OUTCOME_WORDS).flatMap(([outcome, words]) => {
    const { length } = dryRuns.filter((entry) => entry.outcome === outcome);
    return length > 0 ? [`${length} ${words}`] : [];
  });
  const worrying = dryRuns.filter((entry) => entry.isWorrying).map(({ node }) => node);
  const verdict =
    worrying.length > 0 ? `${worrying.length} may have been WRONG: ${listed(worrying)}` : 'none looks wrong';
  return `In the last ${formatDuration(now - oldest.at)} a dry run would have made ${counted(dryRuns.length, 'removal')} (nodes since: ${tally.join(', ')}), and ${verdict}.`;
}
