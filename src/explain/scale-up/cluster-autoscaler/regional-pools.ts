// A GKE pool has a group in each of its zones, and one maximum for them all.

import { topologyKeysOf } from '../../../api/scheduling-spec.ts';
import type { NodeGroup } from '../../../groups/group.ts';
import { GKE_POOL, isGke } from '../../../groups/platform-pools.ts';
import { counted } from '../../../text/words.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import type { Plan } from './plan.ts';
import type { Inquiry, Trial } from './trials.ts';

interface RegionalPool {
  readonly name: string;
  readonly zones: readonly Trial[];
}

const stemOf = ({ name }: NodeGroup): string => name.replace(/[\da-f]{8}-grp$/, '');

/** Undefined for a pool in one zone. An empty zone is known by its group's name. */
export function regionalPoolOf({ group }: Trial, { trials }: Inquiry): RegionalPool | undefined {
  const name = group.nodes[0]?.labels[GKE_POOL];
  if (name === undefined || !isGke(group)) return undefined;
  const zones = trials.filter(({ group: other }) =>
    other.nodes[0] ? other.nodes[0].labels[GKE_POOL] === name : stemOf(other) === stemOf(group),
  );
  return zones.length > 1 ? { name, zones } : undefined;
}

/** The plan puts all the nodes beyond the maximum in one group, where the pool shares them among its zones. */
export function raiseRegional({ name, zones }: RegionalPool, plan: Plan, inquiry: Inquiry): Remedy {
  const raises = plan.raises.filter(({ trial }) => zones.includes(trial));
  const open = zones.filter(({ group, blockers }) => !group.fault && blockers?.length === 0);
  const reached = ({ group: { size } }: Trial): number => Math.max(size.max ?? 0, size.target);
  const beyond = raises.reduce((sum, { trial, size }) => sum + size - reached(trial), 0);
  const most = Math.max(...raises.map(({ size }) => size));
  const shared = Math.ceil(open.reduce((sum, trial) => sum + reached(trial), beyond) / open.length);
  // The pod's rules about other pods may leave it no choice of zone.
  const to = topologyKeysOf(inquiry.pod.unscheduled.spec).length > 0 ? most : Math.min(most, shared);
  const text = `raise the maximum of node pool ${name} to ${to} per zone, which allows ${counted(to * zones.length, 'node')} in its ${zones.length} zones`;
  return { type: 'raise-maximum', aim: 'supply', subject: name, text };
}
