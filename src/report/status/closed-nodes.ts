// The nodes that something stale or broken closes to pods, and what they idle.

import { groupBy } from '../../api/group-by.ts';
import { ZONE } from '../../api/places.ts';
import type { Amounts } from '../../api/quantity.ts';
import { SOFT_TAINT } from '../../api/well-known.ts';
import { roleOf } from '../../explain/taint-roles.ts';
import { amountsPhrase, sentences } from '../../explain/wording/phrases.ts';
import type { Taint } from '../../resources/node.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { kubectlTarget, shellCommand } from '../../text/shell.ts';
import { MINUTE } from '../../text/time.ts';
import { counted } from '../../text/words.ts';
import type { TaintEntry } from '../taint-entry.ts';
import type { TaintReport } from '../taints.ts';
import type { NodeFix } from '../useless-nodes.ts';
import { roomOn } from './room.ts';

/** The worst first. */
const TYPES = ['not-ready', 'orphaned', 'stuck', 'missing-device', 'leftover-cordon', 'unknown'] as const;

/** Nodes that are closed in the same way. */
export interface ClosedNodes {
  readonly type: (typeof TYPES)[number];
  /** The taint's key, or the device's resource. */
  readonly key: string | null;
  readonly reason: string | null;
  /** Those that keep pods waiting come first, and then the oldest. */
  readonly nodes: readonly string[];
  readonly since: number | null;
  /** The room that no pod has asked for on them. Empty where pods can still use it, or the node is down. */
  readonly idle: Amounts;
  /** Of several nodes it is a lower bound, since each may name the same pods. */
  readonly blockedPods: number;
  readonly summary: string;
  /** What the controller will do. */
  readonly next: string | null;
  /** What a person can do, where the controller will not. */
  readonly fix: NodeFix | null;
}

interface ClosedNode extends Omit<ClosedNodes, 'nodes' | 'idle' | 'blockedPods'> {
  readonly node: string;
  readonly pods: readonly string[];
  /** What else must be equal for nodes to be told together. */
  readonly likeness?: unknown;
}

function fromTaint(entry: TaintEntry): ClosedNode[] {
  const { node, key, verdict: type, reason, since, summary, next, held, followsHard, blockedPods } = entry;
  if (type === 'live' || followsHard) return [];
  return [{ type, node, key, reason, since, summary, next, fix: null, pods: blockedPods ?? [], likeness: held }];
}

function closedNodesIn({ taints, startupTaints, missingDevices, leftoverCordons }: TaintReport): ClosedNode[] {
  const none = { key: null, reason: null, since: null, next: null, pods: [] };
  return [
    ...taints.flatMap(fromTaint),
    ...startupTaints
      .filter(({ starting }) => !starting)
      .map(({ node, key, since, summary, agentState, blockedPods: pods, fixes: [fix = null] }): ClosedNode => {
        return { ...none, type: 'stuck', node, key, since, summary, pods, fix, likeness: agentState };
      }),
    ...missingDevices.map(({ node, resource: key, reason, summary, agentState, fixes: [fix = null] }): ClosedNode => {
      return { ...none, type: 'missing-device', node, key, reason, summary, fix, likeness: agentState };
    }),
    ...leftoverCordons.map(({ node, summary, commands }): ClosedNode => {
      const fix = { text: `Uncordon ${node}, unless someone wants it cordoned.`, commands };
      return { ...none, type: 'leftover-cordon', node, summary, fix };
    }),
  ];
}

const isScaleDown = ({ key }: Taint): boolean => key !== SOFT_TAINT && roleOf(key) === 'scale-down';

const TIME_TO_START = 15 * MINUTE;
const TIME_TO_REBOOT = 5 * MINUTE;

