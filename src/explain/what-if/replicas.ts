// The pods that a workload's controller would create, with their claims.

import type { V1PodSpec } from '@kubernetes/client-node';
import type { Labels } from '../../api/selectors.ts';
import { project } from '../../resources/kinds.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import { projectPod, type UnscheduledPod } from '../../resources/pod.ts';
import { REVISION_LABEL } from '../replicas.ts';
import { namesNoClass, withDefaultClass } from './claims.ts';
import type { WrittenWorkload } from './manifest.ts';
import type { World } from './world.ts';

export interface Replica {
  readonly pod: UnscheduledPod;
  /** Those that would be made for it. */
  readonly claims: readonly Claim[];
}

/** With those that its controller adds. `number` is the workload's place among the manifests. */
export function podLabelsOf({ kind, name, labels }: WrittenWorkload, number: number): Labels {
  const revision = `new${number}`;
  const ofJob = { 'job-name': name, 'controller-uid': revision };
  const added: Partial<Record<typeof kind, Labels>> = {
    Deployment: { [REVISION_LABEL]: revision },
    StatefulSet: { 'controller-revision-hash': revision },
    DaemonSet: { 'controller-revision-hash': revision },
    Job: { ...ofJob, 'batch.kubernetes.io/job-name': name, 'batch.kubernetes.io/controller-uid': revision },
  };
  // Pods that are alike share a plan for new nodes, and each workload needs its own.
  return { ...labels, ...added[kind === 'CronJob' ? 'Job' : kind], [`(workload ${number})`]: '' };
}

/** Puts the workload among the cluster's, so that a diagnosis finds its template. Returns its pods' owner. */
export function register(
  workload: WrittenWorkload,
  labels: Labels,
  wanted: number,
  world: World,
): UnscheduledPod['owner'] {
  const { kind, name, namespace } = workload;
  if (kind === 'Pod' || !workload.record) return undefined;
  const record = { ...workload.record, namespace, replicas: wanted };
  const owner = { kind, name, uid: '' };
  world.apply(kind, record);
  if (kind !== 'Deployment') return owner;
  const child = { kind: 'ReplicaSet', name: `${name}-${labels[REVISION_LABEL]}`, uid: '' };
  world.apply('ReplicaSet', { ...record, name: child.name, owner });
  return child;
}

export interface Mould {
  readonly workload: WrittenWorkload;
  readonly spec: V1PodSpec;
  readonly labels: Labels;
  readonly owner: UnscheduledPod['owner'];
}

/** The name under which the cluster may have this replica already. */
export function ordinalName({ name, record }: WrittenWorkload, index: number): string {
  return `${name}-${(record?.series?.first ?? 0) + index}`;
}

export function replicaOf({ workload, spec, labels, owner }: Mould, index: number, world: World, now: number): Replica {
  const { kind, namespace, claimTemplates } = workload;
  // No real pod has such a name, so none lends it its events.
  const name = `${claimTemplates.length > 0 ? ordinalName(workload, index) : workload.name} (new)`;
  const named = claimTemplates.map((template) => {
    const { volume, isEphemeral } = template;
    return { ...template, claimName: isEphemeral ? `${name}-${volume}` : `${volume}-${ordinalName(workload, index)}` };
  });
  const volumes = [
    ...(spec.volumes ?? []).filter((volume) => !named.some((one) => one.volume === volume.name)),
    ...named.map(({ volume, claimName }) => ({ name: volume, persistentVolumeClaim: { claimName } })),
  ];
  const claims = named
    .filter(({ claimName }) => !world.view.get('PersistentVolumeClaim', claimName, namespace))
    .map(({ claim, claimName }) => {
      const record = project('PersistentVolumeClaim', { ...claim, metadata: { name: claimName, namespace } });
      return namesNoClass(claim) ? withDefaultClass(record, world.view) : record;
    });
  const ownerReferences = owner && kind !== 'Pod' ? [owner] : undefined;
  const pod = projectPod({ metadata: { name, namespace, labels, ownerReferences }, spec: { ...spec, volumes } });
  // It is judged as one that the scheduler has refused this very moment.
  const refusal = { reason: 'Unschedulable', message: '', at: now };
  return { pod: { ...pod, unscheduled: { ...(pod as UnscheduledPod).unscheduled, createdAt: now, refusal } }, claims };
}
