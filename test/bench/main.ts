// Measures the shipped bundle beside kube-scheduler, and holds it to the targets in docs/maintainers/benchmark.md.
import { on } from 'node:events';
import { copyFileSync } from 'node:fs';
import { availableParallelism, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CommanderError } from 'commander';
import { imageNodeToolset } from '../support/image-node.ts';
import { output, scratchFolder } from '../support/processes.ts';
import {
  howToGet,
  install,
  installControlPlane,
  KUBERNETES_VERSION,
  program,
  projectRoot,
} from '../support/programs.ts';
import { parseOptions } from './options.ts';
import { PARTS } from './parts.ts';
import { createRig } from './rig.ts';
import { figure, scoreboard } from './scoreboard.ts';

/** A copy of its own, so that every part of a round measures the same code. */
async function bundleFor({ bundle }) {
  const path = join(scratchFolder(), 'taintwarden.mjs');
  if (bundle) copyFileSync(bundle, path);
  else await output(process.execPath, [join(projectRoot, 'scripts/build.mjs'), path]);
  return path;
}

async function round(rig, options) {
  const board = scoreboard();
  const launch = { path: await bundleFor(options), nodeFlags: options.nodeFlag ?? [], cgroup: options.cgroup };
  const machine = `${availableParallelism()} cores, ${figure(totalmem() / 2 ** 30, ' GiB')}, load ${loadavg()[0].toFixed(1)}`;
  console.log(`Kubernetes ${KUBERNETES_VERSION}, ${machine}, ${options.nodes} nodes: ${options.only.join(', ')}`);
  const parts = options.only.map((name) => {
    const { needs, run } = PARTS[name];
    return { name, run, needs: needs && { ...needs, nodes: Math.round(options.nodes * (needs.share ?? 1)) } };
  });
  // To begin with the cluster that is up saves a start. Growth needs the smaller one first.
  const goesFirst = ({ needs }) => Number(!options.only.includes('growth') && needs !== undefined && rig.isUp(needs));
  const context = { board, launch, options, tenth: {} };
  for (const { name, needs, run } of parts.toSorted((a, b) => goesFirst(b) - goesFirst(a))) {
    try {
      await run({ ...context, ...(needs && (await rig.provide(needs, context))) }, name);
    } catch (error) {
      board.failed(name, error);
    }
  }
  await rig.stopController();
  process.exitCode = board.summarize() ? 0 : 1;
}

/** Lines of stdin, and an empty one for each SIGUSR2. Those that come during a round wait for its end. */
function requests() {
  const input = createInterface({ input: process.stdin });
  process.on('SIGUSR2', () => input.emit('line', ''));
  return on(input, 'line');
}

async function repeat(rig, first, lines) {
  const prompt = () => console.log(`\nWaiting for a line of options, for "quit", or for: kill -USR2 ${process.pid}`);
  prompt();
  for await (const [line] of lines) {
    if (line.trim() === 'quit') return;
    try {
      await round(rig, parseOptions(line.split(/\s+/).filter(Boolean), first));
    } catch (error) {
      // A typing mistake or a broken build must not cost the clusters.
      if (!(error instanceof CommanderError)) console.error(error.message);
      process.exitCode = 2;
    }
    prompt();
  }
}

let options;
try {
  options = parseOptions(process.argv.slice(2));
} catch (error) {
  process.exit(error.exitCode === 0 ? 0 : 2);
}
const missing = [...installControlPlane(), ...install(imageNodeToolset)];
if (process.platform !== 'linux' || missing.length > 0) {
  console.error(`The benchmark ${missing.length > 0 ? howToGet(missing) : 'needs Linux, for /proc'}`);
  process.exit(2);
}
console.log(
  `The controller runs on Node ${(await output(program('node'), ['--version'])).trim()}, and the commands on ${process.version}`,
);
const rig = createRig({ keep: options.again });
const lines = options.again && requests();
await round(rig, options);
if (lines) await repeat(rig, options, lines);
await rig.stop();
process.exit();
