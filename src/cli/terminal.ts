import type { Readable, Writable } from 'node:stream';
import type { Clock } from '../kube/clock.ts';

type Output = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** All that a command may touch outside itself. */
export interface Terminal {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: NodeJS.ProcessEnv;
  readonly clock: Clock;
  /** Takes over SIGTERM and SIGINT, for a command that must put things down before it exits. */
  interruption(): AbortSignal;
  setExitStatus(status: number): void;
}
