// Tries a fix for all of a workload's waiting replicas.

import type { V1PodSpec } from '@kubernetes/client-node';
import { qualifiedName } from '../../api/identity.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { place } from '../../scheduler/placement.ts';
import type { Facts } from '../context.ts';
import { digestOfSpec, outlineOf, shapeOf } from '../shape.ts';
import { waitingReplicas } from '../waiting.ts';
import { applyEdits, type Fix, modelAfter, type Reach, type Remedy } from './remedy.ts';

const trialKeys = new WeakMap<readonly UnscheduledPod[], string>();

/** Equal for replicas that share a trial: those of Jobs that are alike, and a StatefulSet's, which each have a diagnosis. */
export function trialKeyOf(pods: readonly UnscheduledPod[], model: ClusterModel): string {
  if (!trialKeys.has(pods)) {
    const [first] = pods;
    const areAlike = first && pods.every((pod) => outlineOf(pod) === outlineOf(first));
    trialKeys.set(pods, `${pods.length} ${areAlike ? shapeOf(first, model) : first && qualifiedName(first)}`);
  }
  return trialKeys.get(pods) as string;
}

/** Gives each replica's spec as it would be after the remedies. */
export function editorOf(remedies: readonly Remedy[]): (pod: UnscheduledPod) => V1PodSpec {
  return ({ unscheduled: { spec } }) =>
    remedies.reduce((before, { remake }) => remake?.(before) ?? before, applyEdits(spec, remedies)?.spec ?? spec);
}

/** Undefined for advice that cannot be tried. */
export function reachOf({ remedies, node, reach }: Fix, { pod, context }: Facts): Reach | undefined {
  const { model } = context;
  if (reach || !node || remedies.some(({ isGradual, isUncertain }) => isGradual || isUncertain)) return reach;
  const pods = waitingReplicas(pod, context);
  if (pods.length === 1) return { places: 1, of: 1, isExact: true };
  const specOf = editorOf(remedies);
  const [first = pod] = pods;
  const steps = remedies.map(({ type, text, leavers }) => [type, `${text}`, leavers?.map(({ name }) => name)]);
  const trial = [trialKeyOf(pods, model), node.name, steps, digestOfSpec(specOf(first))];
  return model.derive(`reach ${JSON.stringify(trial)}`, () => {
    const { placed, isExact } = place(pods, modelAfter(remedies, node, model), { specOf });
    // The diagnosed pod is known to fit, even if the trial of very many stopped short of it.
    return { places: Math.max(placed, 1), of: pods.length, isExact };
  });
}
