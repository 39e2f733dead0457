// The nodes of the page's map, by group.

import { groupBy } from '../../../api/group-by.ts';
import { SOFT_TAINT } from '../../../api/well-known.ts';
import { formatAmount } from '../../../explain/amounts.ts';
import { instanceTypeOf, poolPhrase } from '../../../explain/useless-nodes/node-traits.ts';
import { taintPhrase } from '../../../explain/wording/phrases.ts';
import { nodeGroupsOf } from '../../../groups/index.ts';
import type { Node } from '../../../resources/node.ts';
import type { ClusterModel } from '../../../scheduler/model.ts';
import type { NodeInfo } from '../../../scheduler/node-info.ts';
import { formatDuration, formatTime, wholeSeconds } from '../../../text/time.ts';
import { counted, listed } from '../../../text/words.ts';
import type { ReportContext } from '../../basis.ts';
import { roomOn } from '../../status/room.ts';
import type { StatusReport } from '../../status/status.ts';
import { type Moment, timelineOf } from '../../status/timeline.ts';
import type { TaintEntry } from '../../taint-entry.ts';

export interface Row {
  readonly label: string;
  readonly lines: readonly string[];
  readonly commands?: readonly string[];
}

export type NodeState = TaintEntry['verdict'] | 'soft-orphaned' | 'broken' | 'cordoned' | 'open';

export interface PageTaint {
  readonly title: string;
  readonly verdict: TaintEntry['verdict'];
  readonly timeline: readonly (Pick<Moment, 'type' | 'text'> & { readonly when: string; readonly time: string })[];
  readonly rows: readonly Row[];
}

export interface PageNode {
  readonly name: string;
  /** What fits in its cell. */
  readonly label: string;
  /** Its cell in a map of blockers. */
  readonly position: number;
  readonly state: NodeState;
  readonly meters: readonly { readonly resource: string; readonly percent: number; readonly text: string }[];
  readonly taints: readonly PageTaint[];
  readonly rows: readonly Row[];
}

export interface PageGroup {
  readonly name: string;
  readonly summary: string;
  readonly isTroubled: boolean;
  readonly nodes: readonly PageNode[];
}

export function commandRows(checks: readonly string[], commands: readonly string[]): Row[] {
  const rows = [
    { label: 'Check first', lines: ['These show what the dump left out.'], commands: checks },
    { label: 'By hand', lines: checks.length > 0 ? ['Only if no scale-down is under way.'] : [], commands },
  ];
  return rows.filter((row) => row.commands.length > 0);
}

function whenPhrase(at: number | null, now: number): string {
  if (at === null) return 'next';
  const distance = formatDuration(wholeSeconds(Math.abs(now - at)));
  return at === now ? 'now' : at < now ? `${distance} ago` : `in ${distance}`;
}

function pageTaint(entry: TaintEntry, context: ReportContext): PageTaint {
  const { key, verdict, impact, checks, commands } = entry;
  return {
    title: `${key} is ${verdict}`,
    verdict,
    timeline: timelineOf(entry, context).map(({ at, type, text }) => {
      return { type, text, when: whenPhrase(at, context.now), time: at === null ? '' : formatTime(at) };
    }),
    rows: [{ label: 'Impact', lines: [impact] }, ...commandRows(checks, commands)],
  };
}

function metersOf({ node, allocatable, podCount }: NodeInfo, model: ClusterModel): PageNode['meters'] {
  const pods = { resource: 'pods', offered: allocatable.pods ?? 0, requested: podCount };
  return [...roomOn(node.name, model), ...(pods.offered > 0 ? [pods] : [])].map(({ resource, offered, requested }) => ({
    resource,
    percent: Math.round((100 * requested) / offered),
    text: `${formatAmount(resource, Math.max(offered - requested, 0), Math.floor)} free of ${formatAmount(resource, offered)}`,
  }));
}

