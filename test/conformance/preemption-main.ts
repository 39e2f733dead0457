// npm run conformance:preemption -- [--pods N] [--seed N]
import { Command } from 'commander';
import { wholeNumber } from '../support/flags.ts';
import { howToGet, installControlPlane, KUBERNETES_VERSION } from '../support/programs.ts';
import { runPreemption } from './preemption.ts';
import { table } from './table.ts';

const command = new Command('npm run conformance:preemption --')
  .description('Compares "preemption could help" with what a real kube-scheduler evicts')
  .option('--pods <count>', 'how many pods the scheduler must refuse', wholeNumber, 300)
  .option('--seed <number>', 'the seed of the first cluster; each further one adds 1', wholeNumber, 1)
  .parse();
const { pods, seed } = command.opts();

const missing = installControlPlane();
if (missing.length > 0) command.error(`This ${howToGet(missing)}`, { exitCode: 2 });

const started = Date.now();
const report = await runPreemption({ pods, seed });
const seconds = Math.round((Date.now() - started) / 1000);

for (const one of report.disagreements) console.log(`DISAGREES ${JSON.stringify(one)}`);
console.log(`Kubernetes ${KUBERNETES_VERSION}, seed ${seed}: ${report.clusters} clusters, ${seconds} s`);
console.log(`${report.pods} pods were refused, and ${report.bound} more were bound`);
table('Our answer:', report.reasons);
table('Blockers on the node that the scheduler cleared:', report.cured);
table('Pods that would disagree under a wrong rule:', report.mutants);
console.log(`\nDisagreements: ${report.disagreements.length}`);
if (report.disagreements.length > 0) process.exitCode = 1;
