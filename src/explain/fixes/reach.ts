// Tries a fix for all of a workload's waiting replicas.

import type { V1PodSpec } from '@kubernetes/client-node';
import { qualifiedName } from '../../api/identity.ts';
import { memoized } from '../../api/memoized.ts';
import type { Node } from '../../resources/node.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { type Placement, place } from '../../scheduler/placement.ts';
import type { Facts } from '../context.ts';
import { digestOfSpec, outlineOf, shapeOf } from '../shape.ts';
import { waitingReplicas } from '../waiting.ts';
import { applyEdits, type Fix, modelAfter, type Reach, type Remedy } from './remedy.ts';

/** A list of pods outlasts a model, so nothing that rests on one is kept by it. */
const areAlike = memoized((pods: readonly UnscheduledPod[]): boolean => new Set(pods.map(outlineOf)).size === 1);

/** Equal for replicas that share a trial: those of Jobs that are alike, and a StatefulSet's, which each have a diagnosis. */
export function trialKeyOf(pods: readonly UnscheduledPod[], model: ClusterModel): string {
  const [first] = pods;
  return `${pods.length} ${first && (areAlike(pods) ? shapeOf(first, model) : qualifiedName(first))}`;
}

/** Gives each replica's spec as it would be after the remedies. */
export function editorOf(remedies: readonly Remedy[]): (pod: UnscheduledPod) => V1PodSpec {
  return ({ unscheduled: { spec } }) =>
    remedies.reduce((before, { remake }) => remake?.(before) ?? before, applyEdits(spec, remedies)?.spec ?? spec);
}

/** Places the pods as they would be after the remedies. `node` is the one that those are about, if they change any. */
export function placedAfter(
  remedies: readonly Remedy[],
  pods: readonly UnscheduledPod[],
  model: ClusterModel,
  node?: Node,
): Placement {
  const specOf = editorOf(remedies);
  const changed = remedies.some(({ changeNode, leavers }) => changeNode || leavers) ? node : undefined;
  const steps = remedies.map(({ type, text, leavers }) => [type, `${text}`, leavers?.map(({ name }) => name)]);
  const trial = [trialKeyOf(pods, model), changed?.name, steps, pods[0] && digestOfSpec(specOf(pods[0]))];
  return model.derive(`reach ${JSON.stringify(trial)}`, () =>
    place(pods, changed ? modelAfter(remedies, changed, model) : model, { specOf }),
  );
}

/** Undefined for advice that cannot be tried. */
export function reachOf({ remedies, node, reach }: Fix, { pod, context }: Facts): Reach | undefined {
  if (reach || !node || remedies.some(({ isGradual, isUncertain }) => isGradual || isUncertain)) return reach;
  const pods = waitingReplicas(pod, context);
  if (pods.length === 1) return { places: 1, of: 1, isExact: true };
  const { placed, isExact } = placedAfter(remedies, pods, context.model, node);
  // The diagnosed pod is known to fit, even if the trial of very many stopped short of it.
  return { places: Math.max(placed, 1), of: pods.length, isExact };
}
