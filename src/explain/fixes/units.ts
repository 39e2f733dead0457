// Figures that were written in the wrong unit.

import type { V1PodSpec } from '@kubernetes/client-node';
import { MEBIBYTE, parseAmount } from '../../api/quantity.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { Path } from './json-patch.ts';

const TIMES_THE_LARGEST_NODE = 4;

/** `cpu: 500`, `500M` or `500Mi` for 500m. Few machines have a hundred cores, and people choose round figures. */
export function millicoresMeant(amount: number): number | undefined {
  const cores = amount / 1000;
  if (cores < 100) return undefined;
  return [cores / MEBIBYTE, cores / 1e6].find(Number.isInteger) ?? (cores % 50 === 0 ? cores : undefined);
}

/** `memory: 512` or `512m` for 512Mi. No container starts with less than a mebibyte. */
export function mebibytesMeant(written: string): string | undefined {
  const bytes = parseAmount('memory', written);
  return bytes > 0 && bytes < MEBIBYTE ? `${written.replace(/[a-z]+$/i, '')}Mi` : undefined;
}

/** A figure that a larger machine could meet is no slip. */
export function isBeyondAnyNode(resource: string, amount: number, view: ClusterView): boolean {
  const sizes = Array.from(view.list('Node'), ({ allocatable }) => allocatable[resource] ?? 0);
  return sizes.some(Boolean) && sizes.every((size) => size * TIMES_THE_LARGEST_NODE <= amount);
}

interface UnitSlip {
  readonly path: Path;
  readonly field: 'requests' | 'limits';
  readonly resource: string;
  readonly written: string;
  readonly meant: string;
}

type Correction = (resource: string, written: string) => string | undefined;

function slipsIn(spec: V1PodSpec, meantFor: Correction): UnitSlip[] {
  return (['initContainers', 'containers'] as const).flatMap((list) =>
    (spec[list] ?? []).flatMap(({ resources }, index) =>
      (['requests', 'limits'] as const).flatMap((field) =>
        Object.entries(resources?.[field] ?? {}).flatMap(([resource, quantity]) => {
          const written = String(quantity);
          const meant = meantFor(resource, written);
          return meant ? { path: [list, index, 'resources', field, resource], field, resource, written, meant } : [];
        }),
      ),
    ),
  );
}

export function tooSmallIn(spec: V1PodSpec): UnitSlip[] {
  return slipsIn(spec, (resource, written) => (resource === 'memory' ? mebibytesMeant(written) : undefined));
}

export function tooLargeIn(spec: V1PodSpec, view: ClusterView): UnitSlip[] {
  return slipsIn(spec, (resource, written) => {
    const amount = parseAmount(resource, written);
    const millicores = resource === 'cpu' && millicoresMeant(amount);
    const hasGigaForMega = resource === 'memory' && /^[1-9]\d{2,}Gi?$/.test(written);
    if (!(millicores || hasGigaForMega) || !isBeyondAnyNode(resource, amount, view)) return undefined;
    return millicores ? `${millicores}m` : written.replace('G', 'M');
  });
}
