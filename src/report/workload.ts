// A workload's count of replicas, and why it has not created them all, as plain data.

import type { ClusterView } from '../cluster/view.ts';
import type { Cause } from '../explain/causes/cause.ts';
import type { WorkloadName } from '../explain/lineage.ts';
import { type Family, type Headcount, headcountOf } from '../explain/workloads/family.ts';
import type { Hindrance, WorkloadCause } from '../explain/workloads/index.ts';
import { awaitsNode } from '../resources/pod.ts';
import { formatDuration } from '../text/time.ts';
import { quotation } from '../text/words.ts';
import { adviceReport, type FixReport, type PodReport } from './pod.ts';

export interface WorkloadAnswer {
  readonly cause: Cause | WorkloadCause;
  readonly summary: string;
  readonly fixes: readonly FixReport[];
}

export interface WorkloadReport extends WorkloadName, Headcount {
  readonly namespace: string;
  /** Why it wants no pod, where that is so. */
  readonly idleBecause: string | null;
  /** Null where it has made all the pods that it can, and their own diagnoses are the answer. */
  readonly answer: (WorkloadAnswer & { readonly refusal: string | null }) | null;
  /** The names of its pods that wait for a node. */
  readonly waiting: readonly string[];
}

/** A workload that has not created some of its pods, as the controller reports it. */
export interface MissingPods extends WorkloadName, Pick<Hindrance, 'cause' | 'summary' | 'missing'> {
  readonly namespace: string;
  readonly fix: string | undefined;
}

function whyIdle({ head }: Family, now: number): string {
  if (head?.deleting) return 'it is being deleted';
  if (head?.demand.ending) return `it has ${head.demand.ending === 'Complete' ? 'completed' : 'failed'}`;
  if (head?.demand.isSuspended) return 'it is suspended';
  if (head?.kind === 'CronJob')
    return `none of its Jobs is running${head.lastRunAt && head.lastRunAt < now ? `, and it last ran ${formatDuration(now - head.lastRunAt)} ago` : ''}`;
  return head?.kind === 'DaemonSet' ? 'its selector and tolerations suit no node' : 'it is scaled to zero';
}

function answerOf({ cause, summary, advice, refusal }: Hindrance, now: number): WorkloadReport['answer'] {
  const age = refusal?.at !== undefined && refusal.at < now ? ` (${formatDuration(now - refusal.at)} ago)` : '';
  return {
    cause,
    summary,
    fixes: advice.map(adviceReport),
    refusal: refusal ? quotation(refusal.message) + age : null,
  };
}

export function workloadReport(
  family: Family,
  hindrance: Hindrance | undefined,
  view: ClusterView,
  now: number,
): WorkloadReport {
  const { namespace, kind, name, pods } = family;
  const headcount = headcountOf(family, view);
  const waiting = pods.filter(awaitsNode).map((pod) => pod.name);
  // A pod with no node says more than that the next one waits for it, or that nothing is known.
  const isOfPods =
    (hindrance?.predecessor && awaitsNode(hindrance.predecessor)) ||
    (hindrance?.cause === 'Unexplained' && waiting.length > 0);
  return {
    namespace,
    kind,
    name,
    ...headcount,
    wanted: headcount.wanted || (hindrance?.missing ?? 0),
    idleBecause: headcount.wanted === 0 && !hindrance ? whyIdle(family, now) : null,
    answer: hindrance && !isOfPods ? answerOf(hindrance, now) : null,
    waiting,
  };
}

/** Collects, from the reports of pods as they go by, the answer for each workload that has none of its own. */
export class WorkloadAnswers {
  readonly #byPod = new Map<string, WorkloadReport>();
  readonly #found = new Map<WorkloadReport, WorkloadAnswer>();

  constructor(workloads: readonly WorkloadReport[]) {
    for (const workload of workloads)
      for (const name of workload.waiting) this.#byPod.set(`${workload.namespace}/${name}`, workload);
  }

  take({ namespace, name, cause, summary, fixes }: PodReport): void {
    const workload = this.#byPod.get(`${namespace}/${name}`);
    if (workload && (this.#found.get(workload)?.cause ?? 'Schedulable') === 'Schedulable')
      this.#found.set(workload, { cause, summary, fixes });
  }

  /** Undefined for one that has all its replicas on nodes. */
  of(workload: WorkloadReport): WorkloadAnswer | undefined {
    return workload.answer ?? this.#found.get(workload);
  }
}
