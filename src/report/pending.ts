// What `explain` reports.
import { groupBy } from '../api/group-by.ts';
import { byName, qualifiedName } from '../api/identity.ts';
import type { Note } from '../cluster/note.ts';
import { type ClusterView, isWhole } from '../cluster/view.ts';
import { accountOfScheduled, isStalledOnNode, stallReason } from '../explain/starting/index.ts';
import { sentences, workloadPhrase } from '../explain/wording/phrases.ts';
import type { Family } from '../explain/workloads/family.ts';
import type { Hindrance } from '../explain/workloads/index.ts';
import { RESOURCES, WORKLOAD_KINDS } from '../resources/kinds.ts';
import { awaitsNode, type Pod } from '../resources/pod.ts';
import { counted, listed } from '../text/words.ts';
import { type Basis, basisOf, type ReportContext } from './basis.ts';
import { adviceReport, type FixReport } from './pod.ts';
import { type WorkloadReport, workloadReport } from './workload.ts';

/** A pod that was asked about, and is not waiting for a node. */
export interface ScheduledReport extends Required<Pick<Pod, 'namespace' | 'name' | 'phase' | 'waiting'>> {
  readonly node: string | null;
  readonly summary: string;
  readonly fixes: readonly FixReport[];
}

/** Pods that have a node and do not run, for one reason. */
export interface Stall {
  readonly reason: string;
  readonly pods: number;
  /** One of them, as namespace/name. */
  readonly example: string;
}

/** What was asked about. */
export interface Subject {
  /** Undefined means all. */
  readonly namespace: string | undefined;
  /** Undefined for all that is stuck. */
  readonly askedBy: 'pod' | 'workload' | 'selector' | undefined;
  readonly pods: readonly Pod[];
  readonly families: readonly Family[];
  readonly hindrances: ReadonlyMap<Family, Hindrance>;
  /** Where the families come from. */
  readonly workloads: ClusterView;
  /** By namespace, what was read about the pods that have a node. A dump needs none. */
  readonly backgrounds: ReadonlyMap<string, ClusterView> | undefined;
}

/** `Entry` is a PodReport in a format for programs, and a Story in one for people. */
export interface PendingReport<Entry> extends Basis {
  /** Why there is no pod to report on, if there is none. */
  readonly whyEmpty: string | null;
  readonly scheduled: readonly ScheduledReport[];
  /** The commonest first. Empty where pods were chosen by name or label, since those are in `scheduled`. */
  readonly stalls: readonly Stall[];
  /** Those that lack pods or have one with no node, and any that were asked about. */
  readonly workloads: readonly WorkloadReport[];
  /** It may be a generator, since thousands of pods on thousands of nodes do not fit in memory. */
  readonly entries: Iterable<Entry>;
}

const MAIN_KINDS = ['Deployment', 'StatefulSet', 'Job'] as const;

function scheduledReport(pod: Pod, { view, now }: ReportContext, { backgrounds }: Subject): ScheduledReport {
  const { namespace, name, nodeName: node = null, phase } = pod;
  const waiting = (pod.waiting ?? []).map(({ name, reason }) => ({ name, reason }));
  const { summary, advice } = accountOfScheduled(pod, { view, background: backgrounds?.get(namespace) ?? view, now });
  return { namespace, name, node, phase, waiting, summary, fixes: advice.map(adviceReport) };
}

function whyEmpty(view: ClusterView, { namespace, askedBy, workloads }: Subject): string {
  const place = namespace === undefined ? '' : ` in namespace ${namespace}`;
  if (askedBy === 'selector') return `No workload${place} matches the selector, and no pod that is waiting does.`;
  const elsewhere = [...view.unscheduledPods()].length;
  const hasLooked = MAIN_KINDS.some((kind) => isWhole(workloads, kind, namespace ?? ''));
  const gap = isWhole(view, 'Pod', namespace ?? '') ? undefined : view.gap('Pod');
  return sentences(
    gap?.type === 'partial' && gap.denied
      ? `No pod that could be read is waiting for a node, but ${gap.detail}.`
      : `No pod${place} is waiting for a node${hasLooked ? ', and no workload lacks one' : ''}.`,
    !hasLooked && `A workload that has no pods would go unseen: ${workloads.gap('Deployment')?.detail}.`,
    elsewhere > 0 && `Add -A to see the ${counted(elsewhere, 'pod')} waiting elsewhere.`,
  );
}

function stallsIn(view: ClusterView, namespace: string | undefined): Stall[] {
  const stalled = [...view.list('Pod', namespace)].filter(isStalledOnNode).sort(byName);
  return [...groupBy(stalled, stallReason)]
    .map(([reason, pods]) => ({ reason, pods: pods.length, example: qualifiedName(pods[0]) }))
    .sort((a, b) => b.pods - a.pods);
}

/** A dump that holds none of a kind may only have had none to hold. */
function unlistedNotes({ namespace, askedBy, workloads }: Subject): Note[] {
  const details = WORKLOAD_KINDS.flatMap((kind) => {
    const gap = isWhole(workloads, kind, namespace ?? '') ? undefined : workloads.gap(kind);
    return gap?.type === 'partial' && gap.denied ? RESOURCES[kind].plural : [];
  });
  const text = `Not all ${listed(details, 9)} could be listed, so one that has no pods may go unseen.`;
  return details.length > 0 && askedBy !== 'pod' && askedBy !== 'workload' ? [{ text }] : [];
}

/** A dump's own notes already say what it lacks. */
function scopeNotes({ view, live }: ReportContext, namespace: string | undefined): Note[] {
  const gap = view.gap('Pod');
  if (!live || gap?.type !== 'partial' || namespace !== undefined) return [];
  return [{ text: `Not every namespace was searched: ${gap.detail}.` }];
}

/** A workload that no API server has seen has made no pod, so nothing else would mention it. */
function manifestNotes(view: ClusterView): Note[] {
  const untried = new Set(
    WORKLOAD_KINDS.flatMap((kind) =>
      [...view.list(kind)].filter(({ uid }) => uid === '').map(({ name }) => workloadPhrase({ kind, name })),
    ),
  );
  if (untried.size === 0) return [];
  for (const kind of ['Pod', 'ReplicaSet', 'Job'] as const)
    for (const { owner } of view.list(kind)) if (owner) untried.delete(workloadPhrase(owner));
  const text = `Only Pods are tried, and not the template of ${listed([...untried])}. To try a workload, give its manifest to \`taintwarden what-if\`.`;
  return untried.size > 0 ? [{ text }] : [];
}

/** `entries` explain the subject's pods that have no node. */
export function pendingReport<Entry>(
  context: ReportContext,
  subject: Subject,
  entries: Iterable<Entry>,
): PendingReport<Entry> {
  const { view, notes, now } = context;
  const { namespace, askedBy, pods, families, hindrances } = subject;
  const workloads = families
    .filter((family) => askedBy !== undefined || hindrances.has(family) || family.pods.some(awaitsNode))
    .map((family) => workloadReport(family, hindrances.get(family), view, now))
    .sort(byName);
  return {
    ...basisOf(context),
    notes: [...manifestNotes(view), ...notes, ...scopeNotes(context, namespace), ...unlistedNotes(subject)],
    whyEmpty: pods.length + workloads.length === 0 ? whyEmpty(view, subject) : null,
    scheduled: pods.filter((pod) => !awaitsNode(pod)).map((pod) => scheduledReport(pod, context, subject)),
    stalls: askedBy === undefined ? stallsIn(view, namespace) : [],
    workloads,
    entries,
  };
}
