// Why Cluster Autoscaler has added no node. The order of each chain is the order of precedence.

import type { ScaleUp, Situation } from '../scale-up.ts';
import { expected, requested } from './coming.ts';
import { failedForPod, halted, troubleOf, unseenTrouble } from './failing.ts';
import { groupLines } from './lacks.ts';
import { clusterLimit, groupLimit, unseenGroupLimit } from './limits.ts';
import { manyZones } from './many-zones.ts';
import { noFit } from './no-fit.ts';
import { isSized, neglected } from './not-scaled.ts';
import { down, ignored, unanswered, withheld } from './silent.ts';
import { staleTemplate, unpublishedStorage } from './stale-template.ts';
import { canGrow, type Inquiry, inquiryInto, type Trial } from './trials.ts';

/** A failing group is to be mended first, but raising a full one would do as well. */
function ownTrouble(inquiry: Inquiry, trials: readonly Trial[]): ScaleUp | undefined {
  const trouble = trials.map((trial) => troubleOf(trial, inquiry)).find(Boolean);
  const full = trouble && groupLimit(inquiry);
  return full && full.group !== trouble.group
    ? { ...trouble, fixes: () => [...trouble.fixes(), ...full.fixes()] }
    : trouble;
}

function answer(inquiry: Inquiry, open: readonly Trial[]): ScaleUp {
  const { own } = inquiry;
  const underWay =
    ignored(inquiry) ??
    down(inquiry) ??
    halted(inquiry) ??
    failedForPod(inquiry) ??
    requested(inquiry) ??
    withheld(inquiry);
  if (underWay) return underWay;
  const well = open.filter((trial) => !troubleOf(trial, inquiry));
  const [lead] = well;
  if (lead)
    return (
      clusterLimit(inquiry) ??
      unpublishedStorage(inquiry, lead) ??
      expected(inquiry, well) ??
      (inquiry.word.refusal && manyZones(inquiry, [lead])) ??
      staleTemplate(inquiry, lead) ??
      ownTrouble(inquiry, own) ??
      unanswered(inquiry, well)
    );
  return (
    ownTrouble(inquiry, own) ??
    clusterLimit(inquiry) ??
    groupLimit(inquiry) ??
    neglected(inquiry) ??
    unseenTrouble(inquiry) ??
    unseenGroupLimit(inquiry) ??
    noFit(inquiry)
  );
}

/** Undefined where nothing shows that the cluster has one. */
export function clusterAutoscalerScaleUp(situation: Situation): ScaleUp | undefined {
  const inquiry = inquiryInto(situation);
  if (!inquiry.isPresent && !inquiry.word.latest) return undefined;
  const open = inquiry.own.filter(canGrow);
  const found = answer(inquiry, open);
  // A status that was left behind when Karpenter took over is no sign of a fault.
  if (found.reason === 'Silent' && inquiry.own.length === 0 && situation.context.view.count('NodePool') > 0)
    return undefined;
  const mayGrow = ['Requested', 'Expected', 'Unanswered', 'Silent'].includes(found.reason);
  return { ...found, candidates: mayGrow ? open.map(({ group }) => group) : [], evidence: () => groupLines(inquiry) };
}

/** For a cluster with MachineSets or the like, and no autoscaler. */
export function scaleUpByHand(situation: Situation): ScaleUp | undefined {
  const whole = inquiryInto(situation);
  const inquiry = { ...whole, own: whole.own.filter(isSized) };
  const found = requested(inquiry) ?? ownTrouble(inquiry, inquiry.own) ?? neglected(inquiry);
  return found && { ...found, hasAutoscaler: false };
}
