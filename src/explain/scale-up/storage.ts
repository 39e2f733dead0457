// A driver publishes a node's own storage only once the node runs, so no trial can vouch for a new node's.

import { storageProvisos } from '../causes/volume-capacity.ts';
import { sentences } from '../wording/phrases.ts';
import { withProvisos } from './advice.ts';
import { type ScaleUp, type Situation, stateOf } from './scale-up.ts';

/** Says so wherever the answer counts on a new node. */
export function withStorageInDoubt(answer: ScaleUp, situation: Situation): ScaleUp {
  const provisos = storageProvisos(situation);
  if (provisos.length === 0 || !answer.isSupplied) return answer;
  const isComing = stateOf(answer) === 'Coming';
  return {
    ...answer,
    text: sentences(answer.text, isComing && "Whether it has storage for the pod's claim shows only once it runs."),
    fixes: () => answer.fixes().map((fix) => (isComing ? fix : withProvisos(fix, provisos))),
  };
}
