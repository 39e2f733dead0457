// What `status` reports: the whole cluster, the worst first.

import { amountsPhrase, sentences } from '../../explain/wording/phrases.ts';
import { nodeGroupsOf } from '../../groups/index.ts';
import type { ControllerLease } from '../../resources/lease.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { counted } from '../../text/words.ts';
import type { Basis, ReportContext } from '../basis.ts';
import type { History } from '../history.ts';
import type { TaintEntry } from '../taint-entry.ts';
import { taintReport } from '../taints.ts';
import type { DeviceEntry, StartupEntry } from '../useless-nodes.ts';
import { type ClosedNodes, closedNodesOf, idleOn } from './closed-nodes.ts';
import { type GroupStatus, groupStatuses } from './groups.ts';
import { autoscalersOf, controllerOf, type OperatorStatus } from './operators.ts';
import type { RootCause } from './root-causes.ts';

interface Findings extends Basis {
  readonly nodeCount: number;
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

function closedPhrase(closedNodes: readonly ClosedNodes[], model: ClusterModel): string | false {
  const nodesOf = (some: readonly ClosedNodes[]): Set<string> => new Set(some.flatMap(({ nodes }) => nodes));
  const { size } = nodesOf(closedNodes);
  const idle = amountsPhrase(idleOn(nodesOf(closedNodes.filter((one) => Object.keys(one.idle).length > 0)), model));
  const isOrphaned = closedNodes.every(({ type }) => type === 'orphaned');
  const what = isOrphaned
    ? `${size === 1 ? 'has' : 'have'} an orphaned taint`
    : `${size === 1 ? 'needs' : 'need'} a look`;
  return size > 0 && `${counted(size, 'node')} ${what}${idle && `, with ${idle} idle`}.`;
}

function headlineOf(findings: Findings, isWhole: boolean, model: ClusterModel): string {
  const { closedNodes, rootCauses, groups, autoscaler, controller, history } = findings;
  const stuck = rootCauses.filter(({ stage }) => stage !== 'coming');
  const coming = podsOf(rootCauses) - podsOf(stuck);
  const failing = groups.filter(({ state }) => state === 'Failing').length;
  const worrying = [...history.removals, ...history.dryRuns].filter(({ isWorrying }) => isWorrying).length;
  const troubles = sentences(
    closedPhrase(closedNodes, model),
    stuck.length > 0 &&
      `${counted(podsOf(stuck), 'pod is', 'pods are')} stuck, for ${counted(stuck.length, 'reason')}.`,
    failing > 0 && `${counted(failing, 'node group fails', 'node groups fail')}.`,
    autoscaler.state === 'Down' && 'The autoscaler is not at work.',
    controller.state === 'Down' && 'The controller is not at work.',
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
  const { view, policy, now, notes } = context;
  const { rootCauses, lease, isWhole } = found;
  const report = taintReport(context, undefined);
  const closedNodes = closedNodesOf(report, model);
  const findings: Findings = {
    ...{ now, notes, policy: report.policy, isPolicyObvious: report.isPolicyObvious },
    ...{ nodeCount: report.nodes.length, closedNodes, rootCauses, taints: report.taints, history: report.history },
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
