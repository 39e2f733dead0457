import { HARD_TAINT } from '../../api/well-known.ts';
import { PUT_BACK_NOTE } from '../../taints/put-back.ts';
import type { Layout, Style } from '../../text/layout.ts';
import { formatDuration, formatTime } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import { type DryRunEntry, describeDryRuns, type History, type RemovalEntry } from '../history.ts';

type Entry = RemovalEntry | DryRunEntry;

export function historyHeadlines({ removals, dryRuns }: History, now: number): string[] {
  const [latest] = removals;
  const worrying = new Set([...removals, ...dryRuns].filter(({ isWorrying }) => isWorrying).map(({ node }) => node));
  return [
    latest &&
      `${counted(removals.length, 'removal')} in the last day, ${removals.length > 1 ? 'the latest ' : ''}${formatDuration(now - latest.at)} ago.`,
    worrying.size > 0 && `CHECK ${listed([...worrying])}: a taint that was judged orphaned may have been live.`,
  ].filter((line) => typeof line === 'string');
}

function* entryText(layout: Layout, entry: Entry, now: number): Iterable<string> {
  const { node, keys, at, reason, summary, uncordoned, outcomeText, isWorrying } = entry;
  const verb = 'commands' in entry ? 'removed' : 'a dry run would have removed';
  const what = listed([...keys, ...(uncordoned ? ['the cordon'] : [])]);
  const when = `${formatDuration(now - at)} ago, at ${formatTime(at)}`;
  const style: Style | undefined = isWorrying ? 'red' : undefined;
  const title = `${isWorrying ? 'CHECK ' : ''}${node}: ${verb} ${what}${reason === 'Unknown' ? '' : ` (${reason})`}, ${when}`;
  yield `\n${layout.text(title, { style: style ?? 'bold' })}`;
  yield layout.text(summary, { indent: 2, label: 'Why:    ' });
  if (outcomeText) yield layout.text(outcomeText, { indent: 2, label: 'Since:  ', style });
  if (!('commands' in entry) || entry.commands.length === 0) return;
  yield layout.text('To put it back, if that was a mistake:', { indent: 2 });
  for (const command of entry.commands) yield layout.command(command, 4);
}

const weightOf = ({ isWorrying, keys }: Entry): number => Number(isWorrying) + Number(keys.includes(HARD_TAINT));

/** What is worrying comes first, and soft taints last. */
function* sectionText(layout: Layout, entries: readonly Entry[], most: number, now: number): Iterable<string> {
  const ordered = entries.toSorted((left, right) => weightOf(right) - weightOf(left));
  const shown = ordered.slice(0, most);
  for (const entry of shown) yield* entryText(layout, entry, now);
  if (shown.some((entry) => 'commands' in entry && entry.commands.length > 0))
    yield `\n${layout.text(PUT_BACK_NOTE, { style: 'dim' })}`;
  const rest = ordered.slice(most).map(({ node }) => node);
  if (rest.length === 0) return;
  const text = `And ${rest.length} more, on ${listed([...new Set(rest)])}. Name a node, or pass --all-nodes, to see those in full.`;
  yield `\n${layout.text(text)}`;
}

/** Shows `most` removals in full, and as many of a dry run's. */
export function* historyText(
  { removals, dryRuns }: History,
  layout: Layout,
  most: number,
  now: number,
): Iterable<string> {
  yield* sectionText(layout, removals, most, now);
  const summary = dryRuns.length > 1 && describeDryRuns(dryRuns, now);
  if (summary) yield `\n${layout.text(summary, { style: 'bold' })}`;
  yield* sectionText(layout, dryRuns, most, now);
}
