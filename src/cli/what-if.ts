import { type Command, InvalidArgumentError } from 'commander';
import { overlay } from '../cluster/overlay.ts';
import type { ClusterView, Gap } from '../cluster/view.ts';
import { whatIf } from '../explain/what-if/index.ts';
import { inNamespace, type Manifest } from '../explain/what-if/manifest.ts';
import { readForManifest } from '../live/read-admission.ts';
import { readManifests } from '../manifests/read.ts';
import { whatIfJson } from '../report/render/what-if-json.ts';
import { whatIfText } from '../report/render/what-if-text.ts';
import { whatIfReport } from '../report/what-if.ts';
import { type Kind, RESOURCES } from '../resources/kinds.ts';
import { judgeNode } from '../taints/verdict.ts';
import { InputError } from '../text/input-error.ts';
import { counted, listed } from '../text/words.ts';
import { type OutputFlags, type ReportFlags, withReportFlags } from './options.ts';
import { layoutFor, writeAll } from './output.ts';
import { type Source, withSource } from './source.ts';
import type { Terminal } from './terminal.ts';

interface WhatIfFlags extends ReportFlags, OutputFlags {
  readonly namespace?: string;
  readonly replicas?: number;
}

const EXAMPLES = `
Examples:
  taintwarden what-if deploy.yaml                     would it fit, and if not, what stops it
  taintwarden what-if deploy.yaml --replicas 40       and with 40 replicas
  helm template shop ./chart | taintwarden what-if - -n shop
  kustomize build prod | taintwarden what-if - --exit-code
  taintwarden what-if manifests/ -f cluster.json      against a saved dump

Nothing is applied, and no admission webhook is run.`;

function replicaCount(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) >= 2 ** 31)
    throw new InvalidArgumentError('Expected a whole number from 0 to 2147483647.');
  return Number(text);
}

function flagNotes({ workloads }: Manifest, { namespace, replicas }: WhatIfFlags): string[] {
  const scaled = workloads.filter(({ kind }) => kind !== 'DaemonSet');
  if (replicas !== undefined && scaled.length === 0)
    throw new InputError('--replicas does not apply to a DaemonSet, which has a pod for each node');
  const others = new Set(workloads.map((one) => one.namespace).filter((own) => namespace && own !== namespace));
  return [
    ...(replicas !== undefined && scaled.length > 1
      ? [`--replicas applies to each of ${counted(scaled.length, 'workload')}.`]
      : []),
    ...(others.size > 0 ? [`-n is for objects that name no namespace, and some name ${listed([...others])}.`] : []),
  ];
}

function requireNodes(view: ClusterView): void {
  const gap = view.gap('Node');
  if (gap && view.count('Node') === 0) throw new InputError(`there are no nodes to try: ${gap.detail}`);
}

/** A snapshot with no PriorityClasses is from a version that saved only the quotas and classes that bore on stuck pods. */
function withOldSnapshotGaps({ view, isSnapshot }: Source): ClusterView {
  if (!isSnapshot || view.gap('PriorityClass')?.type !== 'not-saved') return view;
  const gap = (kind: Kind): Gap | undefined => {
    if (!/^(ResourceQuota|LimitRange|RuntimeClass|StorageClass)$/.test(kind)) return undefined;
    const lack = kind === 'StorageClass' ? 'which StorageClass is the default' : `all ${RESOURCES[kind].plural}`;
    const namespaces = [...view.list(kind)].map(({ namespace }) => namespace);
    return { type: 'partial', detail: `the snapshot is from a version that did not save ${lack}`, namespaces };
  };
  return overlay(view, { gap: (kind) => view.gap(kind) ?? gap(kind) });
}

async function answer(written: Manifest, flags: WhatIfFlags, source: Source, terminal: Terminal): Promise<void> {
  const { client } = source;
  const view = withOldSnapshotGaps(source);
  requireNodes(view);
  const namespaced = inNamespace(written, flags.namespace ?? source.defaultNamespace ?? 'default');
  const manifest = { ...namespaced, notes: [...namespaced.notes, ...flagNotes(namespaced, flags)] };
  const background = client ? await readForManifest(client, source, manifest) : view;
  const outcomes = whatIf(
    manifest,
    { ...source, view, background, judge: (node) => judgeNode(node, source) },
    flags.replicas,
  );
  const report = whatIfReport(source, manifest, outcomes);
  if (flags.exitCode && report.workloads.some((one) => one.placed < one.wanted)) terminal.setExitStatus(1);
  const { output } = flags;
  await writeAll(
    terminal.stdout,
    output === 'text' ? whatIfText(report, layoutFor(terminal)) : whatIfJson(report, output),
  );
}

export function addWhatIf(program: Command, terminal: Terminal): void {
  const command = program
    .command('what-if')
    .description('say how many replicas of some manifests would fit, before they are applied')
    .argument('[manifest...]', 'a file or a folder of YAML or JSON, or - for standard input')
    .option('--replicas <count>', "try this many in place of each workload's own count", replicaCount)
    .option('-n, --namespace <name>', "the namespace of objects that name none, in place of the context's");
  withReportFlags(command)
    .addHelpText('after', EXAMPLES)
    .action(async (paths: readonly string[], flags: WhatIfFlags) => {
      if (paths.length === 0)
        throw new InputError(
          `name a manifest, or - for standard input${flags.filename ? '. Here -f is for a dump of the cluster' : ''}`,
        );
      if (paths.includes('-') && flags.filename?.includes('-'))
        throw new InputError('standard input can hold the manifests or the dump, but not both');
      if (paths.includes('-') && terminal.stdin.isTTY)
        throw new InputError('- reads standard input, but nothing is piped in');
      const manifest = await readManifests(paths, terminal.stdin);
      await withSource(flags, terminal, (source) => answer(manifest, flags, source, terminal));
    });
}