function stateOf(node: Node, taints: readonly TaintEntry[], faults: readonly Row[]): NodeState {
  const hard = taints.find(({ key }) => key !== SOFT_TAINT);
  if (hard) return hard.verdict;
  if (faults.length > 0 || !node.ready) return 'broken';
  if (node.cordoned) return 'cordoned';
  // A soft taint closes nothing, so it shows only where all else is well.
  const soft = taints[0]?.verdict;
  return soft === 'orphaned' ? 'soft-orphaned' : (soft ?? 'open');
}

const LONGEST_LABEL = 12;

/** The nodes of a cloud's group differ only at the end of their host names. */
export function labelOf({ name }: Pick<Node, 'name'>): string {
  const host = name.replace(/(\.[a-z][^.]*)+$/, '');
  return host.length > LONGEST_LABEL ? `…${host.slice(1 - LONGEST_LABEL)}` : host;
}

function pageNodesOf(report: StatusReport, context: ReportContext, model: ClusterModel): Map<Node, PageNode> {
  const judged = groupBy(report.taints, ({ node }) => node);
  const useless = groupBy(report.uselessNodes, ({ node }) => node);
  return new Map(
    model.nodes.map((info, position) => {
      const { node } = info;
      const taints = judged.get(node.name) ?? [];
      const faults = (useless.get(node.name) ?? []).flatMap(({ summary, fixes }): Row[] => [
        { label: 'Fault', lines: [summary] },
        ...fixes.map(({ text, commands }, index) => ({ label: index === 0 ? 'Fix' : 'Or', lines: [text], commands })),
      ]);
      const conditions = [node.ready ? 'Ready' : 'not Ready', ...(node.cordoned ? ['cordoned'] : []), ...node.faults];
      const traits = [
        { label: 'State', lines: [listed(conditions, 9)] },
        { label: 'Type', lines: [instanceTypeOf(node) ?? []].flat() },
        { label: 'Taints', lines: node.taints.map(taintPhrase) },
      ];
      const page: PageNode = {
        name: node.name,
        label: labelOf(node),
        position,
        state: stateOf(node, taints, faults),
        meters: metersOf(info, model),
        taints: taints.filter(({ followsHard }) => !followsHard).map((entry) => pageTaint(entry, context)),
        rows: [...faults, ...traits.filter(({ lines }) => lines.length > 0)],
      };
      return [node, page];
    }),
  );
}

/** In a larger group, the nodes that need a look come first. */
const MOST_AT_A_GLANCE = 100;

const needsLook = ({ state }: PageNode): boolean => ['orphaned', 'soft-orphaned', 'unknown', 'broken'].includes(state);

/** The autoscalers' groups come first, the worst at the top. Other nodes go by the pool that their labels name. */
export function pageGroupsOf(report: StatusReport, context: ReportContext, model: ClusterModel): PageGroup[] {
  const unclaimed = pageNodesOf(report, context, model);
  const take = (nodes: readonly Node[]): PageNode[] =>
    nodes
      .flatMap((node) => {
        const page = unclaimed.get(node);
        return page && unclaimed.delete(node) ? page : [];
      })
      .sort(
        (a, b) =>
          (nodes.length > MOST_AT_A_GLANCE && Number(needsLook(b)) - Number(needsLook(a))) || a.position - b.position,
      );
  const members = new Map(
    nodeGroupsOf(context.view, context.policy, context.now).map(({ name, nodes }) => [name, nodes]),
  );
  const known = report.groups.map(({ name, summary, state, waitingPods }) => {
    return { name, summary, isTroubled: state === 'Failing' || waitingPods > 0, nodes: take(members.get(name) ?? []) };
  });
  const rest = known.length > 0 ? 'Other nodes' : 'Nodes';
  const others = Array.from(groupBy(unclaimed.keys(), poolPhrase), ([name = rest, nodes]) => {
    return { name, summary: `It has ${counted(nodes.length, 'node')}.`, isTroubled: false, nodes: take(nodes) };
  });
  const isStuck = ({ isTroubled, nodes }: PageGroup): boolean => isTroubled || nodes.some(needsLook);
  return [...known, ...others].sort((a, b) => Number(isStuck(b)) - Number(isStuck(a)));
}
