// Runs the bundle, as users do.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { freePort, run, scratchFolder, start } from './processes.ts';
import { projectRoot } from './programs.ts';
import { eventually } from './wait.ts';

/** Built once per run, outside dist/. The environment carries its path to the test workers. */
export function bundle() {
  if (!process.env.TAINTWARDEN_TEST_BUNDLE) {
    const path = join(scratchFolder(), 'taintwarden.mjs');
    execFileSync(process.execPath, [join(projectRoot, 'scripts/build.mjs'), path], { stdio: 'inherit' });
    process.env.TAINTWARDEN_TEST_BUNDLE = path;
  }
  return process.env.TAINTWARDEN_TEST_BUNDLE;
}

/** Runs one command, and returns `{ status, stdout, stderr }`. */
export function taintwarden(args, options?) {
  return run(process.execPath, [bundle(), ...args], options);
}

/** Starts `taintwarden run`, and unless `wait` is false waits until it is ready. */
export async function startController(
  kubeconfig,
  args = [],
  { wait = true, node = process.execPath, nodeFlags = [], path = bundle(), env } = {},
) {
  const address = `127.0.0.1:${await freePort()}`;
  const command = [...nodeFlags, path, 'run', '--kubeconfig', kubeconfig, '--listen', address, ...args];
  const controller = Object.assign(start(node, command, { env, keep: 20_000_000 }), {
    address,
    fetch: (route) => fetch(`http://${address}${route}`),
    metrics: async () => (await controller.fetch('/metrics')).text(),

    /** The sum of the series that have these labels, or undefined if there is none. */
    async metric(name, labels = {}) {
      const wanted = Object.entries(labels).map(([label, value]) => new RegExp(`[{,]${label}="${value}"`));
      const lines = (await controller.metrics())
        .split('\n')
        .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((label) => label.test(line)));
      return lines.length === 0 ? undefined : lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },

    /** The log lines that have these fields. */
    logs: (fields = {}) =>
      controller.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter((line) => Object.entries(fields).every(([name, value]) => line[name] === value)),
  });
  if (wait) {
    await eventually(async () => !controller.isRunning() || (await controller.fetch('/readyz')).ok);
    if (!controller.isRunning()) throw new Error(`the controller stopped:\n${controller.stdout}${controller.stderr}`);
  }
  return controller;
}
