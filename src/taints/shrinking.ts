// A group's target drops when the cloud accepts a delete, and stays below its size while the machine lingers.
// That outlasts the events, and is often the only trace of a node in a lifecycle hook.
import { type Membership, membershipsOf } from '../autoscaler/membership.ts';
import { isFresh, type NodeGroup } from '../autoscaler/status.ts';
import { autoscalerStatuses, type FoundStatus } from '../autoscaler/whereabouts.ts';
import { qualifiedName } from '../cluster/identity.ts';
import type { Node } from '../cluster/node.ts';
import { isGoing } from './departure.ts';
import type { JudgeContext, Shrinkage } from './judgement.ts';

/** A scale-up raises the target again, and would hide the surplus if its machines were not counted too. */
export function surplusOf({ registered, arriving, target }: NodeGroup): number {
  return registered + arriving - target;
}

function shrinkageOf(group: NodeGroup, status: FoundStatus, isOwn: boolean, now: number): Shrinkage {
  const { seenAt = now } = status;
  return {
    group: group.name,
    size: group.registered + group.arriving,
    target: group.target,
    isOwn,
    status: qualifiedName(status),
    seenAt,
  };
}

function isUnexplained({ group, includes }: Membership, status: FoundStatus, context: JudgeContext): boolean {
  const { view, now } = context;
  const members = [...view.list('Node')].filter(includes);
  // A dead autoscaler's status would count the nodes that have since gone for ever.
  const outdated = !isFresh(status.seenAt, now) && !view.gap('Node');
  const gone = outdated ? Math.max(group.registered - members.length, 0) : 0;
  return surplusOf(group) > gone + members.filter((member) => isGoing(member, context)).length;
}

/** A group with a surplus that nodes known to be going do not account for, whichever groups those are in. */
function anyUnexplained(
  shrinking: readonly NodeGroup[],
  status: FoundStatus,
  context: JudgeContext,
): NodeGroup | undefined {
  const left = new Map(shrinking.map((group) => [group, surplusOf(group)]));
  let ofUnknownGroup = 0;
  for (const other of [...context.view.list('Node')].filter((one) => isGoing(one, context))) {
    const group = membershipsOf(other, status.groups, context.view)[0]?.group;
    if (group) left.set(group, (left.get(group) ?? 0) - 1);
    else ofUnknownGroup++;
  }
  const open = [...left].filter(([, surplus]) => surplus > 0);
  return open.reduce((total, [, surplus]) => total + surplus, 0) > ofUnknownGroup ? open[0]?.[0] : undefined;
}

function shrinkageIn(status: FoundStatus, node: Node, context: JudgeContext): Shrinkage | undefined {
  const shrinking = status.groups.filter((group) => surplusOf(group) > 0);
  if (shrinking.length === 0) return undefined;
  const memberships = membershipsOf(node, status.groups, context.view);
  const isOwn = memberships.length > 0;
  const group = isOwn
    ? memberships.find((one) => shrinking.includes(one.group) && isUnexplained(one, status, context))?.group
    : anyUnexplained(shrinking, status, context);
  return group && shrinkageOf(group, status, isOwn, context.now);
}

/** A surplus that this node may be part of. Each status is read alone, so that a planted one cannot explain another's away. */
export function shrinkageAround(node: Node, context: JudgeContext): Shrinkage | undefined {
  const { view, policy, now } = context;
  const found = autoscalerStatuses(view, policy, now).flatMap((status) => shrinkageIn(status, node, context) ?? []);
  return found.find(({ isOwn }) => isOwn) ?? found[0];
}
