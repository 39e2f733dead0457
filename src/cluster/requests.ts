import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { type Amounts, parseNanos, toAmount } from './quantity.ts';

type Tally = Map<string, bigint>;

function tallyOf(quantities: Readonly<Record<string, string>> = {}): Tally {
  return new Map(Object.entries(quantities).map(([name, quantity]) => [name, parseNanos(quantity)]));
}

function merged(left: Tally, right: Tally, combine: (a: bigint, b: bigint) => bigint): Tally {
  const result = new Map(left);
  for (const [name, nanos] of right) result.set(name, combine(left.get(name) ?? 0n, nanos));
  return result;
}

const sum = (left: Tally, right: Tally): Tally => merged(left, right, (a, b) => a + b);
// biome-ignore lint/complexity/useMathMinMax: Math.max does not take a bigint
const larger = (left: Tally, right: Tally): Tally => merged(left, right, (a, b) => (a > b ? a : b));

export function isSidecar(container: V1Container): boolean {
  return container.restartPolicy === 'Always';
}

/** What the scheduler sets aside for a pod. */
export function podRequests(spec: V1PodSpec): Amounts {
  let sidecars: Tally = new Map();
  let startUp: Tally = new Map();
  for (const container of spec.initContainers ?? []) {
    const withSidecars = sum(sidecars, tallyOf(container.resources?.requests));
    if (isSidecar(container)) sidecars = withSidecars;
    startUp = larger(startUp, withSidecars);
  }
  const running = spec.containers.map((container) => tallyOf(container.resources?.requests)).reduce(sum, sidecars);
  const total = sum(
    new Map([...larger(running, startUp), ...tallyOf(spec.resources?.requests)]),
    tallyOf(spec.overhead),
  );
  return Object.fromEntries([...total].map(([name, nanos]) => [name, toAmount(name, nanos)]));
}
