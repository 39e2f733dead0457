import type { Fix, Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { resize } from '../commands.ts';
import { planFor } from './plan.ts';
import type { Inquiry, Trial } from './trials.ts';

/** For a group that the autoscaler will not grow. It stays within the maximum, unless the group has a fault. */
export function growByHand(trial: Trial, inquiry: Inquiry): Fix {
  const { name, object, size, fault, scalable } = trial.group;
  // A topology leaves the replicas alone only where they are the autoscaler's.
  const topology = scalable?.range ? undefined : scalable?.topology;
  const { newNodes, raises, places, of, isExact } = planFor(trial, inquiry);
  const wanted = size.target + Math.max(newNodes, 1);
  const to = fault ? wanted : Math.min(wanted, size.max ?? wanted);
  const remedy: Remedy = {
    type: 'grow-group',
    aim: 'supply',
    text: `grow group ${name} to ${to} by hand${topology ? `, under ${topology}` : ''}`,
    provisos: trial.template ? [] : ['its nodes would suit the pod'],
    commands: () => (object && !topology ? [resize(object, size.target, to)] : []),
  };
  const isTried = trial.template && (to === wanted || raises.length === 0);
  return { ...fixOf(remedy), ...(isTried && { reach: { places, of, isExact } }) };
}
