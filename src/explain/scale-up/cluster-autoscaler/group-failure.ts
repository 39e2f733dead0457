// The failures of a group that the autoscaler records as events on its status.

import type { NodeGroup } from '../../../groups/group.ts';
import { decodeMessage } from '../../../messages/index.ts';
import { MINUTE } from '../../../text/time.ts';
import { newestFirst } from '../../events.ts';
import type { Inquiry } from './trials.ts';

interface GroupFailure {
  readonly at: number;
  readonly error: string;
}

/** The longest back-off, and time for the try that follows it. */
export const FAILURE_STANDS_FOR = 35 * MINUTE;
const FAILURE_EVENTS = ['FailedToScaleUpGroup', 'ScaleUpFailed', 'ScaleUpTimedOut'];

export function latestFailureOf({ id }: NodeGroup, { status, context }: Inquiry): GroupFailure | undefined {
  const events = status ? context.view.eventsAbout('ConfigMap', status.name, status.namespace) : [];
  const namesGroup = (message: string): boolean => [':', ' '].some((end) => message.includes(`group ${id}${end}`));
  const latest = newestFirst(events).find(
    ({ reason, message }) => FAILURE_EVENTS.includes(reason) && namesGroup(message),
  );
  return latest && { at: latest.at ?? 0, error: decodeMessage(latest.message).reasons[0]?.clause ?? latest.message };
}

/** The status shows a failure only during the back-off. It stands through the next try, until a node has come. */
export function standingFailureOf(group: NodeGroup, inquiry: Inquiry): GroupFailure | undefined {
  const failure = latestFailureOf(group, inquiry);
  if (!failure || inquiry.context.now - failure.at > FAILURE_STANDS_FOR) return undefined;
  const mayHaveGrown =
    group.nodes.length < group.size.current
      ? (inquiry.pod.unscheduled.createdAt ?? 0) > failure.at
      : group.nodes.some(({ createdAt = 0 }) => createdAt > failure.at);
  return mayHaveGrown ? undefined : failure;
}
