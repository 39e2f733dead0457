// Which alerts are pushed straight to Alertmanager. They go by the times on objects where they can, so that a new
// leader finds the same alerts at once, and nobody is paged again.
import type { Logger } from 'pino';
import { Counter, type Registry } from 'prom-client';
import { SOFT_TAINT } from '../api/well-known.ts';
import { autoscalerStatus } from '../autoscaler/whereabouts.ts';
import type { Policy } from '../policy/schema.ts';
import {
  brakeAlert,
  cordonAlert,
  deletionAlert,
  deviceAlert,
  policyAlert,
  refusalAlerts,
  scaleUpAlerts,
  silenceAlert,
  startupAlert,
  taintAlerts,
  workloadAlert,
} from '../report/render/alerts.ts';
import { cordonEntry, type TaintEntry, taintEntry } from '../report/taint-entry.ts';
import type { DeviceEntry } from '../report/useless-nodes.ts';
import { wantsRemoval } from '../taints/gates.ts';
import { nextStepFor } from '../taints/next-step.ts';
import { unbrokenWatchNeeded } from '../taints/watching.ts';
import { describeHold } from '../taints/wording.ts';
import { type Alert, type AlertmanagerOptions, AlertmanagerPusher } from '../telemetry/alertmanager.ts';
import { formatDuration, HOUR, MINUTE } from '../text/time.ts';
import type { Observables } from './metrics.ts';
import { MAX_GROUPS, MAX_WORKLOADS, type WatchedTaint } from './overview.ts';

export type AlertRoute = Omit<AlertmanagerOptions, 'clock' | 'logger' | 'alerts' | 'onResult'>;

const OVERDUE_TAINT = 3 * HOUR;
// Past its wait. A removal that is this late is failing.
const LATE_REMOVAL = 2 * MINUTE;
const SILENT_AUTOSCALER = 20 * MINUTE;
// A node offers nothing while its device plugin is being replaced.
const MISSING_DEVICE = 5 * MINUTE;

/** Takes the things that are so now, and tells for how long each has been so without a break. */
function stopwatch<T>(idOf: (thing: T) => string): (things: readonly T[], elapsed: number) => (thing: T) => number {
  let since = new Map<string, number>();
  return (things, elapsed) => {
    since = new Map(things.map(idOf).map((id) => [id, since.get(id) ?? elapsed]));
    return (thing) => elapsed - (since.get(idOf(thing)) ?? elapsed);
  };
}

/** Undefined unless the taint calls for an alert now. */
function dueEntry(watched: WatchedTaint, orphanedFor: number, policy: Policy, now: number): TaintEntry | undefined {
  const { judgement, holds, blockedPods } = watched;
  const { taint, rule, verdict, since = now, followsHard } = judgement;
  const shouldGo = wantsRemoval(judgement) && holds.length === 0 && !policy.dryRun;
  const late = shouldGo && orphanedFor >= unbrokenWatchNeeded(judgement) + LATE_REMOVAL;
  const due = verdict === 'orphaned' ? !shouldGo || late : now - since >= OVERDUE_TAINT;
  // A live soft taint marks a candidate, not a deletion.
  const candidate = verdict === 'live' && taint.key === SOFT_TAINT;
  if (!due || candidate || followsHard || !rule.actions.includes('alert')) return undefined;

  const entry = taintEntry(judgement, nextStepFor(judgement, holds, policy, undefined), blockedPods, { policy, now });
  const next = `It has been orphaned for ${formatDuration(orphanedFor)} and is not gone yet. The leader's log says why.`;
  return late ? { ...entry, next } : entry;
}

/** Returns the function that lists the alerts firing now. */
export function alertSource(observables: Observables): () => Alert[] {
  const timeOrphans = stopwatch(({ judgement: { node, taint } }: WatchedTaint) => `${node.uid}/${taint.key}`);
  const timeDevices = stopwatch(({ node, resource }: DeviceEntry) => `${node}/${resource}`);
  return () => {
    const overview = observables.overview();
    if (!overview) return [];
    const { policy, problem } = observables.policies;
    const [now, elapsed] = [observables.clock.now(), observables.clock.elapsed()];
    const taints = overview.taints();
    const orphans = taints.filter(({ judgement }) => judgement.verdict === 'orphaned');
    const devices = overview.missingDevices();
    const [orphanedFor, missingFor] = [timeOrphans(orphans, elapsed), timeDevices(devices, elapsed)];
    const alertsOnPods = policy.pods.actions.includes('alert');
    const workloads = alertsOnPods ? overview.stuckWorkloads() : [];
    const scaleUps = alertsOnPods ? overview.scaleUps() : [];
    const brake = taints.flatMap(({ holds }) => holds).find(({ reason }) => reason === 'Brake');
    const deleted = overview.suspectDeletions();
    const silence = now - (autoscalerStatus(observables.view, policy, now)?.seenAt ?? now);
    return [
      ...taints.flatMap((watched) => dueEntry(watched, orphanedFor(watched), policy, now) ?? []).flatMap(taintAlerts),
      ...overview.leftoverCordons().map(cordonEntry).map(cordonAlert),
      ...workloads.slice(0, MAX_WORKLOADS).map(workloadAlert),
      ...(alertsOnPods ? overview.missingPods() : []).flatMap(refusalAlerts),
      ...scaleUpAlerts(scaleUps.slice(0, MAX_GROUPS)),
      ...overview
        .startupTaints()
        .filter(({ isStuck }) => isStuck)
        .map(startupAlert),
      ...devices.filter((device) => missingFor(device) >= MISSING_DEVICE).map(deviceAlert),
      ...(overview.brakeEngaged() ? [brakeAlert(brake && describeHold(brake, policy, now))] : []),
      ...(deleted.length > 0 ? [deletionAlert(deleted)] : []),
      ...(silence >= SILENT_AUTOSCALER ? [silenceAlert(silence)] : []),
      ...(problem === undefined ? [] : [policyAlert(problem)]),
    ];
  };
}

/** Undefined where no Alertmanager is given. */
export function alertPusher(
  route: AlertRoute,
  observables: Observables,
  registry: Registry,
  logger: Logger,
): AlertmanagerPusher | undefined {
  if (route.urls.length === 0) return undefined;
  const pushes = new Counter({
    name: 'taintwarden_alertmanager_pushes_total',
    help: 'Requests to Alertmanager, by result.',
    labelNames: ['alertmanager', 'result'],
    registers: [registry],
  });
  return new AlertmanagerPusher({
    ...route,
    clock: observables.clock,
    logger,
    alerts: alertSource(observables),
    onResult: (result, alertmanager) => pushes.inc({ alertmanager, result }),
  });
}
