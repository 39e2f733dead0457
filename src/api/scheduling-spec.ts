import type { V1PodSpec } from '@kubernetes/client-node';
import { HOSTNAME } from './places.ts';
import { podSpec, REQUIRED } from './schema/pod-spec.ts';
import { shared } from './shared-values.ts';

/**
 * Without env, arguments and volume options, which can hold passwords. Every list but `volumes` keeps its order and
 * length, so a JSON patch on this also applies to the real pod. Equal specs give one and the same object.
 */
export function schedulingSpec(spec: V1PodSpec): V1PodSpec {
  const kept = podSpec.redact(spec) as V1PodSpec;
  if (kept.volumes?.length === 0) delete kept.volumes;
  kept.containers ??= [];
  // Pods that differ in one thing, such as a request, still have these in common.
  for (const part of ['affinity', 'tolerations', 'topologySpreadConstraints'] as const)
    if (kept[part]) Object.assign(kept, { [part]: shared(kept[part]) });
  return shared(kept);
}

/** The labels, other than the host name, by which a pod must be spread, or kept with or from other pods. */
export function topologyKeysOf({ topologySpreadConstraints = [], affinity }: V1PodSpec): string[] {
  const rules = [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway'),
    ...(affinity?.podAffinity?.[REQUIRED] ?? []),
    ...(affinity?.podAntiAffinity?.[REQUIRED] ?? []),
  ];
  return rules.map(({ topologyKey }) => topologyKey).filter((key) => key !== HOSTNAME);
}
