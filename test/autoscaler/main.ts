// npm run conformance:autoscaler -- --autoscaler PATH [--kubernetes VERSION] [--only CASE...] [--without GUARD...]
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import PQueue from 'p-queue';
import { printChecks } from '../chaos/checks.ts';
import { bundleWithout, GUARDS } from '../chaos/mutants.ts';
import { wholeNumber } from '../support/flags.ts';
import { findProgram, howToGet, installControlPlane, KUBERNETES_VERSION } from '../support/programs.ts';
import { probeAutoscaler } from './program.ts';
import { ALL_CASES, runSetup } from './run.ts';
import { SETUPS } from './setups.ts';

const fate = (name) => (taint) => taint.fate === name;
const COLUMNS = {
  taints: () => true,
  'no Machine': ({ sight }) => sight !== 'visible',
  deleted: fate('deleted'),
  'given up': fate('given up'),
  freed: fate('freed'),
  left: fate('left'),
  'removed while live': fate('removed while live'),
  'fence lifted': ({ fenceLifted }) => fenceLifted,
};

function printRow(title, cells) {
  const titles = Object.keys(COLUMNS);
  console.log(title.padEnd(28) + cells.map((cell, index) => String(cell).padStart(titles[index].length + 2)).join(''));
}

function printCounts(title, taints) {
  const counts = Object.values(COLUMNS).map((holds) => taints.filter(holds).length);
  printRow(title, counts);
}

const command = new Command('npm run conformance:autoscaler --')
  .description('Runs the controller beside a real Cluster Autoscaler, and audits every hard taint')
  .option('--autoscaler <path>', 'a build with the Cluster API provider (default: cluster-autoscaler on PATH)')
  .option('--kubernetes <version>', 'the release of the control plane', KUBERNETES_VERSION)
  .addOption(new Option('--only <case...>', 'run only these cases').choices(Object.keys(ALL_CASES)))
  .addOption(new Option('--without <guard...>', 'take guards out, to see a check fail').choices(Object.keys(GUARDS)))
  .addOption(new Option('--bundle <path>', 'a controller that is already built').conflicts('without'))
  .option('--parallel <count>', 'how many clusters run at once', wholeNumber, 4)
  .option('--logs <folder>', "save both programs' logs, and the fate of each taint")
  .parse();
const { autoscaler = findProgram('cluster-autoscaler'), kubernetes, only, without = [], ...options } = command.opts();

const refuse = (message) => command.error(message, { exitCode: 2 });
if (!autoscaler) refuse('Give --autoscaler, or put cluster-autoscaler on PATH or in the folder TAINTWARDEN_TEST_BIN');
const release = await probeAutoscaler(resolve(autoscaler)).catch((error) => refuse(error.message));
const missing = installControlPlane(kubernetes);
if (missing.length > 0) refuse(`The control plane ${howToGet(missing)}`);

const started = Date.now();
const seconds = () => Math.round((Date.now() - started) / 1000);
const bundle = options.bundle ? resolve(options.bundle) : await bundleWithout(without);
const runs = Object.entries(SETUPS).flatMap(([name, setup]) => {
  const cases = setup.cases.filter((one) => only?.includes(one) ?? true);
  const onProgress = (text) => console.error(`${seconds()} s: ${name}: ${text}`);
  const settings = { release, version: kubernetes, bundle, logs: options.logs && join(options.logs, name), onProgress };
  return cases.length > 0 ? async () => ({ name, ...(await runSetup({ ...setup, cases }, settings)) }) : [];
});
const reports = await new PQueue({ concurrency: options.parallel }).addAll(runs);

const lacking = without.length > 0 ? `, without ${without.join(', ')}` : '';
console.log(`\n${autoscaler} (${reports[0].release}) on Kubernetes ${kubernetes}${lacking}: ${seconds()} s\n`);
printRow('', Object.keys(COLUMNS));
const failures = {};
for (const { name, taints, failures: own } of reports) {
  for (const label of new Set(taints.map((taint) => taint.label))) {
    const ofCase = taints.filter((taint) => taint.label === label);
    printCounts(`${name}: ${label}`, ofCase);
  }
  for (const [check, problems] of Object.entries(own))
    failures[check] = [...(failures[check] ?? []), ...problems.map((problem) => `${name}: ${problem}`)];
}
const everyTaint = reports.flatMap(({ taints }) => taints);
printCounts('all', everyTaint);
for (const note of reports.flatMap(({ notes }) => notes)) console.log(`\n${note}`);
printChecks(failures);
// A case that failed may have left its machines lingering.
process.exit();
