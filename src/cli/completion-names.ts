// The names that completion takes from a cluster. It waits briefly, and asks nothing of the user.

import { homedir } from 'node:os';
import { type ApiObject, identityOf } from '../api/identity.ts';
import { fields } from '../api/schema/fields.ts';
import { metadata } from '../api/schema/metadata.ts';
import { KubeClient } from '../kube/client.ts';
import { type ConnectionFlags, findConnection } from '../kube/connection.ts';
import { listAll } from '../kube/list.ts';
import { collectionPath } from '../live/resources.ts';
import type { BuiltInKind } from '../resources/kinds.ts';
import { SECOND } from '../text/time.ts';
import { USER_AGENT } from '../version.ts';
import { kindSpelt } from './explain-target.ts';

/** The values of the flags so far, by their long names. */
export type Given = ReadonlyMap<string, readonly string[]>;

const PATIENCE = 2 * SECOND;
const ONLY_METADATA = fields({ metadata: metadata({}) }).decoder;
const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'] as const;

export function connectionFlagsIn(given: Given): ConnectionFlags {
  const last = (flag: string): string | undefined => given.get(flag)?.at(-1);
  // The shell has not expanded anything yet.
  const kubeconfig = last('kubeconfig')?.replace(/^(~|\$HOME)(?=\/)/, homedir);
  return { kubeconfig, context: last('context'), as: last('as'), asGroup: given.get('as-group'), silent: true };
}

/** Those that came in time. Of several kinds, all but pods are written as TYPE/NAME, and only Pending pods count. */
export async function objectNames(
  kinds: readonly BuiltInKind[],
  given: Given,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const connection = findConnection(connectionFlagsIn(given), env, PATIENCE);
  const client = new KubeClient(connection, { userAgent: USER_AGENT, compress: true });
  const namespace = given.has('all-namespaces') ? undefined : (given.get('namespace')?.at(-1) ?? connection.namespace);
  const names = new Set<string>();
  const signal = AbortSignal.timeout(PATIENCE);
  const read = (kind: BuiltInKind): Promise<unknown> => {
    const type = kinds.length > 1 && kind !== 'Pod' ? `${kind.toLowerCase()}/` : '';
    const query = { fieldSelector: kinds.length > 1 && kind === 'Pod' ? 'status.phase=Pending' : undefined };
    const collection = { path: collectionPath(kind, namespace), query, protobuf: ONLY_METADATA };
    return listAll<ApiObject>(client, collection, (object) => names.add(type + identityOf(object).name), signal);
  };
  await Promise.allSettled(kinds.map(read));
  client.close();
  return [...names].sort();
}

/** For `explain`, which takes POD, TYPE/NAME or TYPE NAME. */
export async function subjectNames(
  operands: readonly string[],
  current: string,
  given: Given,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const prefix = current.slice(0, current.indexOf('/') + 1);
  if (operands.length === 0 && !prefix) return objectNames(['Pod', ...WORKLOADS], given, env);
  const kind = kindSpelt(operands.join('/') + prefix.slice(0, -1));
  return kind ? (await objectNames([kind], given, env)).map((name) => prefix + name) : [];
}
