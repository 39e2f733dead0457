import type { V1LabelSelector } from '@kubernetes/client-node';
import { type Command, Option } from 'commander';
import { parseSelector } from '../api/selector-syntax.ts';
import { pendingReport } from '../report/pending.ts';
import { type Explained, podReports } from '../report/pod.ts';
import { pendingJson } from '../report/render/json.ts';
import { pendingText } from '../report/render/pending-text.ts';
import { storiesOf } from '../report/stories.ts';
import { awaitsNode } from '../resources/pod.ts';
import { InputError } from '../text/input-error.ts';
import { explainAll } from './explain-pods.ts';
import { subjectOf } from './explain-subject.ts';
import { nameIn } from './explain-target.ts';
import { type OutputFlags, type ReportFlags, withReportFlags } from './options.ts';
import { layoutFor, writeAll } from './output.ts';
import { type Source, withSource } from './source.ts';
import type { Terminal } from './terminal.ts';

interface ExplainFlags extends ReportFlags, OutputFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly selector?: V1LabelSelector;
  readonly allNodes?: boolean;
  readonly nodes: boolean;
}

const EXAMPLES = `
Examples:
  taintwarden explain                      all that is stuck in the current namespace
  taintwarden explain deploy/web -n shop   one workload
  taintwarden explain web-0                one pod
  taintwarden explain -l app=web           the pods and workloads with that label
  taintwarden explain -A --exit-code       every namespace; exit with 1 if something is stuck
  taintwarden explain web-0 --all-nodes    what blocks it on each node
  taintwarden explain -f dump.json -o json`;

function* settingExitStatus(explained: Iterable<Explained>, terminal: Terminal): Iterable<Explained> {
  for (const one of explained) {
    if (one.diagnosis.cause !== 'Schedulable') terminal.setExitStatus(1);
    yield one;
  }
}

function withExitStatus(explained: Iterable<Explained>, terminal: Terminal): Iterable<Explained> {
  const rest = settingExitStatus(explained, terminal);
  // The process ends as soon as a reader such as `head` leaves, and the status must cover the pods not yet written.
  terminal.stdout.prependOnceListener('error', () => {
    for (const { diagnosis } of rest) if (diagnosis.cause !== 'Schedulable') break;
  });
  return rest;
}

async function explain(
  name: string | undefined,
  flags: ExplainFlags,
  source: Source,
  terminal: Terminal,
): Promise<void> {
  const namespace = flags.allNamespaces ? undefined : (flags.namespace ?? source.defaultNamespace);
  const subject = await subjectOf(source, { name, selector: flags.selector, namespace });
  if (flags.exitCode && subject.families.some((family) => subject.hindrances.get(family)?.isStuck))
    terminal.setExitStatus(1);
  const all = await explainAll(source, subject.pods.filter(awaitsNode));
  const explained = flags.exitCode ? withExitStatus(all, terminal) : all;
  if (flags.output === 'text') {
    const report = pendingReport(source, subject, storiesOf(explained, source, flags.allNodes === true));
    return writeAll(terminal.stdout, pendingText(report, layoutFor(terminal)));
  }
  const report = pendingReport(source, subject, podReports(explained, flags.nodes));
  return writeAll(terminal.stdout, pendingJson(report, flags.output));
}

export function addExplain(program: Command, terminal: Terminal): void {
  const command = program
    .command('explain')
    .description('say why a pod or a workload is not running, and what would fix it')
    .argument('[name...]', 'a workload as TYPE/NAME or TYPE NAME, or a pod as NAME or NAMESPACE/NAME')
    .option('-l, --selector <selector>', 'only the pods and workloads that match this label selector', parseSelector)
    .option('-n, --namespace <name>', "the namespace to look in, in place of the context's")
    .addOption(new Option('-A, --all-namespaces', 'look in every namespace').conflicts('namespace'))
    .option('--all-nodes', 'list every node with what blocks the pod there')
    .option('--no-nodes', "leave each pod's nodes and fits out of the JSON");
  withReportFlags(command)
    .addHelpText('after', EXAMPLES)
    .action((words: readonly string[], flags: ExplainFlags) => {
      const name = nameIn(words);
      if (name !== undefined && flags.selector) throw new InputError('give a name or -l, but not both');
      return withSource(flags, terminal, (source) => explain(name, flags, source, terminal));
    });
}
