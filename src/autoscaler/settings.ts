// What holds for every scale-up: from OpenShift's ClusterAutoscaler, or else from the flags of the autoscaler's pod.

import type { AutoscalerFlag } from '../api/autoscaler-arguments.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import { MINUTE, parseDuration } from '../text/time.ts';
import { autoscalerFlags, DEFAULT_PRIORITY_CUTOFF, wholeNumber } from './flags.ts';

export interface ClusterLimit {
  readonly of: 'nodes' | 'cpu' | 'memory' | 'gpu';
  /** For GPUs, the value of the node's accelerator label. */
  readonly gpuType?: string;
  /** In nodes, cores, GiB or GPUs. */
  readonly max: number;
  /** Where it is set: a flag, or the path to a field of the ClusterAutoscaler. */
  readonly setting: string | readonly (string | number)[];
}

export interface ScaleUpSettings {
  readonly limits: readonly ClusterLimit[];
  /** No node is added for a pod of a lower priority. */
  readonly expendableBelow: number;
  readonly newPodDelay: number;
  readonly provisionTime: number;
  /** Whether it leaves a taint out when it copies a node. */
  disregards(taintKey: string): boolean;
}

/** The only ClusterAutoscaler that OpenShift's operator heeds. */
export const CLUSTER_AUTOSCALER_NAME = 'default';

const PASSING_TAINT =
  /^(ToBeDeletedBy|DeletionCandidateOf)ClusterAutoscaler$|^node\.kubernetes\.io\/(not-ready|unreachable|unschedulable|network-unavailable|(memory|disk|pid)-pressure)$|^node\.cloudprovider\.kubernetes\.io\/(uninitialized|shutdown)$|^(ignore|startup|status)-taint\.cluster-autoscaler\.kubernetes\.io\/|^cloud\.google\.com\/impending-node-termination$|^NodeWithImpairedVolumes$/;

type Limit = Omit<ClusterLimit, 'max'> & { readonly max: number | undefined };

function limitsInFlags(flag: (name: AutoscalerFlag) => string): Limit[] {
  const upper = (range: string): number | undefined => wholeNumber(range.split(':').at(-1) ?? '');
  return [
    { of: 'nodes', max: upper(flag('max-nodes-total')), setting: '--max-nodes-total' },
    { of: 'cpu', max: upper(flag('cores-total')), setting: '--cores-total' },
    { of: 'memory', max: upper(flag('memory-total')), setting: '--memory-total' },
    ...flag('gpu-total')
      .split(',')
      .map((range): Limit => ({ of: 'gpu', gpuType: range.split(':')[0], max: upper(range), setting: '--gpu-total' })),
  ];
}

export function scaleUpSettings(view: ClusterView, policy: Policy): ScaleUpSettings {
  const [flags] = autoscalerFlags(view, policy);
  const flag = (name: AutoscalerFlag): string => flags?.given[name] ?? '';
  const listIn = (name: AutoscalerFlag): string[] => flag(name).split(',').filter(Boolean);
  const object = view.get('ClusterAutoscaler', CLUSTER_AUTOSCALER_NAME);
  const path = ['spec', 'resourceLimits'];
  const limits: Limit[] = object
    ? [
        { of: 'nodes', max: object.maxNodes, setting: [...path, 'maxNodesTotal'] },
        { of: 'cpu', max: object.maxCores, setting: [...path, 'cores', 'max'] },
        { of: 'memory', max: object.maxGibibytes, setting: [...path, 'memory', 'max'] },
        ...object.maxGpus.map(
          ({ type, max }, index): Limit => ({
            of: 'gpu',
            gpuType: type,
            max,
            setting: [...path, 'gpus', index, 'max'],
          }),
        ),
      ]
    : limitsInFlags(flag);
  const keys = [
    ...(object?.startupTaints ?? []),
    ...(['startup-taint', 'ignore-taint', 'status-taint'] as const).flatMap(listIn),
  ];
  const prefixes = listIn('startup-taint-prefix');
  return {
    // To the autoscaler, a limit of 0 is none.
    limits: limits.filter((limit): limit is ClusterLimit => (limit.max ?? 0) > 0),
    expendableBelow: object?.expendableBelow ?? flags?.expendableBelow ?? DEFAULT_PRIORITY_CUTOFF,
    newPodDelay: object?.newPodDelay ?? parseDuration(flag('new-pod-scale-up-delay')) ?? 0,
    provisionTime: object?.provisionTime ?? parseDuration(flag('max-node-provision-time')) ?? 15 * MINUTE,
    disregards: (key) => PASSING_TAINT.test(key) || keys.includes(key) || prefixes.some((one) => key.startsWith(one)),
  };
}