/** Leaves out those that are coming or going. */
function notReadyNodes({ nodes }: ClusterModel, now: number): ClosedNode[] {
  const down = nodes.flatMap(({ node }) => {
    const state = node.faults.find((fault) => fault.startsWith('Ready='));
    const since = node.taints.find(({ key, addedAt }) => addedAt && /\/(not-ready|unreachable)$/.test(key))?.addedAt;
    const isGoing = node.deleting || node.terminating || node.taints.some(isScaleDown);
    const isOverdue = now - (node.createdAt ?? 0) > TIME_TO_START && now - (since ?? 0) > TIME_TO_REBOOT;
    return state && !isGoing && isOverdue ? { node, since, isSilent: state === 'Ready=Unknown' } : [];
  });
  const [zone, otherZone] = new Set(down.map(({ node }) => node.labels[ZONE]));
  const zones = groupBy(nodes, ({ node }) => node.labels[ZONE]);
  const inZone = zones.get(zone)?.length ?? 0;
  const isZonal = zone !== undefined && !otherZone && zones.size > 1 && down.length >= Math.max(inZone / 2, 2);
  const where = isZonal && `All are in zone ${zone}, which has ${counted(inZone, 'node')}.`;
  return down.map(({ node: { name }, since = null, isSilent }) => ({
    type: 'not-ready',
    node: name,
    key: null,
    since,
    next: null,
    pods: [],
    reason: isSilent ? 'Unreachable' : 'NotReady',
    summary: sentences(where, isSilent ? 'The kubelet has stopped reporting.' : 'The kubelet reports a fault.'),
    fix: {
      text: isZonal
        ? `Look for an outage of ${zone}, and then at the machines.`
        : 'Find out what ails the machine, and mend or replace it.',
      commands: [shellCommand('kubectl', 'describe', ...kubectlTarget('node', name))],
    },
  }));
}

function takesPods({ type, key }: Pick<ClosedNodes, 'type' | 'key'>): boolean {
  return key === SOFT_TAINT || type === 'missing-device';
}

export function idleOn(nodes: Iterable<string>, model: ClusterModel): Amounts {
  const idle: Record<string, number> = {};
  for (const name of nodes)
    for (const { resource, offered, requested } of roomOn(name, model))
      idle[resource] = (idle[resource] ?? 0) + Math.max(offered - requested, 0);
  return idle;
}

/** Nobody wants 22130m of cpu to the last thousandth. */
export function idlePhrase({ cpu = 0, ...rest }: Amounts): string {
  return amountsPhrase({ ...rest, cpu: cpu < 2000 ? cpu : cpu - (cpu % 1000) });
}

export function closedNodesOf(report: TaintReport, model: ClusterModel): ClosedNodes[] {
  const explained = closedNodesIn(report);
  const told = new Set(explained.filter((one) => !takesPods(one)).map(({ node }) => node));
  const closed = [...explained, ...notReadyNodes(model, report.now).filter(({ node }) => !told.has(node))].sort(
    (a, b) => Math.sign(b.pods.length) - Math.sign(a.pods.length) || (a.since ?? report.now) - (b.since ?? report.now),
  );
  const alike = groupBy(closed, ({ type, key, reason, likeness }) => JSON.stringify([type, key, reason, likeness]));
  const rankOf = (one: ClosedNodes): number =>
    (one.blockedPods > 0 || one.type === 'not-ready' ? 0 : 100) +
    (one.key === SOFT_TAINT ? 10 : 0) +
    TYPES.indexOf(one.type);
  return Array.from(alike.values(), (some): ClosedNodes => {
    const { type, key, reason, node, fix } = some[0];
    const ofFirst = <Text extends string | null>(textOf: (one: ClosedNode) => Text): Text | string =>
      some.every((one) => textOf(one) === textOf(some[0])) ? textOf(some[0]) : `For ${node}: ${textOf(some[0])}`;
    const summary = ofFirst((one) => one.summary);
    const next = ofFirst((one) => one.next);
    const nodes = some.map((one) => one.node);
    const times = some.flatMap(({ since }) => since ?? []);
    const since = times.length > 0 ? Math.min(...times) : null;
    // Without every pod, a full node would look idle.
    const idle = takesPods(some[0]) || type === 'not-ready' || model.view.gap('Pod') ? {} : idleOn(nodes, model);
    const blockedPods = new Set(some.flatMap(({ pods }) => pods)).size;
    return { type, key, reason, nodes, since, idle, blockedPods, summary, next, fix };
  }).sort((a, b) => rankOf(a) - rankOf(b) || b.nodes.length - a.nodes.length);
}
