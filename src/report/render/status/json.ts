import type { Amounts } from '../../../api/quantity.ts';
import { API_VERSION } from '../../../api/well-known.ts';
import { toQuantity } from '../../../explain/amounts.ts';
import { formatTime } from '../../../text/time.ts';
import type { ClosedNodes } from '../../status/closed-nodes.ts';
import type { RootCause } from '../../status/root-causes.ts';
import type { StatusReport } from '../../status/status.ts';
import { type DataFormat, documentIn, type Fields, Streamed } from '../document.ts';
import { ageInSeconds, fixFields, historyFields } from '../json.ts';

function quantities(amounts: Amounts): Fields {
  return Object.fromEntries(
    Object.entries(amounts).map(([resource, amount]) => [resource, toQuantity(resource, amount)]),
  );
}

function closedFields(closed: ClosedNodes, now: number): Fields {
  const { type, key, reason, nodes, since, idle, blockedPods, summary, next, fix } = closed;
  return {
    type,
    key,
    reason,
    nodes,
    ageSeconds: ageInSeconds(since, now),
    idle: quantities(idle),
    blockedPods,
    summary,
    next,
    fix,
  };
}

function causeFields(
  { stage, cause, summary, pods, since, workloads, nodes, fix, fullFix, isFixShared }: RootCause,
  now: number,
): Fields {
  return {
    stage,
    cause,
    summary,
    pods,
    ageSeconds: ageInSeconds(since, now),
    nodes,
    fix: fix ? { ...fixFields(fix), forAll: isFixShared } : null,
    alternative: fullFix ? fixFields(fullFix) : null,
    workloads: workloads.map(({ namespace, kind, name, pods }) => ({ namespace, kind, name, pods })),
  };
}

export function statusJson(report: StatusReport, format: DataFormat): Iterable<string> {
  const { now, headline, isStuck, nodeCount, closedNodes, rootCauses, groups, autoscaler, controller, policy } = report;
  return documentIn(format, {
    apiVersion: API_VERSION,
    kind: 'StatusReport',
    now: formatTime(now),
    summary: headline,
    stuck: isStuck,
    nodes: nodeCount,
    closedNodes: closedNodes.map((closed) => closedFields(closed, now)),
    rootCauses: new Streamed(rootCauses.map((cause) => causeFields(cause, now))),
    groups: groups.map(({ name, state, summary, waitingPods, size: { current, target, min = null, max = null } }) => {
      return { name, state, summary, waitingPods, current, target, min, max };
    }),
    autoscaler,
    controller,
    policy,
    history: historyFields(report.history),
    notes: report.notes.map(({ text }) => text),
  });
}
