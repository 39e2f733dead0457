// What a pod asks of a new node's labels. Its preferences are in preferences.ts.

import { canonicalKey, labelChoicesOf, labelSetsOf } from '../../../groups/karpenter/labels.ts';
import { ANY_VALUE, type Expression, isEmpty, isNegative, valueSetOf } from '../../../groups/karpenter/value-set.ts';
import type { UnscheduledPod } from '../../../resources/pod.ts';
import { claimsOf } from '../../../scheduler/claims.ts';
import { cycleStateOf } from '../../../scheduler/cycle-state.ts';
import type { ClusterModel } from '../../../scheduler/model.ts';

/** One way to satisfy the pod: its selector with one term of its affinity, and one term for each volume. */
export interface Demand {
  readonly own: readonly Expression[];
  readonly ofVolumes: readonly Expression[];
  /** How many terms of the affinity follow this one. Karpenter tries them in order. */
  readonly termsLeft: number;
}

const MAX_VOLUME_CHOICES = 32;

type Choices = readonly (readonly Expression[])[];

function volumeChoices(pod: UnscheduledPod, model: ClusterModel): Choices {
  const { bound, waiting } = claimsOf(cycleStateOf(pod, pod.unscheduled.spec, model));
  const eachVolume: Choices[] = [
    ...bound.map(({ volume }) =>
      (volume.traits.nodeAffinity?.nodeSelectorTerms ?? []).map((term) => term.matchExpressions ?? []),
    ),
    ...waiting.map(({ storageClass }) =>
      storageClass.allowedTopologies.map(({ matchLabelExpressions = [] }) =>
        matchLabelExpressions.map((expression) => ({ ...expression, operator: 'In' })),
      ),
    ),
  ];
  // Volumes of one class have the same choices, which are made once.
  const distinct = new Map(eachVolume.map((choices) => [JSON.stringify(choices), choices]));
  return [...distinct.values()]
    .filter((choices) => choices.length > 0)
    .reduce(
      (all, choices) => all.flatMap((soFar) => choices.map((one) => [...soFar, ...one])).slice(0, MAX_VOLUME_CHOICES),
      [[]],
    );
}

export function demandsOf(pod: UnscheduledPod, model: ClusterModel): Demand[] {
  const volumes = volumeChoices(pod, model);
  return labelChoicesOf(pod.unscheduled.spec).flatMap((own, index, { length }) =>
    volumes.map((ofVolumes) => ({ own, ofVolumes, termsLeft: length - index - 1 })),
  );
}

/** A label that must be there, and for which the rules leave no value. */
export function impossibleKeyIn(expressions: readonly Expression[]): string | undefined {
  const sets = labelSetsOf(expressions);
  return expressions.find(
    (one) => !isNegative(valueSetOf(one)) && isEmpty(sets.get(canonicalKey(one.key)) ?? ANY_VALUE),
  )?.key;
}

/** The label on which the pod's own rules leave no value, whichever term is taken. */
export function contradictionIn(pod: UnscheduledPod): string | undefined {
  const keys = labelChoicesOf(pod.unscheduled.spec).map(impossibleKeyIn);
  return keys.includes(undefined) ? undefined : keys[0];
}
