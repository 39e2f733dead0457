// The devices that drivers have published, the nodes that they can be used from, and the claims that hold them.

import { deviceId } from '../../api/devices.ts';
import { groupBy } from '../../api/group-by.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { DeviceClass } from '../../resources/device-class.ts';
import type { Node } from '../../resources/node.ts';
import type { ResourceClaim } from '../../resources/resource-claim.ts';
import type { Device, Reach, ResourceSlice } from '../../resources/resource-slice.ts';
import type { ClusterModel } from '../model.ts';
import { unmatchedTerms } from '../plugins/node-affinity.ts';
import { featuresOf } from '../release.ts';

export interface Offer {
  readonly id: string;
  readonly driver: string;
  readonly device: Device;
  readonly reach: Reach;
}

export interface Stock {
  readonly offers: readonly Offer[];
  /** A pool that lacks some of its slices. */
  readonly updating: string | undefined;
  /** A pool names a device twice, which each release takes differently. */
  readonly isInvalid: boolean;
  readonly takesLaterAll: boolean;
}

const IMPLICIT_RESOURCE = 'deviceclass.resource.kubernetes.io/';

export function reaches(reach: Reach, { name, labels }: Node): boolean {
  return typeof reach === 'object' ? unmatchedTerms(reach, labels, name).length === 0 : (reach ?? name) === name;
}

/** The class that stands for an extended resource. Of several the newest counts, and then the first by name. */
export function classFor(resource: string, view: ClusterView): DeviceClass | undefined {
  if (!resource.includes('/')) return undefined;
  if (resource.startsWith(IMPLICIT_RESOURCE)) return view.get('DeviceClass', resource.slice(IMPLICIT_RESOURCE.length));
  return [...view.list('DeviceClass')]
    .filter(({ extendedResource }) => extendedResource === resource)
    .sort((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || (a.name < b.name ? -1 : 1))[0];
}

const poolOf = ({ driver, pool }: ResourceSlice): string => `${driver}/${pool}`;

class Inventory {
  /** By the id of each device that is taken. */
  readonly holders = new Map<string, ResourceClaim>();
  /** Those of the newest generation of each pool. */
  readonly slices: readonly ResourceSlice[];
  readonly #view: ClusterView;
  readonly #pools: ReadonlyMap<string, readonly ResourceSlice[]>;
  /** Under undefined are those that are tied to no one node. */
  readonly #byNode: ReadonlyMap<string | undefined, readonly ResourceSlice[]>;
  readonly #offers = new Map<ResourceSlice, readonly Offer[]>();

  constructor(view: ClusterView) {
    this.#view = view;
    for (const claim of view.list('ResourceClaim'))
      for (const id of claim.allocation?.held ?? []) this.holders.set(id, claim);
    const byName = [...view.list('ResourceSlice')].sort((a, b) => (a.name < b.name ? -1 : 1));
    this.slices = [...groupBy(byName, poolOf).values()].flatMap((slices) => {
      const newest = slices.reduce((most, { generation }) => Math.max(most, generation), 0);
      return slices.filter(({ generation }) => generation === newest);
    });
    this.#pools = groupBy(this.slices, poolOf);
    this.#byNode = groupBy(this.slices, ({ reach }) => (typeof reach === 'string' ? reach : undefined));
  }

  /** A node that is yet to come has devices of its own, like those of the node that it is a copy of. */
  on(node: Node): Stock {
    const own = this.#byNode.get(node.copyOf ?? node.name) ?? [];
    const slices = [...own, ...(this.#byNode.get(undefined) ?? []).filter(({ reach }) => reaches(reach, node))];
    const { incompletePoolsSkipped, takesLaterAll } = featuresOf(this.#view);
    const pools = [...groupBy(slices, poolOf)].map(([name, here]) => {
      const counted = incompletePoolsSkipped ? this.#pools.get(name) : here;
      return { name, here, isWhole: counted?.length === here[0].slicesInPool };
    });
    const offers = pools
      .flatMap(({ here, isWhole }) => (isWhole || !incompletePoolsSkipped ? here : []))
      .flatMap((slice) => this.#offersOf(slice))
      .map((one) =>
        node.copyOf !== undefined && one.reach === node.copyOf
          ? { ...one, id: `${node.name}/${one.id}`, reach: node.name }
          : one,
      )
      .filter(({ device, reach }) => !device.traits.reach || reaches(reach, node));
    return {
      offers,
      takesLaterAll,
      updating: pools.find(({ isWhole }) => !isWhole)?.name,
      isInvalid: new Set(offers.map(({ id }) => id)).size < offers.length,
    };
  }

  #offersOf(slice: ResourceSlice): readonly Offer[] {
    const { driver, pool, reach, devices } = slice;
    const offers =
      this.#offers.get(slice) ??
      devices.map((device) => ({
        id: deviceId(driver, pool, device.name),
        driver,
        device,
        reach: device.traits.reach ?? reach,
      }));
    this.#offers.set(slice, offers);
    return offers;
  }
}

export function inventoryOf(model: ClusterModel): Inventory {
  return model.derive('devices', () => new Inventory(model.view));
}
