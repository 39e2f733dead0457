// What others have said about a pod.

import type { Identity } from '../api/identity.ts';
import { scaleUpSettings } from '../autoscaler/settings.ts';
import type { ClusterView } from '../cluster/view.ts';
import { type DecodedMessage, decodeMessage } from '../messages/index.ts';
import type { ClusterEvent } from '../resources/event.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { DiagnosisContext } from './context.ts';

export interface AutoscalerWord {
  readonly event: ClusterEvent;
  readonly message: DecodedMessage;
  /** A node was asked for, recently enough that it may still come. */
  readonly nodeOnItsWay: boolean;
}

export function isAbout({ about }: ClusterEvent, uid: string): boolean {
  return about.uid === uid || about.uid === '' || uid === '';
}

export function newestFirst(events: readonly ClusterEvent[]): ClusterEvent[] {
  return events.toSorted((a, b) => (b.at ?? 0) - (a.at ?? 0));
}

/** Newest first. A StatefulSet reuses its pods' names, so an earlier namesake's are left out. */
export function eventsOf(
  { name, namespace, uid }: Identity,
  context: Pick<DiagnosisContext, 'view' | 'background'>,
): ClusterEvent[] {
  const events = [context.view, context.background].flatMap((view) => view.eventsAbout('Pod', name, namespace));
  return newestFirst(events.filter((event) => isAbout(event, uid)));
}

/** Newest first. A claim that was made again does not inherit its namesake's. */
export function claimEvents({ name, namespace, uid }: Identity, background: ClusterView): ClusterEvent[] {
  const events = background.eventsAbout('PersistentVolumeClaim', name, namespace);
  return newestFirst(events.filter((event) => isAbout(event, uid)));
}

export function latestClaimEvent(
  name: string,
  namespace: string,
  { background }: DiagnosisContext,
): ClusterEvent | undefined {
  const events = claimEvents({ name, namespace, uid: '' }, background);
  // "Waiting for a volume to be created" repeats for ever, and would hide the failure.
  return events.find(({ reason }) => reason.includes('Failed')) ?? events[0];
}

function isAboutScaleUp({ source, reason }: ClusterEvent): boolean {
  return source === 'karpenter'
    ? reason === 'Nominated' || reason === 'FailedScheduling'
    : ['TriggeredScaleUp', 'NotTriggerScaleUp', 'FailedScaleUp'].includes(reason);
}

export function autoscalerWord(pod: UnscheduledPod, context: DiagnosisContext): AutoscalerWord | undefined {
  const event = eventsOf(pod, context).find(isAboutScaleUp);
  if (!event) return undefined;
  const message = decodeMessage(event.message);
  const asked = event.reason === 'TriggeredScaleUp' || message.incoming.some(({ kind }) => kind === 'nodeClaim');
  const { view, policy, now } = context;
  return { event, message, nodeOnItsWay: asked && now < (event.at ?? 0) + scaleUpSettings(view, policy).provisionTime };
}

/** What the scheduler last said. A gate's condition is the API server's, and lingers after the gate is lifted. */
export function refusalOf({ unscheduled: { refusal } }: UnscheduledPod): string | undefined {
  return refusal?.reason === 'SchedulingGated' ? undefined : refusal?.message;
}

export function decodedRefusalOf(pod: UnscheduledPod): DecodedMessage | undefined {
  const refusal = refusalOf(pod);
  return refusal === undefined ? undefined : decodeMessage(refusal);
}
