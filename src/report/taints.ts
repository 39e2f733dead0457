// What `taints` reports: the controller's own judgements and gates, worked out once from a view.
import { qualifiedName } from '../api/identity.ts';
import { HARD_TAINT, SOFT_TAINT } from '../api/well-known.ts';
import { type AutoscalerReport, reportOnAutoscaler } from '../autoscaler/wording.ts';
import { blockedPods } from '../explain/blocked-pods.ts';
import { fenceAnnotation, removedAnnotation } from '../taints/annotations.ts';
import { hasLeftoverCordon } from '../taints/cordon.ts';
import { applyGates } from '../taints/gates.ts';
import { nextStepFor } from '../taints/next-step.ts';
import { judgeNode } from '../taints/verdict.ts';
import { InputError } from '../text/input-error.ts';
import { type Basis, basisOf, type ReportContext } from './basis.ts';
import { type History, historyReport } from './history.ts';
import { type CordonEntry, cordonEntry, type TaintEntry, taintEntry } from './taint-entry.ts';
import { type DeviceEntry, deviceEntries, type StartupEntry, startupEntries } from './useless-nodes.ts';

export interface TaintReport extends Basis {
  /** The names of the nodes that it covers. */
  readonly nodes: readonly string[];
  /** The most pressing first. */
  readonly taints: readonly TaintEntry[];
  readonly leftoverCordons: readonly CordonEntry[];
  /** Those of nodes that are still starting too. */
  readonly startupTaints: readonly StartupEntry[];
  readonly missingDevices: readonly DeviceEntry[];
  readonly autoscaler: AutoscalerReport;
  readonly history: History;
}

function urgency({ verdict, key, blockedPods: blocked }: TaintEntry): number {
  const byVerdict = ['live', 'unknown', 'orphaned'].indexOf(verdict);
  return (blocked?.length ? 100 : 0) + byVerdict * 10 + (key === SOFT_TAINT ? 0 : 1);
}

export function taintReport(context: ReportContext, nodeName: string | undefined): TaintReport {
  const { view, policy, now } = context;
  const all = [...view.list('Node')].sort((left, right) => (left.name < right.name ? -1 : 1));
  const gap = view.gap('Node');
  if (gap && all.length === 0) throw new InputError(`there are no nodes to judge: ${gap.detail}`);
  const nodes = all.filter(({ name }) => nodeName === undefined || name === nodeName);

  // The brake and the budget depend on every node, even when one is asked about.
  const judgements = all.flatMap((node) => judgeNode(node, context));
  const history = historyReport(context, judgements, nodeName);
  const isKnown = nodes.length + history.removals.length + history.dryRuns.length > 0;
  if (nodeName !== undefined && !isKnown) throw new InputError(`there is no node named "${nodeName}"`);
  const blocked = blockedPods(
    view,
    new Set(judgements.filter(({ taint }) => taint.key !== SOFT_TAINT).map(({ node }) => node)),
  );
  const fenced = new Set(all.filter((node) => fenceAnnotation.read(node)).map(({ name }) => name));
  const { holds } = applyGates(judgements, {
    policy,
    now,
    nodeCount: all.length,
    removals: all.flatMap((node) => removedAnnotation.read(node) ?? []),
    blocksPods: (name) => blocked.get(name)?.has(HARD_TAINT) ?? false,
    isConfirming: (name) => fenced.has(name),
  });

  const podGap = view.gap('Pod');
  const taints = judgements
    .filter(({ node }) => nodeName === undefined || node.name === nodeName)
    .map((judgement): TaintEntry => {
      const { node, taint, rule } = judgement;
      const { since = Number.NEGATIVE_INFINITY, until: dueAt = since + rule.confirmFor } =
        fenceAnnotation.read(node) ?? {};
      // A fence that is overdue was left by a controller that is no longer running.
      const step = nextStepFor(judgement, holds.get(node.name) ?? [], policy, dueAt > now ? dueAt : undefined);
      const pods = (blocked.get(node.name)?.get(taint.key) ?? []).map(qualifiedName).sort();
      const entry = taintEntry(judgement, step, pods, context);
      const isImpactKnown = !podGap || pods.length > 0 || taint.key === SOFT_TAINT;
      return isImpactKnown ? entry : { ...entry, impact: `Not known: ${podGap.detail}.` };
    });
  return {
    ...basisOf(context),
    notes: context.notes.filter(({ isForPods }) => !isForPods),
    nodes: nodes.map(({ name }) => name),
    taints: taints.sort((left, right) => urgency(right) - urgency(left)),
    leftoverCordons: nodes.filter(hasLeftoverCordon).map(cordonEntry),
    startupTaints: startupEntries(nodes, context),
    missingDevices: deviceEntries(nodes, context),
    autoscaler: reportOnAutoscaler(view, policy, now),
    history,
  };
}
