import { autoscalerStatus } from '../autoscaler/whereabouts.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { ServerClock } from '../kube/server-clock.ts';
import type { BoundedRegistry } from '../telemetry/bounded-registry.ts';
import { type AddGauge, type Sample, sampledGauges } from '../telemetry/sampled-gauge.ts';
import { VERSION } from '../version.ts';
import type { CurrentPolicy } from './current-policy.ts';
import { MAX_USELESS_NODES, MAX_WORKLOADS, type Overview, type WatchedTaint } from './overview.ts';
import { groupSamples, scaleUpSamples } from './supply-samples.ts';

export interface Observables {
  readonly clock: ServerClock;
  readonly view: ClusterView;
  readonly policies: CurrentPolicy;
  readonly leaseName: string;
  watchHealth(): readonly (readonly [resource: string, healthy: boolean])[];
  /** Undefined on a replica that is not leading. */
  overview(): Overview | undefined;
}

type AddGaugeOf<T> = (name: string, help: string, samples: (of: T) => Sample[]) => void;

function addStateGauges(define: AddGauge, observables: Observables): void {
  const { clock, view, policies, leaseName, watchHealth, overview } = observables;
  define('taintwarden_build_info', 'The running version.', () => [
    [{ version: VERSION, node_version: process.version }, 1],
  ]);
  define('taintwarden_policy_valid', 'Whether the newest policy was accepted.', () =>
    policies.settled ? [[{}, Number(policies.problem === undefined)]] : [],
  );
  define('taintwarden_dry_run', 'Whether Nodes and Pods are left unchanged.', () => [
    [{}, Number(policies.policy.dryRun)],
  ]);
  define('taintwarden_informer_synced', 'Whether a watch is synced and connected.', () =>
    watchHealth().map(([resource, healthy]) => [{ resource }, Number(healthy)]),
  );
  define('taintwarden_clock_skew_seconds', "How far this replica's clock is ahead of the API server's.", () => [
    [{}, Math.round(clock.skew / 1000)],
  ]);
  define('leader_election_master_status', 'Whether this replica leads.', () => [
    [{ name: leaseName }, Number(overview() !== undefined)],
  ]);
  define('taintwarden_autoscaler_last_seen_timestamp_seconds', "The newest time in the autoscaler's status.", () => {
    const seenAt = autoscalerStatus(view, policies.policy, clock.now())?.seenAt;
    return seenAt === undefined ? [] : [[{}, seenAt / 1000]];
  });
}

function addLeaderGauges(define: AddGauge, { clock, policies, overview }: Observables): void {
  const whileLeading: AddGaugeOf<Overview> = (name, help, samples) =>
    define(name, help, () => {
      const found = overview();
      return found ? samples(found) : [];
    });
  const perAlertedTaint: AddGaugeOf<WatchedTaint> = (name, help, samples) =>
    whileLeading(name, help, (found) =>
      found.taints().flatMap((watched) => {
        const { node, taint, rule } = watched.judgement;
        const own = rule.actions.includes('alert') ? samples(watched) : [];
        return own.map(([labels, value]): Sample => [{ node: node.name, key: taint.key, ...labels }, value]);
      }),
    );
  const secondsSince = (time: number | undefined): number => Math.floor((clock.now() - (time ?? clock.now())) / 1000);

  whileLeading('taintwarden_taints', 'Watched taints, by verdict.', (found) => [
    ...policies.policy.taints.flatMap(({ key }) =>
      ['live', 'unknown', 'orphaned'].map((verdict): Sample => [{ key, verdict }, 0]),
    ),
    ...found.taints().map(({ judgement: { taint, verdict } }): Sample => [{ key: taint.key, verdict }, 1]),
  ]);
  perAlertedTaint(
    'taintwarden_taint_age_seconds',
    'How long a taint has been on its node.',
    ({ judgement: { verdict, reason, since } }) => [[{ verdict, reason }, secondsSince(since)]],
  );
  perAlertedTaint(
    'taintwarden_taint_blocked_pods',
    'Pending pods that would land on the node if this taint and its cordon went.',
    ({ blockedPods }) => (blockedPods ? [[{}, blockedPods.length]] : []),
  );
  perAlertedTaint('taintwarden_removal_held', 'A gate that holds back the removal of an orphan.', (taint) =>
    taint.holds.map(({ reason }) => [{ reason }, 1]),
  );
  whileLeading(
    'taintwarden_leftover_cordon',
    "The autoscaler's cordon on a node that no longer has its taint.",
    (found) => found.leftoverCordons().map(({ name }) => [{ node: name }, 1]),
  );
  whileLeading(
    'taintwarden_brake_engaged',
    'Whether so many nodes look orphaned that no hard taint is removed.',
    (found) => [[{}, Number(found.brakeEngaged())]],
  );
  whileLeading('taintwarden_pending_pods', 'Pods that have had no node for longer than pendingFor.', (found) =>
    found.stuckWorkloads().map(({ namespace, cause, pods }) => [{ pod_namespace: namespace, cause }, pods]),
  );
  whileLeading(
    'taintwarden_workload_pending_seconds',
    `How long a workload's oldest stuck pod has waited, for the ${MAX_WORKLOADS} longest.`,
    (found) =>
      (policies.policy.pods.actions.includes('alert') ? found.stuckWorkloads().slice(0, MAX_WORKLOADS) : []).map(
        ({ namespace, kind, name, cause, since }) => [
          { pod_namespace: namespace, owner_kind: kind, owner_name: name, cause },
          secondsSince(since),
        ],
      ),
  );
  whileLeading(
    'taintwarden_workload_missing_pods',
    `Pods that a workload has not created for longer than pendingFor, for ${MAX_WORKLOADS} workloads at most.`,
    (found) =>
      (policies.policy.pods.actions.includes('alert') ? found.missingPods() : []).map(
        ({ namespace, kind, name, cause, missing }) => [
          { pod_namespace: namespace, owner_kind: kind, owner_name: name, cause },
          missing,
        ],
      ),
  );
  whileLeading(
    'taintwarden_pending_pods_by_scale_up',
    'Stuck pods, by why no new node has come for them.',
    scaleUpSamples,
  );
  whileLeading('taintwarden_node_group_nodes', "A node group's size and limits.", groupSamples);
  whileLeading(
    'taintwarden_startup_taint_age_seconds',
    `How long a node has had a start-up taint, for the ${MAX_USELESS_NODES} oldest.`,
    (found) => found.startupTaints().map(({ node, key, since }) => [{ node: node.name, key }, secondsSince(since)]),
  );
  whileLeading(
    'taintwarden_missing_device',
    `A device or an address that a node should offer and does not, for ${MAX_USELESS_NODES} at most.`,
    (found) => found.missingDevices().map(({ node, resource, reason }) => [{ node, resource, reason }, 1]),
  );
}

export function addGauges(registry: BoundedRegistry, observables: Observables): void {
  addStateGauges(sampledGauges(registry), observables);
  addLeaderGauges(sampledGauges(registry), observables);
}
