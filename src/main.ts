import { runProgram } from './cli/program.ts';
import { systemClock } from './kube/clock.ts';

// A reader such as `head` may close the pipe before we are done.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? undefined : 2));

await runProgram(process.argv.slice(2), {
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  env: process.env,
  clock: systemClock,
  interruption(): AbortSignal {
    const interrupted = new AbortController();
    // Only once, so that a second signal ends the process at once.
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => interrupted.abort());
    return interrupted.signal;
  },
  setExitStatus(status: number): void {
    process.exitCode = status;
  },
});
