// Whether Karpenter is at work. It publishes no status, so only its pods and its silence tell.

import { isKarpenter, OWN_LABEL } from '../../../groups/karpenter/own-pods.ts';
import type { ClusterModel } from '../../../scheduler/model.ts';
import { shellCommand } from '../../../text/shell.ts';
import { MINUTE } from '../../../text/time.ts';
import { eventsOf } from '../../events.ts';
import { waitingReason } from '../../useless-nodes/agents.ts';
import { mending } from '../advice.ts';
import { timePhrase } from '../phrases.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { knownPools } from './pools.ts';
import type { Word } from './word.ts';

const [KEY, VALUE] = OWN_LABEL;
const LONG_SILENCE = 15 * MINUTE;

const MEND_KARPENTER = mending(
  'mend-autoscaler',
  'get Karpenter running again: look at its pods and their logs',
  shellCommand('kubectl', 'get', 'pods', '-A', '-l', `${KEY}=${VALUE}`),
);

/** What ails each of its pods, which is undefined for one that runs. A managed Karpenter has none. */
export function karpenterAilments(model: ClusterModel): readonly (string | undefined)[] {
  return model.derive("Karpenter's pods", () => [
    ...model
      .podsMatching({ matchLabels: { [KEY]: VALUE } })
      .flatMap(({ info, pods }) =>
        pods.filter(isKarpenter).map((pod) => (info.node.ready ? waitingReason(pod) : 'its node is not Ready')),
      ),
    ...[...model.view.unscheduledPods()].filter(isKarpenter).map(() => 'Pending, with no node'),
  ]);
}

function down(text: string): ScaleUp {
  return scaleUp('Silent', text, { isSupplied: true, fixes: () => [MEND_KARPENTER] });
}

export function podsDown({ context }: Situation): ScaleUp | undefined {
  const all = karpenterAilments(context.model);
  if (all.length === 0 || all.includes(undefined) || context.view.gap('Pod')) return undefined;
  return down(`Karpenter is down: none of its pods is running (${[...new Set(all)].sort().join('; ')}).`);
}

/** For a pod that some pool allows, on which Karpenter always has something to say. */
export function silence(situation: Situation, { at, isFresh }: Word): ScaleUp | undefined {
  const { pod, context } = situation;
  const since = at ?? pod.unscheduled.refusal?.at;
  if (isFresh || since === undefined || context.now < since + LONG_SILENCE) return undefined;
  // Where none of the pod's events can be seen, Karpenter's are not missing.
  if (eventsOf(pod, context).length === 0 || karpenterAilments(context.model).includes(undefined)) return undefined;
  const isRecent = ({ createdAt = 0 }: { readonly createdAt?: number }): boolean =>
    context.now < createdAt + LONG_SILENCE;
  const isActive = context.model.derive('Karpenter has launched lately', () =>
    knownPools(context.model).some(({ group }) => group.inFlight.some(isRecent) || group.nodes.some(isRecent)),
  );
  return isActive
    ? undefined
    : down(
        `Karpenter seems to be down: it has said nothing of the pod since ${timePhrase(since)}, and has launched nothing lately.`,
      );
}
