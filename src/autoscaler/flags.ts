// What the autoscaler's flags mean for a drain, where its pod can be seen.

import type { AutoscalerArguments, AutoscalerFlag } from '../api/autoscaler-arguments.ts';
import { qualifiedName } from '../api/identity.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import type { Pod } from '../resources/pod.ts';
import { MINUTE, parseDuration, SECOND } from '../text/time.ts';

export interface AutoscalerFlags {
  /** As namespace/name. */
  readonly pod: string;
  /** Where it is told to keep its status, and under which name. */
  readonly namespace: string;
  readonly statusName: string | undefined;
  readonly given: AutoscalerArguments;
  /** From setting the hard taint to calling the cloud. */
  readonly longestAttempt: number;
  /** A pod of a lower priority is never evicted, and dies with its node. */
  readonly expendableBelow: number;
  /** Flags whose value is not in the pod's spec, such as `$(GRACE)`. Their defaults stand in. */
  readonly unread: readonly AutoscalerFlag[];
}

export const DEFAULT_PRIORITY_CUTOFF = -10;
// It waits this much longer than the grace for an evicted pod to vanish.
const EVICTION_HEADROOM = 30 * SECOND;
// No wait is longer, which keeps every sum of times a valid date.
const LONGEST_ATTEMPT = 2 ** 31 * SECOND;

export function wholeNumber(text: string): number | undefined {
  return /^[+-]?\d+$/.test(text) ? Number(text) : undefined;
}

/** `10000:20,1000:100` drains two groups of priorities, with 20 and 100 seconds of grace. */
function gracesIn(config: string): number[] | undefined {
  const graces = config.split(',').map((group) => wholeNumber(group.split(':')[1] ?? ''));
  return graces.every((grace) => grace !== undefined) ? graces : undefined;
}

function interpret(given: AutoscalerArguments): Pick<AutoscalerFlags, 'longestAttempt' | 'expendableBelow' | 'unread'> {
  const unread: AutoscalerFlag[] = [];
  const read = <T>(flag: AutoscalerFlag, parse: (text: string) => T | undefined, fallback: T): T => {
    const text = given[flag];
    const value = text ? parse(text) : fallback;
    if (value === undefined) unread.push(flag);
    return value ?? fallback;
  };
  const graces = read('drain-priority-config', gracesIn, [read('max-graceful-termination-sec', wholeNumber, 600)]);
  const evicting = read('max-pod-eviction-time', parseDuration, 2 * MINUTE);
  const steps = [
    read('node-delete-delay-after-taint', parseDuration, 5 * SECOND),
    ...graces.map((grace) => evicting + Math.max(grace, 0) * SECOND + EVICTION_HEADROOM),
    read('node-deletion-delay-timeout', parseDuration, 2 * MINUTE),
    read('node-deletion-batcher-interval', parseDuration, 0),
  ];
  const total = steps.reduce((sum, step) => sum + step);
  const expendableBelow = read('expendable-pods-priority-cutoff', wholeNumber, DEFAULT_PRIORITY_CUTOFF);
  return { longestAttempt: Math.min(total, LONGEST_ATTEMPT), expendableBelow, unread };
}

function flagsOf(pod: Pod): AutoscalerFlags {
  const given = pod.footprint.autoscalerArguments ?? {};
  const { namespace = 'kube-system' } = given;
  return {
    pod: qualifiedName(pod),
    // A variable here is the pod's own namespace, from the downward API.
    namespace: namespace.includes('$') ? pod.namespace : namespace,
    given,
    statusName: given['status-config-map-name'],
    ...interpret(given),
  };
}

/**
 * Of every pod that runs this cluster's autoscaler, the one with the longest attempt first. Beside one in the policy's
 * namespaces, a pod elsewhere is a tenant's or another cluster's, unless it keeps a status of its own here.
 */
export function autoscalerFlags(view: ClusterView, { autoscaler }: Policy): AutoscalerFlags[] {
  const { namespaces, searchElsewhere, statusConfigMap } = autoscaler;
  const isListed = ({ namespace }: { readonly namespace: string }): boolean => namespaces.includes(namespace);
  const pods = [...view.autoscalerPods()];
  const listed = pods.filter(isListed).map(flagsOf);
  const elsewhere = pods
    .filter((pod) => searchElsewhere && !isListed(pod))
    .map(flagsOf)
    .filter((one) => listed.length === 0 || (!isListed(one) && view.get('ConfigMap', statusConfigMap, one.namespace)));
  return [...listed, ...elsewhere].sort((a, b) => b.longestAttempt - a.longestAttempt || a.pod.localeCompare(b.pod));
}
