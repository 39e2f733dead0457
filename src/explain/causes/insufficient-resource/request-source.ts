// What in a pod sets its request for one resource.
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { parseAmount } from '../../../api/quantity.ts';
import { isSidecar } from '../../../api/requests.ts';

export interface RequestPart {
  readonly role: 'container' | 'sidecar' | 'init container';
  readonly name: string;
  readonly amount: number;
}

interface RequestParts {
  /** All that run together once the pod is up, largest first. */
  readonly running: readonly RequestPart[];
  /** Each plain init container, with the sidecars that are already running beside it. */
  readonly startUp: readonly { readonly part: RequestPart; readonly beside: readonly RequestPart[] }[];
  readonly podLevel: number | undefined;
  readonly overhead: number;
}

export function amountIn(
  quantities: Readonly<Record<string, string>> | undefined,
  resource: string,
): number | undefined {
  const quantity = quantities?.[resource];
  return quantity === undefined ? undefined : parseAmount(resource, quantity);
}

export function totalOf(parts: readonly RequestPart[]): number {
  return parts.reduce((total, { amount }) => total + amount, 0);
}

export function requestParts(spec: V1PodSpec, resource: string): RequestParts {
  const partOf = (role: RequestPart['role'], { name, resources }: V1Container): RequestPart[] => {
    const amount = amountIn(resources?.requests, resource);
    return amount ? [{ role, name, amount }] : [];
  };
  const sidecars: RequestPart[] = [];
  const startUp = (spec.initContainers ?? []).flatMap((container) => {
    if (!isSidecar(container))
      return partOf('init container', container).map((part) => ({ part, beside: [...sidecars] }));
    sidecars.push(...partOf('sidecar', container));
    return [];
  });
  return {
    running: [...spec.containers.flatMap((container) => partOf('container', container)), ...sidecars].sort(
      (a, b) => b.amount - a.amount,
    ),
    startUp,
    podLevel: amountIn(spec.resources?.requests, resource),
    overhead: amountIn(spec.overhead, resource) ?? 0,
  };
}

/** The containers whose sum is the pod's request: those that run, or a larger init container and its sidecars. */
export function decidingParts({ running, startUp }: RequestParts): readonly RequestPart[] {
  return startUp
    .map(({ part, beside }) => [part, ...beside])
    .reduce<readonly RequestPart[]>((most, parts) => (totalOf(parts) > totalOf(most) ? parts : most), running);
}
