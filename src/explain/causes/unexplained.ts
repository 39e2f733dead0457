// We see no obstacle, or too few of the nodes. The cause is then the scheduler's, if it gives one that we do not see.

import type { DecodedMessage, Reason } from '../../messages/message.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import type { Facts } from '../context.ts';
import { decodedRefusalOf } from '../events.ts';
import type { Fit } from '../fit.ts';
import { sentences } from '../wording/phrases.ts';
import type { Finding } from './cause.ts';
import { fitsPhrase } from './schedulable.ts';

const MAX_REASONS = 3;
const POOL_REASONS: readonly Reason['code'][] = ['NodeAffinity', 'NodeName', 'UntoleratedTaint', 'NodeUnschedulable'];

/** The decoder's released output has no code for declared features, or for storage capacity. */
function codeOf({ code, detail }: Reason): Reason['code'] {
  if (detail === 'StorageCapacity') return 'VolumeCapacity';
  return detail === 'NodeDeclaredFeatures' ? 'NodeFeatures' : code;
}

/** Of the reasons that count nodes which we do not, the commonest on the nodes that the pod is meant for. */
function unseenReason({ reasons }: DecodedMessage, { nodes }: Fit): Reason | undefined {
  const isOfPool = ({ code }: Reason): number => Number(POOL_REASONS.includes(code));
  const surplusOf = (reason: Reason): number =>
    (reason.count ?? nodes.size + 1) -
    nodes.where(({ blockers }) => blockers.some((one) => one.code === codeOf(reason))).size;
  return reasons
    .map((reason) => ({ reason, surplus: surplusOf(reason) }))
    .filter(({ surplus }) => surplus > 0)
    .sort((a, b) => isOfPool(a.reason) - isOfPool(b.reason) || b.surplus - a.surplus)[0]?.reason;
}

function summary({ fit, context, nominatedNode }: Facts, reasons: readonly Reason[], unseen?: Reason): string {
  if (nominatedNode !== undefined) return fit.fits.size > 0 ? `It already fits on ${fitsPhrase(fit)}.` : '';
  const hidden = context.view.gap('Node') ?? context.view.gap('Pod');
  if (fit.fits.size === 0)
    return sentences(
      `The nodes cannot ${fit.nodes.size > 0 ? 'all ' : ''}be checked: ${hidden?.detail}.`,
      reasons.length > 0 ? "This is the scheduler's own account." : 'The scheduler has given no reason.',
      ...reasons.map(({ text }) => text),
    );
  const words = (unseen ? [unseen] : reasons.slice(0, MAX_REASONS)).map(({ text }) => text);
  const ours = `By the checks made here it would fit on ${fitsPhrase(fit)}`;
  const doubt = hidden
    ? `${ours}, but not all could be checked: ${hidden.detail}.`
    : `${ours}, so that reason is either not checked here, or has changed since.`;
  const retry = `${ours}, which that message does not account for. If the cluster has just changed, the scheduler will soon try again.`;
  return sentences(
    `The scheduler has refused the pod${words.length > 0 ? '' : ', in a message that gives no reason'}.`,
    ...words,
    unseen ? doubt : retry,
  );
}

export function unexplained(pod: UnscheduledPod, fit: Fit): Finding {
  const message = decodedRefusalOf(pod);
  const reason = message && unseenReason(message, fit);
  const code = reason ? codeOf(reason) : 'Other';
  return {
    type: 'unseen',
    cause: () =>
      code === 'Other' || code === 'NodeNotReady' || code === 'CreationRefused' || code === 'NodePressure'
        ? 'Unexplained'
        : code,
    summary: (facts) => summary(facts, message?.reasons ?? [], reason),
    concealed: () =>
      "The scheduler refused the pod for a reason that could not be confirmed here. See the pod's FailedScheduling event.",
  };
}
