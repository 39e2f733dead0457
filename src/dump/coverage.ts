// Works out where a dump holds all the objects of a kind. Only there does an object's absence prove anything.

import { type Kind, RESOURCES } from '../resources/kinds.ts';
import type { Place } from './layout.ts';

/** One list, or the objects that stand by themselves in one file. */
export class Listing {
  /** For a typed list such as a PodList, the kind of its items, whether we use it or not. */
  itemKind: string | undefined;
  /** The server had more to send. */
  isPage = false;
  size = 0;
  /** How many have a resourceVersion, which a manifest lacks. */
  served = 0;
  readonly kinds = new Set<Kind>();
  /** Of all its objects, whether we use them or not. */
  readonly namespaces = new Set<string>();
}

export interface ListedFile {
  readonly listings: readonly Listing[];
  readonly place: Place | undefined;
}

/** The namespaces that are whole, or "all". */
export type Extent = ReadonlySet<string> | 'all';

/** Every cluster has these two, they hold no workloads, and nobody would ask for them by name. */
const QUIET_NAMESPACES = ['kube-public', 'kube-node-lease'];

/** kubectl lists one namespace or all of them, so a list that spans two is of all. */
function extentOf({ namespaces }: Listing): Extent {
  return namespaces.size > 1 ? 'all' : namespaces;
}

/** `cluster-info dump` prints the same typed lists for each namespace in turn, and an empty one names none. */
function extentOfStream(listings: readonly Listing[], podLists: number): Extent {
  const seen = new Set(listings.flatMap(({ itemKind, namespaces }) => (itemKind ? [...namespaces] : [])));
  const quiet = podLists - seen.size + QUIET_NAMESPACES.filter((name) => seen.has(name)).length;
  return quiet >= QUIET_NAMESPACES.length && podLists >= QUIET_NAMESPACES.length + 2 ? 'all' : seen;
}

/** A field selector for pods would be refused for nodes, so kubectl cannot have filtered the pods of such a list. */
function isOfWholeCluster(listing: Listing): boolean {
  const kinds = ['Node', 'Namespace', 'Pod'] as const;
  return extentOf(listing) === 'all' && kinds.every((kind) => listing.kinds.has(kind));
}

export class Coverage {
  hasUnfilteredPods = false;
  readonly #extents = new Map<Kind, Set<string> | 'all'>();
  /** Kinds with an empty typed list that does not say of which namespace it is. */
  readonly #empty = new Set<Kind>();

  readonly #knownNamespaces: readonly string[];

  /** Manifests by themselves are all that there is. Beside a cluster's objects they only add to them. */
  constructor(files: readonly ListedFile[], hasServedObjects: boolean, knownNamespaces: readonly string[]) {
    this.#knownNamespaces = knownNamespaces;
    const counts = ({ size, served }: Listing): boolean => !hasServedObjects || served > 0 || size === 0;
    for (const { listings, place } of files) this.#addFile(listings.filter(counts), place);
  }

  #addFile(listings: readonly Listing[], place: Place | undefined): void {
    if (place?.isGathered) {
      // It saves the namespaces that it visits, and every object of the other kinds that have no namespace.
      if (place.kind && place.kind !== 'Namespace') this.#add(place.kind, new Set([place.namespace ?? '']));
      return;
    }
    const podLists = listings.filter(({ itemKind }) => itemKind === 'Pod').length;
    const stream = podLists > 1 ? extentOfStream(listings, podLists) : new Set<string>();
    for (const listing of listings.filter(({ isPage }) => !isPage)) {
      this.hasUnfilteredPods ||= isOfWholeCluster(listing);
      for (const kind of listing.kinds) {
        if (podLists > 1 && listing.itemKind) this.#add(kind, stream);
        if (listing.size > 0) this.#add(kind, extentOf(listing));
        else if (place?.namespace && listings.length === 1) this.#add(kind, new Set([place.namespace]));
        else if (podLists <= 1) this.#empty.add(kind);
      }
    }
  }

  /** Undefined if nothing in the dump lists this kind. `count` is how many of it the dump holds. */
  extent(kind: Kind, count: number): Extent | undefined {
    const extent = this.#extents.get(kind);
    if (extent === undefined) return count === 0 && this.#empty.has(kind) ? 'all' : undefined;
    const all = [...QUIET_NAMESPACES, ...this.#knownNamespaces];
    return extent === 'all' || all.every((name) => extent.has(name)) ? 'all' : extent;
  }

  /** Those in which the kind was listed one namespace at a time. */
  namespaces(kind: Kind): string[] {
    const extent = this.#extents.get(kind) ?? [];
    return extent === 'all' ? [] : [...extent].sort();
  }

  #add(kind: Kind, extent: Extent): void {
    const known = this.#extents.get(kind) ?? new Set();
    if (known === 'all' || extent === 'all' || !RESOURCES[kind].namespaced) {
      this.#extents.set(kind, 'all');
      return;
    }
    for (const namespace of extent) known.add(namespace);
    this.#extents.set(kind, known);
  }
}
