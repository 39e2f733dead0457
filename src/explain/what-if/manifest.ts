// What some manifests would apply. An object that names no namespace has an empty one until `inNamespace`.

import type { V1PersistentVolumeClaim, V1PodSpec } from '@kubernetes/client-node';
import type { Owner } from '../../api/identity.ts';
import type { Labels } from '../../api/selectors.ts';
import type { WorkloadKind } from '../../resources/demand.ts';
import { type Kind, RESOURCES, type RecordOf } from '../../resources/kinds.ts';
import type { Workload } from '../../resources/workloads.ts';

export interface Written<K extends string = string> {
  readonly kind: K;
  readonly name: string;
  readonly namespace: string;
  /** Its file and line. */
  readonly origin: string;
}

export interface WrittenWorkload extends Written<WorkloadKind | 'Pod'> {
  /** Undefined for a Pod. */
  readonly record: Workload | undefined;
  /** Its name is only the stem of one, so it replaces nothing. */
  readonly isNameGenerated: boolean;
  /** Only in an object that was exported from a cluster. */
  readonly owner: Owner | undefined;
  readonly labels: Labels;
  readonly spec: V1PodSpec;
  /** How many pods it runs at once, where it says. */
  readonly replicas: number | undefined;
  readonly isSuspended: boolean;
  /** By the name of the volume: those of a StatefulSet, and those of ephemeral volumes. */
  readonly claimTemplates: readonly { volume: string; isEphemeral: boolean; claim: V1PersistentVolumeClaim }[];
  /** Undefined unless it is a Deployment that starts new pods beside its old ones. Each may be a percentage. */
  readonly rollingUpdate: { readonly maxSurge: string; readonly maxUnavailable: string } | undefined;
}

export interface WrittenAutoscaler extends Written {
  readonly target: { readonly kind?: string; readonly name?: string };
  readonly min: number;
  readonly max: number;
}

/** One that bears on pods, such as a quota or a claim. */
export interface WrittenObject extends Written<Kind> {
  readonly record: RecordOf<Kind>;
  /** A claim that leaves its class to the cluster. */
  readonly takesDefaultClass: boolean;
}

export interface Manifest {
  readonly workloads: readonly WrittenWorkload[];
  readonly autoscalers: readonly WrittenAutoscaler[];
  readonly objects: readonly WrittenObject[];
  /** Custom resources, whose controllers may make pods. `makesPods` where the object itself shows it. */
  readonly custom: readonly (Written & { readonly makesPods: boolean })[];
  readonly notes: readonly string[];
}

/** As with kubectl, the last of two namesakes is what stays. */
export function inNamespace(manifest: Manifest, namespace: string): Manifest {
  const placed = <T extends Written>(one: T): T => ({ ...one, namespace: one.namespace || namespace });
  const notes = [...manifest.notes];
  const workloads = new Map<unknown, WrittenWorkload>();
  for (const one of manifest.workloads.map(placed)) {
    const key = one.isNameGenerated ? one : `${one.namespace}/${one.kind}/${one.name}`;
    const earlier = workloads.get(key);
    if (earlier) notes.push(`${one.kind} ${one.name} is given twice: ${one.origin} replaces ${earlier.origin}.`);
    workloads.set(key, one);
  }
  // `kubectl get all` gives a Deployment's ReplicaSets and pods too, which are not more replicas.
  const isOwned = ({ namespace, owner }: WrittenWorkload): boolean =>
    owner !== undefined && workloads.has(`${namespace}/${owner.kind}/${owner.name}`);
  return {
    workloads: [...workloads.values()].filter((one) => !isOwned(one)),
    autoscalers: manifest.autoscalers.map(placed),
    objects: manifest.objects.map((one) => (RESOURCES[one.kind].namespaced ? placed(one) : one)),
    custom: manifest.custom.map(placed),
    notes,
  };
}

/** Completes "in". */
export function manifestPhrase({ kind, name, origin }: Written): string {
  return `the manifest of ${kind} ${name} (${origin})`;
}
