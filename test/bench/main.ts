// Measures the shipped bundle beside kube-scheduler on a real control plane, and holds it to the targets in docs/sizing.md.
import { availableParallelism, loadavg, totalmem } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { imageNodeToolset } from '../support/image-node.ts';
import { output } from '../support/processes.ts';
import { bundle } from '../support/product.ts';
import { howToGet, install, installControlPlane, KUBERNETES_VERSION, program } from '../support/programs.ts';
import { PODS_PER_NODE, startCluster } from './cluster.ts';
import { LIMIT_MIB, peakMiB, startScheduler, startWarden, untilLeading } from './contenders.ts';
import { flood } from './flood.ts';
import { CHANGES_PER_SECOND, churn, quiet, relist } from './steady.ts';

const PHASES = ['growth', 'quiet', 'churn', 'relist', 'flood'];

const between = (least, most) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
};

const options = new Command('npm run bench --')
  .option('--nodes <count>', `the cluster's size, with ${PODS_PER_NODE} pods on each node`, between(100, 10_000), 5000)
  .addOption(new Option('--phases <names...>', 'what follows the first sync').choices(PHASES).default(PHASES))
  .option('--churn-seconds <seconds>', 'how long pods keep changing', between(1, 3600), 300)
  .option('--quiet-seconds <seconds>', 'how long each of the two quiet spells lasts', between(1, 3600), 60)
  .option('--pause-scheduler', 'stop the scheduler during the flood, as if it had a machine of its own')
  .parse()
  .opts();

const figure = (value, unit, places = 0) => `${value.toFixed(places)}${unit}`;
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
const note = (measure, text) => console.log(`        ${measure.padEnd(28)}${text}`);

function judge(measure, text, target, met) {
  console.log(`${(met ? 'met' : 'MISSED').padEnd(8)}${measure.padEnd(28)}${text} (target: ${target})`);
  if (!met) process.exitCode = 1;
}

function judgeLatency(measure, values, limit) {
  const [median, p99] = [percentile(values, 0.5), percentile(values, 0.99)];
  const text = `p99 ${p99} ms, median ${median} ms, longest ${Math.max(...values)} ms, of ${values.length}`;
  judge(measure, text, `p99 under ${limit} ms`, p99 < limit);
}

async function firstSync(nodes) {
  console.log(`\n${nodes} nodes, ${nodes * PODS_PER_NODE} pods`);
  const cluster = await startCluster(nodes);
  const scheduler = await startScheduler(cluster);
  const controller = await startWarden(cluster);
  for (const [name, { ready }] of Object.entries({ 'kube-scheduler': scheduler, taintwarden: controller })) {
    const usage = `${figure(ready.cpu, ' s', 1)} of CPU, ${figure(ready.mebibytes, ' MiB')}`;
    note(name, `ready in ${figure(ready.seconds, ' s', 1)}, ${usage}`);
  }
  await untilLeading(controller);
  const [synced] = controller.logs({ msg: 'synced' });
  if (synced.nodes !== nodes || synced.pods !== cluster.pods.length)
    throw new Error(`the controller synced ${synced.nodes} nodes and ${synced.pods} pods`);
  const stop = () => controller.stop().then(cluster.stop);
  return { cluster, scheduler, controller, stop };
}

async function judgeSteadyDays({ cluster, scheduler, controller }) {
  if (options.phases.includes('quiet')) {
    const { still, beating, writes } = await quiet(cluster, controller, options.quietSeconds);
    const text = `${figure(still, '%', 2)} of a core, ${figure(beating, '%', 2)} with kubelets' reports, ${writes} writes`;
    judge('A quiet cluster', text, 'under 1%, no write but the Lease', Math.max(still, beating) < 1 && writes === 0);
  }
  if (options.phases.includes('churn')) {
    const { percent, perSecond } = await churn(cluster, controller, options.churnSeconds);
    const usage = `${figure(percent, '%', 1)} of a core, ${figure(peakMiB(controller), ' MiB')}`;
    const text = `${figure(perSecond, '')} changes a second for ${options.churnSeconds} s, ${usage}`;
    judge('Churn', text, `${CHANGES_PER_SECOND} a second`, Math.round(perSecond) >= CHANGES_PER_SECOND);
  }
  const theirs = peakMiB(scheduler);
  if (options.phases.includes('relist')) {
    const { reads } = await relist(cluster, controller);
    note('Relist', `${reads} reads`);
  }
  const ours = peakMiB(controller);
  const text = `${figure(ours, ' MiB')}, 1/${figure(theirs / ours, '', 1)} of the scheduler's ${figure(theirs, ' MiB')}`;
  judge('Peak RSS', text, `at most 1/12, and under ${LIMIT_MIB} MiB`, ours <= theirs / 12 && ours < LIMIT_MIB);
}

async function judgeFlood({ cluster, controller }) {
  if (!cluster.plane.scheduler.isRunning()) await startScheduler(cluster);
  const result = await flood(cluster, controller, options);
  note('Flood', `${result.pods} pods of ${result.workloads} workloads: ${result.causes.join(', ')}`);
  note('', `${figure(result.writesPerSecond, '')} writes a second, ${result.series} series`);
  judge('All diagnosed after', figure(result.diagnosedAfter, ' s', 1), 'within 10 s', result.diagnosedAfter <= 10);
  judgeLatency('One diagnosis', result.diagnoses, 50);
  judgeLatency('confirmFor to removal', result.removals, 250);
  const peak = peakMiB(controller);
  judge('Peak RSS with the flood', figure(peak, ' MiB'), `under ${LIMIT_MIB} MiB`, peak < LIMIT_MIB);
}

const missing = [...installControlPlane(), ...install(imageNodeToolset)];
if (process.platform !== 'linux' || missing.length > 0) {
  console.error(`The benchmark ${missing.length > 0 ? howToGet(missing) : 'needs Linux, for /proc'}`);
  process.exit(2);
}
bundle();
const node = (await output(program('node'), ['--version'])).trim();
const machine = `${availableParallelism()} cores, ${figure(totalmem() / 2 ** 30, ' GiB')}, load ${loadavg()[0].toFixed(1)}`;
console.log(`Node ${node}, Kubernetes ${KUBERNETES_VERSION}, ${machine}`);

const tenth = options.phases.includes('growth') ? await firstSync(Math.round(options.nodes / 10)) : undefined;
await tenth?.stop();
const full = await firstSync(options.nodes);
const { ready } = full.controller;
const slowdown = ready.seconds / full.scheduler.ready.seconds;
judge('Time to ready', `${figure(slowdown, '', 2)} times the scheduler's`, 'at most 1.5', slowdown <= 1.5);
if (tenth) {
  const [time, memory] = ['seconds', 'mebibytes'].map((name) => ready[name] / tenth.controller.ready[name]);
  const text = `${figure(time, '', 1)} times as long, ${figure(memory, '', 1)} times the memory`;
  judge('Ten times the size', text, 'at most 10', Math.max(time, memory) <= 10);
}
await judgeSteadyDays(full);
const longestStall = async () => 1000 * (await full.controller.metric('nodejs_eventloop_lag_max_seconds'));
note('Longest stall so far', figure(await longestStall(), ' ms'));
if (options.phases.includes('flood')) await judgeFlood(full);
const stall = await longestStall();
judge('Longest event-loop stall', figure(stall, ' ms'), 'under 250 ms', stall < 250);
await full.stop();
