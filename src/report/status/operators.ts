// Whether the autoscalers, and our own controller, are at work.

import { qualifiedName } from '../../api/identity.ts';
import { OUR_LABELS } from '../../api/well-known.ts';
import { isFresh } from '../../autoscaler/status.ts';
import { autoscalerStatus } from '../../autoscaler/whereabouts.ts';
import { karpenterAilments } from '../../explain/scale-up/karpenter/outage.ts';
import { waitingReason } from '../../explain/useless-nodes/agents.ts';
import { sentences } from '../../explain/wording/phrases.ts';
import type { ControllerLease } from '../../resources/lease.ts';
import type { Pod } from '../../resources/pod.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { formatAgo, MINUTE } from '../../text/time.ts';
import { counted } from '../../text/words.ts';
import type { ReportContext } from '../basis.ts';

export interface OperatorStatus {
  readonly state: 'Running' | 'Down' | 'NotFound';
  readonly summary: string;
}

/** A standby takes over within a lease or so, and a clock may be a little wrong. */
const LEADERLESS_FOR = MINUTE;

const distinct = (words: readonly (string | undefined)[]): string => [...new Set(words)].sort().join('; ');

function clusterAutoscaler({ view, policy, now }: ReportContext): OperatorStatus | undefined {
  const status = autoscalerStatus(view, policy, now);
  if (!status) return undefined;
  const { seenAt, isHalted } = status;
  if (seenAt === undefined)
    return {
      state: 'NotFound',
      summary: `Cluster Autoscaler's status, ${qualifiedName(status)}, does not say when it last ran.`,
    };
  if (!isFresh(seenAt, now))
    return {
      state: 'Down',
      summary: `Cluster Autoscaler seems to be down: it last wrote ${qualifiedName(status)} ${formatAgo(seenAt, now)}.`,
    };
  return isHalted
    ? { state: 'Down', summary: 'Cluster Autoscaler has stopped scaling, because too many nodes are not Ready.' }
    : { state: 'Running', summary: `Cluster Autoscaler is running, and wrote its status ${formatAgo(seenAt, now)}.` };
}

function karpenter(model: ClusterModel): OperatorStatus | undefined {
  const pools = model.view.count('NodePool');
  const pods = karpenterAilments(model);
  if (pods.includes(undefined))
    return { state: 'Running', summary: `Karpenter is running, with ${counted(pools, 'NodePool')}.` };
  if (pods.length > 0 && !model.view.gap('Pod'))
    return { state: 'Down', summary: `Karpenter is down: none of its pods is running (${distinct(pods)}).` };
  const summary = `Karpenter has ${counted(pools, 'NodePool')}. Its pods cannot be seen, as where the cloud runs it.`;
  return pools > 0 ? { state: 'NotFound', summary } : undefined;
}

export function autoscalersOf(context: ReportContext, model: ClusterModel): OperatorStatus {
  const found = [clusterAutoscaler(context), karpenter(model)].filter((one) => one !== undefined);
  const gap = context.view.gap('ConfigMap');
  const none = gap ? `None was found, but ${gap.detail}.` : 'None was found.';
  return {
    state: (['Down', 'Running'] as const).find((state) => found.some((one) => one.state === state)) ?? 'NotFound',
    summary: sentences(...found.map(({ summary }) => summary)) || none,
  };
}

export function controllerPodsIn(model: ClusterModel): Pod[] {
  const isOurs = ({ labels }: Pod): boolean =>
    Object.entries(OUR_LABELS).every(([key, value]) => labels[key] === value);
  const bound = model.podsMatching({ matchLabels: OUR_LABELS }).flatMap(({ pods }) => pods);
  // A Job of ours runs `cleanup`.
  return [...bound, ...[...model.view.unscheduledPods()].filter(isOurs)].filter(({ owner }) => owner?.kind !== 'Job');
}

function ailmentOf(pod: Pod, model: ClusterModel): string | undefined {
  if (pod.nodeName === undefined) return 'Pending, with no node';
  if (!model.nodeInfo(pod.nodeName)?.node.ready) return 'its node is not Ready';
  return waitingReason(pod) ?? (pod.phase === 'Running' ? undefined : pod.phase);
}

export function controllerOf(
  { view, now }: ReportContext,
  model: ClusterModel,
  lease: ControllerLease | undefined,
): OperatorStatus {
  const hasLapsed = lease !== undefined && now >= lease.renewedAt + lease.duration + LEADERLESS_FOR;
  if (lease?.holder && !hasLapsed)
    return {
      state: 'Running',
      summary: `${lease.holder} leads, and renewed ${qualifiedName(lease)} ${formatAgo(lease.renewedAt, now)}.`,
    };
  const troubles = controllerPodsIn(model).map((pod) => ailmentOf(pod, model));
  const well = troubles.filter((one) => one === undefined).length;
  const idle = 'so no orphaned taint is removed';
  if (troubles.length > 0 && well === 0)
    return { state: 'Down', summary: `None of its pods is running (${distinct(troubles)}), ${idle}.` };
  if (hasLapsed)
    return {
      state: 'Down',
      summary: `Nobody leads: ${qualifiedName(lease)} was last renewed ${formatAgo(lease.renewedAt, now)}, ${idle}.`,
    };
  if (well > 0) return { state: 'Running', summary: `${counted(well, 'pod is', 'pods are')} running.` };
  const summary = view.gap('Pod')
    ? 'None was found, but not every pod could be read.'
    : 'None was found. Unless one runs outside the cluster, no orphaned taint is removed.';
  return { state: 'NotFound', summary };
}
