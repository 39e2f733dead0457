// The alerts that are pushed straight to Alertmanager. They carry the explanation and the fix, which a metric cannot.
import type { Logger } from 'pino';
import { Counter, type Registry } from 'prom-client';
import { removalByHand } from '../taints/by-hand.ts';
import { wantsRemoval } from '../taints/gates.ts';
import { describeNextStep, nextStepFor } from '../taints/next-step.ts';
import { describeBlockedPods, summaryOf } from '../taints/wording.ts';
import { type Alert, type AlertmanagerOptions, AlertmanagerPusher } from '../telemetry/alertmanager.ts';
import { MOST_WORKLOADS, type StuckWorkload, type TaintFinding } from './findings.ts';
import type { Observables } from './metrics.ts';

export type AlertRoute = Omit<AlertmanagerOptions, 'clock' | 'logger' | 'alerts' | 'onResult'>;

function taintAlerts(
  { judgement, holds, blockedPods }: TaintFinding,
  { policies: { policy }, clock }: Observables,
): Alert[] {
  const { node, taint, rule, verdict } = judgement;
  const aboutToGo = wantsRemoval(judgement) && holds.length === 0 && !policy.dryRun;
  if (verdict !== 'orphaned' || judgement.followsHard || aboutToGo || !rule.actions.includes('alert')) return [];
  const now = clock.now();
  const next = describeNextStep(nextStepFor(judgement, holds, policy, undefined), judgement, policy, now);
  const annotations = {
    summary: `Node ${node.name} still carries an orphaned autoscaler taint.`,
    description: `${summaryOf(judgement, now)} ${describeBlockedPods(judgement, blockedPods)} ${next}`,
    fix: removalByHand(judgement).commands.join(' && '),
  };
  const alert = (alertname: string, severity: string): Alert => ({
    labels: { alertname, severity, node: node.name, key: taint.key },
    annotations,
  });
  return [
    alert('TaintwardenOrphanedTaint', 'warning'),
    ...(blockedPods.length > 0 ? [alert('TaintwardenOrphanedTaintBlocksPods', 'critical')] : []),
  ];
}

function workloadAlert({ namespace, kind, name, cause, summary, fix }: StuckWorkload): Alert {
  return {
    labels: {
      alertname: 'TaintwardenWorkloadStuck',
      severity: 'warning',
      pod_namespace: namespace,
      owner_kind: kind,
      owner_name: name,
      cause,
    },
    annotations: {
      summary: `${kind} ${namespace}/${name} cannot be scheduled: ${cause}.`,
      description: summary,
      ...(fix && { fix }),
    },
  };
}

function firing(observables: Observables): Alert[] {
  const findings = observables.findings();
  if (!findings) return [];
  const workloads = observables.policies.policy.pods.actions.includes('alert') ? findings.stuckWorkloads() : [];
  return [
    ...findings.taints().flatMap((finding) => taintAlerts(finding, observables)),
    ...workloads.slice(0, MOST_WORKLOADS).map(workloadAlert),
  ];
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
    alerts: () => firing(observables),
    onResult: (result, alertmanager) => pushes.inc({ alertmanager, result }),
  });
}
