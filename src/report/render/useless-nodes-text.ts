import { groupBy } from '../../api/group-by.ts';
import type { Layout } from '../../text/layout.ts';
import { formatDuration } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { TaintReport } from '../taints.ts';
import type { DeviceEntry, StartupEntry } from '../useless-nodes.ts';

const OTHERS_WITH_COMMANDS = 4;

const nodesOf = (entries: readonly { readonly node: string }[]): string[] => [
  ...new Set(entries.map(({ node }) => node)),
];

/** For the first line of the report. */
export function uselessNodesHeadlines({ startupTaints, missingDevices }: TaintReport): string[] {
  const stuck = nodesOf(startupTaints.filter(({ stuck }) => stuck)).length;
  const lacking = nodesOf(missingDevices).length;
  return [
    ...(stuck > 0 ? [`${counted(stuck, 'node has', 'nodes have')} a stuck start-up taint.`] : []),
    ...(lacking > 0
      ? [`${counted(lacking, 'node does not offer its devices', 'nodes do not offer their devices')}.`]
      : []),
  ];
}

function titleOf(entry: StartupEntry | DeviceEntry, now: number): string {
  if ('resource' in entry) return `${entry.resource} is ${entry.reason === 'Unhealthy' ? 'unhealthy' : 'not offered'}`;
  return `start-up taint ${entry.key} ${entry.stuck ? 'is stuck' : 'is unlikely to go'}${entry.since === null ? '' : `, ${formatDuration(now - entry.since)} old`}`;
}

/** The first stands for the rest. */
function* groupText(layout: Layout, alike: readonly (StartupEntry | DeviceEntry)[], now: number): Iterable<string> {
  const [entry, ...others] = alike;
  if (!entry) return;
  yield `\n${layout.text(`${entry.node}: ${titleOf(entry, now)}`, { style: 'red' })}`;
  yield layout.text(entry.summary, { indent: 2, label: 'Why:    ' });
  const pods = 'blockedPods' in entry ? entry.blockedPods : [];
  if (pods.length > 0)
    yield layout.text(`${counted(pods.length, 'Pending pod')} would fit there: ${listed(pods)}.`, {
      indent: 2,
      label: 'Impact: ',
    });
  for (const [index, { text, commands }] of entry.fixes.entries()) {
    yield layout.text(text, { indent: 2, label: index === 0 ? 'Fix:    ' : 'Or:     ' });
    for (const command of commands) yield layout.command(command, 4);
  }
  if (others.length === 0) return;
  const shown = others.length <= OTHERS_WITH_COMMANDS ? others : [];
  const commands = shown
    .flatMap(({ fixes }) => fixes[0]?.commands ?? [])
    .filter((one) => !entry.fixes[0]?.commands.includes(one));
  const more =
    shown.length === 0
      ? '. Name a node, or pass --all-nodes, to see those in full.'
      : commands.length > 0
        ? ', where the first fix is:'
        : '.';
  yield layout.text(`${listed(nodesOf(others))}${more}`, { indent: 2, label: 'Also:   ' });
  for (const command of commands) yield layout.command(command, 4);
}

export function* uselessNodesText(report: TaintReport, layout: Layout, everyNode: boolean): Iterable<string> {
  const { startupTaints, missingDevices, now } = report;
  const kindOf = (entry: StartupEntry | DeviceEntry): unknown =>
    everyNode
      ? entry
      : [
          'key' in entry ? entry.key : entry.resource + entry.reason,
          entry.agent,
          entry.agentState,
          entry.summary,
        ].join();
  const faults = [...startupTaints.filter(({ starting }) => !starting), ...missingDevices];
  for (const alike of groupBy(faults, kindOf).values()) yield* groupText(layout, alike, now);
  const faulty = new Set(nodesOf(faults));
  const starting = nodesOf(startupTaints.filter(({ starting }) => starting)).filter((node) => !faulty.has(node));
  if (starting.length > 0)
    yield `\n${layout.text(`Still starting, which is no fault: ${listed(starting)}.`, { style: 'dim' })}`;
}
