// A group's target drops when the cloud accepts a delete, and stays below its size while the machine lingers.
// That outlasts the events, and is often the only trace of a node in a lifecycle hook.

import { qualifiedName } from '../api/identity.ts';
import { memoized } from '../api/memoized.ts';
import { HARD_TAINT } from '../api/well-known.ts';
import { type Membership, Memberships } from '../autoscaler/membership.ts';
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

function isUnexplained(membership: Membership, status: FoundStatus, context: JudgeContext): boolean {
  const [group, members] = [membership.group, membership.members()];
  const going = members.filter((member) => isGoing(member, context)).length;
  return surplusOf(group) > going + goneSince(status, group.registered, members.length, context);
}

/** A group with a surplus that nodes known to be going do not account for, whichever groups those are in. */
function anyUnexplained(
  shrinking: readonly ReportedGroup[],
  memberships: Memberships,
  status: FoundStatus,
  context: JudgeContext,
): ReportedGroup | undefined {
  const left = new Map(shrinking.map((group) => [group, surplusOf(group)]));
  let ofUnknownGroup = goneSince(status, status.registered ?? 0, context.view.count('Node'), context);
  for (const other of [...context.view.list('Node')].filter((one) => isGoing(one, context))) {
    const group = memberships.of(other)[0]?.group;
    if (group) left.set(group, (left.get(group) ?? 0) - 1);
    // Without the autoscaler's taint it may be in none of its groups, as Karpenter's nodes are.
    else if (findTaint(other, HARD_TAINT)) ofUnknownGroup++;
  }
  const open = [...left].filter(([, surplus]) => surplus > 0);
  return open.reduce((total, [, surplus]) => total + surplus, 0) > ofUnknownGroup ? open[0]?.[0] : undefined;
}

type ShrinkageFinder = (node: Node, anyGroup: boolean) => Shrinkage | undefined;

/** What takes a look at every node is done once, however many are judged. */
function finderIn(status: FoundStatus, context: JudgeContext): ShrinkageFinder {
  const shrinking = status.countedGroups.filter((group) => surplusOf(group) > 0);
  if (shrinking.length === 0) return () => undefined;
  const all = new Memberships(status.countedGroups, context.view);
  const hasUnexplained = memoized((one: Membership) => isUnexplained(one, status, context));
  const firstUnexplained = memoized((groups: readonly ReportedGroup[]) => anyUnexplained(groups, all, status, context));
  return (node, anyGroup) => {
    const memberships = all.of(node);
    const own = memberships.find((one) => shrinking.includes(one.group) && hasUnexplained(one));
    if (memberships.length > 0 || !anyGroup) return own && shrinkageOf(own.group, status, true, context.now);
    const other = firstUnexplained(shrinking);
    return other && shrinkageOf(other, status, false, context.now);
  };
}

const findersAt = memoized((context: JudgeContext): ShrinkageFinder[] =>
  autoscalerStatuses(context.view, context.policy, context.now).map((status) => finderIn(status, context)),
);

/**
 * A surplus in the node's group or, with `anyGroup` and where that cannot be told, in any.
 * Each status is read alone, so that a planted one cannot explain another's away.
 */
export function shrinkageAround(node: Node, anyGroup: boolean, context: JudgeContext): Shrinkage | undefined {
  const found = findersAt(context).flatMap((find) => find(node, anyGroup) ?? []);
  return found.find(({ isOwn }) => isOwn) ?? found[0];
}
