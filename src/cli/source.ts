import { isAutoscalerTaint } from '../api/well-known.ts';
import { malformedNotes } from '../cluster/malformed.ts';
import type { Note } from '../cluster/note.ts';
import { MIB } from '../dump/limits.ts';
import { dumpNotes, timeNote } from '../dump/notes.ts';
import { type Dump, readDump } from '../dump/read-dump.ts';
import type { KubeClient } from '../kube/client.ts';
import { ServerClock, TOLERATED_SKEW } from '../kube/server-clock.ts';
import { readPolicyAndHistory } from '../live/history.ts';
import { readCluster } from '../live/read-cluster.ts';
import { givenPolicy } from '../policy/file.ts';
import { DEFAULTS_IN_USE, type PolicyInUse } from '../policy/in-use.ts';
import type { ReportContext } from '../report/basis.ts';
import { InputError } from '../text/input-error.ts';
import { formatDuration, MINUTE } from '../text/time.ts';
import { counted } from '../text/words.ts';
import { type ReportFlags, withCluster } from './options.ts';
import { withProgress } from './progress.ts';
import type { Terminal } from './terminal.ts';

/** A live cluster or saved files. */
export interface Source extends ReportContext {
  /** The namespace to report on when none is asked for. Undefined means all. */
  readonly defaultNamespace: string | undefined;
  /** Only for a live cluster. */
  readonly client: KubeClient | undefined;
  /** A dump that is a snapshot, just as it was saved. */
  readonly isSnapshot?: boolean;
}

type SourceFlags = ReportFlags & { readonly namespace?: string };

function policyFields({ policy, ...policyOrigin }: PolicyInUse): Pick<Source, 'policy' | 'policyOrigin'> {
  return { policy, policyOrigin };
}

function skewNotes({ skew }: ServerClock): Note[] {
  if (Math.abs(skew) <= TOLERATED_SKEW) return [];
  const error = `${formatDuration(Math.abs(skew))} ${skew > 0 ? 'fast' : 'slow'}`;
  return [{ text: `This computer's clock is ${error}, so the API server's time is used.` }];
}

/** Past the end of a dump every node looks quiet, which can turn a live taint into an orphan. */
function forecastNotes(now: number, { newest, store }: Dump): Note[] {
  const tainted = [...store.list('Node')].some(({ taints }) => taints.some(({ key }) => isAutoscalerTaint(key)));
  if (!tainted || !newest || now - newest.at < MINUTE) return [];
  const text = `The dump ends ${formatDuration(now - newest.at)} before --now, so this assumes that nothing has happened since. Check the cluster before you remove a taint.`;
  return [{ text }];
}

async function dumpSource(
  paths: readonly string[],
  flags: SourceFlags,
  given: PolicyInUse | undefined,
  terminal: Terminal,
): Promise<Source> {
  if (paths.includes('-') && terminal.stdin.isTTY)
    throw new InputError('-f - reads standard input, but nothing is piped in');
  const dump = await withProgress(terminal, (show) =>
    readDump(paths, {
      policy: given?.policy,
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
  return {
    view: dump.store,
    ...policyFields(given ?? dump.carriedPolicy ?? DEFAULTS_IN_USE),
    now,
    notes,
    defaultNamespace: undefined,
    live: false,
    history: dump.history,
    client: undefined,
    isSnapshot: dump.hasIntactSnapshot,
  };
}

export async function withSource<T>(
  flags: SourceFlags,
  terminal: Terminal,
  report: (source: Source) => Promise<T> | T,
): Promise<T> {
  const given = await givenPolicy(flags.policy);
  if (flags.filename) return report(await dumpSource(flags.filename, flags, given, terminal));
  return withCluster(flags, terminal, async (client, { namespace }) => {
    const clock = new ServerClock(terminal.clock, client);
    const { inUse, history } = await readPolicyAndHistory(client, given, namespace);
    const view = await readCluster(client, inUse.policy, flags.namespace ?? namespace);
    return report({
      view,
      ...policyFields(inUse),
      now: flags.now ?? clock.now(),
      notes: [...(flags.now === undefined ? skewNotes(clock) : []), ...malformedNotes(view)],
      defaultNamespace: namespace,
      live: true,
      history,
      client,
    });
  });
}
