// Alerts for Alertmanager. They carry the explanation and the fix, which a metric cannot.
// Names, labels and summaries are those of config/prometheus-rules.yaml.

import type { StartupTaint } from '../../explain/useless-nodes/startup-taints.ts';
import { asLabel } from '../../text/label-value.ts';
import { formatDuration } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { AwaitedScaleUp } from '../awaited-scale-up.ts';
import type { StuckWorkload } from '../pod-note.ts';
import type { CordonEntry, TaintEntry } from '../taint-entry.ts';
import type { DeviceEntry } from '../useless-nodes.ts';
import type { MissingPods } from '../workload.ts';

const SEVERITIES = {
  TaintwardenOrphanedTaint: 'warning',
  TaintwardenOrphanedTaintBlocksPods: 'critical',
  TaintwardenDeletionStuck: 'warning',
  TaintwardenVerdictUnknown: 'warning',
  TaintwardenWorkloadStuck: 'warning',
  TaintwardenCreationRefused: 'warning',
  TaintwardenScaleUpFailing: 'warning',
  TaintwardenScaleUpAtLimit: 'warning',
  TaintwardenAutoscalerDown: 'warning',
  TaintwardenStartupTaintStuck: 'warning',
  TaintwardenDeviceMissing: 'warning',
  TaintwardenLeftoverCordon: 'warning',
  TaintwardenDeletionAfterRemoval: 'warning',
  TaintwardenBrakeEngaged: 'critical',
  TaintwardenAutoscalerSilent: 'warning',
  TaintwardenPolicyRejected: 'warning',
} as const;

type Fields = Readonly<Record<string, string>>;
type Alert = { readonly labels: Fields; readonly annotations: Fields };

function alert(
  alertname: keyof typeof SEVERITIES,
  labels: Fields,
  summary: string,
  description: string,
  fix?: string,
): Alert {
  return {
    labels: { alertname, severity: SEVERITIES[alertname], ...labels },
    annotations: { summary, description, ...(fix && { fix }), runbook: `docs/runbooks.md#${alertname.toLowerCase()}` },
  };
}

export function taintAlerts({ node, key, verdict, summary, impact, next, blockedPods, commands }: TaintEntry): Alert[] {
  const about = (name: keyof typeof SEVERITIES, headline: string): Alert =>
    alert(name, { node, key }, headline, `${summary} ${impact} ${next}`, commands.join(' && '));
  if (verdict === 'live')
    return [about('TaintwardenDeletionStuck', `The deletion of node ${node} has not finished after hours.`)];
  if (verdict === 'unknown')
    return [
      about('TaintwardenVerdictUnknown', `A taint on node ${node} is hours old, and may or may not be orphaned.`),
    ];
  const stays = about('TaintwardenOrphanedTaint', `Node ${node} still carries an orphaned autoscaler taint.`);
  const blocks = about('TaintwardenOrphanedTaintBlocksPods', `An orphaned taint keeps Pending pods off node ${node}.`);
  return blockedPods?.length ? [stays, blocks] : [stays];
}

export function cordonAlert({ node, summary, commands }: CordonEntry): Alert {
  const headline = `Node ${node} is still cordoned by the autoscaler, though its taint is gone.`;
  return alert('TaintwardenLeftoverCordon', { node }, headline, summary, commands.join(' && '));
}

export function workloadAlert({ namespace, kind, name, cause, summary, fix }: StuckWorkload): Alert {
  const labels = { pod_namespace: namespace, owner_kind: kind, owner_name: name, cause };
  const headline = `${asLabel(kind)} ${namespace}/${asLabel(name)} cannot be scheduled: ${cause}.`;
  return alert('TaintwardenWorkloadStuck', labels, headline, summary, fix);
}

/** A workload that is suspended, queued or starting its pods in order lacks them too, and pages nobody. */
export function refusalAlerts({ namespace, kind, name, cause, summary, fix }: MissingPods): Alert[] {
  const labels = { pod_namespace: namespace, owner_kind: kind, owner_name: name };
  const headline = `${asLabel(kind)} ${namespace}/${asLabel(name)} cannot create its pods.`;
  return cause === 'CreationRefused' ? [alert('TaintwardenCreationRefused', labels, headline, summary, fix)] : [];
}

function groupAlerts({ state, group, pods, text, fix }: AwaitedScaleUp): Alert[] {
  const about = (alertname: keyof typeof SEVERITIES, headline: string): Alert[] => [
    alert(alertname, group ? { group } : {}, headline, `${text} Waiting: ${counted(pods, 'pod')}.`, fix),
  ];
  const subject = group ? `node group ${asLabel(group)}` : 'the cluster';
  if (state === 'Failing') return about('TaintwardenScaleUpFailing', `Pods wait, and ${subject} fails to add nodes.`);
  return state === 'AtLimit' ? about('TaintwardenScaleUpAtLimit', `Pods wait, and ${subject} is at its limit.`) : [];
}

/** An autoscaler that is down is one incident, however many groups it has. */
export function scaleUpAlerts(scaleUps: readonly AwaitedScaleUp[]): Alert[] {
  const unserved = scaleUps.filter(({ state }) => state === 'AutoscalerDown');
  const pods = unserved.reduce((sum, one) => sum + one.pods, 0);
  const [down] = unserved;
  const ofGroups = scaleUps.flatMap(groupAlerts);
  if (!down) return ofGroups;
  const headline = 'Pods wait, and the autoscaler is down.';
  const description = `${down.text} Waiting: ${counted(pods, 'pod')}.`;
  return [...ofGroups, alert('TaintwardenAutoscalerDown', {}, headline, description, down.fix)];
}

export function startupAlert({ node: { name: node }, key, text }: StartupTaint): Alert {
  const headline = `Node ${node} still has its start-up taint, and takes no pods.`;
  const fix = `Mend what should lift it, and do not remove it by hand. See: taintwarden taints ${node}`;
  return alert('TaintwardenStartupTaintStuck', { node, key }, headline, `${key}: ${text}`, fix);
}

export function deviceAlert({ node, resource, summary, fixes }: DeviceEntry): Alert {
  const headline = `Node ${node} does not offer the ${asLabel(resource)} that it should.`;
  return alert('TaintwardenDeviceMissing', { node, resource }, headline, summary, fixes[0]?.text);
}

/** `why` is a clause. */
export function brakeAlert(why: string | undefined): Alert {
  const summary = 'So many nodes look orphaned that taintwarden has stopped removing hard taints.';
  const description = `${why ? `${why}. ` : ''}Check the verdicts with "taintwarden taints".`;
  return alert('TaintwardenBrakeEngaged', {}, summary, description);
}

export function deletionAlert(nodes: readonly string[]): Alert {
  const summary = 'A node was deleted within an hour of taintwarden removing its taint.';
  const description = `The taint on ${listed(nodes, 10)} may have been live, and pods that landed there may have died with the machine.`;
  const fix = 'Set dryRun: true in the policy until you know why.';
  return alert('TaintwardenDeletionAfterRemoval', {}, summary, description, fix);
}

export function silenceAlert(silence: number): Alert {
  const description = `Its status ConfigMap is ${formatDuration(silence)} old, whatever health it claims. Check its pod and its log.`;
  return alert('TaintwardenAutoscalerSilent', {}, 'Cluster Autoscaler has stopped updating its status.', description);
}

export function policyAlert(problem: string): Alert {
  return alert('TaintwardenPolicyRejected', {}, 'taintwarden has rejected its policy.', problem);
}
