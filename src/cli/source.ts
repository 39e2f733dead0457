import type { ClusterView } from '../cluster/view.ts';
import type { KubeClient } from '../kube/client.ts';
import { readCluster } from '../live/read-cluster.ts';
import { requirePolicyFile } from '../policy/file.ts';
import { DEFAULT_POLICY, type Policy } from '../policy/schema.ts';
import { type ReportFlags, withCluster } from './options.ts';
import type { Terminal } from './terminal.ts';

/** What a report is made from: a live cluster or saved files. */
export interface Source {
  readonly view: ClusterView;
  readonly policy: Policy;
  readonly now: number;
  /** Sentences for the foot of a report: where `now` came from, and what a dump lacks. */
  readonly notes: readonly string[];
  /** The namespace to report on when none is asked for. Undefined means all. */
  readonly defaultNamespace: string | undefined;
  /** Only for a live cluster. */
  readonly client: KubeClient | undefined;
}

export async function withSource<T>(
  flags: ReportFlags & { readonly namespace?: string },
  terminal: Terminal,
  report: (source: Source) => Promise<T> | T,
): Promise<T> {
  const policy = flags.policy === undefined ? DEFAULT_POLICY : (await requirePolicyFile(flags.policy)).policy;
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
