import { Command, CommanderError } from 'commander';
import { messageOf } from '../text/input-error.ts';
import { printableLines } from '../text/printable.ts';
import { VERSION } from '../version.ts';
import { addCheckPolicy } from './check-policy.ts';
import { addCleanup } from './cleanup.ts';
import { addCompletion } from './completion.ts';
import { addDecode } from './decode.ts';
import { addExplain } from './explain.ts';
import { addRun } from './run.ts';
import { addSnapshot } from './snapshot.ts';
import { addStatus } from './status.ts';
import { addTaints } from './taints.ts';
import type { Terminal } from './terminal.ts';
import { addWhatIf } from './what-if.ts';

const COMMANDS = [
  addStatus,
  addTaints,
  addExplain,
  addWhatIf,
  addDecode,
  addSnapshot,
  addCheckPolicy,
  addRun,
  addCleanup,
  addCompletion,
];

const EXAMPLES = `
Examples:
  taintwarden status                     the whole cluster on one screen, the worst first
  taintwarden taints                     which autoscaler taints are orphaned, and why
  taintwarden explain -A                 why each Pending pod is stuck, and what would fix it
  taintwarden explain -f must-gather/    the same from a saved dump
  taintwarden what-if deploy.yaml        how many replicas would fit, before you apply it
  taintwarden decode '0/3 nodes are available: 3 Insufficient cpu.'
  taintwarden run --dry-run              run the controller, but change no Node or Pod

Exit status: 0 for an answer, 2 for bad input or an unreachable cluster, and under --exit-code,
1 when something is stuck.`;

export async function runProgram(args: readonly string[], terminal: Terminal): Promise<void> {
  const program = new Command('taintwarden')
    .description('Frees nodes from orphaned Cluster Autoscaler taints, and explains Pending pods.')
    .version(VERSION)
    .addHelpText('after', EXAMPLES)
    .showHelpAfterError('Run it with --help to see its flags and examples.')
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(printableLines(text)),
    })
    .exitOverride();
  for (const add of COMMANDS) add(program, terminal);

  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander has printed its own message, or the help that was asked for.
    if (!(error instanceof CommanderError)) terminal.stderr.write(`error: ${printableLines(messageOf(error))}\n`);
    terminal.setExitStatus(error instanceof CommanderError && error.exitCode === 0 ? 0 : 2);
  }
}
