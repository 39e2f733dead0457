import type { V1TopologySelectorTerm } from '@kubernetes/client-node';
import { labelValue } from '../../api/selectors.ts';
import type { Node } from '../../resources/node.ts';
import type { Volume } from '../../resources/persistent-volume.ts';
import { NO_PROVISIONER } from '../../resources/storage-class.ts';
import { type ClaimBlocker, claimsOf, type WaitingClaim } from '../claims.ts';
import type { CycleState, Filter, Plugin } from '../cycle-state.ts';
import { type FreeVolumes, freeVolumesFor, hostsIn } from '../free-volumes.ts';
import { type CapacityBlocker, type CapacityCheck, capacityCheck } from '../storage-capacity.ts';
import { migratedTerms } from '../volume-migration.ts';
import { type UnmatchedTerm, unmatchedTerms } from './node-affinity.ts';

/** Why a WaitForFirstConsumer claim could get no volume on a node. */
type NoVolume =
  /** No free volume there suits it, and its class makes none. `candidates` suit it, but not on this node. */
  | { readonly why: 'no-volume'; readonly candidates: number }
  | { readonly why: 'topology'; readonly allowed: readonly V1TopologySelectorTerm[] }
  /** Its volume is already being made for another node. */
  | { readonly why: 'selected-node'; readonly selectedNode: string };

type Blocker = { readonly claim: string } & (
  | { readonly code: 'VolumeNodeAffinity'; readonly volume: string; readonly terms: readonly UnmatchedTerm[] }
  | ({ readonly code: 'VolumeUnbound'; readonly storageClass: string } & NoVolume)
  | CapacityBlocker
);

interface Search extends WaitingClaim {
  readonly free: FreeVolumes;
  readonly lackOfCapacity: CapacityCheck | undefined;
}

function isInTopology(terms: readonly V1TopologySelectorTerm[], node: Node): boolean {
  return terms.some(
    ({ matchLabelExpressions = [] }) =>
      matchLabelExpressions.length > 0 &&
      matchLabelExpressions.every(({ key, values = [] }) =>
        values.some((value) => value === labelValue(node.labels, key)),
      ),
  );
}

/** `taken` holds the volumes that the pod's other claims would get on this node, and gains this claim's. */
function whyNoVolume(search: Search, node: Node, taken: Set<Volume>): Blocker | undefined {
  const { claim, storageClass, free } = search;
  const unbound = (why: NoVolume): Blocker => ({
    code: 'VolumeUnbound',
    claim: claim.name,
    storageClass: storageClass.name,
    ...why,
  });
  const { selectedNode } = claim.traits;
  if (selectedNode === undefined) {
    const volume = free.smallestOn(node, taken);
    if (volume) {
      taken.add(volume);
      return undefined;
    }
  } else if (selectedNode !== node.name) {
    return unbound({ why: 'selected-node', selectedNode });
  }
  if (storageClass.provisioner === NO_PROVISIONER) return unbound({ why: 'no-volume', candidates: free.count });
  const allowed = storageClass.allowedTopologies;
  if (allowed.length > 0 && !isInTopology(allowed, node)) return unbound({ why: 'topology', allowed });
  return search.lackOfCapacity?.(node);
}

/** In the scheduler's order: those that have their node, and then the smallest first. */
function searchesFor(state: CycleState, waiting: readonly WaitingClaim[]): Search[] {
  if (waiting.length === 0) return [];
  const { model, view, mayLack } = state;
  const hasNode = ({ claim }: WaitingClaim): boolean => claim.traits.selectedNode !== undefined;
  const rankOf = (entry: WaitingClaim): number => (hasNode(entry) ? -1 : entry.claim.traits.bytes);
  const checked = waiting.map((entry) => ({
    ...entry,
    lackOfCapacity: entry.storageClass.provisioner === NO_PROVISIONER ? undefined : capacityCheck(state, entry),
  }));
  // A volume that cannot be seen may be the one that suits, but a driver that tracks capacity makes its own.
  const judged = mayLack('PersistentVolume') ? checked.filter((one) => hasNode(one) || one.lackOfCapacity) : checked;
  const volumes = model.derive('volumes', () => [...view.list('PersistentVolume')]);
  return judged
    .map((entry) => ({ ...entry, free: freeVolumesFor(entry.claim, volumes) }))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/** How a node fails the node affinity of a bound volume. */
function affinityCheck({ view, features }: CycleState, volume: Volume): (node: Node) => readonly UnmatchedTerm[] {
  const required = volume.traits.nodeAffinity?.nodeSelectorTerms ?? [];
  const migrated = migratedTerms(volume) ?? [];
  const plugin = migrated !== required && volume.attachable?.plugin;
  const hostTerms = features.volumeHostsNarrowNodes ? required.filter(hostsIn) : [];
  const hosts = hostTerms.flatMap((term) => hostsIn(term) ?? []);
  const byName = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: hosts }] }];
  return ({ name, labels }) => {
    // The scheduler takes the host names for node names, so a node can be left out although its label is right.
    if (hosts.length > 0 && !hosts.includes(name)) {
      const terms = unmatchedTerms(hostTerms, labels);
      return terms.length > 0 ? terms : unmatchedTerms(byName, labels, name);
    }
    const isMigrated = plugin && view.get('CSINode', name)?.migratedPlugins.includes(plugin);
    return unmatchedTerms(isMigrated ? migrated : required, labels);
  };
}

function preFilter(state: CycleState): Filter<Blocker> | undefined {
  const { bound, waiting } = claimsOf(state);
  const searches = searchesFor(state, waiting);
  if (bound.length + searches.length === 0) return undefined;
  const ties = bound.map((entry) => ({ ...entry, mismatchOn: affinityCheck(state, entry.volume) }));
  return ({ node }, found) => {
    for (const { claim, volume, mismatchOn } of ties) {
      const terms = mismatchOn(node);
      if (terms.length > 0) found.push({ code: 'VolumeNodeAffinity', claim: claim.name, volume: volume.name, terms });
    }
    const taken = new Set<Volume>();
    for (const search of searches) {
      const blocker = whyNoVolume(search, node, taken);
      if (blocker) found.push(blocker);
    }
  };
}

export const VolumeBinding: Plugin<Blocker, ClaimBlocker> = { reject: (state) => claimsOf(state).blockers, preFilter };
