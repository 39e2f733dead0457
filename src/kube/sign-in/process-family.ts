// Ends a child and its descendants. A plugin is often a script, and what hangs is a program that it called.
import { type ChildProcess, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

type Parentage = readonly [pid: number, parent: number];

/** Time to restore the terminal and drop a lock. */
const GRACE = 1000;

function parentageInProc(pid: string): Parentage[] {
  try {
    return [[Number(pid), Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1])]];
  } catch {
    return [];
  }
}

/** A container may have no `ps`, and macOS has no /proc. */
function parentages(): Parentage[] {
  if (process.platform === 'linux') {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
    return pids.flatMap(parentageInProc);
  }
  const table = spawnSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' }).stdout ?? '';
  return [...table.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)]);
}

function isRunning({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode === null && signalCode === null;
}

export function familyOf(child: ChildProcess): number[] {
  if (child.pid === undefined || !isRunning(child)) return [];
  const all = parentages();
  const family = new Set([child.pid]);
  for (const member of family) for (const [pid, parent] of all) if (parent === member) family.add(pid);
  return [...family];
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  }
}

export async function endFamily(child: ChildProcess): Promise<void> {
  const family = familyOf(child);
  signalAll(family, 'SIGTERM');
  for (let waited = 0; waited < GRACE && isRunning(child); waited += 20) await sleep(20);
  signalAll([...family, ...familyOf(child)], 'SIGKILL');
  // A process that has left the family may still hold the pipe open.
  child.stdout?.destroy();
}
