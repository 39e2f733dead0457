import { groupBy } from '../../api/group-by.ts';
import { inventoryOf } from '../../scheduler/devices/inventory.ts';
import type { ClusterModel } from '../../scheduler/model.ts';

export interface Room {
  /** For the devices that claims take, it is "DRIVER devices". */
  readonly resource: string;
  readonly offered: number;
  readonly requested: number;
}

/** Extended resources that count addresses or handles, and that nobody pays for. */
const TOKENS = ['vpc.amazonaws.com/', 'devices.kubevirt.io/'];

function isCostly(resource: string): boolean {
  return (
    ['cpu', 'memory'].includes(resource) || (resource.includes('/') && !TOKENS.some((one) => resource.startsWith(one)))
  );
}

/** A node's cpu, memory and devices. */
export function roomOn(name: string, model: ClusterModel): Room[] {
  const info = model.nodeInfo(name);
  if (!info) return [];
  const inventory = inventoryOf(model);
  const own = inventory.on(info.node).offers.filter(({ reach }) => reach === name);
  return [
    ...Object.entries(info.allocatable)
      .filter(([resource, offered]) => offered > 0 && isCostly(resource))
      .map(([resource, offered]) => ({ resource, offered, requested: info.requested[resource] ?? 0 })),
    ...Array.from(
      groupBy(own, ({ driver }) => driver),
      ([driver, offers]) => ({
        resource: `${driver} devices`,
        offered: offers.length,
        requested: offers.filter(({ id }) => inventory.holders.has(id)).length,
      }),
    ),
  ];
}
