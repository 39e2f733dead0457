// Nodes that would take the pod are to be had, from a group that no autoscaler grows.

import type { Neglect } from '../../../groups/autoscaler-groups.ts';
import { CAPACITY_PREFIX, PAUSED } from '../../../groups/machine-sets.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { poolPhrase } from '../../useless-nodes/node-traits.ts';
import { nodePhrase } from '../../wording/phrases.ts';
import { supplying } from '../advice.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { growByHand } from './by-hand.ts';
import { byPreference } from './plan.ts';
import type { Inquiry, Trial } from './trials.ts';

/** `culprit` is the group whose bad range spoils the others. */
export const neglectPhrases = (culprit = ''): Record<Neglect, readonly [why: string, remedy: string]> => ({
  NoRange: ['it is not autoscaled', 'give the autoscaler a minimum and a maximum'],
  BadRange: [
    'its maximum is below its minimum, so the autoscaler leaves it out',
    'raise the maximum to the minimum or more',
  ],
  NoCapacity: [
    'it is at zero and states no cpu and memory, so the autoscaler leaves it out',
    `state the size of a machine in the annotations ${CAPACITY_PREFIX}cpu and ${CAPACITY_PREFIX}memory`,
  ],
  Paused: [
    'it is paused, so the autoscaler leaves it out',
    `remove the annotation ${PAUSED}, if whoever set it agrees`,
  ],
  BadRangeElsewhere: [
    `the autoscaler finds no group at all while the maximum of ${culprit} is below its minimum`,
    `raise the maximum of ${culprit} to its minimum or more`,
  ],
});

export function isSized({ group }: Trial): boolean {
  return group.nodes.length > 0 || group.scalable?.declared.isSized === true;
}

/** An object that the autoscaler leaves out. */
export function neglected(inquiry: Inquiry): ScaleUp | undefined {
  const unusable = inquiry.own.filter(({ group }) => group.fault?.type === 'unusable');
  const trial = byPreference(unusable.filter(isSized), inquiry)[0] ?? unusable[0];
  if (!trial) return undefined;
  const { group } = trial;
  const neglect = group.fault?.code as Neglect;
  const [why, remedy] = neglectPhrases(group.fault?.message)[neglect];
  const text = `Group ${group.name} ${isSized(trial) ? 'could add a node that fits' : 'may suit the pod'}, but ${why}.`;
  const aim = neglect === 'NoRange' ? 'supply' : 'mend';
  const setUp = fixOf({ type: 'autoscale-group', aim, text: `for group ${group.name}, ${remedy}` });
  const mayGrow = isSized(trial) && neglect !== 'Paused';
  return scaleUp('NotScaled', text, {
    group,
    isSupplied: true,
    fixes: () => [...(mayGrow ? [growByHand(trial, inquiry)] : []), ...(inquiry.isPresent ? [setUp] : [])],
  });
}

/** A pool in the cloud that its status does not list, though every node that the status counts is accounted for. */
export function undiscovered({ word, trials, suitableStray }: Inquiry): ScaleUp | undefined {
  if (!suitableStray) return undefined;
  const areAllJoined = trials.every(({ group }) => group.nodes.length >= (group.reported?.registered ?? 0));
  // A refusal gives a reason for each group that it has.
  if (!areAllJoined || (trials.length === 0 && word.refusal?.length !== 0)) return undefined;
  const pool = poolPhrase(suitableStray);
  const like = `Another node like ${suitableStray.name} would take the pod`;
  const text =
    trials.length === 0
      ? `${like}, but the autoscaler has found no node group at all.`
      : `${like}, but ${pool ?? 'that node'} is in none of the autoscaler's groups.`;
  const which = pool ?? `the group of ${nodePhrase(suitableStray.name)}`;
  const fix = supplying(
    'autoscale-group',
    `grow ${which} by hand, or have it autoscaled: turn that on for the pool, or give it the tags by which the autoscaler discovers its groups`,
  );
  return scaleUp('NotScaled', text, { isSupplied: true, fixes: () => [fix] });
}
