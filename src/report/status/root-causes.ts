// Gathers stuck workloads under the one thing that would free them all.

import { groupBy } from '../../api/group-by.ts';
import { qualifiedName } from '../../api/identity.ts';
import type { Amounts } from '../../api/quantity.ts';
import { Diagnoser, type Diagnosis } from '../../explain/diagnose.ts';
import type { Fix } from '../../explain/fixes/remedy.ts';
import { lineageOf, type WorkloadName } from '../../explain/lineage.ts';
import { stallReason, troubleOn } from '../../explain/starting/index.ts';
import { awaitsNode, type Pod, type UnscheduledPod } from '../../resources/pod.ts';
import type { ReportContext } from '../basis.ts';
import type { Subject } from '../pending.ts';
import { adviceReport, type Explained, type FixReport, type PodReport, podReport, type ScaleUpReport } from '../pod.ts';
import { workloadReport } from '../workload.ts';
import { allOrphansFix } from './all-orphans.ts';
import { type BlockerMap, blockerMapOf } from './blocker-map.ts';

/** The worst first. `coming` has a node on its way, and is only waiting. */
export const STAGES = ['placing', 'creating', 'starting', 'coming'] as const;
export type Stage = (typeof STAGES)[number];

/** A pod with no owner stands for itself, with the kind Pod. */
export interface HeldWorkload extends WorkloadName, Pick<PodReport, 'namespace' | 'summary' | 'fixes'> {
  readonly cause: string;
  /** How many of its pods this holds up. */
  readonly pods: number;
  readonly since: number | null;
  readonly scaleUp: ScaleUpReport | null;
  /** Only for pods that have a node, where the trouble is the node's. */
  readonly nodes?: readonly string[];
  /** Only for pods that wait for a node. */
  readonly placing?: Pick<PodReport, 'evidence' | 'unchecked'> & {
    readonly requests: Amounts;
    readonly blockers: BlockerMap | undefined;
  };
}

export interface RootCause extends Pick<HeldWorkload, 'cause' | 'summary' | 'pods' | 'since'> {
  readonly stage: Stage;
  /** Those of its workloads. */
  readonly nodes: readonly string[];
  /** The largest first. The summary is the first one's. */
  readonly workloads: readonly [HeldWorkload, ...HeldWorkload[]];
  readonly fix: FixReport | undefined;
  /** One that places all the pods, where `fix` does not. */
  readonly fullFix: FixReport | undefined;
  /** False where the fix is the first workload's, and each of the others needs the like of it. */
  readonly isFixShared: boolean;
}

/** The fixes for all these pods together. Undefined if the best of them is no longer the root cause's. */
type JointFixFinder = (company: readonly UnscheduledPod[]) => readonly FixReport[] | undefined;

interface Case {
  /** Equal for cases that have one root cause. */
  readonly root: string;
  readonly stage: Stage;
  readonly workload: HeldWorkload;
  readonly isFixShared: boolean;
  readonly waiting?: { readonly pods: readonly UnscheduledPod[]; readonly fixesFor: JointFixFinder };
}

function earliest(times: readonly (number | null | undefined)[]): number | null {
  return times.reduce<number | null>((first, time) => (time && (first === null || time < first) ? time : first), null);
}

/** What the first fix acts on. Its figures are left out where it has a subject, since they depend on the workload. */
function rootOf({ fixes: [fix], lineage }: Diagnosis): string | undefined {
  const steps = fix?.remedies.map(({ type, subject, text, patchSpec, namesNode }) => {
    if (subject !== undefined && !patchSpec && !namesNode) return [type, subject];
    return typeof text === 'string' ? text : text(lineage);
  });
  return steps && JSON.stringify(steps);
}

const fallsShort = ({ reach }: FixReport): boolean => reach !== undefined && reach.places < reach.of;

function isShared({ remedies }: Fix): boolean {
  return remedies.every(({ patchSpec, isOwners }) => !patchSpec && !isOwners);
}

function placingCase({ diagnosis, pods }: Explained, withBlockers: boolean): Case {
  const { pod, context, fixes } = diagnosis;
  const { namespace, workload, cause, summary, scaleUp, evidence, unchecked, ...report } = podReport(diagnosis);
  const root = rootOf(diagnosis);
  const blockers = withBlockers ? blockerMapOf(diagnosis) : undefined;
  return {
    root: root ?? summary,
    stage: scaleUp?.state === 'Coming' ? 'coming' : 'placing',
    isFixShared: fixes.slice(0, 1).every(isShared),
    workload: {
      ...(workload ?? { kind: 'Pod', name: pod.name }),
      namespace,
      cause,
      summary,
      scaleUp,
      fixes: report.fixes,
      pods: pods.length,
      since: earliest(pods.map(({ unscheduled }) => unscheduled.createdAt)),
      placing: { evidence, unchecked, requests: pod.footprint.requests, blockers },
    },
    waiting: { pods, fixesFor: jointFixFinder(pod, context, root) },
  };
}

/** A closure in `placingCase` would keep the whole diagnosis alive, which is too large. */
function jointFixFinder(pod: UnscheduledPod, context: Diagnosis['context'], root: string | undefined): JointFixFinder {
  return (company) => {
    const joint = new Diagnoser({ ...context, company }).diagnose(pod, context.background);
    if (rootOf(joint) !== root) return undefined;
    const [first, ...rest] = podReport({ ...joint, fixes: joint.fixes.filter(isShared) }).fixes;
    return first && [(fallsShort(first) && allOrphansFix(joint)) || first, ...rest];
  };
}

