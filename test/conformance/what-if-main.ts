// npm run conformance:what-if -- [--workloads N] [--seed N]
import { Command } from 'commander';
import { wholeNumber } from '../support/flags.ts';
import { howToGet, installControlPlane, KUBERNETES_VERSION } from '../support/programs.ts';
import { table } from './table.ts';
import { runWhatIfs } from './what-if.ts';

const command = new Command('npm run conformance:what-if --')
  .description('Compares the replicas that what-if places with those that a real kube-scheduler binds')
  .option('--workloads <count>', 'how many workloads to apply', wholeNumber, 200)
  .option('--seed <number>', 'the seed of the first cluster; each further one adds 1', wholeNumber, 1)
  .parse();
const { workloads, seed } = command.opts();

const missing = installControlPlane();
if (missing.length > 0) command.error(`This ${howToGet(missing)}`, { exitCode: 2 });

const started = Date.now();
const report = await runWhatIfs({ workloads, seed });
const seconds = Math.round((Date.now() - started) / 1000);

for (const one of report.disagreements) console.log(`DISAGREES ${JSON.stringify(one)}`);
console.log(`Kubernetes ${KUBERNETES_VERSION}, seed ${seed}: ${report.clusters} clusters, ${seconds} s`);
console.log(`${report.workloads} workloads, of which ${report.bound} pods were bound`);
table('Kinds:', report.kinds);
table('Replicas that were bound:', report.shares);
table('Our cause:', report.causes);
table('Workloads that would disagree under a wrong rule:', report.mutants);
console.log(`\nDisagreements: ${report.disagreements.length}`);
if (report.disagreements.length > 0) process.exitCode = 1;
