// What the scheduler only prefers, and Karpenter takes for a rule until it sheds it.

import { PREFERRED } from '../../../api/schema/pod-spec.ts';
import type { Expression } from '../../../groups/karpenter/value-set.ts';
import type { Taint } from '../../../resources/node.ts';
import type { NodePool } from '../../../resources/node-pool.ts';
import type { UnscheduledPod } from '../../../resources/pod.ts';
import { tolerates } from '../../../scheduler/plugins/taint-toleration.ts';

/** The others wait until this one is shed. */
export function heaviestPreference({ unscheduled: { spec } }: UnscheduledPod): readonly Expression[] {
  const [heaviest] = spec.affinity?.nodeAffinity?.[PREFERRED]?.toSorted((a, b) => b.weight - a.weight) ?? [];
  return heaviest?.preference?.matchExpressions ?? [];
}

export function shunnedTaint({ unscheduled: { spec } }: UnscheduledPod, { taints }: NodePool): Taint | undefined {
  return taints.find(
    (taint) => taint.effect === 'PreferNoSchedule' && !spec.tolerations?.some((one) => tolerates(one, taint)),
  );
}

export function prefersNeighbours({ unscheduled: { spec } }: UnscheduledPod): boolean {
  const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
  return Boolean(
    podAffinity?.[PREFERRED]?.length ||
      podAntiAffinity?.[PREFERRED]?.length ||
      spec.topologySpreadConstraints?.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'ScheduleAnyway'),
  );
}
