// The answer: what someone must act on first, and then the rest.

import { wordingOf } from '../causes/index.ts';
import { awaitsPreemption, describeNomination } from '../causes/nominated.ts';
import { type Diagnosis, oncePerLikeness } from '../diagnose.ts';
import { laterFinding } from '../finding.ts';
import { aimOf } from '../fixes/remedy.ts';
import { type ScaleUpReason, type ScaleUpState, stateOf } from '../scale-up/scale-up.ts';
import { describeUnwell } from '../scale-up/unwell.ts';
import { sentences } from './phrases.ts';

/** They name no group, since a group's name is a label of its nodes. */
const CONCEALED: Readonly<Record<ScaleUpState, string | undefined>> = {
  Coming: 'A new node is on its way for the pod.',
  AtLimit: 'The autoscaler is at a limit, and adds no node.',
  Failing: 'The autoscaler fails to get a new node.',
  NoGroupFits: 'The autoscaler has no new node to offer that would take the pod.',
  Withheld: 'The autoscaler adds no node, because it counts on one that is closed to the pod.',
  Ignored: 'The autoscaler ignores the pod.',
  AutoscalerDown: 'The autoscaler seems to be down.',
  Unknown: undefined,
};

/** These say little that the reader did not know, or nothing that calls for action. */
const ASIDES: readonly ScaleUpReason[] = ['Unseen', 'Catalogue', 'DaemonPod', 'NotRefused'];

/** A node that is there, a slip and the pod's own trouble come before any node that might come. */
function leads({ finding, onNodes, fit, fixes: [fix], scaleUp }: Diagnosis): boolean {
  if (!scaleUp || ASIDES.includes(scaleUp.reason)) return false;
  if (!scaleUp.hasAutoscaler && scaleUp.reason === 'NotScaled') return false;
  if (fix && aimOf(fix) === 'correct-slip' && !scaleUp.group) return false;
  return finding === onNodes ? !onNodes.isMendable && onNodes.blocker !== undefined : fit.nodes.size === 0;
}

function withScaleUp(diagnosis: Diagnosis, found: string, growth: string | undefined): string {
  return leads(diagnosis) ? sentences(growth, found) : sentences(found, growth);
}

export const summaryOf = oncePerLikeness((diagnosis): string => {
  const { finding, scaleUp } = diagnosis;
  const found = sentences(
    finding.summary(wordingOf(diagnosis, true)),
    laterFinding(diagnosis) && 'Even without that, no node would take it at present.',
  );
  if (awaitsPreemption(diagnosis)) return sentences(describeNomination(diagnosis.nominatedNode, false), found);
  return withScaleUp(diagnosis, sentences(describeUnwell(diagnosis), found), scaleUp?.text);
});

/** For a policy with revealNodeDetails off. */
export const concealedSummaryOf = oncePerLikeness((diagnosis): string => {
  const { finding, scaleUp } = diagnosis;
  if (awaitsPreemption(diagnosis)) return describeNomination(diagnosis.nominatedNode, true);
  const growth = scaleUp?.hasAutoscaler ? CONCEALED[stateOf(scaleUp)] : undefined;
  return withScaleUp(diagnosis, finding.concealed(diagnosis), growth);
});
