// Flags that several commands share.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { KubeClient } from '../kube/client.ts';
import { type Connection, type ConnectionFlags, findConnection } from '../kube/connection.ts';
import { DATA_FORMATS, type DataFormat } from '../report/render/document.ts';
import { parseDuration, parseTime } from '../text/time.ts';
import { USER_AGENT } from '../version.ts';
import type { Terminal } from './terminal.ts';

export const CLIENT_OPTIONS = { userAgent: USER_AGENT, compress: true, retries: 5 };

export interface OutputFlags {
  readonly output: 'text' | DataFormat;
}

export interface ReportFlags extends ConnectionFlags {
  readonly policy?: string;
  readonly filename?: readonly string[];
  readonly now?: number;
  readonly exitCode?: boolean;
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

function rfc3339(text: string): number {
  const time = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text) ? parseTime(text) : undefined;
  if (time === undefined)
    throw new InvalidArgumentError('Expected a time with its zone, such as 2026-02-27T08:30:00Z.');
  return time;
}

function requestTimeout(text: string): number {
  const length = parseDuration(/^\d+$/.test(text) ? `${text}s` : text);
  if (length === undefined) throw new InvalidArgumentError('Expected a duration such as 30s or 2m, or 0 for no limit.');
  return length;
}

export function withConnectionFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig to use, in place of $KUBECONFIG or ~/.kube/config')
    .option('--context <name>', 'the kubeconfig context to use')
    .option('--as <user>', 'act as this user or service account')
    .option('--as-group <group>', 'with --as, act as a member of this group (repeatable)', repeated)
    .option(
      '--request-timeout <duration>',
      'give up on a request after this long; 0 waits for ever (default: 15s, and 1m for a list)',
      requestTimeout,
    );
}

export function withOutputFlag(command: Command, otherFormats: readonly string[] = []): Command {
  const formats = ['text', ...DATA_FORMATS, ...otherFormats];
  return command.addOption(
    new Option('-o, --output <format>', 'how to print the answer').choices(formats).default('text'),
  );
}

export function withReportFlags(command: Command, otherFormats?: readonly string[]): Command {
  return withConnectionFlags(withOutputFlag(command, otherFormats))
    .option(
      '-f, --filename <path>',
      'read a saved dump in place of a cluster: a file, a folder or - (repeatable)',
      repeated,
    )
    .option('--policy <file>', 'judge by this policy in place of the installed one')
    .option('--now <time>', 'judge as of this RFC 3339 time', rfc3339)
    .option('--exit-code', 'exit with status 1 when something is stuck');
}

/** Runs `work` with a client for the cluster that the flags name. */
export async function withCluster<T>(
  flags: ConnectionFlags,
  terminal: Terminal,
  work: (client: KubeClient, connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = findConnection(flags, terminal.env);
  const client = new KubeClient(connection, CLIENT_OPTIONS);
  try {
    return await work(client, connection);
  } finally {
    client.close();
  }
}
