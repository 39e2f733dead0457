// The existing volumes that a WaitForFirstConsumer claim could be given.

import type { V1NodeSelectorTerm } from '@kubernetes/client-node';
import { HOSTNAME } from '../api/places.ts';
import { labelValue, matchesSelector } from '../api/selectors.ts';
import type { Node } from '../resources/node.ts';
import { isReservedFor, type Volume } from '../resources/persistent-volume.ts';
import type { Claim } from '../resources/persistent-volume-claim.ts';
import { unmatchedTerms } from './plugins/node-affinity.ts';

export interface FreeVolumes {
  /** How many suit the claim, wherever they are. */
  readonly count: number;
  smallestOn(node: Node, taken: ReadonlySet<Volume>): Volume | undefined;
}

export function candidatesFor(claim: Claim, volumes: readonly Volume[]): Volume[] {
  const usable = volumes.filter(
    (volume) =>
      volume.traits.className === claim.traits.className &&
      volume.traits.bytes >= claim.traits.bytes &&
      volume.traits.volumeMode === claim.traits.volumeMode &&
      volume.traits.attributesClass === claim.traits.attributesClass &&
      !volume.traits.deleting,
  );
  const reserved = usable.find((volume) => isReservedFor(volume, claim));
  if (reserved) return [reserved];
  return usable
    .filter((volume) => volume.reservation === undefined && volume.traits.available)
    .filter((volume) => !claim.traits.selector || matchesSelector(claim.traits.selector, volume.traits.labels))
    .filter((volume) => claim.traits.accessModes.every((mode) => volume.traits.accessModes.includes(mode)));
}

/** The host names to which a term is confined, if it is. */
export function hostsIn({ matchExpressions = [] }: V1NodeSelectorTerm): string[] | undefined {
  const lists = matchExpressions.filter(({ key, operator }) => key === HOSTNAME && operator === 'In');
  return lists[0]?.values?.filter((host) => lists.every(({ values }) => values?.includes(host)));
}

/** Undefined unless every term names its hosts. */
function hostsOf({ traits: { nodeAffinity } }: Volume): string[] | undefined {
  const lists = nodeAffinity?.nodeSelectorTerms.map(hostsIn);
  return lists?.every((hosts) => hosts !== undefined) ? lists.flat() : undefined;
}

export function freeVolumesFor(claim: Claim, volumes: readonly Volume[]): FreeVolumes {
  const candidates = candidatesFor(claim, volumes).sort((a, b) => a.traits.bytes - b.traits.bytes);
  // With local disks on thousands of nodes, trying every volume on every node would take seconds.
  const local = new Map<string | undefined, Volume[]>();
  const others: Volume[] = [];
  for (const volume of candidates) {
    const hosts = hostsOf(volume);
    if (!hosts) others.push(volume);
    for (const host of hosts ?? []) local.set(host, [...(local.get(host) ?? []), volume]);
  }
  return {
    count: candidates.length,
    smallestOn({ labels }, taken) {
      const isFreeHere = (volume: Volume): boolean =>
        !taken.has(volume) && unmatchedTerms(volume.traits.nodeAffinity?.nodeSelectorTerms ?? [], labels).length === 0;
      const near = local.get(labelValue(labels, HOSTNAME))?.find(isFreeHere);
      const far = others.find(isFreeHere);
      return near && far && far.traits.bytes < near.traits.bytes ? far : (near ?? far);
    },
  };
}
