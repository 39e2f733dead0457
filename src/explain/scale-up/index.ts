// Asks each autoscaler that the cluster has, and keeps the answer that matters most.

import { clusterAutoscalerScaleUp, scaleUpByHand } from './cluster-autoscaler/index.ts';
import { karpenterScaleUp } from './karpenter/index.ts';
import { notTried } from './not-tried.ts';
import { type ScaleUp, type ScaleUpState, type Situation, stateOf } from './scale-up.ts';
import { withStorageInDoubt } from './storage.ts';

/** One autoscaler that adds a node is enough, and one that has a group for the pod knows more than one that has none. */
const PRECEDENCE: readonly ScaleUpState[] = [
  'Coming',
  'Withheld',
  'Failing',
  'AtLimit',
  'AutoscalerDown',
  'Unknown',
  'NoGroupFits',
  'Ignored',
];

const rankOf = (answer: ScaleUp): number => PRECEDENCE.indexOf(stateOf(answer));

/** Undefined where nothing shows that the cluster has an autoscaler, or a group that could be grown for the pod. */
export function scaleUpOf(situation: Situation): ScaleUp | undefined {
  const answers = [clusterAutoscalerScaleUp(situation), karpenterScaleUp(situation)]
    .filter((answer) => answer !== undefined)
    .map((answer) => withStorageInDoubt(answer, situation))
    .sort((a, b) => rankOf(a) - rankOf(b) || Number(b.isSupplied) - Number(a.isSupplied));
  const [first, second] = answers;
  const ignored = notTried(situation);
  if (!first) return ignored ? undefined : scaleUpByHand(situation);
  return (
    ignored ?? {
      ...first,
      candidates: answers.flatMap(({ candidates }) => candidates),
      isSupplied: answers.some(({ isSupplied }) => isSupplied),
      evidence: () => [...first.evidence(), ...(second ? [second.text] : [])],
    }
  );
}
