// A node was asked for and did not come, or the autoscaler has stopped asking.

import type { Node } from '../../../resources/node.ts';
import { counted, quotation } from '../../../text/words.ts';
import { isStaying } from '../../departure.ts';
import { describeNodeCommand } from '../../fixes/commands.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { sentences } from '../../wording/phrases.ts';
import { adviceOnCloudError, MEND_JOINING, mending } from '../advice.ts';
import { describeCommand } from '../commands.ts';
import { gistOf, groupNames, timePhrase } from '../phrases.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { askedSince } from './coming.ts';
import { FAILURE_STANDS_FOR, latestFailureOf, standingFailureOf } from './group-failure.ts';
import { unjoinedMachines } from './machines.ts';
import { arrivingIn } from './plan.ts';
import { type Inquiry, isAtMaximum, type Trial } from './trials.ts';
import { refusedFor } from './word.ts';

function mend(text: string, ...commands: readonly string[]): () => Fix[] {
  return () => [mending('mend-scale-up', text, ...commands)];
}

/** GKE's word on the pod, if it is recent. */
function failureOnPod({ word: { failure }, context }: Inquiry): string | undefined {
  const isRecent = failure && context.now - (failure.at ?? 0) < FAILURE_STANDS_FOR;
  return isRecent ? failure.reasons.map(({ clause }) => clause).join(', ') || 'no cause is given' : undefined;
}

/** Before 1.30, only an event on the status has the cloud's error. */
function failed(
  { group }: Trial,
  inquiry: Inquiry,
  outlook = 'The autoscaler tries again within 30 minutes.',
): ScaleUp {
  const { code = '', message = '' } = group.fault?.type === 'backoff' ? group.fault : {};
  const said = message || latestFailureOf(group, inquiry)?.error || code;
  const onPod = failureOnPod(inquiry) ?? '';
  const words = [onPod, gistOf(said)].filter(Boolean);
  const error = `${code} ${onPod} ${said}`.trim();
  const isTimeout = /^timeout\b|failed to register/.test(error);
  const text = sentences(
    words.length > 0
      ? `The scale-up of group ${group.name} failed: ${quotation(words.join(': '))}.`
      : `The scale-up of group ${group.name} failed, and only the autoscaler's log has the cause.`,
    outlook,
  );
  const advice = words.length > 0 ? adviceOnCloudError(error) : "read the cause in the autoscaler's log, and mend that";
  return scaleUp(isTimeout ? 'NeverJoined' : 'CloudError', text, {
    group,
    fixes: mend(isTimeout ? MEND_JOINING : advice),
  });
}

function groupFailure(trial: Trial, inquiry: Inquiry): ScaleUp | undefined {
  if (trial.group.fault?.type === 'backoff') return failed(trial, inquiry);
  const failure = standingFailureOf(trial.group, inquiry);
  if (!failure) return undefined;
  const retry = arrivingIn(trial.group, inquiry) > 0 ? ', and the autoscaler is trying again' : '';
  return failed(trial, inquiry, `That was at ${timePhrase(failure.at)}${retry}.`);
}

/** A node that came for the pod and is of no use holds the place of one that would be. */
function neverReady(trial: Trial, inquiry: Inquiry): ScaleUp | undefined {
  const { group } = trial;
  const { pod, context, settings } = inquiry;
  const cameInVain = ({ ready, createdAt = 0 }: Node): boolean =>
    !ready &&
    createdAt >= (pod.unscheduled.createdAt ?? context.now) &&
    context.now - createdAt > settings.provisionTime;
  const node = group.nodes.find((one) => cameInVain(one) && isStaying(one, context));
  if (!node) return undefined;
  const text = sentences(
    `Node ${node.name} of group ${group.name} joined at ${timePhrase(node.createdAt ?? 0)}, and is not Ready.`,
    isAtMaximum(trial) && `It counts towards the group's maximum of ${group.size.max}.`,
  );
  const describe = describeNodeCommand(node.name);
  const fixes = mend(`find out why node ${node.name} is not Ready, and mend or replace it`, describe);
  return scaleUp('NeverJoined', text, { group, fixes });
}

