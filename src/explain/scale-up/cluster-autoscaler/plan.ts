// How many nodes of which groups all the waiting pods need, and the limits that stand in their way.

import { groupBy } from '../../../api/group-by.ts';
import { memoized } from '../../../api/memoized.ts';
import { HARD_TAINT } from '../../../api/well-known.ts';
import { awaitsGpus } from '../../../groups/gpus.ts';
import type { NodeGroup } from '../../../groups/group.ts';
import { asItWillBe } from '../../../groups/template.ts';
import { type Addition, type Excess, excessesOf } from '../../../groups/totals.ts';
import { findTaint, type Node } from '../../../resources/node.ts';
import { isFinished, type Pod } from '../../../resources/pod.ts';
import { NONE } from '../../../scheduler/node-info.ts';
import { dependsOnOtherPods, place, type Supply } from '../../../scheduler/placement.ts';
import type { Reach } from '../../fixes/remedy.ts';
import { oncePerShape } from '../../once-per-shape.ts';
import { isStartupTaint } from '../../useless-nodes/startup-keys.ts';
import { waitingAlike } from '../../waiting.ts';
import type { Inquiry, Trial } from './trials.ts';

export interface Plan extends Reach {
  /** Beside those that are on their way. */
  readonly newNodes: number;
  /** The groups that must outgrow their maximum, each with the size that it needs. */
  readonly raises: readonly { readonly trial: Trial; readonly size: number }[];
  readonly excesses: readonly Excess[];
}

/** Each of thousands of pods asks about every group. */
const lastJoinOf = memoized((nodes: readonly Node[]): number =>
  nodes.reduce((last, { createdAt = 0 }) => Math.max(last, createdAt), 0),
);

/** Its nodes that have joined of late, and are not Ready, await their GPUs or still have a start-up taint. */
export function startingNodes({ nodes }: NodeGroup, { settings, context }: Inquiry): readonly Node[] {
  if (context.now - lastJoinOf(nodes) >= settings.provisionTime) return NONE;
  return nodes.filter(
    (node) =>
      context.now - (node.createdAt ?? 0) < settings.provisionTime &&
      !findTaint(node, HARD_TAINT) &&
      (!node.ready || awaitsGpus(node) || node.taints.some(({ key }) => isStartupTaint(key, context))),
  );
}

export function arrivingIn(group: NodeGroup, inquiry: Inquiry): number {
  return Math.max(group.size.target - group.size.current, 0) + startingNodes(group, inquiry).length;
}

function hostsOfReplicas({ owner, namespace }: Pod, { view, model }: Inquiry['context']): ReadonlySet<unknown> {
  const byOwner = model.derive(`the pods on nodes in ${namespace}, by owner`, () =>
    groupBy(
      [...view.list('Pod', namespace)].filter((pod) => pod.nodeName && !isFinished(pod)),
      (pod) => pod.owner?.name,
    ),
  );
  return new Set(owner && byOwner.get(owner.name)?.map(({ nodeName }) => nodeName));
}

/** First the groups where the workload runs already, so that it is not led to another pool, and then the largest. */
export function byPreference(trials: readonly Trial[], { pod, context }: Inquiry): Trial[] {
  const hosts = trials.length > 1 ? hostsOfReplicas(pod, context) : new Set();
  const hostsReplica = ({ name }: Node): boolean => hosts.has(name);
  const rankOf = ({ group, isNamed }: Trial): number =>
    (isNamed ? 2e6 : 0) + (hosts.size > 0 && group.nodes.some(hostsReplica) ? 1e6 : 0) + group.size.current;
  return trials
    .map((trial) => ({ trial, rank: rankOf(trial) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ trial }) => trial);
}

function planWith(trials: readonly Trial[], inquiry: Inquiry): Plan {
  const { pod, fit, context, totals } = inquiry;
  const pods = waitingAlike(pod, context);
  const usable = byPreference(trials, inquiry).flatMap((trial) => {
    const { group } = trial;
    const template = trial.template && asItWillBe(trial.template, pod.footprint.requests, context.model);
    const headroom = Math.max((group.size.max ?? 0) - group.size.target, 0);
    return template ? [{ trial, template, arriving: arrivingIn(group, inquiry), headroom }] : [];
  });
  const supplies: Supply[] = [
    ...usable.map(({ template, arriving }) => ({ template, most: arriving })),
    ...usable.map(({ template, headroom }) => ({ template, most: headroom })),
    ...usable.map(({ template }) => ({ template, most: Number.POSITIVE_INFINITY })),
  ];
  const hopeful = fit.nodes.where(({ blockers }) => blockers.every(dependsOnOtherPods));
  const { placed, added, isExact } = place(pods, context.model, {
    supplies,
    nodeNames: hopeful.nodes().map(({ name }) => name),
  });
  const needs = usable.map(({ trial, template }, index) => {
    const [within = 0, beyond = 0] = [added[usable.length + index], added[2 * usable.length + index]];
    return { trial, beyond, addition: [template.node, within + beyond] as Addition };
  });
  return {
    places: placed,
    of: pods.length,
    isExact,
    newNodes: needs.reduce((sum, { addition: [, count] }) => sum + count, 0),
    raises: needs
      .filter(({ beyond }) => beyond > 0)
      .map(({ trial, addition: [, count] }) => ({ trial, size: trial.group.size.target + count })),
    excesses: excessesOf(
      totals,
      needs.map(({ addition }) => addition),
    ),
  };
}

/** By the pods that wait together. */
const plansFor = oncePerShape((_: Inquiry) => new Map<object, Plan>());

/** With the groups that are well. One that the pod does not fit for its spread alone may take the next replica. */
export function planOf(inquiry: Inquiry): Plan {
  const { trials, pod, context } = inquiry;
  const [known, pods] = [plansFor(inquiry), waitingAlike(pod, context)];
  const plan =
    known.get(pods) ??
    planWith(
      trials.filter(({ group, blockers }) => !group.fault && blockers?.every(dependsOnOtherPods)),
      inquiry,
    );
  known.set(pods, plan);
  return plan;
}

/** With one group alone, whatever its state. */
export function planFor(trial: Trial, inquiry: Inquiry): Plan {
  return planWith([trial], inquiry);
}
