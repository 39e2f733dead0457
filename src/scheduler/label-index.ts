// Finds the pods of a node that a selector picks. Each node keeps the hashes of its pods' label values side by side,
// because to search those takes a fraction of the time that it takes to visit the pods, which lie all over the heap.
import type { V1LabelSelector } from '@kubernetes/client-node';
import type { Pod } from '../resources/pod.ts';

const LARGEST_CHARACTER = 0xffff;

/** FNV-1a, folded into one character. */
function hashOf(value: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < value.length; at++) hash = Math.imul(hash ^ value.charCodeAt(at), 0x01000193);
  return String.fromCharCode((hash ^ (hash >>> 16)) & LARGEST_CHARACTER);
}

/** Gives the pods that may match, or undefined if none can. */
export type IndexSearch = (index: LabelIndex) => readonly Pod[] | undefined;

export class LabelIndex {
  readonly #pods: readonly Pod[];
  /** A character for each label, since V8 has nothing more compact than a string, nor quicker to search. */
  readonly #hashes: string;
  /** Which pod each hash belongs to. */
  readonly #positions: string;

  constructor(pods: readonly Pod[]) {
    const hashes = pods.map(({ labels }) => Object.values(labels).map(hashOf).join(''));
    this.#pods = pods;
    this.#hashes = hashes.join('');
    this.#positions = hashes.map(({ length }, position) => String.fromCharCode(position).repeat(length)).join('');
  }

  static searchFor(selector: V1LabelSelector): IndexSearch {
    const needed = [
      ...Object.values(selector.matchLabels ?? {}).map((value) => [hashOf(value)]),
      ...(selector.matchExpressions ?? [])
        .filter(({ operator }) => operator === 'In')
        .map(({ values = [] }) => values.map(hashOf)),
    ];
    const [first] = needed;
    return (index) => {
      for (const wanted of needed) if (!index.#hasAny(wanted)) return undefined;
      return first && index.#pods.length <= LARGEST_CHARACTER ? index.#podsWith(first) : index.#pods;
    };
  }

  #hasAny(wanted: readonly string[]): boolean {
    for (const hash of wanted) if (this.#hashes.includes(hash)) return true;
    return false;
  }

  #podsWith(wanted: readonly string[]): Pod[] {
    const found: number[] = [];
    for (const hash of wanted) {
      for (let at = this.#hashes.indexOf(hash); at >= 0; at = this.#hashes.indexOf(hash, at + 1))
        found.push(this.#positions.charCodeAt(at));
    }
    const positions = found.length > 1 ? [...new Set(found)].sort((a, b) => a - b) : found;
    return positions.map((position) => this.#pods[position] as Pod);
  }
}
