// A group's target drops when the cloud accepts a delete, and stays below its size while the machine lingers.
// That outlasts the events, and is often the only trace of a node in a lifecycle hook.

import { qualifiedName } from '../api/identity.ts';
import { HARD_TAINT } from '../api/well-known.ts';
import { type Membership, membershipsOf } from '../autoscaler/membership.ts';
import { isFresh } from '../autoscaler/status.ts';
import type { ReportedGroup } from '../autoscaler/status-groups.ts';
import { autoscalerStatuses, type FoundStatus } from '../autoscaler/whereabouts.ts';
import { findTaint, type Node } from '../resources/node.ts';
import { isGoing } from './departure.ts';
import type { JudgeContext, Shrinkage } from './judgement.ts';

/** A scale-up raises the target again, and would hide the surplus if its machines were not counted too. */
export function surplusOf({ registered, arriving, target }: ReportedGroup): number {
  return registered + arriving - target;
}

function shrinkageOf(group: ReportedGroup, status: FoundStatus, isOwn: boolean, now: number): Shrinkage {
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

/** A dead autoscaler's status would count the nodes that have since gone for ever. */
function goneSince(status: FoundStatus, counted: number, present: number, { view, now }: JudgeContext): number {
  return isFresh(status.seenAt, now) || view.gap('Node') ? 0 : Math.max(counted - present, 0);
}

function isUnexplained({ group, includes }: Membership, status: FoundStatus, context: JudgeContext): boolean {
  const members = [...context.view.list('Node')].filter(includes);
  const going = members.filter((member) => isGoing(member, context)).length;
  return surplusOf(group) > going + goneSince(status, group.registered, members.length, context);
}

/** A group with a surplus that nodes known to be going do not account for, whichever groups those are in. */
function anyUnexplained(
  shrinking: readonly ReportedGroup[],
  status: FoundStatus,
  context: JudgeContext,
): ReportedGroup | undefined {
  const left = new Map(shrinking.map((group) => [group, surplusOf(group)]));
  let ofUnknownGroup = goneSince(status, status.registered ?? 0, context.view.count('Node'), context);
  for (const other of [...context.view.list('Node')].filter((one) => isGoing(one, context))) {
    const group = membershipsOf(other, status.countedGroups, context.view)[0]?.group;
    if (group) left.set(group, (left.get(group) ?? 0) - 1);
    // Without the autoscaler's taint it may be in none of its groups, as Karpenter's nodes are.
    else if (findTaint(other, HARD_TAINT)) ofUnknownGroup++;
  }
  const open = [...left].filter(([, surplus]) => surplus > 0);
  return open.reduce((total, [, surplus]) => total + surplus, 0) > ofUnknownGroup ? open[0]?.[0] : undefined;
}

/** It looks at every node and group, and is the same for each node whose group cannot be told. */
const unexplainedAt = new WeakMap<JudgeContext, Map<readonly ReportedGroup[], ReportedGroup | undefined>>();

function shrinkageIn(status: FoundStatus, node: Node, anyGroup: boolean, context: JudgeContext): Shrinkage | undefined {
  const groups = status.countedGroups;
  const shrinking = groups.filter((group) => surplusOf(group) > 0);
  if (shrinking.length === 0) return undefined;
  const memberships = membershipsOf(node, groups, context.view);
  const own = memberships.find((one) => shrinking.includes(one.group) && isUnexplained(one, status, context));
  if (memberships.length > 0 || !anyGroup) return own && shrinkageOf(own.group, status, true, context.now);

  const known = unexplainedAt.get(context) ?? new Map<readonly ReportedGroup[], ReportedGroup | undefined>();
  if (!known.has(groups)) unexplainedAt.set(context, known.set(groups, anyUnexplained(shrinking, status, context)));
  const other = known.get(groups);
  return other && shrinkageOf(other, status, false, context.now);
}

/**
 * A surplus in the node's group or, with `anyGroup` and where that cannot be told, in any.
 * Each status is read alone, so that a planted one cannot explain another's away.
 */
export function shrinkageAround(node: Node, anyGroup: boolean, context: JudgeContext): Shrinkage | undefined {
  const statuses = autoscalerStatuses(context.view, context.policy, context.now);
  const found = statuses.flatMap((status) => shrinkageIn(status, node, anyGroup, context) ?? []);
  return found.find(({ isOwn }) => isOwn) ?? found[0];
}
