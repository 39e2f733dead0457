import { dump } from 'js-yaml';
import type { ClusterView } from '../cluster/view.ts';
import type { Clock } from '../kube/clock.ts';
import { readPolicyAndHistory } from '../live/history.ts';
import { readBackgrounds } from '../live/read-background.ts';
import { readCluster } from '../live/read-cluster.ts';
import { readSupplyFor } from '../live/read-supply.ts';
import { readAllWorkloads } from '../live/read-workloads.ts';
import { DEFAULTS_IN_USE, type PolicyInUse } from '../policy/in-use.ts';
import { policyAsText } from '../policy/schema.ts';
import { KINDS } from '../resources/kinds.ts';
import { awaitsNode } from '../resources/pod.ts';
import { printable } from '../text/printable.ts';
import { formatTime } from '../text/time.ts';
import { INVENTORY_KEY, type Inventory } from './inventory.ts';
import type { RecordingClient } from './recording-client.ts';

export interface Snapshot {
  readonly inventory: Inventory;
  /** As JSON. */
  readonly objects: readonly string[];
}

function noteGaps(view: ClusterView, gaps: Inventory['gaps']): void {
  for (const kind of KINDS) {
    const gap = view.gap(kind);
    // Whoever reads the snapshot is someone else.
    if (gap) gaps[kind] ??= { ...gap, detail: gap.detail.replace(/^you may/, "the snapshot's maker may") };
  }
}

/** `namespace` is where to look for a kind that the user may not list everywhere. */
export async function takeSnapshot(
  client: RecordingClient,
  given: PolicyInUse | undefined,
  namespace: string,
  clock: Clock,
): Promise<Snapshot> {
  const { inUse, history } = await readPolicyAndHistory(client, given, namespace);
  // What was read in search of the policy and the history is no part of the cluster's state.
  client.objects.clear();
  const gaps: Inventory['gaps'] = {};
  const startedAt = clock.elapsed();
  const view = await readCluster(client, inUse.policy, namespace);
  // The clock is right only once the API server has answered. Nothing read is older than the start.
  const takenAt = formatTime(clock.now() - (clock.elapsed() - startedAt));
  noteGaps(view, gaps);
  const pending = [...view.list('Pod')].filter((pod) => awaitsNode(pod) || pod.startingSpec);
  const backgrounds = await readBackgrounds(client, pending, view, { mayList: false });
  const workloads = await readAllWorkloads(client, view, namespace);
  for (const background of [...backgrounds.values(), workloads]) noteGaps(background, gaps);
  // Its gaps are left out: in a snapshot they would be those of the Events and Machines that verdicts read.
  const supply = await readSupplyFor(client, { view, policy: inUse.policy, now: clock.now() }, [
    ...view.unscheduledPods(),
  ]);
  client.keepListed(supply.list('Machine'));
  const machines = [...view.list('Machine')].filter((machine) => machine.state !== 'found');
  const objects = [...client.objects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, json]) => json);
  const policy = inUse === DEFAULTS_IN_USE ? undefined : { ...inUse, policy: policyAsText(inUse.policy) };
  return {
    inventory: {
      takenAt,
      serverVersion: view.serverVersion,
      objects: objects.length,
      kinds: KINDS,
      gaps,
      policy,
      history,
      machines,
    },
    objects,
  };
}

/** A List with one object a line. Control characters are escaped, which does not change what the JSON means. */
export function* snapshotAsJson({ inventory, objects }: Snapshot): Generator<string> {
  yield `{"apiVersion":"v1","kind":"List",\n"${INVENTORY_KEY}":${printable(JSON.stringify(inventory))},\n"items":[\n`;
  for (const [index, json] of objects.entries()) yield `${printable(json)}${index < objects.length - 1 ? ',' : ''}\n`;
  yield ']}\n';
}

/** The kind comes last, as in kubectl's output, so that a file that was cut short shows it. */
export function* snapshotAsYaml({ inventory, objects }: Snapshot): Generator<string> {
  const options = { lineWidth: -1, noRefs: true, skipInvalid: true };
  yield dump({ apiVersion: 'v1', [INVENTORY_KEY]: inventory }, options);
  yield objects.length === 0 ? 'items: []\n' : 'items:\n';
  for (const json of objects) yield dump([JSON.parse(json)], options);
  yield 'kind: List\n';
}
