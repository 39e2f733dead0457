// Cluster Autoscaler's groups: those in its status, and the objects that it could scale.

import { groupBy } from '../api/group-by.ts';
import { withoutUuid } from '../autoscaler/membership.ts';
import type { ReportedGroup } from '../autoscaler/status-groups.ts';
import { autoscalerStatus } from '../autoscaler/whereabouts.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import type { Node } from '../resources/node.ts';
import type { GroupFault, NodeGroup } from './group.ts';
import { type Scalable, scalablesIn } from './machine-sets.ts';
import { membersOf } from './members.ts';

export interface AutoscalerGroup extends NodeGroup {
  readonly reported: ReportedGroup | undefined;
  readonly scalable: Scalable | undefined;
}

/** Why the autoscaler drops an object without a word. */
export type Neglect = 'NoRange' | 'BadRange' | 'NoCapacity' | 'Paused' | 'BadRangeElsewhere';

/** Without the URL before it, or the UUID after it. */
export function shortNameOf(id: string): string {
  const isPath = /^(https?:\/\/|Machine(Set|Deployment|Pool)\/)/.test(id);
  return isPath ? id.slice(id.lastIndexOf('/') + 1) : withoutUuid(id);
}

const hasBadRange = ({ range }: Scalable): boolean => range !== undefined && range.max < range.min;

function neglectOf(scalable: Scalable): Neglect | undefined {
  const { range, replicas, declared, isOpenShift, isPaused } = scalable;
  if (!range) return 'NoRange';
  if (hasBadRange(scalable)) return 'BadRange';
  if (isPaused) return 'Paused';
  // Cluster API's infrastructure template, which is not read, may state the capacity.
  return replicas === 0 && !declared.isSized && isOpenShift ? 'NoCapacity' : undefined;
}

function faultOf(
  reported: ReportedGroup | undefined,
  scalable: Scalable | undefined,
  spoiler: Scalable | undefined,
): GroupFault | undefined {
  if (reported?.scaleUp === 'Backoff') return { type: 'backoff', ...reported.error };
  if (reported?.scaleUp === 'Unhealthy') return { type: 'unhealthy', code: '', message: '' };
  const neglect = scalable && !reported && neglectOf(scalable);
  if (neglect) return { type: 'unusable', code: neglect, message: '' };
  return spoiler && { type: 'unusable', code: 'BadRangeElsewhere', message: spoiler.object.name };
}

/** An object is fresher than the status, which is written once in each loop. */
function sizeOf(
  reported: ReportedGroup | undefined,
  scalable: Scalable | undefined,
  nodes: readonly Node[],
): NodeGroup['size'] {
  const current = nodes.length > 0 ? nodes.length : (reported?.registered ?? 0);
  return {
    current,
    target: scalable?.replicas ?? reported?.target ?? current,
    min: scalable?.range?.min ?? reported?.min,
    max: scalable?.range?.max ?? reported?.max,
  };
}

/** `strays` are the workers whose group, if they have one, cannot be told. */
export function sortedIntoGroups(
  view: ClusterView,
  policy: Policy,
  now: number,
): { readonly groups: AutoscalerGroup[]; readonly strays: readonly Node[] } {
  const status = autoscalerStatus(view, policy, now);
  const reports = new Map(status?.allGroups.map((group) => [group.name, group]));
  const scalables = new Map(scalablesIn(view).map((scalable) => [scalable.id, scalable]));
  const ids = [...new Set([...reports.keys(), ...scalables.keys()])].sort();
  if (ids.length === 0) return { groups: [], strays: [] };
  const members = membersOf(
    ids.map((id) => ({ id, registered: reports.get(id)?.registered ?? scalables.get(id)?.replicas })),
    view,
  );
  // One bad range fails its listing of all groups, unless it is told to look only at other objects.
  const spoiler = status && reports.size === 0 ? [...scalables.values()].find(hasBadRange) : undefined;
  const namesakes = groupBy(ids, shortNameOf);
  const groups = ids.map((id): AutoscalerGroup => {
    const [reported, scalable, nodes = []] = [reports.get(id), scalables.get(id), members.get(id)];
    const shortName = shortNameOf(id);
    return {
      id,
      name: namesakes.get(shortName)?.length === 1 ? shortName : id,
      object: scalable?.object,
      pool: undefined,
      nodes,
      size: sizeOf(reported, scalable, nodes),
      limits: {},
      fault: faultOf(reported, scalable, spoiler),
      growingSince: reported?.scaleUp === 'InProgress' ? reported.scaleUpSince : undefined,
      reported,
      scalable,
    };
  });
  return { groups, strays: members.get(undefined) ?? [] };
}
