import { basename } from 'node:path';
import { COMPLETE, KUBECTL_COMPLETER } from './cli/completion.ts';
import { runProgram } from './cli/program.ts';
import { systemClock } from './kube/clock.ts';

// Output that nobody reads would hold the process for ever.
const LAST_WORDS_PATIENCE = 1000;

/** Set once a command has asked to stop in its own time. */
let interrupted: AbortController | undefined;

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (interrupted) interrupted.abort(error);
  // A reader such as `head` may close the pipe before we are done.
  else if (error.code === 'EPIPE') process.exit();
  else {
    process.stderr.write(`error: the answer could not be written to standard output: ${error.message}\n`);
    process.exit(2);
  }
});
// There is nowhere left to tell of it.
process.stderr.on('error', () => {});

const [, name = '', ...args] = process.argv;

await runProgram(basename(name) === KUBECTL_COMPLETER ? [COMPLETE, '--', ...args] : args, {
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  env: process.env,
  clock: systemClock,
  interruption(): AbortSignal {
    interrupted = new AbortController();
    // Only once, so that a second signal ends the process at once.
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => interrupted?.abort(signal));
    return interrupted.signal;
  },
  setExitStatus(status: number): void {
    process.exitCode = status;
  },
});

if (interrupted) setTimeout(() => process.exit(), LAST_WORDS_PATIENCE).unref();
