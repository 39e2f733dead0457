// What `status` reports: the whole cluster, the worst first.

import { SOFT_TAINT } from '../../api/well-known.ts';
import { numeral, sentences } from '../../explain/wording/phrases.ts';
import { nodeGroupsOf } from '../../groups/index.ts';
import type { ControllerLease } from '../../resources/lease.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { counted } from '../../text/words.ts';
import { type Basis, basisOf, type ReportContext } from '../basis.ts';
import type { History } from '../history.ts';
import type { TaintEntry } from '../taint-entry.ts';
import { taintReport } from '../taints.ts';
import type { DeviceEntry, StartupEntry } from '../useless-nodes.ts';
import { type ClosedNodes, closedNodesOf, idleOn, idlePhrase } from './closed-nodes.ts';
import { type GroupStatus, groupStatuses } from './groups.ts';
import { autoscalersOf, controllerOf, type OperatorStatus } from './operators.ts';
import type { RootCause } from './root-causes.ts';

interface Findings extends Basis {
  readonly nodeCount: number;
  readonly notReadyCount: number;
  readonly cordonedCount: number;
  /** Each list has the worst first. */
  readonly closedNodes: readonly ClosedNodes[];
  readonly rootCauses: readonly RootCause[];
  readonly groups: readonly GroupStatus[];
  /** Live ones too. */
  readonly taints: readonly TaintEntry[];
  readonly uselessNodes: readonly (StartupEntry | DeviceEntry)[];
  readonly autoscaler: OperatorStatus;
  readonly controller: OperatorStatus;
  readonly history: History;
}

export interface StatusReport extends Findings {
  readonly headline: string;
  /** A node is closed, or a pod is held up, by something that will not pass by itself. */
  readonly isStuck: boolean;
}

const podsOf = (causes: readonly RootCause[]): number => causes.reduce((sum, { pods }) => sum + pods, 0);

const nodesOf = (some: readonly ClosedNodes[]): Set<string> => new Set(some.flatMap(({ nodes }) => nodes));

function closedPhrase(closed: readonly ClosedNodes[], model: ClusterModel): string | false {
  const { size } = nodesOf(closed);
  const idle = idlePhrase(idleOn(nodesOf(closed.filter((one) => Object.keys(one.idle).length > 0)), model));
  const taint = closed[0]?.key === SOFT_TAINT ? 'soft taint' : 'taint';
  const what = closed.every(({ type }) => type === 'orphaned')
    ? `${counted(size, 'node has', 'nodes have')} an orphaned ${taint}`
    : counted(size, 'node needs a look', 'nodes need a look');
  return size > 0 && `${what}${idle && `, with ${idle} idle`}.`;
}

function headlineOf(findings: Findings, isWhole: boolean, model: ClusterModel): string {
  const { nodeCount, closedNodes, rootCauses, groups, autoscaler, controller, history } = findings;
  const stuck = rootCauses.filter(({ stage }) => stage !== 'coming');
  const coming = podsOf(rootCauses) - podsOf(stuck);
  const failing = groups.filter(({ state }) => state === 'Failing').length;
  const worrying = [...history.removals, ...history.dryRuns].filter(({ isWorrying }) => isWorrying).length;
  const down = nodesOf(closedNodes.filter(({ type }) => type === 'not-ready')).size;
  const tainted = closedNodes.filter(({ type }) => type !== 'not-ready');
  // A soft taint closes nothing, so it is told only where no other is.
  const hard = tainted.filter(({ key }) => key !== SOFT_TAINT);
  const troubles = sentences(
    down > 0 && `${numeral(down)} of ${counted(nodeCount, 'node')} ${down === 1 ? 'is' : 'are'} not Ready.`,
    closedPhrase(hard.length > 0 ? hard : tainted, model),
    stuck.length > 0 &&
      `${counted(podsOf(stuck), 'pod is', 'pods are')} stuck, for ${counted(stuck.length, 'reason')}.`,
    failing > 0 && `${counted(failing, 'node group fails', 'node groups fail')}.`,
    autoscaler.state === 'Down' && 'The autoscaler is not at work.',
    controller.state === 'Down' && 'The taintwarden controller is not at work.',
    worrying > 0 && `${counted(worrying, 'past verdict')} may have been wrong.`,
  );
  const calm = isWhole ? 'Nothing is stuck.' : 'Nothing is stuck in what could be read.';
  return sentences(troubles || calm, coming > 0 && `${counted(coming, 'pod waits', 'pods wait')} for a new node.`);
}

/** `isWhole` is false if a stuck pod or workload could have gone unseen. */
export function statusReport(
  context: ReportContext,
  model: ClusterModel,
  found: { rootCauses: readonly RootCause[]; lease: ControllerLease | undefined; isWhole: boolean },
): StatusReport {
  const { view, policy, now } = context;
  const { rootCauses, lease, isWhole } = found;
  const report = taintReport(context, undefined);
  const closedNodes = closedNodesOf(report, model);
  const findings: Findings = {
    ...basisOf(context),
    nodeCount: report.nodes.length,
    closedNodes,
    rootCauses,
    taints: report.taints,
    history: report.history,
    notReadyCount: model.nodes.filter(({ node }) => node.faults.some((one) => one.startsWith('Ready='))).length,
    cordonedCount: model.nodes.filter(({ node }) => node.cordoned).length,
    uselessNodes: [...report.startupTaints.filter(({ starting }) => !starting), ...report.missingDevices],
    groups: groupStatuses(nodeGroupsOf(view, policy, now), rootCauses),
    autoscaler: autoscalersOf(context, model),
    controller: controllerOf(context, model, lease),
  };
  return {
    ...findings,
    headline: headlineOf(findings, isWhole && !view.gap('Node'), model),
    isStuck: closedNodes.length > 0 || rootCauses.some(({ stage }) => stage !== 'coming'),
  };
}
