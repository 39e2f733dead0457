// Whether a driver that tracks its capacity has room for a claim's volume on a node.

import { groupBy } from '../api/group-by.ts';
import { labelValue, matchesSelector } from '../api/selectors.ts';
import { spares } from '../cluster/view.ts';
import type { StorageCapacity } from '../resources/csi-storage-capacity.ts';
import type { Node } from '../resources/node.ts';
import type { WaitingClaim } from './claims.ts';
import type { CycleState } from './cycle-state.ts';
import type { ClusterModel } from './model.ts';

export type CapacityBlocker = {
  readonly code: 'VolumeCapacity';
  readonly claim: string;
  readonly storageClass: string;
  readonly driver: string;
  readonly requested: number;
} & (
  | { readonly why: 'none-published' | 'none-for-node' }
  /** `free` is more than `largest` where the driver caps one volume's size, or its storage is in pieces. */
  | { readonly why: 'too-little'; readonly largest: number; readonly free: number | undefined }
);

/** What is published for one class. */
interface Published {
  readonly all: readonly StorageCapacity[];
  /** Some of it belongs to single nodes or racks, so it says nothing of a node that is yet to come. */
  readonly isLocal: boolean;
  roomiestFor(node: Node): StorageCapacity | undefined;
}

const WIDE_KEY = /(zone|region)$/i;

function isLocal({ topology: { matchLabels = {}, matchExpressions = [] } = {} }: StorageCapacity): boolean {
  return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)].some((key) => !WIDE_KEY.test(key));
}

/** The label by which to look it up: the one that the fewest nodes are likely to have. */
function anchorOf({ topology }: StorageCapacity): [key: string, value: string] | undefined {
  const labels = Object.entries(topology?.matchLabels ?? {});
  return labels.find(([key]) => !WIDE_KEY.test(key)) ?? labels[0];
}

function indexed(all: readonly StorageCapacity[]): Published {
  // With local disks there is an object for every node, and trying each on each would take seconds.
  const sized = all.filter(({ largest }) => largest !== undefined);
  const byKey = [...groupBy(sized, (one) => anchorOf(one)?.[0])].map(([key, some]) => ({
    key,
    byValue: groupBy(some, (one) => anchorOf(one)?.[1]),
  }));
  return {
    all,
    isLocal: all.some(isLocal),
    roomiestFor({ labels }) {
      let best: StorageCapacity | undefined;
      for (const { key, byValue } of byKey)
        for (const one of byValue.get(key === undefined ? undefined : labelValue(labels, key)) ?? [])
          if ((one.largest ?? 0) > (best?.largest ?? -1) && matchesSelector(one.topology, labels)) best = one;
      return best;
    },
  };
}

function publishedFor(className: string, model: ClusterModel): Published {
  return model.derive(`capacity of ${className}`, () =>
    indexed([...model.view.list('CSIStorageCapacity')].filter((one) => one.className === className)),
  );
}

export type CapacityCheck = (node: Node) => CapacityBlocker | undefined;

/** Undefined if there is nothing to check, or it cannot be seen. The claims of one pod are not summed. */
export function capacityCheck(state: CycleState, { claim, storageClass }: WaitingClaim): CapacityCheck | undefined {
  const { view, model, unchecked } = state;
  const driver = storageClass.provisioner;
  const known = view.get('CSIDriver', driver);
  if (!known) state.mayLack('CSIDriver');
  if (!known?.tracksCapacity || claim.traits.bytes === 0) return undefined;
  const published = publishedFor(storageClass.name, model);
  const gap = view.gap('CSIStorageCapacity');
  const subject = { claim: claim.name, storageClass: storageClass.name, driver };
  // A driver publishes in its own namespace, so that one is all that must be whole.
  if (gap && !published.all.some(({ namespace }) => spares(gap, namespace))) {
    unchecked.push({ what: 'storage-capacity', ...subject, gap });
    return undefined;
  }
  if (published.isLocal) unchecked.push({ what: 'storage-of-new-nodes', ...subject });
  const facts = { code: 'VolumeCapacity', ...subject, requested: claim.traits.bytes } as const;
  return (node) => {
    if (published.isLocal && !view.get('Node', node.name)) return undefined;
    const { largest, free } = published.roomiestFor(node) ?? {};
    if (largest === undefined) return { ...facts, why: published.all.length > 0 ? 'none-for-node' : 'none-published' };
    return largest < facts.requested ? { ...facts, why: 'too-little', largest, free } : undefined;
  };
}
