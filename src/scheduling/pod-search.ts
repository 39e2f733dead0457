// Finds the pods of a node that a selector picks. Each node keeps the hashes of its pods' label values side by side,
// because to scan those takes a fraction of the time that it takes to visit the pods, which lie all over the heap.
import type { V1LabelSelector } from '@kubernetes/client-node';
import type { Pod } from '../cluster/pod.ts';
import { matchesSelector } from '../cluster/selectors.ts';
import { NONE } from './subject.ts';

/** Ends the hashes of one pod. */
const NEXT_POD = 0;
const indexes = new WeakMap<readonly Pod[], string>();

/** FNV-1a, folded to 16 bits. */
function hashOf(value: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < value.length; at++) hash = Math.imul(hash ^ value.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 16)) & 0xffff || 1;
}

/** A character for each hash, since nothing in V8 is more compact. Made once for each array, which must never change. */
export function labelIndexOf(pods: readonly Pod[]): string {
  let index = indexes.get(pods);
  if (index !== undefined) return index;
  index = pods.map(({ labels }) => String.fromCharCode(...Object.values(labels).map(hashOf), NEXT_POD)).join('');
  indexes.set(pods, index);
  return index;
}

function hasAny(index: string, characters: readonly string[]): boolean {
  for (const character of characters) if (index.includes(character)) return true;
  return false;
}

function podsWithAny(pods: readonly Pod[], index: string, hashes: readonly number[]): Pod[] {
  const found: Pod[] = [];
  let position = 0;
  let likely = false;
  for (let at = 0; at < index.length; at++) {
    const hash = index.charCodeAt(at);
    if (hash === NEXT_POD) {
      if (likely) found.push(pods[position] as Pod);
      position++;
      likely = false;
    } else {
      for (const wanted of hashes) likely ||= wanted === hash;
    }
  }
  return found;
}

export type PodSearch = (pods: readonly Pod[]) => readonly Pod[];

/** `accepts` is a further condition, such as the pod's namespace. */
export function podSearch(selector: V1LabelSelector | undefined, accepts: (pod: Pod) => boolean): PodSearch {
  if (!selector) return () => NONE;
  const needed = [
    ...Object.values(selector.matchLabels ?? {}).map((value) => [hashOf(value)]),
    ...(selector.matchExpressions ?? [])
      .filter(({ operator }) => operator === 'In')
      .map(({ values = [] }) => values.map(hashOf)),
  ];
  const neededCharacters = needed.map((hashes) => hashes.map((hash) => String.fromCharCode(hash)));
  const [first] = needed;
  const selects = (pod: Pod): boolean => accepts(pod) && matchesSelector(selector, pod.labels);
  return (pods) => {
    // One pod is quicker to look at than to make an index for.
    if (!first || pods.length <= 1) return pods.filter(selects);
    const index = labelIndexOf(pods);
    for (const characters of neededCharacters) if (!hasAny(index, characters)) return NONE;
    return podsWithAny(pods, index, first).filter(selects);
  };
}
