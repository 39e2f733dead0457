// Work that a queue holds back before it has a pod or a Job, as a Volcano Job or a RayJob. Its entry is all that shows it.

import { type Owner, qualifiedName } from '../../api/identity.ts';
import type { Moment } from '../context.ts';
import { fromWorkload, kueueWorkloadOf } from '../queues/kueue.ts';
import { isGatedByKueue } from '../queues/systems.ts';
import { notEnqueued } from '../queues/volcano.ts';
import { sentences, workloadPhrase } from '../wording/phrases.ts';
import type { Family } from './family.ts';
import type { Hindrance } from './index.ts';

type Entry = readonly [Family, Hindrance];

function entry(
  kind: string,
  { name, namespace, owner }: { readonly name: string; readonly namespace: string; readonly owner: Owner | undefined },
  pods: number,
  { summary, advice }: Pick<Hindrance, 'summary' | 'advice'>,
): Entry {
  const opening = `${workloadPhrase(owner ?? { kind, name })} has no pod because it waits in a queue.`;
  return [
    { kind, name, namespace, head: undefined, children: [], pods: [] },
    { cause: 'Queued', isStuck: true, missing: Math.max(pods, 1), summary: sentences(opening, summary), advice },
  ];
}

/** An undefined namespace means all. Those that a Job or a pod stands for are told of through that. */
export function bareQueueEntries(namespace: string | undefined, { view, background, now }: Moment): Entry[] {
  const pods = [...view.unscheduledPods()];
  const named = new Set(pods.map((pod) => qualifiedName({ ...pod, name: pod.unscheduled.queueEntry ?? '' })));
  const groups = [...background.list('PodGroup', namespace)]
    .filter((group) => group.phase === 'Pending' && group.owner && !named.has(qualifiedName(group)))
    .map((group) => entry('PodGroup', group, group.minMember, notEnqueued(group, background)));
  const told = new Set([
    ...pods
      .filter(isGatedByKueue)
      .map((pod) => kueueWorkloadOf({ ...pod, kind: 'Pod', entry: pod.unscheduled.queueEntry }, background)),
    ...Array.from(background.list('Job', namespace), (job) => kueueWorkloadOf({ ...job, kind: 'Job' }, background)),
  ]);
  const workloads = [...background.list('Workload', namespace)]
    .filter((one) => one.owner && one.owner.kind !== 'Pod' && !told.has(one))
    .filter(
      ({ conditions }) =>
        !conditions.some(({ type, status }) => /^(Admitted|Finished)$/.test(type) && status === 'True'),
    )
    .map((one) => entry('Workload', one, one.pods, fromWorkload('Job', one, now)));
  return [...groups, ...workloads];
}
