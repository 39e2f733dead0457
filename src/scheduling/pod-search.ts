// Finds the pods of a node that a selector picks. Few nodes have any, so each node keeps a Bloom filter of its
// pods' label values, and most are passed over without a look at their pods.
import type { V1LabelSelector } from '@kubernetes/client-node';
import type { Pod } from '../cluster/pod.ts';
import { matchesSelector } from '../cluster/selectors.ts';
import { NONE } from './subject.ts';

const BITS = 4096;
const filters = new WeakMap<readonly Pod[], Uint8Array>();

/** FNV-1a. */
function bitOf(value: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < value.length; at++) hash = Math.imul(hash ^ value.charCodeAt(at), 0x01000193);
  return (hash >>> 8) % BITS;
}

function filterOf(pods: readonly Pod[]): Uint8Array {
  let filter = filters.get(pods);
  if (filter) return filter;
  filter = new Uint8Array(BITS / 8);
  for (const { labels } of pods) {
    for (const value of Object.values(labels)) {
      const bit = bitOf(value);
      filter[bit >> 3] = (filter[bit >> 3] ?? 0) | (1 << (bit & 7));
    }
  }
  filters.set(pods, filter);
  return filter;
}

function hasAny(filter: Uint8Array, bits: readonly number[]): boolean {
  return bits.some((bit) => ((filter[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0);
}

export type PodSearch = (pods: readonly Pod[]) => readonly Pod[];

/** `accepts` is a further condition, such as the pod's namespace. */
export function podSearch(selector: V1LabelSelector | undefined, accepts: (pod: Pod) => boolean): PodSearch {
  if (!selector) return () => NONE;
  const needed = [
    ...Object.values(selector.matchLabels ?? {}).map((value) => [bitOf(value)]),
    ...(selector.matchExpressions ?? [])
      .filter(({ operator }) => operator === 'In')
      .map(({ values = [] }) => values.map(bitOf)),
  ];
  const selects = (pod: Pod): boolean => accepts(pod) && matchesSelector(selector, pod.labels);
  return (pods) => {
    // One pod is quicker to look at than to make a filter for.
    if (pods.length > 1) for (const bits of needed) if (!hasAny(filterOf(pods), bits)) return NONE;
    return pods.filter(selects);
  };
}
