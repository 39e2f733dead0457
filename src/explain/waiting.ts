// The pods that wait together with one, and that a fix should therefore place as well.

import { groupBy } from '../api/group-by.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import { outlineOf } from './shape.ts';

export interface Waiting {
  readonly model: ClusterModel;
  /** The pods that a fix must place, where one fix is sought for several workloads. */
  readonly company?: readonly UnscheduledPod[];
}

function waitingBy(
  name: string,
  keyOf: (pod: UnscheduledPod) => string,
  pod: UnscheduledPod,
  model: ClusterModel,
): readonly UnscheduledPod[] {
  const isWaiting = ({ unscheduled }: UnscheduledPod): boolean => !unscheduled.nominatedNode;
  const index = model.derive(`waiting by ${name}`, () =>
    groupBy([...model.view.unscheduledPods()].filter(isWaiting), keyOf),
  );
  return index.get(keyOf(pod)) ?? [pod];
}

/** The waiting pods of its owner, itself among them. */
export function waitingReplicas(pod: UnscheduledPod, { model, company }: Waiting): readonly UnscheduledPod[] {
  if (company) return company;
  const ownerKey = ({ namespace, owner }: UnscheduledPod): string =>
    owner ? owner.uid || `${namespace}/${owner.kind}/${owner.name}` : '';
  // Each pod of a DaemonSet is for a node of its own.
  return pod.owner && pod.owner.kind !== 'DaemonSet' ? waitingBy('owner', ownerKey, pod, model) : [pod];
}

/** Its replicas or, if they are more, the waiting pods that are like it whoever owns them, such as those of many Jobs. */
export function waitingAlike(pod: UnscheduledPod, waiting: Waiting): readonly UnscheduledPod[] {
  const replicas = waitingReplicas(pod, waiting);
  const alike = waiting.company ?? waitingBy('outline', outlineOf, pod, waiting.model);
  return alike.length >= replicas.length ? alike : replicas;
}
