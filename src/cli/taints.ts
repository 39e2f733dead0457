import type { Command } from 'commander';
import { taintsJson } from '../report/render/json.ts';
import { MAX_IN_FULL, taintsText } from '../report/render/taints-text.ts';
import { taintReport } from '../report/taints.ts';
import { type OutputFlags, type ReportFlags, withReportFlags } from './options.ts';
import { layoutFor, writeAll } from './output.ts';
import { type Source, withSource } from './source.ts';
import type { Terminal } from './terminal.ts';

interface TaintsFlags extends ReportFlags, OutputFlags {
  readonly allNodes?: boolean;
}

function taints(name: string | undefined, flags: TaintsFlags, source: Source, terminal: Terminal): Promise<void> {
  const report = taintReport(source, name?.replace(/^nodes?\//, ''));
  // Scripts take status 1 for the autoscaler's leftovers, so start-up taints and devices do not count.
  const isStuck = report.leftoverCordons.length > 0 || report.taints.some(({ verdict }) => verdict !== 'live');
  if (flags.exitCode && isStuck) terminal.setExitStatus(1);
  const { output, allNodes = false } = flags;
  return writeAll(
    terminal.stdout,
    output === 'text' ? taintsText(report, layoutFor(terminal), allNodes) : taintsJson(report, output),
  );
}

export function addTaints(program: Command, terminal: Terminal): void {
  withReportFlags(program.command('taints'))
    .description(
      'judge each watched taint, tell what was removed, and list the nodes that a start-up taint or a missing device makes useless',
    )
    .argument('[node]', 'only this node')
    .option('--all-nodes', `show every taint and removal in full, not only the first ${MAX_IN_FULL}`)
    .addHelpText(
      'after',
      '\nExamples:\n  taintwarden taints\n  taintwarden taints worker-1 -o json\n  taintwarden taints -f dump.yaml --now 2026-02-27T08:30:00Z',
    )
    .action((name: string | undefined, flags: TaintsFlags) =>
      withSource(flags, terminal, (source) => taints(name, flags, source, terminal)),
    );
}
