// The containers of a pod that the kubelet has not started, and why.

import { at, fields, rewritten, type ValueOf } from '../api/schema/fields.ts';
import { text } from '../api/schema/scalars.ts';
import { shared } from '../api/shared-values.ts';
import { withoutCredentials } from '../text/credentials.ts';
import { truncated } from '../text/words.ts';

export interface WaitingContainer {
  readonly name: string;
  readonly reason: string;
  /** Only where it tells what the kubelet's warning does, and so outlasts that. */
  readonly message?: string;
  /** Only for one that keeps exiting, and was last killed for its memory. */
  readonly isOutOfMemory?: true;
}

/** Any other message may quote a command line. */
const IS_QUOTED = /^(ErrImage\w+|ImagePullBackOff|InvalidImageName|CreateContainerConfigError)$/;
const LONGEST_MESSAGE = 1000;

const wait = fields({ reason: at(1, text), message: at(2, text) });

function withoutSecrets({ reason = '', message }: ValueOf<typeof wait> = {}): Omit<WaitingContainer, 'name'> {
  return message && IS_QUOTED.test(reason)
    ? { reason, message: withoutCredentials(truncated(message, LONGEST_MESSAGE)) }
    : { reason };
}

export const containerState = fields({
  waiting: at(
    1,
    rewritten(wait, (one) => one && withoutSecrets(one)),
  ),
});

export const lastContainerState = fields({ terminated: at(3, fields({ reason: at(3, text) })) });

interface ContainerStatus {
  readonly name?: string;
  readonly state?: ValueOf<typeof containerState>;
  readonly lastState?: ValueOf<typeof lastContainerState>;
}

export function waitingAmong(statuses: readonly ContainerStatus[]): readonly WaitingContainer[] | undefined {
  const waiting = statuses.flatMap(({ name = '', state, lastState }): WaitingContainer | [] => {
    if (!state?.waiting) return [];
    const isOutOfMemory = state.waiting.reason === 'CrashLoopBackOff' && lastState?.terminated?.reason === 'OOMKilled';
    return { name, ...withoutSecrets(state.waiting), ...(isOutOfMemory && { isOutOfMemory }) };
  });
  return waiting.length > 0 ? shared(waiting) : undefined;
}
