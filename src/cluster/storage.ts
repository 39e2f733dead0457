import type {
  V1CSIDriver,
  V1CSINode,
  V1NodeSelector,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1StorageClass,
  V1TopologySelectorTerm,
  V1VolumeAttachment,
} from '@kubernetes/client-node';
import { type Identity, identityOf } from './identity.ts';

export interface Claim extends Identity {
  readonly volumeName: string | undefined;
}

export interface Volume extends Identity {
  readonly nodeAffinity: V1NodeSelector | undefined;
}

export interface StorageClass extends Identity {
  readonly provisioner: string;
  readonly waitsForConsumer: boolean;
  readonly allowedTopologies: readonly V1TopologySelectorTerm[];
}

export interface CsiNode extends Identity {
  /** Driver name to the most volumes that it can attach. */
  readonly limits: Readonly<Record<string, number | undefined>>;
}

export interface CsiDriver extends Identity {
  readonly tracksCapacity: boolean;
}

export interface VolumeAttachment extends Identity {
  readonly nodeName: string;
  readonly driver: string;
  readonly volumeName: string | undefined;
}

export function projectClaim(claim: V1PersistentVolumeClaim): Claim {
  return { ...identityOf(claim), volumeName: claim.spec?.volumeName };
}

export function projectVolume(volume: V1PersistentVolume): Volume {
  return { ...identityOf(volume), nodeAffinity: volume.spec?.nodeAffinity?.required };
}

export function projectStorageClass(storageClass: V1StorageClass): StorageClass {
  return {
    ...identityOf(storageClass),
    provisioner: storageClass.provisioner,
    waitsForConsumer: storageClass.volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: storageClass.allowedTopologies ?? [],
  };
}

export function projectCsiNode(node: V1CSINode): CsiNode {
  const limits = (node.spec?.drivers ?? []).map(({ name, allocatable }) => [name, allocatable?.count]);
  return { ...identityOf(node), limits: Object.fromEntries(limits) };
}

export function projectCsiDriver(driver: V1CSIDriver): CsiDriver {
  return { ...identityOf(driver), tracksCapacity: driver.spec?.storageCapacity === true };
}

export function projectVolumeAttachment(attachment: V1VolumeAttachment): VolumeAttachment {
  const { nodeName, attacher, source } = attachment.spec;
  return { ...identityOf(attachment), nodeName, driver: attacher, volumeName: source.persistentVolumeName };
}
