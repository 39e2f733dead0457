// Wires the running process together, and is the one owner of its start and stop.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { OUR_NAME } from '../api/well-known.ts';
import { ClusterStore } from '../cluster/store.ts';
import { KubeClient } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import type { Connection } from '../kube/connection.ts';
import { EventRecorder } from '../kube/event-recorder.ts';
import { type ElectionOptions, type Lead, LeaderElection, UNCONTESTED } from '../kube/leader-election.ts';
import { ServerClock } from '../kube/server-clock.ts';
import { requirePolicyFile } from '../policy/file.ts';
import { DEFAULT_POLICY } from '../policy/schema.ts';
import { ModelCache } from '../scheduler/model-cache.ts';
import { historyNameFor, USUAL_HISTORY } from '../taints/history.ts';
import { BoundedRegistry } from '../telemetry/bounded-registry.ts';
import { type ListenAddress, serveProbes } from '../telemetry/probes.ts';
import { addProcessMetrics, queueObservers, requestObserver } from '../telemetry/runtime-metrics.ts';
import { USER_AGENT, VERSION } from '../version.ts';
import { type AlertRoute, alertPusher } from './alerts.ts';
import { followServerClock } from './clock-skew.ts';
import { CurrentPolicy } from './current-policy.ts';
import { Leader } from './leader.ts';
import { addGauges, type Observables } from './metrics.ts';
import { nodeCounters } from './nodes/counters.ts';
import { NodeMemory } from './nodes/memory.ts';
import { RemovalRecords } from './nodes/removal-records.ts';
import { type ConfigMapName, followPolicyConfigMap, followPolicyFile } from './policy-sources.ts';
import { Watches } from './watches.ts';

export interface ControllerSettings {
  readonly connection: Connection;
  readonly policyFile: string | undefined;
  readonly policyConfigMap: ConfigMapName | undefined;
  readonly dryRun: boolean;
  readonly listen: ListenAddress;
  readonly watchLifetime: number;
  readonly leaderElect: boolean;
  readonly lease: Omit<ElectionOptions, 'client' | 'clock' | 'logger' | 'identity'>;
  readonly alertmanager: AlertRoute;
}

/** How long a read waits out 429s. A removal needs many reads, and would seldom get them all at the first try. */
const READ_PATIENCE = 10_000;

/** Returns once `stopping` has aborted, the fences are lifted and the lease is given up. */
export async function runController(
  settings: ControllerSettings,
  localClock: Clock,
  logger: Logger,
  stopping: AbortSignal,
): Promise<void> {
  const { connection, policyFile, policyConfigMap, dryRun, lease } = settings;
  const policies = new CurrentPolicy(logger, dryRun);
  const firstReading = policyFile === undefined ? undefined : await requirePolicyFile(policyFile);
  const registry = new BoundedRegistry();
  const client = new KubeClient(connection, {
    userAgent: USER_AGENT,
    patience: READ_PATIENCE,
    onAnswer: requestObserver(registry),
  });
  const clock = new ServerClock(localClock, client);
  const store = new ClusterStore();
  // The watches outlast `stopping`, since lifting the fences needs them.
  const watching = new AbortController();
  const api = { client, clock, logger };
  const informing = { ...api, watchLifetime: settings.watchLifetime };
  const watches = new Watches(store, informing, watching.signal);
  const memory = new NodeMemory(store, clock, watches);
  const removals = new RemovalRecords(clock, policies);
  let policyWatch: { readonly healthy: boolean } | undefined;
  let leader: Leader | undefined;

  const observables: Observables = {
    clock,
    view: store,
    policies,
    leaseName: lease.name,
    watchHealth: () => [...watches.health(), ...(policyWatch ? [['policy', policyWatch.healthy] as const] : [])],
    overview: () => leader,
  };
  const counters = nodeCounters(registry);
  const queueObserver = queueObservers(registry);
  const pusher = alertPusher(settings.alertmanager, observables, registry, logger);
  addGauges(registry, observables);
  addProcessMetrics(registry);
  const isReady = (): boolean => watches.hasSynced('Node') && watches.hasSynced('Pod');
  const server = await serveProbes(settings.listen, registry, isReady);
  logger.info({ version: VERSION, server: connection.server.origin, listen: server.address() }, 'started');

  store.onChange((change) => {
    memory.observe(change);
    if (change.kind === 'Node' && change.after) removals.learn(change.after);
    leader?.observe(change);
  });
  watches.onHealth = (blindFor): void => {
    if (blindFor !== undefined) memory.watchesRestored(blindFor);
    leader?.reviewAll();
  };
  watches.onGroupHealth = (): void => leader?.groupGapsChanged();
  followServerClock(clock, logger, (leap) => {
    memory.advance(leap);
    leader?.reviewAll();
  });
  policies.onReading = (changed): void => {
    watches.followStatus(policies.policy.autoscaler.statusConfigMap);
    leader?.policyRead(changed);
  };
  const identity = `${hostname()}_${randomUUID()}`;
  const shared = {
    ...informing,
    store,
    watches,
    policies,
    memory,
    removals,
    counters,
    queueObserver,
    readOnly: dryRun,
    historyConfigMap: policyConfigMap
      ? { ...policyConfigMap, name: historyNameFor(policyConfigMap.name) }
      : { namespace: connection.namespace, name: USUAL_HISTORY },
  };
  const lead: Lead = async (term) => {
    const ending = AbortSignal.any([stopping, term.signal]);
    const recorder = new EventRecorder({ ...api, term, component: OUR_NAME, instance: hostname() });
    const current = new Leader({ ...shared, term, recorder, models: new ModelCache(store) });
    leader = current;
    try {
      await Promise.all([pusher?.run(ending), ending.aborted || once(ending, 'abort')]);
    } finally {
      leader = undefined;
      await current.stop();
    }
  };

  // Whatever is left running after a throw would keep the process alive, idle, and healthy to its probes.
  try {
    watches.start();
    if (policyConfigMap) policyWatch = followPolicyConfigMap(policyConfigMap, policies, informing, watching.signal);
    else policies.offer(firstReading ?? { ok: true, policy: DEFAULT_POLICY, warnings: [] });
    if (policyFile) followPolicyFile(policyFile, policies, clock, watching.signal);
    // A replica that cannot judge yet must not take the lease from one that can.
    while (!stopping.aborted && !(watches.hasSynced('Node') && watches.settled && policies.settled))
      await clock.sleep(50, stopping);
    if (stopping.aborted) return;
    logger.info({ nodes: store.count('Node'), pods: store.count('Pod') }, 'synced');
    const election = new LeaderElection({ ...api, ...lease, identity });
    await (settings.leaderElect ? election.run(lead, stopping) : lead(UNCONTESTED));
  } finally {
    watching.abort();
    server.close();
    server.closeAllConnections();
    client.close();
    logger.info('stopped');
  }
}
