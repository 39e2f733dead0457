// Which pods can share work. Siblings share a diagnosis. Pods of one shape share a fit, whoever owns them.

import { createHash } from 'node:crypto';
import type { V1PodSpec } from '@kubernetes/client-node';
import { groupBy } from '../api/group-by.ts';
import { memoized } from '../api/memoized.ts';
import { sharedString } from '../api/shared-values.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import { wasRefusedDevices } from '../scheduler/devices/pod-claims.ts';
import { type ClusterModel, valuesNamedBy } from '../scheduler/model.ts';
import { isGatedByKueue, KUEUE_GROUP } from './queues/systems.ts';

/** Labels that only number the pods of one workload. */
const INDEX_LABELS = [
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'batch.kubernetes.io/job-completion-index',
];

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url');
}

/** Equal specs are one object, so few are ever written out. */
export const digestOfSpec = memoized((spec: V1PodSpec): string => digestOf(JSON.stringify(spec)));

/** All that the rules read of a pod, but for the values of labels that its own rules do not name. */
export const outlineOf = memoized((pod: UnscheduledPod): string => {
  const { spec, nominatedNode } = pod.unscheduled;
  const rules = JSON.stringify([spec.affinity, spec.topologySpreadConstraints]);
  const labels = labelsOf(pod, (key) => rules.includes(`"${key}"`));
  // An ephemeral volume's claim is named after its pod.
  const ownClaim = spec.volumes?.some(({ ephemeral }) => ephemeral) && pod.name;
  const parts = [pod.namespace, digestOfSpec(spec), Object.keys(pod.labels).sort(), labels, ownClaim, nominatedNode];
  return sharedString(digestOf(JSON.stringify(parts)));
});

function labelsOf({ labels }: UnscheduledPod, isRead: (key: string, value: string) => boolean): string[] {
  return Object.keys(labels)
    .filter((key) => isRead(key, labels[key] ?? ''))
    .map((key) => `${key}=${labels[key]}`)
    .sort();
}

/** Equal for pods that no scheduler rule can tell apart. */
export function shapeOf(pod: UnscheduledPod, model: ClusterModel): string {
  const byPlaced = model.shunnedValues();
  const byNominees = model.derive(
    'values that nominees shun',
    () => new Set(model.nominated.flatMap(({ footprint }) => footprint.antiAffinity.flatMap(valuesNamedBy))),
  );
  const isShunned = (value: string): boolean => byPlaced.has(value) || byNominees.has(value);
  const devices = devicesOf(pod, model);
  // The place that is kept for a nominated pod is in the way of all but that pod.
  const nominee = pod.unscheduled.nominatedNode && pod.name;
  if (!devices && !nominee && !Object.values(pod.labels).some(isShunned)) return outlineOf(pod);
  return JSON.stringify([outlineOf(pod), labelsOf(pod, (_, value) => isShunned(value)), nominee, devices]);
}

/** Each pod has claims of its own, and most often they are alike in all but their names. */
function devicesOf(pod: UnscheduledPod, { view }: ClusterModel): unknown {
  if (!pod.unscheduled.spec.resourceClaims) return wasRefusedDevices(pod);
  const made = pod.unscheduled.madeClaims?.map(({ name, resourceClaimName }) => {
    const claim = view.get('ResourceClaim', resourceClaimName ?? '', pod.namespace);
    const state = claim && [claim.wants, claim.deleting, claim.controllerUid === pod.uid, claim.allocation];
    return [name, resourceClaimName && (state ?? 'unseen')];
  });
  return digestOf(JSON.stringify([made, pod.uid === '', pod.unscheduled.refusal === undefined]));
}

/** Equal for the pods of one owner that are alike, and that the scheduler has refused for the same reasons. */
export const siblingKeyOf = memoized((pod: UnscheduledPod): string => {
  const { refusal, scaleUpDelay, madeClaims, queueEntry } = pod.unscheduled;
  // Siblings are refused at different moments, so their counts differ where their reasons do not.
  const reasons = refusal && `${refusal.reason} ${refusal.message.split(' preemption:')[0]?.replace(/\d+/g, '')}`;
  const owner = pod.owner && [pod.owner.kind, pod.owner.name, pod.owner.uid];
  const labels = labelsOf(pod, (label) => !INDEX_LABELS.includes(label));
  // Kueue makes a Workload for each pod that is in no group.
  const entry = queueEntry ?? (isGatedByKueue(pod) && !(KUEUE_GROUP in pod.labels) && pod.name);
  return digestOf(JSON.stringify([outlineOf(pod), labels, owner, reasons, scaleUpDelay, madeClaims, entry]));
});

export type Siblings = readonly [UnscheduledPod, ...UnscheduledPod[]];

/** `split` parts siblings further. */
export function groupSiblings(pods: Iterable<UnscheduledPod>, split?: (pod: UnscheduledPod) => boolean): Siblings[] {
  return [...groupBy(pods, (pod) => (split?.(pod) ? `${siblingKeyOf(pod)} apart` : siblingKeyOf(pod))).values()];
}
