// The pods that wait together with one, and that a fix should therefore place as well.

import { groupBy } from '../api/group-by.ts';
import { memoized } from '../api/memoized.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import { outlineOf } from './shape.ts';

export interface Waiting {
  readonly model: ClusterModel;
  /** The pods that a fix must place, where one fix is sought for several workloads. */
  readonly company?: readonly UnscheduledPod[];
}

/** Gives the waiting pods that have a pod's key, itself among them. */
function waitingBy(
  keyOf: (pod: UnscheduledPod) => string,
): (pod: UnscheduledPod, model: ClusterModel) => readonly UnscheduledPod[] {
  const isWaiting = ({ unscheduled }: UnscheduledPod): boolean => !unscheduled.nominatedNode;
  const indexOf = memoized((pods: Iterable<UnscheduledPod>) => groupBy([...pods].filter(isWaiting), keyOf));
  return (pod, model) => {
    const pods = model.derive('unscheduled pods', () => model.view.unscheduledPods());
    return indexOf(pods).get(keyOf(pod)) ?? [pod];
  };
}

const withItsOwner = waitingBy(({ namespace, owner }) =>
  owner ? owner.uid || `${namespace}/${owner.kind}/${owner.name}` : '',
);
const withItsOutline = waitingBy(outlineOf);

/** The waiting pods of its owner, itself among them. */
export function waitingReplicas(pod: UnscheduledPod, { model, company }: Waiting): readonly UnscheduledPod[] {
  if (company) return company;
  // Each pod of a DaemonSet is for a node of its own.
  return pod.owner && pod.owner.kind !== 'DaemonSet' ? withItsOwner(pod, model) : [pod];
}

/** Its replicas or, if they are more, the waiting pods that are like it whoever owns them, such as those of many Jobs. */
export function waitingAlike(pod: UnscheduledPod, waiting: Waiting): readonly UnscheduledPod[] {
  const replicas = waitingReplicas(pod, waiting);
  const alike = waiting.company ?? withItsOutline(pod, waiting.model);
  return alike.length >= replicas.length ? alike : replicas;
}