function adviceRoot({ cause, summary, fixes: [fix] }: HeldWorkload): string {
  return JSON.stringify([cause, fix ? [fix.text, fix.commands] : summary]);
}

function creatingCases({ families, hindrances }: Subject, { view, now }: ReportContext): Case[] {
  return families.flatMap((family) => {
    const hindrance = hindrances.get(family);
    const answer = hindrance?.isStuck && workloadReport(family, hindrance, view, now).answer;
    if (!answer) return [];
    const { namespace, kind, name } = family;
    const { cause, summary, fixes } = answer;
    const workload = {
      namespace,
      kind,
      name,
      cause,
      summary,
      fixes,
      pods: hindrance.missing,
      since: null,
      scaleUp: null,
    };
    return { root: adviceRoot(workload), stage: 'creating', isFixShared: true, workload };
  });
}

function startingCases({ pods, backgrounds, workloads }: Subject, { view, now }: ReportContext): Case[] {
  const isStranded = ({ nodeName = '' }: Pod): boolean => view.get('Node', nodeName)?.ready === false;
  const kinOf = (pod: Pod): string =>
    `${pod.namespace}/${pod.owner?.name ?? pod.name}/${isStranded(pod) || stallReason(pod)}`;
  const scheduled = pods.filter((pod) => !awaitsNode(pod));
  return Array.from(groupBy(scheduled, kinOf).values(), (kin): Case => {
    const [pod] = kin;
    const { namespace, nodeName = '' } = pod;
    const { summary, advice } = troubleOn(nodeName, pod, {
      view,
      background: backgrounds?.get(namespace) ?? view,
      now,
    });
    const isNodeAtFault = !advice[0]?.isOwners;
    const workload = {
      ...(lineageOf(pod, workloads).workload ?? { kind: 'Pod', name: pod.name }),
      ...{
        namespace,
        summary,
        cause: isStranded(pod) ? 'NodeNotReady' : stallReason(pod),
        fixes: advice.map(adviceReport),
      },
      pods: kin.length,
      scaleUp: null,
      nodes: isNodeAtFault ? kin.flatMap((one) => one.nodeName ?? []) : [],
      // One that has run may have done so for months.
      since: earliest(kin.map(({ phase, boundAt }) => (phase === 'Pending' ? boundAt : null))),
    };
    const root = isStranded(pod) ? workload.cause : adviceRoot(workload);
    return { root, stage: 'starting', isFixShared: isNodeAtFault && !isStranded(pod), workload };
  });
}

/** Takes one from each list in turn, since a trial of very many pods is scaled up from the first ones. */
function interleaved<T>(lists: readonly (readonly T[])[]): T[] {
  return lists
    .flatMap((list) => list.map((item, index) => ({ item, place: (index + 0.5) / list.length })))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}

function rootCauseOf(cases: readonly [Case, ...Case[]]): RootCause {
  const byWorkload = groupBy(cases, ({ workload }) => `${workload.kind}/${qualifiedName(workload)}`);
  const merged = Array.from(byWorkload.values(), (own) => ({
    ...own[0],
    workload: {
      ...own[0].workload,
      pods: own.reduce((sum, { workload }) => sum + workload.pods, 0),
      since: earliest(own.map(({ workload }) => workload.since)),
    },
  })).sort((a, b) => b.workload.pods - a.workload.pods);
  const [lead = cases[0], ...others] = merged;
  const { stage, waiting, isFixShared, workload } = lead;
  const [best] = workload.fixes;
  const isJoint = isFixShared && waiting !== undefined && best !== undefined && (others.length > 0 || fallsShort(best));
  const joint = isJoint ? waiting.fixesFor(interleaved(cases.map((one) => one.waiting?.pods ?? []))) : undefined;
  const fix = joint?.[0] ?? best;
  const placesAll = (one: FixReport): boolean => one.aim !== 'change-intent' && !!one.reach && !fallsShort(one);
  return {
    stage,
    cause: workload.cause,
    summary: workload.summary,
    pods: merged.reduce((sum, one) => sum + one.workload.pods, 0),
    since: earliest(merged.map((one) => one.workload.since)),
    workloads: [workload, ...others.map((one) => one.workload)],
    nodes: [...new Set(cases.flatMap((one) => one.workload.nodes ?? []))].sort(),
    fix,
    fullFix: fix && fallsShort(fix) ? joint?.find(placesAll) : undefined,
    isFixShared: others.length === 0 || (isJoint ? joint !== undefined : isFixShared),
  };
}

/** The worst first: those that hold up the most pods, except that a pod with a node, or about to get one, comes last. */
export function rootCausesOf(
  explained: Iterable<Explained>,
  subject: Subject,
  context: ReportContext,
  withBlockers: boolean,
): RootCause[] {
  const cases = [...creatingCases(subject, context), ...startingCases(subject, context)];
  for (const one of explained) if (one.diagnosis.cause !== 'Schedulable') cases.push(placingCase(one, withBlockers));
  const rankOf = ({ stage }: RootCause): number => Math.max(STAGES.indexOf(stage), STAGES.indexOf('creating'));
  return Array.from(groupBy(cases, ({ stage, root }) => stage + root).values(), rootCauseOf).sort(
    (a, b) => rankOf(a) - rankOf(b) || b.pods - a.pods || (a.since ?? 0) - (b.since ?? 0),
  );
}
