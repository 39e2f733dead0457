import type { ClusterView } from '../cluster/view.ts';
import { isAutoscalerTaint } from '../cluster/well-known.ts';
import type { KubeClient } from '../kube/client.ts';
import { readCluster } from '../live/read-cluster.ts';
import { requirePolicyFile } from '../policy/file.ts';
import { DEFAULT_POLICY, type Policy } from '../policy/schema.ts';
import { MIB } from '../snapshot/limits.ts';
import { dumpNotes, timeNote } from '../snapshot/notes.ts';
import { type Dump, readDump } from '../snapshot/read-dump.ts';
import { InputError } from '../text/input-error.ts';
import { formatDuration, MINUTE } from '../text/time.ts';
import { counted } from '../text/words.ts';
import { type ReportFlags, withCluster } from './options.ts';
import type { Page } from './page.ts';
import { withProgress } from './progress.ts';
import type { Terminal } from './terminal.ts';

/** What a report is made from: a live cluster or saved files. */
export interface Source {
  readonly view: ClusterView;
  readonly policy: Policy;
  readonly now: number;
  /** For the foot of a report: where `now` came from, and what a dump lacks. Print them with `printNotes`. */
  readonly notes: readonly string[];
  /** The namespace to report on when none is asked for. Undefined means all. */
  readonly defaultNamespace: string | undefined;
  /** Only for a live cluster. */
  readonly client: KubeClient | undefined;
}

type SourceFlags = ReportFlags & { readonly namespace?: string };

/** Past the end of a dump every node looks quiet, which can turn a live taint into an orphan. */
function forecastNotes(now: number, { newest, store }: Dump): string[] {
  const tainted = [...store.list('Node')].some(({ taints }) => taints.some(({ key }) => isAutoscalerTaint(key)));
  if (!tainted || !newest || now - newest.at < MINUTE) return [];
  return [
    `The dump ends ${formatDuration(now - newest.at)} before --now, so this assumes that nothing has happened since. Check the cluster before you remove a taint.`,
  ];
}

async function dumpSource(
  paths: readonly string[],
  flags: SourceFlags,
  policy: Policy,
  terminal: Terminal,
): Promise<Source> {
  if (paths.includes('-') && terminal.stdin.isTTY)
    throw new InputError('-f - reads standard input, but nothing is piped in');
  const dump = await withProgress(terminal, (show) =>
    readDump(paths, {
      policy,
      namespace: flags.namespace,
      stdin: () => terminal.stdin,
      onProgress: (characters, objects) =>
        show(() => `Reading the dump: ${Math.round(characters / MIB)} MiB, ${counted(objects, 'object')}`),
    }),
  );
  const now = flags.now ?? dump.newest?.at ?? terminal.clock.now();
  const notes = [
    ...(flags.now === undefined ? [timeNote(now, dump.newest)] : forecastNotes(now, dump)),
    ...dumpNotes(dump),
  ];
  return { view: dump.store, policy, now, notes, defaultNamespace: undefined, client: undefined };
}

export async function withSource<T>(
  flags: SourceFlags,
  terminal: Terminal,
  report: (source: Source) => Promise<T> | T,
): Promise<T> {
  const policy = flags.policy === undefined ? DEFAULT_POLICY : (await requirePolicyFile(flags.policy)).policy;
  if (flags.filename) return report(await dumpSource(flags.filename, flags, policy, terminal));
  return withCluster(flags, terminal, async (client, { namespace }) => {
    const view = await readCluster(client, policy, flags.namespace ?? namespace);
    return report({
      view,
      policy,
      now: flags.now ?? terminal.clock.now(),
      notes: [],
      defaultNamespace: namespace,
      client,
    });
  });
}

/** A note that is a command is not wrapped, so that it can be pasted. */
export function printNotes(page: Page, notes: readonly string[]): void {
  if (notes.length > 0) page.blank();
  for (const note of notes) {
    if (note.startsWith('kubectl ')) page.command(note, 2);
    else page.text(note, { style: 'dim' });
  }
}
