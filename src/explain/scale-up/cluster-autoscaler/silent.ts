// The autoscaler does nothing for the pod: it ignores it, it is down, or it counts on a node that is of no use.

import { memoized } from '../../../api/memoized.ts';
import { AUTOSCALER, HARD_TAINT } from '../../../api/well-known.ts';
import { CLUSTER_AUTOSCALER_NAME } from '../../../autoscaler/settings.ts';
import { isFresh } from '../../../autoscaler/status.ts';
import { statusConfigMaps, traceIn } from '../../../autoscaler/whereabouts.ts';
import { findTaint, type Node } from '../../../resources/node.ts';
import { shellCommand } from '../../../text/shell.ts';
import { formatDuration, latest, MINUTE, SECOND } from '../../../text/time.ts';
import { listed } from '../../../text/words.ts';
import { orphanOn } from '../../departure.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { sentences } from '../../wording/phrases.ts';
import { groupNames, timePhrase } from '../phrases.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { growByHand } from './by-hand.ts';
import { waitingSince } from './coming.ts';
import { byPreference } from './plan.ts';
import { canGrow, type Inquiry, isAtMaximum, type Trial } from './trials.ts';

/** Two of its loops. */
const TIME_TO_NOTICE = 20 * SECOND;
/** It repeats an event on a pod every five minutes. */
const EVENT_SHOWS_LIFE_FOR = 6 * MINUTE;

function raisePriority(cutoff: number): Remedy {
  return {
    type: 'raise-priority',
    aim: 'change-intent',
    text: `give the pod a priority class of ${cutoff} or more`,
    provisos: ['it is not meant to run only on spare room'],
    discreet: true,
    isOwners: true,
  };
}

export function ignored({ pod, settings, context, word }: Inquiry): ScaleUp | undefined {
  const { spec, createdAt, scaleUpDelay = 0 } = pod.unscheduled;
  // Where its flags cannot be seen, the cutoff may be lower than the default.
  if (word.latest) return undefined;
  if (spec.priority !== undefined && spec.priority < settings.expendableBelow)
    return scaleUp(
      'LowPriority',
      `The autoscaler adds no node for this pod: its priority of ${spec.priority} is below the cutoff of ${settings.expendableBelow}.`,
      { fixes: () => [fixOf(raisePriority(settings.expendableBelow))] },
    );
  const delay = Math.max(settings.newPodDelay, scaleUpDelay);
  if (createdAt === undefined || delay === 0 || context.now > createdAt + delay) return undefined;
  return scaleUp('TooYoung', `The autoscaler is set to ignore the pod for its first ${formatDuration(delay)}.`);
}

/** A pod that has no node has no log. */
function readLog({ context: { view }, status }: Inquiry): string[] {
  const [pod] = [...view.autoscalerPods()].filter(({ namespace }) => !status || namespace === status.namespace);
  if (!pod) return [];
  if (pod.nodeName === undefined) return [shellCommand('taintwarden', 'explain', `${pod.namespace}/${pod.name}`)];
  return [shellCommand('kubectl', 'logs', `pod/${pod.name}`, '-n', pod.namespace, '--tail=100')];
}

/** It writes this status as it starts, and another only once it has reached the cloud and looked at the nodes. */
function isInitializing({ status, context: { view, policy } }: Inquiry): boolean {
  return (
    !status &&
    statusConfigMaps(view, policy).some(
      ({ namespace, status = '' }) => /\bInitializing\b/.test(status) && traceIn(namespace, view, policy),
    )
  );
}

function ailmentOf(inquiry: Inquiry): string | undefined {
  const pods = [...inquiry.context.view.autoscalerPods()];
  const [pod] = pods;
  if (pod && pods.every(({ phase, waiting }) => phase !== 'Running' || waiting)) {
    const reason = pod.waiting?.[0]?.reason;
    return `is down (its pod is ${reason ? `in ${reason}` : pod.phase})`;
  }
  if (isInitializing(inquiry)) return 'has not got past its start (its status says Initializing)';
  return inquiry.status?.seenAt === undefined ? undefined : 'seems to be down';
}

/** A managed autoscaler may leave its status alone for hours while nothing happens, but never while a pod waits. */
export function down(inquiry: Inquiry): ScaleUp | undefined {
  const { status, word, context } = inquiry;
  const { view, model, now } = context;
  if (isFresh(status?.seenAt, now) || now - waitingSince(inquiry) < MINUTE) return undefined;
  const eventAt = model.derive("the autoscaler's latest event", () =>
    [...view.list('Event')].reduce<number | undefined>(
      (at, one) => (one.source === AUTOSCALER ? latest(at, one.at) : at),
      undefined,
    ),
  );
  const lastSign = latest(status?.seenAt, eventAt, word.latest?.at);
  // The status is known to be stale by now, so it shows life only if a wrong clock has dated it ahead.
  const showsLifeFor = lastSign === status?.seenAt ? 0 : EVENT_SHOWS_LIFE_FOR;
  if (lastSign !== undefined && now - lastSign < showsLifeFor) return undefined;
  const ailment = ailmentOf(inquiry);
  if (!ailment) return undefined;
  const text = sentences(
    `Cluster Autoscaler ${ailment}, so no node is added.`,
    lastSign !== undefined && `Its last sign of life was at ${timePhrase(lastSign)}.`,
  );
  const remedy = {
    type: 'start-autoscaler',
    aim: 'mend',
    text: 'find out what ails Cluster Autoscaler, and get it running',
    discreet: true,
    commands: () => readLog(inquiry),
  } as const;
  const [open] = byPreference(inquiry.own.filter(canGrow), inquiry);
  return scaleUp('Silent', text, {
    group: (open ?? inquiry.own[0])?.group,
    fixes: () => [fixOf(remedy), ...(open ? [growByHand(open, inquiry)] : [])],
    isSupplied: inquiry.own.length > 0,
  });
}

