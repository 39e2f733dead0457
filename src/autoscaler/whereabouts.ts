// Finds the autoscaler's status, in whichever namespace it is kept.

import { memoized } from '../api/memoized.ts';
import { AUTOSCALER } from '../api/well-known.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import type { StatusConfigMap } from '../resources/config-map.ts';
import { autoscalerFlags } from './flags.ts';
import { type AutoscalerStatus, isFresh, parseAutoscalerStatus } from './status.ts';

/** What shows that the autoscaler runs in a namespace. */
type Trace = 'policy' | 'pod' | 'Lease' | 'events';

export interface FoundStatus extends AutoscalerStatus {
  readonly namespace: string;
  readonly name: string;
  /** Undefined where nothing but the ConfigMap itself does. */
  readonly trace: Trace | undefined;
}

/** Each removal reads the ConfigMap afresh, and with hundreds of groups it is slow to parse. */
let latest: { readonly text: string; readonly status: AutoscalerStatus | undefined } | undefined;

export const statusIn = memoized(({ status: text = '' }: StatusConfigMap): AutoscalerStatus | undefined => {
  if (latest?.text !== text) latest = { text, status: parseAutoscalerStatus(text) };
  return latest.status;
});

export function statusConfigMaps(view: ClusterView, { autoscaler }: Policy): StatusConfigMap[] {
  const { statusConfigMap, namespaces, searchElsewhere } = autoscaler;
  return [...view.list('ConfigMap')].filter(
    ({ name, namespace }) => name === statusConfigMap && (searchElsewhere || namespaces.includes(namespace)),
  );
}

export function traceIn(namespace: string, view: ClusterView, policy: Policy): Trace | undefined {
  if (policy.autoscaler.namespaces.includes(namespace)) return 'policy';
  if (autoscalerFlags(view, policy).some((flags) => flags.namespace === namespace)) return 'pod';
  if (view.get('Lease', AUTOSCALER, namespace)) return 'Lease';
  const events = [...view.list('Event', namespace)];
  return events.some(({ source, about }) => source === AUTOSCALER && about.kind === 'ConfigMap') ? 'events' : undefined;
}

/**
 * The most credible first. A tenant can plant a status, and forge its traces too. So none outranks a fresh one in the
 * policy's namespaces, and a verdict on a hard taint may use any of them only as a reason to wait.
 */
export function autoscalerStatuses(view: ClusterView, policy: Policy, now: number): FoundStatus[] {
  const found = statusConfigMaps(view, policy).flatMap((configMap): FoundStatus[] => {
    const { name, namespace } = configMap;
    const status = statusIn(configMap);
    return status ? [{ ...status, name, namespace, trace: traceIn(namespace, view, policy) }] : [];
  });
  const rank = ({ trace, seenAt }: FoundStatus): number =>
    (trace ? 0 : 4) + (isFresh(seenAt, now) ? 0 : 2) + (trace === 'policy' ? 0 : 1);
  const certain = found.some((status) => rank(status) === 0);
  return found
    .filter(({ trace }) => trace !== undefined || !certain)
    .sort((left, right) => rank(left) - rank(right) || (right.seenAt ?? 0) - (left.seenAt ?? 0));
}

export function autoscalerStatus(view: ClusterView, policy: Policy, now: number): FoundStatus | undefined {
  return autoscalerStatuses(view, policy, now)[0];
}
