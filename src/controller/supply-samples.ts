// The series about node groups and new nodes. Their labels come from the cluster, so their number is capped.

import type { Sample } from '../telemetry/sampled-gauge.ts';
import { MAX_GROUPS, type Overview } from './overview.ts';

/** Past the cap a series loses its group, so the sum by state stays true. */
export function scaleUpSamples(overview: Overview): Sample[] {
  return overview
    .scaleUps()
    .map(({ state, group = '', pods }, index) => [{ state, group: index < MAX_GROUPS ? group : '' }, pods]);
}

/** The groups that pods wait for come first, and then the largest. */
export function groupSamples(overview: Overview): Sample[] {
  const awaited = new Set(overview.scaleUps().map(({ group }) => group));
  return overview
    .nodeGroups()
    .toSorted((a, b) => Number(awaited.has(b.name)) - Number(awaited.has(a.name)) || b.size.current - a.size.current)
    .slice(0, MAX_GROUPS)
    .flatMap(({ name, size }) =>
      (['current', 'target', 'min', 'max'] as const).flatMap((bound): Sample[] =>
        size[bound] === undefined ? [] : [[{ group: name, bound }, size[bound]]],
      ),
    );
}
