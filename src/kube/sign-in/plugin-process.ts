// Runs a credential plugin, and sees that it does not outlive us.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { isAbsolute } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decodeText } from '../../text/decode.ts';
import { endFamily, familyOf, signalAll } from './process-family.ts';

export interface Invocation {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly interactive: boolean;
  readonly silent?: boolean;
  readonly installHint?: string;
}

const ENDING_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

function startFailure({ command, installHint }: Invocation, error: unknown): Error {
  // Node's own message may quote an argument.
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'EACCES') return new Error(`the plugin ${command} is not executable`);
  if (code !== 'ENOENT') return new Error(`the plugin ${command} cannot be started (${code})`);
  if (isAbsolute(command) && existsSync(command))
    return new Error(
      `the plugin ${command} cannot be started: check its #! line, and that its lines do not end in CRLF`,
    );
  const place = isAbsolute(command) ? '' : ', or not on PATH';
  return new Error(`the plugin ${command} is not installed${place}${installHint ? `\n${installHint.trim()}` : ''}`);
}

/** Returns what undoes it, which waits for an ending under way, so that a signal is not told as a failure. */
function tieToProcess(child: ChildProcess, stop: AbortSignal): () => Promise<void> {
  let ending: Promise<void> | undefined;
  const end = (): void => {
    ending ??= endFamily(child);
  };
  const onExit = (): void => signalAll(familyOf(child), 'SIGKILL');
  const onSignal = (signal: NodeJS.Signals): void => {
    // Whoever else listens will stop in good order, and may need to sign in for that.
    if (process.listenerCount(signal) > 1) return;
    end();
    ending = ending?.then(() => {
      process.off(signal, onSignal).kill(process.pid, signal);
      // A container's first process is not ended by a signal.
      process.exit(128 + constants.signals[signal]);
    });
  };
  // First in line, to count those who listen only once.
  for (const signal of ENDING_SIGNALS) process.prependListener(signal, onSignal);
  process.on('exit', onExit);
  stop.addEventListener('abort', end);
  return async () => {
    await ending;
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
    process.off('exit', onExit);
    stop.removeEventListener('abort', end);
  };
}

/** Returns what it printed. Unless silent, it stays in our process group, where it can prompt on the terminal. */
export async function runPlugin(invocation: Invocation, stop: AbortSignal): Promise<string> {
  const { command, args, env, interactive, silent } = invocation;
  let untie: (() => Promise<void>) | undefined;
  let outcome: [output: Buffer, exit: unknown[]];
  try {
    const child = spawn(command, args, {
      env,
      detached: silent,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', silent ? 'ignore' : 'inherit'],
    });
    untie = tieToProcess(child, stop);
    outcome = await Promise.all([buffer(child.stdout), once(child, 'exit')]);
  } catch (error) {
    throw stop.aborted ? new Error(`the plugin ${command} was stopped`) : startFailure(invocation, error);
  } finally {
    await untie?.();
  }
  const [output, [status, signal]] = outcome;
  if (status === 0) return decodeText(output);
  const fate = signal ? `was ended by ${signal}` : `failed with exit status ${status}`;
  throw new Error(`the plugin ${command} ${fate}. Anything that it said is above; you may need to log in again`);
}
