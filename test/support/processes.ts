// Starts programs and makes scratch folders, and sees that neither outlives this process.

import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

const running = new Set();
const folders = new Set();

process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
  for (const folder of folders) removeScratch(folder);
});
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'taintwarden-'));
  folders.add(folder);
  return folder;
}

export function removeScratch(folder) {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  folders.delete(folder);
}

/**
 * From below the ephemeral range, so that no outgoing connection takes it before its server starts. Nor does another
 * test, since this process keeps the UDP port of the same number.
 */
export async function freePort() {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    try {
      await once(createSocket('udp4').bind(port, '127.0.0.1').unref(), 'listening');
      const server = createServer().listen(port, '127.0.0.1');
      await once(server, 'listening');
      await new Promise((resolve) => server.close(resolve));
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}

/** The environment without anything that could lead a program to the user's own cluster. */
function isolatedEnvironment(extra = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(KUBE|HELM_|FORCE_COLOR)/.test(name));
  return { ...Object.fromEntries(inherited), KUBECONFIG: join(tmpdir(), 'taintwarden-no-kubeconfig'), ...extra };
}

/** Starts a long-running program. `stdout` and `stderr` hold the last `keep` characters that it printed. */
export function start(command, args, { env, cwd, keep = 200_000 } = {}) {
  const child = spawn(command, args, { cwd, env: isolatedEnvironment(env) });
  running.add(child);
  const handle = {
    child,
    pid: child.pid,
    stdout: '',
    stderr: '',
    exited: new Promise((resolve, reject) => {
      child.on('error', reject);
      child.on('close', (status, signal) => {
        running.delete(child);
        resolve({ status, signal });
      });
    }),
    isRunning: () => running.has(child),
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return handle.exited;
    },
  };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      handle[stream] += text;
      if (handle[stream].length > 2 * keep) handle[stream] = handle[stream].slice(-keep);
    });
  }
  // A program may exit without reading its input.
  child.stdin.on('error', () => {});
  return handle;
}

/** Runs a program to its end, and returns `{ status, stdout, stderr }` whatever the status. */
export async function run(command, args, { input = '', ...options } = {}) {
  const handle = start(command, args, { ...options, keep: Number.POSITIVE_INFINITY });
  handle.child.stdin.end(input);
  const { status } = await handle.exited;
  return { status, stdout: handle.stdout, stderr: handle.stderr };
}

/** Runs a program that must succeed, and returns what it printed. */
export async function output(command, args, options?) {
  const { status, stdout, stderr } = await run(command, args, options);
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${status}:\n${stderr}${stdout}`);
  return stdout;
}
