import type { V1Volume } from '@kubernetes/client-node';
import { claimNameOf, type Pod } from '../../resources/pod.ts';
import type { CycleState, Filter, Plugin } from '../cycle-state.ts';

interface Blocker {
  readonly code: 'VolumeConflict';
  /** Its name in the pod's spec. */
  readonly volume: string;
  /** Set for a ReadWriteOncePod claim, and not for an inline disk. */
  readonly claim: string | undefined;
  readonly holder: Pod;
}

function eitherWrites(a: { readOnly?: boolean }, b: { readOnly?: boolean }): boolean {
  return !(a.readOnly && b.readOnly);
}

function sameDisk(a: V1Volume, b: V1Volume): boolean {
  if (a.awsElasticBlockStore && b.awsElasticBlockStore) {
    return a.awsElasticBlockStore.volumeID === b.awsElasticBlockStore.volumeID;
  }
  if (a.gcePersistentDisk && b.gcePersistentDisk) {
    return (
      a.gcePersistentDisk.pdName === b.gcePersistentDisk.pdName &&
      eitherWrites(a.gcePersistentDisk, b.gcePersistentDisk)
    );
  }
  if (a.iscsi && b.iscsi) return a.iscsi.iqn === b.iscsi.iqn && eitherWrites(a.iscsi, b.iscsi);
  if (a.rbd && b.rbd) {
    // A manifest may lack them.
    const sameCluster = (a.rbd.monitors ?? []).some((monitor) => b.rbd?.monitors?.includes(monitor));
    return sameCluster && a.rbd.pool === b.rbd.pool && a.rbd.image === b.rbd.image && eitherWrites(a.rbd, b.rbd);
  }
  return false;
}

/** Inline disks that a neighbour has mounted, and ReadWriteOncePod claims that a pod anywhere has. */
function preFilter({ pod, spec, view, model, nominatedOn }: CycleState): Filter<Blocker> | undefined {
  const disks = (spec.volumes ?? []).filter(
    (disk) => disk.awsElasticBlockStore ?? disk.gcePersistentDisk ?? disk.iscsi ?? disk.rbd,
  );
  const exclusive = (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim }) => {
    const claim =
      persistentVolumeClaim && view.get('PersistentVolumeClaim', persistentVolumeClaim.claimName, pod.namespace);
    if (!claim?.traits.accessModes.includes('ReadWriteOncePod')) return [];
    const holds = ({ name, namespace, footprint }: Pod): boolean =>
      namespace === pod.namespace &&
      footprint.volumes.some((held) => !held.ephemeral && claimNameOf(name, held) === claim.name);
    let holder: Pod | undefined;
    for (const { withVolumes } of model.nodes) holder ??= withVolumes.find(holds);
    return [{ volume: name, claim: claim.name, holds, holder }];
  });
  // The scheduler skips this filter then, and so overlooks a nominated pod that has the claim.
  if (disks.length === 0 && exclusive.every(({ holder }) => !holder)) return undefined;

  return ({ node, withVolumes }, found) => {
    for (const disk of disks) {
      const mounts = ({ footprint }: Pod): boolean => footprint.volumes.some((held) => sameDisk(disk, held));
      const holder = withVolumes.find(mounts) ?? nominatedOn(node).find(mounts);
      if (holder) found.push({ code: 'VolumeConflict', volume: disk.name, claim: undefined, holder });
    }
    for (const { volume, claim, holds, holder: anywhere } of exclusive) {
      const holder = anywhere ?? nominatedOn(node).find(holds);
      if (holder) found.push({ code: 'VolumeConflict', volume, claim, holder });
    }
  };
}

export const VolumeRestrictions: Plugin<Blocker> = { preFilter };
