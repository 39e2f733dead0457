// What `what-if` reports.

import type { Cause } from '../explain/causes/cause.ts';
import { wordingOf } from '../explain/causes/index.ts';
import type { Diagnosis } from '../explain/diagnose.ts';
import type { Evidence } from '../explain/evidence/evidence.ts';
import { evidenceOf } from '../explain/evidence/gather.ts';
import { changesOf } from '../explain/fixes/changes.ts';
import { checksOf } from '../explain/fixes/commands.ts';
import { reachOf } from '../explain/fixes/reach.ts';
import { aimOf, type Fix } from '../explain/fixes/remedy.ts';
import { type Preemption, preemptionOf } from '../explain/preemption.ts';
import { type ScaleUpReason, stateOf } from '../explain/scale-up/scale-up.ts';
import { fixesOf } from '../explain/what-if/fixes.ts';
import type { Growth } from '../explain/what-if/growth.ts';
import type { Outcome } from '../explain/what-if/index.ts';
import type { Manifest, Written } from '../explain/what-if/manifest.ts';
import type { World } from '../explain/what-if/world.ts';
import { describeFix } from '../explain/wording/fixes.ts';
import { numeral, sentences, workloadPhrase } from '../explain/wording/phrases.ts';
import { counted, listed } from '../text/words.ts';
import { type Basis, basisOf, type ReportContext } from './basis.ts';
import { adviceReport, type FixReport, type ScaleUpReport } from './pod.ts';

export interface TriedWorkload extends Written {
  readonly wanted: number;
  /** On today's nodes. */
  readonly placed: number;
  /** How many of today's pods make way. */
  readonly replaces: number;
  /** Whether or not the groups' limits allow them. */
  readonly newNodes: Growth['newNodes'];
  /** Null with no autoscaler, or no need of one. */
  readonly scaleUp: Pick<ScaleUpReport, 'state' | 'group' | 'text'> | null;
  readonly preemption: Preemption | null;
  readonly cause: Cause | 'CreationRefused';
  readonly summary: string;
  /** The part of the summary that is more than the count. */
  readonly detail: string;
  readonly fixes: readonly FixReport[];
  readonly evidence: readonly Evidence[];
  readonly unchecked: readonly string[];
}

export interface WhatIfReport extends Basis {
  readonly workloads: readonly TriedWorkload[];
  /** Custom resources that stand for pods. */
  readonly untried: readonly Written[];
}

export const WEBHOOKS =
  'Admission webhooks and policies are not run. They may add sidecars, change the pods or refuse them.';

/** With these, what the autoscaler would do is not worth a sentence. */
const UNTOLD: readonly ScaleUpReason[] = ['DaemonPod', 'NotRefused', 'NoNodeWouldHelp'];

export function countPhrase({ kind, wanted, placed }: Pick<TriedWorkload, 'kind' | 'wanted' | 'placed'>): string {
  const noun = /Job|DaemonSet|Pod/.test(kind) ? 'pod' : 'replica';
  if (wanted === 0)
    return kind === 'DaemonSet' ? 'its selector and tolerations suit no node' : `it asks for no ${noun}`;
  return `${numeral(placed)} of ${counted(wanted, noun)} ${placed === 1 || wanted === 1 ? 'fits' : 'fit'} today`;
}

function fixReport(fix: Fix, diagnosis: Diagnosis): FixReport {
  const { pod, lineage } = diagnosis;
  return {
    text: describeFix(fix, diagnosis),
    aim: aimOf(fix),
    reach: reachOf(fix, diagnosis),
    changes: changesOf(fix, pod).filter(({ kind }) => kind === 'Node'),
    checks: checksOf(fix),
    commands: [...new Set(fix.remedies.flatMap(({ commands }) => commands?.(pod, lineage) ?? []))],
  };
}

function scaleUpOf({ diagnosis, growth }: Outcome): TriedWorkload['scaleUp'] {
  const scaleUp = diagnosis?.scaleUp;
  if (!scaleUp?.hasAutoscaler) return null;
  const group = growth?.newNodes[0]?.group ?? scaleUp.group?.name ?? null;
  if (growth) return { state: growth.isAtLimit ? 'AtLimit' : 'Coming', group, text: growth.text };
  return { state: stateOf(scaleUp), group, text: scaleUp.text };
}

