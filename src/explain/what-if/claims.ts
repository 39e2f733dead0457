// Claims that do not exist yet, and the volumes that they would get.

import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import { qualifiedName } from '../../api/identity.ts';
import { BETA_CLASS } from '../../api/storage.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { project } from '../../resources/kinds.ts';
import type { Node } from '../../resources/node.ts';
import type { Volume } from '../../resources/persistent-volume.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import { claimNameOf, type UnscheduledPod } from '../../resources/pod.ts';
import { NO_PROVISIONER, type StorageClass } from '../../resources/storage-class.ts';
import { candidatesFor, freeVolumesFor } from '../../scheduler/free-volumes.ts';
import type { World } from './world.ts';

/** Starts the name of a volume that a provisioner would make. */
export const NEW_VOLUME = '(new volume of ';

export function namesNoClass({ metadata, spec }: V1PersistentVolumeClaim): boolean {
  return (metadata?.annotations?.[BETA_CLASS] ?? spec?.storageClassName) === undefined;
}

/** Of several defaults the newest counts, and one from the manifests is newer than all. */
export function withDefaultClass(claim: Claim, view: ClusterView): Claim {
  const timeOf = ({ createdAt = Number.MAX_SAFE_INTEGER }: StorageClass): number => createdAt;
  const [chosen] = [...view.list('StorageClass')]
    .filter(({ isDefault }) => isDefault)
    .sort((a, b) => timeOf(b) - timeOf(a) || (a.name < b.name ? -1 : 1));
  // A class that cannot be seen is unchecked, where none at all would stop the pod.
  const className = chosen?.name ?? (view.gap('StorageClass') ? '(default)' : '');
  return { ...claim, traits: { ...claim.traits, className } };
}

export function claimsOf({ name, namespace, unscheduled }: UnscheduledPod, view: ClusterView): Claim[] {
  return (unscheduled.spec.volumes ?? []).flatMap(
    (volume) => view.get('PersistentVolumeClaim', claimNameOf(name, volume) ?? '', namespace) ?? [],
  );
}

function bind(claim: Claim, volume: Volume, world: World): void {
  const traits = { ...volume.traits, available: false };
  world.apply('PersistentVolume', { ...volume, reservation: qualifiedName(claim), traits });
  world.apply('PersistentVolumeClaim', {
    ...claim,
    volumeName: volume.name,
    traits: { ...claim.traits, bindCompleted: true },
  });
}

/** Where among those places its provisioner would make it cannot be known. */
function provisioned(claim: Claim, { provisioner, allowedTopologies }: StorageClass): Volume {
  const name = `${NEW_VOLUME}${qualifiedName(claim)})`;
  const nodeSelectorTerms = allowedTopologies.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map((expression) => ({ ...expression, operator: 'In' })),
  }));
  const nodeAffinity = nodeSelectorTerms.length > 0 ? { required: { nodeSelectorTerms } } : undefined;
  const volume = { metadata: { name }, spec: { csi: { driver: provisioner, volumeHandle: name }, nodeAffinity } };
  return project('PersistentVolume', volume);
}

/** Does what the volume controller does for a claim that waits for no pod. */
export function createClaim(claim: Claim, world: World): void {
  const { view } = world;
  world.apply('PersistentVolumeClaim', claim);
  const storageClass = view.get('StorageClass', claim.traits.className);
  if (storageClass?.waitsForConsumer && !claim.volumeName) return;
  const [free] = candidatesFor(claim, [...view.list('PersistentVolume')])
    .filter(({ name }) => name === (claim.volumeName ?? name))
    .sort((a, b) => a.traits.bytes - b.traits.bytes);
  const isMade = storageClass && storageClass.provisioner !== NO_PROVISIONER && !claim.volumeName;
  const volume = free ?? (isMade && provisioned(claim, storageClass));
  if (volume) bind(claim, volume, world);
}

/** A free volume that the pod takes on its node is lost to the next. */
export function takeVolumes(pod: UnscheduledPod, node: Node, world: World): void {
  for (const claim of claimsOf(pod, world.view).filter(({ volumeName }) => !volumeName)) {
    const volume = freeVolumesFor(claim, [...world.view.list('PersistentVolume')]).smallestOn(node, new Set());
    if (volume) bind(claim, volume, world);
  }
}
