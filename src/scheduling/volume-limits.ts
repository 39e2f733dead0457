import type { V1Volume } from '@kubernetes/client-node';
import { type Attachable, inTreeDisk, provisionedBy } from '../cluster/attachable.ts';
import type { Identity } from '../cluster/identity.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { NodeBlocker } from './blocker.ts';
import { claimNameOf } from './claims.ts';
import { type Filter, NONE, type Subject } from './subject.ts';
import { usageOf } from './usage.ts';

function attachableOf(view: ClusterView, pod: Identity, source: V1Volume): Attachable | undefined {
  const claimName = claimNameOf(pod.name, source);
  if (claimName === undefined) return inTreeDisk(source);
  const claim = view.get('PersistentVolumeClaim', claimName, pod.namespace);
  if (!claim) return undefined;
  const volume = claim.volumeName === undefined ? undefined : view.get('PersistentVolume', claim.volumeName);
  if (volume) return volume.attachable;
  const storageClass = view.get('StorageClass', claim.className);
  return storageClass && provisionedBy(storageClass.provisioner, `claim ${claim.namespace}/${claim.name}`);
}

function handlesOf(driver: string, disks: readonly (Attachable | undefined)[]): Set<string> {
  return new Set(disks.flatMap((disk) => (disk?.driver === driver ? [disk.handle] : [])));
}

function attachmentsByNode(view: ClusterView): Map<string, Attachable[]> {
  const byNode = new Map<string, Attachable[]>();
  for (const { nodeName, driver, volumeName } of view.list('VolumeAttachment')) {
    const disk = volumeName === undefined ? undefined : view.get('PersistentVolume', volumeName)?.attachable;
    if (!disk || disk.plugin !== undefined) continue;
    const attached = byNode.get(nodeName) ?? [];
    attached.push({ driver, handle: disk.handle });
    byNode.set(nodeName, attached);
  }
  return byNode;
}

export function volumeLimitFilter({ pod, spec, view, nominatedOn, mayLack }: Subject): Filter {
  const wanted = (spec.volumes ?? []).flatMap((source) => attachableOf(view, pod, source) ?? []);
  if (wanted.length === 0) return () => NONE;
  if (mayLack('CSINode') || view.count('CSINode') > 0) {
    for (const kind of ['PersistentVolumeClaim', 'PersistentVolume', 'VolumeAttachment'] as const) mayLack(kind);
  }
  const drivers = [...new Set(wanted.map(({ driver }) => driver))];
  const attachments = attachmentsByNode(view);

  return (node) => {
    const csiNode = view.get('CSINode', node.name);
    if (!csiNode) return NONE;
    const neighbours = usageOf(view.podsOn(node.name)).withVolumes.concat(nominatedOn(node));
    const attached = attachments.get(node.name) ?? NONE;
    // Most nodes are far from any limit, and counting their volumes is much cheaper than looking each one up.
    const atMost = neighbours.reduce(
      (sum, { footprint }) => sum + footprint.volumes.length,
      wanted.length + attached.length,
    );
    const blockers: NodeBlocker[] = [];
    for (const driver of drivers) {
      const limit = csiNode.limits[driver];
      if (limit === undefined || atMost <= limit) continue;
      const mounted = neighbours.flatMap((other) =>
        other.footprint.volumes.map((source) => attachableOf(view, other, source)),
      );
      const inUse = handlesOf(driver, mounted);
      const requested = [...handlesOf(driver, wanted)].filter((handle) => !inUse.has(handle)).length;
      const used = handlesOf(driver, [...mounted, ...attached]).size;
      if (requested > 0 && used + requested > limit)
        blockers.push({ code: 'VolumeLimit', driver, limit, used, requested });
    }
    return blockers;
  };
}