function stopPhrase({ attempt, diagnosis, growth }: Outcome): string | undefined {
  if (!diagnosis) return undefined;
  const { finding, scaleUp, fixes } = diagnosis;
  const others = attempt.workload.kind === 'DaemonSet' ? attempt.waiting.length - 1 : 0;
  const found = sentences(
    finding.summary(wordingOf(diagnosis, true)).replace(/^The pod\b/, attempt.placed > 0 ? 'The next pod' : 'The pod'),
    others > 0 && `${counted(others, 'more node')} would not take ${others === 1 ? 'its pod' : 'theirs'} either.`,
  );
  if (!growth) return sentences(found, scaleUp && !UNTOLD.includes(scaleUp.reason) && scaleUp.text);
  // What is broken or mistyped comes before any node that might come.
  const isMendable =
    fixes.some((fix) => aimOf(fix) === 'correct-slip') || diagnosis.onNodes?.isMendable || !diagnosis.onNodes?.blocker;
  return isMendable ? sentences(found, growth.text) : sentences(growth.text, found);
}

function refusalPhrase({ attempt: { tried, created }, refusal }: Outcome): string | undefined {
  if (refusal?.room === undefined) return refusal?.summary;
  const share = refusal.room >= tried - created ? 'all' : refusal.room === 0 ? 'none' : `only ${numeral(refusal.room)}`;
  return `${refusal.summary} Today's nodes have room for ${share} of the pods that are refused.`;
}

function triedWorkload(outcome: Outcome, world: World): TriedWorkload {
  const { attempt, diagnosis, growth, refusal, surge, unchecked } = outcome;
  const { workload, wanted, tried, placed, old, remarks } = attempt;
  const { kind, name, namespace, origin, isSuspended } = workload;
  const preemption = diagnosis ? preemptionOf(diagnosis) : null;
  const detail = sentences(
    stopPhrase(outcome),
    diagnosis && workload.spec.nodeName && 'Its nodeName is told here as a node affinity for metadata.name.',
    refusalPhrase(outcome),
    preemption?.couldHelp === true &&
      `${preemption.text} The scheduler would then evict pods; that is not counted here.`,
    tried < wanted &&
      attempt.created === tried &&
      `Only the first ${numeral(tried)} were tried${placed === tried ? ', so more may fit' : ''}.`,
    surge?.summary,
    isSuspended && `It is ${kind === 'Deployment' ? 'paused' : 'suspended'}, and was tried as if it were not.`,
    ...remarks,
  );
  const count = `${workloadPhrase(workload)}: ${countPhrase({ kind, wanted, placed })}.`;
  return {
    kind,
    name,
    namespace,
    origin,
    wanted,
    placed,
    replaces: old.length,
    newNodes: growth?.newNodes ?? [],
    scaleUp: scaleUpOf(outcome),
    preemption,
    cause: diagnosis?.cause ?? (placed === wanted ? 'Schedulable' : refusal ? 'CreationRefused' : 'Unexplained'),
    summary: sentences(count, detail),
    detail,
    fixes: [
      ...(diagnosis ? fixesOf(outcome, diagnosis, world).map((fix) => fixReport(fix, diagnosis)) : []),
      ...[...(refusal?.advice ?? []), ...(surge?.advice ?? [])].map(adviceReport),
    ],
    evidence: (diagnosis ? evidenceOf(diagnosis, false) : []).filter(
      ({ topic }) =>
        /^(Pod|Besides|Spread|Nodes|Groups)$/.test(topic) || (topic === 'Priority' && !preemption?.couldHelp),
    ),
    unchecked,
  };
}

export function whatIfReport(
  context: ReportContext,
  { custom, notes }: Manifest,
  { world, outcomes }: { readonly world: World; readonly outcomes: readonly Outcome[] },
): WhatIfReport {
  const others = [...new Set(custom.filter(({ makesPods }) => !makesPods).map(({ kind }) => kind))];
  const own = [
    ...notes,
    ...(others.length > 0
      ? [`Any pods that a controller makes for these kinds are not counted: ${listed(others, 30)}.`]
      : []),
    `Nothing was applied. ${WEBHOOKS}`,
  ];
  return {
    ...basisOf(context),
    notes: [...own.map((text) => ({ text })), ...context.notes],
    workloads: outcomes.map((outcome) => triedWorkload(outcome, world)),
    untried: custom
      .filter(({ makesPods }) => makesPods)
      .map(({ kind, name, namespace, origin }) => ({ kind, name, namespace, origin })),
  };
}