function seeScaleDownThrough(nodes: string, group: string): Remedy {
  return {
    type: 'end-scale-down',
    aim: 'mend',
    text: `let the scale-down of ${nodes} end, and if it stalls, find out what holds up the drain. Until then group ${group} is at its maximum`,
  };
}

const taintedAmong = memoized((nodes: readonly Node[]) => nodes.filter((node) => findTaint(node, HARD_TAINT)));

/** Before 1.36 it counts a node with its own taint as one that is on its way, and then says nothing of the pod. */
export function withheld(inquiry: Inquiry): ScaleUp | undefined {
  const { own, word, context } = inquiry;
  const isSilent = !word.latest && !context.view.gap('Event') && context.now - waitingSince(inquiry) >= TIME_TO_NOTICE;
  if (!isSilent) return undefined;
  for (const trial of own) {
    const { group } = trial;
    const tainted = taintedAmong(group.nodes);
    // Once the cloud has accepted a delete, the target no longer counts that node.
    if (tainted.length === 0 || group.size.target <= group.size.current - tainted.length || group.fault) continue;
    const names = listed(
      tainted.map(({ name }) => name),
      2,
    );
    const text = `The autoscaler withholds a new node: it counts the tainted ${names} of group ${group.name} as a node on its way, and so adds none and says nothing.`;
    const isLeaving = tainted.every((node) => !orphanOn(node, HARD_TAINT, context));
    const atMaximum = isLeaving ? [fixOf(seeScaleDownThrough(names, group.name))] : [];
    return scaleUp('TaintedNode', text, {
      group,
      fixes: () => (isAtMaximum(trial) ? atMaximum : [growByHand(trial, inquiry)]),
    });
  }
  return undefined;
}

function createAutoscaler(isUnseen: boolean): Remedy {
  const create = `create a ClusterAutoscaler named ${CLUSTER_AUTOSCALER_NAME}`;
  return {
    type: 'start-autoscaler',
    aim: 'mend',
    text: isUnseen ? `${create} if there is none, or else read the autoscaler's log` : create,
    discreet: true,
    commands: () => (isUnseen ? ['kubectl get clusterautoscalers.autoscaling.openshift.io'] : []),
  };
}

/** For a pod that some groups can grow for, by all that can be seen. */
export function unanswered(inquiry: Inquiry, open: readonly Trial[]): ScaleUp {
  const { word, status, context } = inquiry;
  const [lead] = open as [Trial];
  const isUnlisted = status && isFresh(status.seenAt, context.now) && open.every(({ group }) => !group.reported);
  const isUnseen = context.view.gap('ClusterAutoscaler') !== undefined;
  const isUnconfigured =
    lead.group.scalable?.isOpenShift &&
    !status &&
    !word.latest &&
    [...context.view.autoscalerPods()].length === 0 &&
    context.view.count('MachineAutoscaler') > 0 &&
    context.view.count('ClusterAutoscaler') === 0;
  const why = word.refusal
    ? 'the autoscaler has refused to ask for one'
    : context.view.gap('Event')
      ? "the autoscaler's events cannot be seen"
      : `the autoscaler has not asked for ${word.requests.length > 0 ? 'another' : 'one'}`;
  const text = sentences(
    `Group ${groupNames(open, 2, 'or')} could add a node that fits, but ${why}.`,
    isUnlisted && 'Its status does not list that group.',
    isUnconfigured &&
      (isUnseen
        ? 'Nothing shows that it runs: OpenShift starts it only for a ClusterAutoscaler, and whether one exists cannot be seen.'
        : 'There is no ClusterAutoscaler, and OpenShift runs no autoscaler without one.'),
  );
  const look = {
    type: 'read-autoscaler-log',
    aim: 'mend',
    text: "find out from the autoscaler's log why it does not ask",
    discreet: true,
    commands: () => readLog(inquiry),
  } as const;
  return scaleUp('Unanswered', text, {
    group: lead.group,
    isSupplied: true,
    fixes: () => [fixOf(isUnconfigured ? createAutoscaler(isUnseen) : look), growByHand(lead, inquiry)],
  });
}
