// Which pool a node is of, going by its labels, and whether a fix would take a pod into a pool that is not its own.

import { memoized } from '../../api/memoized.ts';
import { machineNamedBy } from '../../resources/machine.ts';
import type { Node, Taint } from '../../resources/node.ts';
import { repels } from '../../scheduler/plugins/taint-toleration.ts';
import type { Facts } from '../context.ts';
import { type Label, meets, type Requirement, requirementsOf } from '../requirements.ts';
import { isReserving, meansStayOff } from '../taint-roles.ts';
import { possibleNodes } from './prospects.ts';
import { slipOf } from './slips.ts';
import { lastPartOf } from './spelling.ts';

const ROLE_PREFIX = 'node-role.kubernetes.io/';
const POOL_NAME =
  /(pool|group|team|tenant|project|owner|dedicated|reserved|purpose|workload|role|tier|env|environment|compute-class)([-_]?(name|type|id))?$|^(node-?type|app|usage)$/i;
/** The names of pools that are kept for no one. */
const COMMON_POOL =
  /^((default|general|purpose|common|shared|main|standard|workers?|nodes?|agent|pool|group|ng)[-_]?)+\d*$/i;
const CONTROL_PLANE_ROLE = /^(control-?plane|master|etcd)$/;
/** Where a node is and what it runs, which says nothing of whose it is. */
const PLACE_NAME = /^(zone|zone-id|region|arch|os|hostname|metadata\.name)$/;
/** What a node is made of. */
const HARDWARE_KEY =
  /disk|storage|ssd|nvme|accelerator|gpu[.-]|(instance|machine)-(type|family|size)|capacity-?type|^feature\.node\.kubernetes\.io\//i;
const SPOT = /(^|[^a-z])(spot|preemptible)([^a-z]|$)|^Ec2Spot$/i;

export function isPoolKey(key: string): boolean {
  return key.startsWith(ROLE_PREFIX) || POOL_NAME.test(lastPartOf(key));
}

export function isPlaceKey(key: string): boolean {
  return PLACE_NAME.test(lastPartOf(key));
}

/** Of a label or a taint. */
export function saysSpot(key: string, value: string): boolean {
  return !isPlaceKey(key) && (SPOT.test(value) || (SPOT.test(lastPartOf(key)) && !/^(false|no)$/i.test(value)));
}

interface Membership {
  readonly pools: readonly Label[];
  /** Some pool of its is named after a team or a purpose. */
  readonly isKept: boolean;
  readonly isSpot: boolean;
}

function nameOf([key, value]: Label): string {
  return key.startsWith(ROLE_PREFIX) ? lastPartOf(key) : value;
}

function findMembership({ labels }: Node): Membership {
  const entries = Object.entries(labels);
  const pools = entries.filter((label) => isPoolKey(label[0]) && !CONTROL_PLANE_ROLE.test(nameOf(label)));
  const isKept = pools.some((label) => !COMMON_POOL.test(nameOf(label)));
  return { pools, isKept, isSpot: entries.some(([key, value]) => saysSpot(key, value)) };
}

const membershipOf = memoized(findMembership, ({ labels }) => labels);

export function poolLabelsOf(node: Node): readonly Label[] {
  return membershipOf(node).pools;
}

/** What the pod asks for that this node has, once its slips are corrected. */
export function choicesOn(node: Node, facts: Facts): Requirement[] {
  return requirementsOf(facts.pod.unscheduled.spec)
    .filter(({ operator }) => operator === 'In' || operator === 'Exists')
    .flatMap((one) => (meets(node, one) ? one : (slipOf(one, node, facts) ?? [])));
}

export function asksForSpot(choices: readonly Requirement[]): boolean {
  return choices.some(({ key, values }) => (values.length > 0 ? values : ['']).some((value) => saysSpot(key, value)));
}

export function isSpot(node: Node): boolean {
  return membershipOf(node).isSpot || node.taints.some(({ key, value }) => saysSpot(key, value));
}

/** Every node of most clusters is a worker, so to select that role is to select no pool. */
export function selectsPool({ key }: Requirement): boolean {
  return isPoolKey(key) && !(key.startsWith(ROLE_PREFIX) && COMMON_POOL.test(lastPartOf(key)));
}

/** Nothing shows that the label describes the machine or its place, so its values may be the names of pools. */
function mayNamePool(key: string): boolean {
  return !isPlaceKey(key) && !HARDWARE_KEY.test(key);
}

/** The node is kept for some team or purpose, and the pod does not ask for its pool. */
export function isOfOtherPool(node: Node, facts: Facts): boolean {
  return membershipOf(node).isKept && !choicesOn(node, facts).some(selectsPool);
}

/** Whether only this requirement, which the node does not meet, keeps the pod out of another pool or off spot capacity. */
function isFencedOffBy({ key }: Requirement, node: Node, facts: Facts): boolean {
  if (isSpot(node) && !asksForSpot(choicesOn(node, facts))) return true;
  if (isPoolKey(key)) return Object.hasOwn(node.labels, key) || membershipOf(node).isKept;
  return mayNamePool(key) && (Object.hasOwn(node.labels, key) || isOfOtherPool(node, facts));
}

/** Whether the requirement may go, or give way to another. A fix is tried on `node`, but the pod may land on any, or on a new one. */
export function mayRelax(from: Requirement, to: Requirement | undefined, node: Node, facts: Facts): boolean {
  if (isPlaceKey(from.key)) return true;
  if (isFencedOffBy(from, node, facts)) return false;
  const kept = requirementsOf(facts.pod.unscheduled.spec, []).filter((one) => meets(node, one));
  const opens = (other: Node): boolean =>
    !meets(other, from) && (!to || meets(other, to)) && kept.every((one) => meets(other, one));
  const isOffLimits = (other: Node): boolean => opens(other) && isFencedOffBy(from, other, facts);
  const keepsOff = (taint: Taint): boolean =>
    repels(taint, facts.pod.unscheduled.spec.tolerations) && !meansStayOff(taint);
  return (
    !facts.fit.nodes.where(({ blockers }) => !blockers.some(isReserving)).someNode(isOffLimits) &&
    !possibleNodes(facts).some((other) => !other.taints.some(keepsOff) && isOffLimits(other))
  );
}

/** Whether the node may be given the label that the requirement asks for, as far as pools go. */
export function mayRelabel(requirement: Requirement, node: Node, facts: Facts): boolean {
  const isPooled =
    poolLabelsOf(node).some(([key]) => key !== `${ROLE_PREFIX}worker`) ||
    node.scaleSet !== undefined ||
    machineNamedBy(node) !== undefined;
  return !(isPoolKey(requirement.key) && isPooled) && !isFencedOffBy(requirement, node, facts);
}