function machineTrouble({ group }: Trial, { context, settings }: Inquiry): ScaleUp | undefined {
  const isLate = (since = context.now): boolean => context.now - since > settings.provisionTime;
  const stuck = unjoinedMachines(group, context).filter(
    ({ hasFailed, isRefused, since }) => hasFailed || isRefused || isLate(since),
  );
  const machine = stuck.find(({ problem }) => problem) ?? stuck[0];
  if (!machine || !group.object) return undefined;
  const { name, phase, hasFailed, since, problem } = machine;
  const fate = hasFailed
    ? 'has failed'
    : `${since === undefined ? '' : `was made at ${timePhrase(since)} and `}${isLate(since) ? 'never became a node' : 'is failing'}`;
  const stage = phase && !hasFailed ? ` (it is ${phase})` : '';
  const text = sentences(
    `Machine ${name} of group ${group.name} ${fate}${problem ? `: ${quotation(gistOf(problem))}` : stage}.`,
    stuck.length > 1 &&
      `${counted(stuck.length - 1, 'more Machine')} of the group ${stuck.length > 2 ? 'are' : 'is'} stuck too.`,
  );
  const { resource, namespace } = group.object;
  const advice = problem ? adviceOnCloudError(problem) : MEND_JOINING;
  const fixes = mend(
    hasFailed ? `${advice}; then delete the failed Machine, which is never tried again` : advice,
    describeCommand(resource.replace(/^\w+/, 'machines'), name, namespace),
  );
  return scaleUp(problem ? 'CloudError' : 'NeverJoined', text, { group, fixes });
}

function overdue(trial: Trial, inquiry: Inquiry): ScaleUp | undefined {
  const { group } = trial;
  const since = askedSince(trial, inquiry);
  const isLate = since !== undefined && inquiry.context.now - since > inquiry.settings.provisionTime;
  if (!isLate && !group.reported?.overdue) return undefined;
  const text = `A node of group ${group.name} was asked for${isLate ? ` at ${timePhrase(since)}` : ''}, and has not joined in the time that is allowed.`;
  return scaleUp('NeverJoined', text, { group, fixes: mend(MEND_JOINING) });
}

function unhealthy({ group }: Trial): ScaleUp | undefined {
  if (group.fault?.type !== 'unhealthy') return undefined;
  const text = `Too many machines of group ${group.name} are not Ready or have not joined, so the autoscaler has stopped growing it.`;
  return scaleUp('Unhealthy', text, {
    group,
    fixes: mend(`mend or remove the broken machines of group ${group.name}`),
  });
}

export function troubleOf(trial: Trial, inquiry: Inquiry): ScaleUp | undefined {
  // A Machine's error is the cloud's own, where the status only says that it timed out.
  return (
    machineTrouble(trial, inquiry) ??
    groupFailure(trial, inquiry) ??
    unhealthy(trial) ??
    overdue(trial, inquiry) ??
    neverReady(trial, inquiry)
  );
}

/** It outweighs a later request for the same group, which is only the next try. */
export function failedForPod(inquiry: Inquiry): ScaleUp | undefined {
  const { own, word } = inquiry;
  const error = failureOnPod(inquiry);
  if (!error) return undefined;
  const [last] = word.requests;
  const isNewGroup =
    last &&
    (last.event.firstAt ?? 0) > (word.failure?.at ?? 0) &&
    word.requests.every((one) => one === last || one.name !== last.name);
  if (isNewGroup && word.requests.length > 1) return undefined;
  const paused = own.find(({ group }) => group.fault?.type === 'backoff');
  if (paused) return failed(paused, inquiry);
  const group = last && own[0]?.group;
  const text = `The scale-up${group ? ` of group ${group.name}` : ''} failed: ${quotation(error)}.`;
  return scaleUp('CloudError', text, { group, fixes: mend(adviceOnCloudError(error)) });
}

export function halted({ status }: Inquiry): ScaleUp | undefined {
  if (!status?.isHalted) return undefined;
  const text = 'So many nodes are not Ready that the autoscaler has stopped adding any.';
  return scaleUp('Unhealthy', text, {
    fixes: mend('mend or remove the nodes that are not Ready', 'kubectl get nodes'),
  });
}

/** The autoscaler passes over a group in back-off without trying the pod, so the pod may be meant for another. */
export function unseenTrouble(inquiry: Inquiry): ScaleUp | undefined {
  const { unseen, trials, word } = inquiry;
  const said = refusedFor(word, 'Backoff');
  const [paused, ...others] = unseen.filter(({ group }) => group.fault?.type === 'backoff');
  if (paused && (said || !word.refusal)) {
    const doubt = sentences(
      others.length > 0 && `So did that of ${groupNames(others)}.`,
      !paused.isNamed &&
        `What ${others.length > 0 ? 'their' : 'its'} nodes would offer cannot be seen, and no other group takes the pod.`,
    );
    return { ...failed(paused, inquiry, doubt || undefined), isSupplied: paused.isNamed };
  }
  if (!said || trials.length > 0) return undefined;
  const text =
    'The autoscaler adds no node: it says that a scale-up has failed. Without its status, the cause cannot be told.';
  return scaleUp('CloudError', text, {
    fixes: mend("read the cause in the autoscaler's status or log, and mend that"),
    isSupplied: false,
  });
}
