// The released JSON. It names each field, so that a new field of a report is not published by accident.

import { API_VERSION } from '../../api/well-known.ts';
import { formatTime, SECOND } from '../../text/time.ts';
import type { DryRunEntry, History, RemovalEntry } from '../history.ts';
import type { PendingReport } from '../pending.ts';
import type { FixReport, PodReport } from '../pod.ts';
import type { TaintEntry } from '../taint-entry.ts';
import type { TaintReport } from '../taints.ts';
import type { DeviceEntry, StartupEntry } from '../useless-nodes.ts';
import { type WorkloadAnswer, WorkloadAnswers, type WorkloadReport } from '../workload.ts';
import { type DataFormat, documentIn, type Fields, Streamed } from './document.ts';
import { evidenceText } from './evidence-text.ts';

export function ageInSeconds(since: number | null, now: number): number | null {
  return since === null ? null : Math.floor((now - since) / SECOND);
}

function taintFields(entry: TaintEntry, now: number): Fields {
  const { node, key, value, verdict, reason, summary, since, blockedPods, next, nextAt, held, checks, commands } =
    entry;
  const ageSeconds = ageInSeconds(since, now);
  const outlook = { next, nextAt: nextAt === null ? null : formatTime(nextAt), held };
  return { node, key, value, verdict, reason, summary, ageSeconds, blockedPods, ...outlook, checks, commands };
}

function startupFields(entry: StartupEntry, now: number): Fields {
  const { node, key, stuck, since, agent, agentState, summary, blockedPods, fixes } = entry;
  return { node, key, stuck, ageSeconds: ageInSeconds(since, now), agent, agentState, summary, blockedPods, fixes };
}

function deviceFields({ node, resource, reason, agent, agentState, summary, fixes }: DeviceEntry): Fields {
  return { node, resource, reason, agent, agentState, summary, fixes };
}

function pastFields(entry: RemovalEntry | DryRunEntry): Fields {
  const { node, keys, at, reason, summary, uncordoned, isWorrying, outcomeText } = entry;
  return { node, keys, at: formatTime(at), reason, summary, uncordoned, worrying: isWorrying, outcomeText };
}

export function historyFields({ removals, dryRuns, caveat }: History): Fields {
  return {
    removals: removals.map((entry) => ({ ...pastFields(entry), commands: entry.commands })),
    dryRuns: dryRuns.map((entry) => ({ ...pastFields(entry), outcome: entry.outcome })),
    caveat,
  };
}

export function taintsJson(report: TaintReport, format: DataFormat = 'json'): Iterable<string> {
  const { now, taints, leftoverCordons, startupTaints, missingDevices, policy, autoscaler, notes } = report;
  return documentIn(format, {
    apiVersion: API_VERSION,
    kind: 'TaintReport',
    now: formatTime(now),
    taints: taints.map((entry) => taintFields(entry, now)),
    leftoverCordons,
    startupTaints: startupTaints.map((entry) => startupFields(entry, now)),
    missingDevices: missingDevices.map(deviceFields),
    history: historyFields(report.history),
    policy,
    autoscaler,
    notes: notes.map(({ text }) => text),
  });
}

export function fixFields({ text, aim, reach, changes, checks, commands }: FixReport): Fields {
  return {
    text,
    aim,
    places: reach?.places ?? null,
    of: reach?.of ?? null,
    changes,
    commands: [...checks, ...commands],
  };
}

function workloadFields(workload: WorkloadReport, { cause, summary, fixes }: WorkloadAnswer): Fields {
  const { namespace, kind, name, wanted, scheduled } = workload;
  return { namespace, kind, name, wanted, scheduled, cause, summary, fixes: fixes.map(fixFields) };
}

function podFields(pod: PodReport): Fields {
  const { namespace, name, cause, summary, scaleUp, preemption, workload, blockers, fits, nodes, unchecked } = pod;
  const evidence = evidenceText(pod.evidence);
  const fixes = pod.fixes.map(fixFields);
  return {
    namespace,
    name,
    cause,
    summary,
    scaleUp,
    preemption,
    workload,
    blockers,
    fits,
    evidence,
    nodes,
    fixes,
    unchecked,
  };
}

export function pendingJson(report: PendingReport<PodReport>, format: DataFormat = 'json'): Iterable<string> {
  const answers = new WorkloadAnswers(report.workloads);
  function* pods(): Iterable<Fields> {
    for (const pod of report.entries) {
      answers.take(pod);
      yield podFields(pod);
    }
  }
  function* workloads(): Iterable<Fields> {
    for (const workload of report.workloads) {
      const answer = answers.of(workload);
      if (answer) yield workloadFields(workload, answer);
    }
  }
  return documentIn(format, {
    apiVersion: API_VERSION,
    kind: 'PendingReport',
    now: formatTime(report.now),
    policy: report.policy,
    notes: report.notes.map(({ text }) => text),
    scheduled: report.scheduled.map((pod) => ({ ...pod, fixes: pod.fixes.map(fixFields) })),
    pods: new Streamed(pods()),
    workloads: new Streamed(workloads()),
  });
}
