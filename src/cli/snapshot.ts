import { type Command, Option } from 'commander';
import { RecordingClient } from '../dump/recording-client.ts';
import { type Snapshot, snapshotAsJson, snapshotAsYaml, takeSnapshot } from '../dump/take-snapshot.ts';
import { type ConnectionFlags, findConnection } from '../kube/connection.ts';
import { ServerClock } from '../kube/server-clock.ts';
import { givenPolicy } from '../policy/file.ts';
import { counted } from '../text/words.ts';
import { CLIENT_OPTIONS, withConnectionFlags } from './options.ts';
import { printerFor, writeAll } from './output.ts';
import { withProgress } from './progress.ts';
import type { Terminal } from './terminal.ts';

interface SnapshotFlags extends ConnectionFlags {
  readonly output: 'json' | 'yaml';
  readonly namespace?: string;
  readonly policy?: string;
}

const HELP = `
It leaves out env, arguments, images, Secrets, and all annotations and ConfigMap keys but those
that are judged. Names, labels, the policy and a few of the autoscaler's flags stay in. So does
the text of events on the autoscaler and on what is not running, which may name an image.

Examples:
  taintwarden snapshot > cluster.json
  taintwarden snapshot | gzip > cluster.json.gz
  taintwarden explain -f cluster.json.gz`;

async function take(flags: SnapshotFlags, terminal: Terminal): Promise<Snapshot> {
  const policy = await givenPolicy(flags.policy);
  const connection = findConnection(flags, terminal.env);
  const client = new RecordingClient(connection, CLIENT_OPTIONS);
  try {
    return await withProgress(terminal, (show) => {
      client.onRecord = () => show(() => `Reading the cluster: ${counted(client.objects.size, 'object')}`);
      return takeSnapshot(
        client,
        policy,
        flags.namespace ?? connection.namespace,
        new ServerClock(terminal.clock, client),
      );
    });
  } finally {
    client.close();
  }
}

export function addSnapshot(program: Command, terminal: Terminal): void {
  withConnectionFlags(program.command('snapshot'))
    .description('print what taints and explain read from a cluster, without secrets, to attach to a ticket')
    .addOption(new Option('-o, --output <format>', 'how to write it').choices(['json', 'yaml']).default('json'))
    .option('-n, --namespace <name>', 'where to look for what you may not list in every namespace')
    .option('--policy <file>', 'carry this policy in place of the installed one')
    .addHelpText('after', HELP)
    .action(async (flags: SnapshotFlags) => {
      const snapshot = await take(flags, terminal);
      const text = flags.output === 'json' ? snapshotAsJson(snapshot) : snapshotAsYaml(snapshot);
      await writeAll(terminal.stdout, text);

      const remark = printerFor({ ...terminal, stdout: terminal.stderr });
      for (const { detail } of Object.values(snapshot.inventory.gaps))
        remark(`${detail}; the snapshot records that`, { label: 'warning: ', style: 'yellow' });
      remark(`Saved ${counted(snapshot.objects.length, 'object')} as of ${snapshot.inventory.takenAt}.`);
    });
}
