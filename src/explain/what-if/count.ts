// How many replicas a workload would have, and who says so.

import { counted } from '../../text/words.ts';
import type { Family } from '../workloads/family.ts';
import type { WrittenAutoscaler, WrittenWorkload } from './manifest.ts';

export interface Count {
  readonly wanted: number;
  readonly remarks: readonly string[];
}

/** Not for a DaemonSet. `asked` is from --replicas. */
export function countOf(
  { kind, name, namespace, replicas }: WrittenWorkload,
  existing: Family | undefined,
  autoscalers: readonly WrittenAutoscaler[],
  asked: number | undefined,
): Count {
  if (asked !== undefined) return { wanted: asked, remarks: [] };
  // To apply a manifest without the field leaves it as it is.
  const present = existing && (existing.head?.replicas ?? (existing.pods.length || undefined));
  const own = replicas ?? present ?? 1;
  const scaler = autoscalers.findLast(
    (one) => one.namespace === namespace && one.target.kind === kind && one.target.name === name,
  );
  // It leaves a workload at zero alone.
  if (!scaler || own === 0) {
    const isKept = replicas === undefined && present !== undefined;
    return { wanted: own, remarks: isKept ? [`It sets no replicas, so it keeps the ${own} that it has.`] : [] };
  }
  const { min, max } = scaler;
  const wanted = Math.min(Math.max(own, min), max);
  const range = `HorizontalPodAutoscaler ${scaler.name} keeps it between ${min} and ${counted(max, 'replica')}`;
  return { wanted, remarks: [wanted < max ? `${range}. To try the most, add --replicas ${max}.` : `${range}.`] };
}
