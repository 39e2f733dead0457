// Where a pod came from: the workload that a person would edit, and the template that made it.

import { isDeepStrictEqual } from 'node:util';
import type { V1PodSpec } from '@kubernetes/client-node';
import type { Owner } from '../api/identity.ts';
import { labelValue } from '../api/selectors.ts';
import type { ClusterView } from '../cluster/view.ts';
import { isWorkloadKind } from '../resources/kinds.ts';
import type { Pod } from '../resources/pod.ts';
import type { Workload } from '../resources/workloads.ts';
import { REVISION_LABEL } from './replicas.ts';

export interface WorkloadName {
  readonly kind: string;
  readonly name: string;
}

export interface Lineage {
  /** The topmost owner that has a pod template, or else the pod's own owner. Undefined for a bare pod. */
  readonly workload: WorkloadName | undefined;
  /** That workload's template as it is now. */
  readonly template: V1PodSpec | undefined;
  readonly generation?: number | undefined;
  /** An operator's object above the workload. The operator would undo an edit of the workload. */
  readonly manager: WorkloadName | undefined;
  /** The template that made this pod. Undefined if it was not read, or may have been edited since. */
  readonly madeFrom: V1PodSpec | undefined;
}

/** A Deployment or a CronJob is two steps above its pod. The limit also ends a cycle of owners. */
export const MAX_OWNERS = 3;

function recordOf({ kind, name, uid }: Owner, namespace: string, background: ClusterView): Workload | undefined {
  const record = isWorkloadKind(kind) ? background.get(kind, name, namespace) : undefined;
  return record && (record.uid === uid || record.uid === '' || uid === '') ? record : undefined;
}

function isUnedited(kind: string, { owner, generation = 1, revision }: Workload, pod: Pod): boolean {
  // A Job's template cannot change under a pod, and a Deployment makes a new ReplicaSet for each edit.
  if (kind === 'Job' || (kind === 'ReplicaSet' && owner !== undefined) || generation <= 1) return true;
  return revision !== undefined && labelValue(pod.labels, revision.label) === revision.value;
}

/** A Deployment names each ReplicaSet after itself and the hash that its pods carry. */
function impliedDeployment({ kind, name }: Owner, pod: Pod): WorkloadName | undefined {
  const suffix = `-${labelValue(pod.labels, REVISION_LABEL)}`;
  return kind === 'ReplicaSet' && name.endsWith(suffix)
    ? { kind: 'Deployment', name: name.slice(0, -suffix.length) }
    : undefined;
}

/** Whether the workload's template may have been edited since it made the pod. */
export function mayBeOutdated({ template, madeFrom }: Lineage): boolean {
  return template !== undefined && !isDeepStrictEqual(template, madeFrom);
}

export function lineageOf(pod: Pod, background: ClusterView): Lineage {
  if (!pod.owner) return { workload: undefined, template: undefined, manager: undefined, madeFrom: undefined };
  const parent = recordOf(pod.owner, pod.namespace, background);
  let [top, record] = [pod.owner, parent];
  for (let step = 1; record?.owner && isWorkloadKind(record.owner.kind) && step < MAX_OWNERS; step++) {
    top = record.owner;
    record = recordOf(top, pod.namespace, background);
  }
  return {
    workload: (parent ? undefined : impliedDeployment(top, pod)) ?? { kind: top.kind, name: top.name },
    template: record?.template,
    generation: record?.generation,
    manager: record?.owner && { kind: record.owner.kind, name: record.owner.name },
    madeFrom: parent && isUnedited(pod.owner.kind, parent, pod) ? parent.template : undefined,
  };
}
