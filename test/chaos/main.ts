// npm run chaos -- [--taints N] [--rate N] [--seed N] [--setup NAME] [--without GUARD...]

import { Command, Option } from 'commander';
import { wholeNumber } from '../support/flags.ts';
import { howToGet, installControlPlane } from '../support/programs.ts';
import { printChecks } from './checks.ts';
import { bundleWithout, GUARDS } from './mutants.ts';
import { runChaos } from './run.ts';
import { SETUPS } from './setups.ts';

const command = new Command('npm run chaos --')
  .description('Runs two controllers through a bad day beside a simulated autoscaler, and audits every write')
  .option('--taints <count>', 'how many nodes get one or more taints', wholeNumber, 1000)
  .option('--rate <count>', 'how many of them come each second; the budget of removals follows it', wholeNumber, 5)
  .option('--seed <number>', 'chooses the stories and the faults', wholeNumber, 1)
  .option('--patience <seconds>', 'how long to wait for progress once the faults have ended', wholeNumber, 90)
  .addOption(new Option('--setup <name>', 'how the autoscaler is run').choices(Object.keys(SETUPS)).default('managed'))
  .addOption(new Option('--without <guard...>', 'take guards out, to see a check fail').choices(Object.keys(GUARDS)))
  .parse();
const { taints, rate, seed, setup, patience, without = [] } = command.opts();

const missing = installControlPlane();
if (missing.length > 0) command.error(`The control plane ${howToGet(missing)}`, { exitCode: 2 });

const started = Date.now();
const seconds = () => Math.round((Date.now() - started) / 1000);
const onProgress = (text) => console.error(`${seconds()} s: ${text}`);
const bundle = await bundleWithout(without);
const report = await runChaos({ seed, taints, rate, setup, bundle, patience: patience * 1000, onProgress });

const lacking = without.length > 0 ? `, without ${without.join(', ')}` : '';
console.log(`\nSeed ${seed}, ${setup}${lacking}: ${taints} nodes at ${rate} a second, ${seconds()} s`);
for (const [title, counts] of Object.entries({ Stories: report.kinds, Faults: report.faults, Seen: report.seen })) {
  console.log(`\n${title}`);
  for (const [name, count] of Object.entries(counts))
    console.log(`${String(count).padStart(7)}  ${name}${count === 0 ? ' (NOT TRIED: raise --taints)' : ''}`);
}
for (const warning of report.warnings) console.log(`\nA controller warned: ${warning}`);

// A controller that never got as far as a removal would pass every other check.
const { 'hard taints removed': removed = 0, 'hard taints removed amid the faults': amid = 0 } = report.seen;
const tooFew = amid > removed / 4 ? [] : [`${amid} of ${removed}; lower --rate, or use a quieter machine`];
printChecks({ ...report.failures, 'over a quarter of the removals meet the faults': tooFew });
