import { groupBy } from '../../api/group-by.ts';
import { HARD_TAINT, isAutoscalerTaint } from '../../api/well-known.ts';
import type { Layout, Style } from '../../text/layout.ts';
import { formatDuration } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { TaintEntry } from '../taint-entry.ts';
import type { TaintReport } from '../taints.ts';
import { footerText } from './footer-text.ts';
import { historyHeadlines, historyText } from './history-text.ts';
import { uselessNodesHeadlines, uselessNodesText } from './useless-nodes-text.ts';

const STYLES: Readonly<Record<TaintEntry['verdict'], Style>> = { orphaned: 'red', unknown: 'yellow', live: 'green' };
export const MAX_IN_FULL = 3;

const verdictPhrase = ({ key, verdict, reason }: TaintEntry): string => `${key} is ${verdict} (${reason})`;

function headline({ leftoverCordons: { length }, nodes, history }: TaintReport, own: readonly TaintEntry[]): string {
  const cordons = length > 0 ? ` ${counted(length, 'node has', 'nodes have')} a leftover cordon.` : '';
  if (nodes.length === 0 && history.removals.length + history.dryRuns.length > 0) return 'There is no such node now.';
  if (own.length === 0)
    return `No watched taint on ${nodes.length === 1 ? nodes[0] : `any of ${counted(nodes.length, 'node')}`}.${cordons}`;
  const tally = Object.keys(STYLES).flatMap((verdict) => {
    const count = own.filter((entry) => entry.verdict === verdict).length;
    return count > 0 ? [`${count} ${verdict}`] : [];
  });
  return `${counted(own.length, 'watched taint')} on ${counted(nodes.length, 'node')}: ${listed(tally)}.${cordons}`;
}

function* commandsText(layout: Layout, introduction: string, commands: readonly string[]): Iterable<string> {
  if (commands.length > 0) yield layout.text(introduction, { indent: 2 });
  for (const command of commands) yield layout.command(command, 4);
}

function* entryText(
  layout: Layout,
  entry: TaintEntry,
  followers: readonly TaintEntry[],
  now: number,
): Iterable<string> {
  const { node, verdict, since, summary, impact, next, checks, commands } = entry;
  const age = since === null ? 'age unknown' : `${formatDuration(now - since)} old`;
  const also = followers.map(({ key }) => ` ${key} shares the verdict.`).join('');
  yield `\n${layout.text(`${node}: ${verdictPhrase(entry)}, ${age}`, { style: STYLES[verdict] })}`;
  yield layout.text(summary, { indent: 2, label: 'Why:    ' });
  yield layout.text(impact, { indent: 2, label: 'Impact: ' });
  yield layout.text(`${next}${also}`, { indent: 2, label: 'Next:   ' });
  if (verdict !== 'orphaned') return;
  yield* commandsText(layout, 'Check first, on the cluster:', checks);
  const removal = checks.length > 0 ? 'If that shows no scale-down, remove it by hand:' : 'To remove it by hand:';
  yield* commandsText(layout, removal, commands);
}

function* briefText(layout: Layout, entries: readonly TaintEntry[]): Iterable<string> {
  yield '\n';
  for (const [phrase, group] of groupBy(entries, verdictPhrase))
    yield layout.text(`${phrase} on ${counted(group.length, 'more node')}: ${listed(group.map(({ node }) => node))}.`);
  yield layout.text('Name a node, or pass --all-nodes, to see those in full.', { style: 'dim' });
}

export function* taintsText(report: TaintReport, layout: Layout, everyNode: boolean): Iterable<string> {
  const { taints, leftoverCordons, autoscaler, history, notes, now } = report;
  const own = taints.filter(({ followsHard }) => !followsHard);
  const following = taints.filter(({ followsHard }) => followsHard);
  const followers = groupBy(following, ({ node }) => node);
  const shown = everyNode ? own : own.slice(0, MAX_IN_FULL);
  yield layout.text(
    [...uselessNodesHeadlines(report), headline(report, own), ...historyHeadlines(history, now)].join(' '),
    { style: 'bold' },
  );
  for (const entry of shown)
    yield* entryText(layout, entry, entry.key === HARD_TAINT ? (followers.get(entry.node) ?? []) : [], now);
  if (own.length > shown.length) yield* briefText(layout, own.slice(shown.length));
  for (const { node, summary, commands } of leftoverCordons) {
    yield `\n${layout.text(`${node}: leftover cordon`, { style: 'yellow' })}`;
    yield layout.text(summary, { indent: 2 });
    yield* commandsText(layout, 'Unless someone wants it cordoned:', commands);
  }
  yield* uselessNodesText(report, layout, everyNode);
  const isOfOneNode = new Set([...history.removals, ...history.dryRuns].map(({ node }) => node)).size === 1;
  yield* historyText(history, layout, everyNode || isOfOneNode ? Number.POSITIVE_INFINITY : MAX_IN_FULL, now);
  const caveats = history.caveat ? [{ text: history.caveat }] : [];
  const whereabouts = own.some(({ key }) => isAutoscalerTaint(key)) ? [{ text: autoscaler.summary }] : [];
  yield* footerText({ ...report, notes: [...whereabouts, ...caveats, ...notes] }, layout);
}
