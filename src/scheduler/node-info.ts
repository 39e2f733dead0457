import type { V1LabelSelector } from '@kubernetes/client-node';
import { HOSTNAME } from '../api/places.ts';
import type { Amounts } from '../api/quantity.ts';
import type { Requests } from '../api/requests.ts';
import { type Labels, labelValue, matchesSelector } from '../api/selectors.ts';
import { shared } from '../api/shared-values.ts';
import type { Node } from '../resources/node.ts';
import type { Footprint, Pod } from '../resources/pod.ts';
import { type IndexSearch, LabelIndex } from './label-index.ts';

export const NONE: readonly never[] = [];

/** An array that has grown keeps spare room, and these are kept for every node. */
function trimmed<T>(items: T[]): readonly T[] {
  return items.length > 0 ? items.slice() : NONE;
}

export function requestedBy(pods: readonly Pod[], which: keyof Requests = 'requests', before?: Amounts): Amounts {
  const requested: Record<string, number> = { ...before };
  for (const { footprint } of pods) {
    const requests = footprint[which] ?? footprint.requests;
    for (const resource in requests) requested[resource] = (requested[resource] ?? 0) + (requests[resource] ?? 0);
  }
  return requested;
}

/** A node and what its pods hold there, summed once. It never changes. */
export class NodeInfo {
  readonly node: Node;
  readonly pods: readonly Pod[];
  // Every fit reads these of every node. The copies spare it a visit to objects that lie all over the heap.
  readonly cordoned: boolean;
  readonly taints: Node['taints'];
  readonly allocatable: Amounts;
  readonly podCount: number;
  /** One and the same object for all nodes whose labels differ only in the host name. */
  readonly commonLabels: Labels;
  readonly requested: Amounts;
  readonly requestedInSpecs: Amounts;
  readonly withHostPorts: readonly Pod[];
  readonly withVolumes: readonly Pod[];
  readonly withAntiAffinity: readonly Pod[];
  /** For a node of a trial: the node as it was, whose index serves for all but the pods that have come since. */
  readonly #origin: NodeInfo | undefined;
  #labelIndex: LabelIndex | undefined;

  /** `before` is this node with only the first of the pods, which are then not looked at again. */
  constructor(node: Node, pods: readonly Pod[], before?: NodeInfo) {
    const added = before ? pods.slice(before.podCount) : pods;
    const those = (known: readonly Pod[] = NONE, has: (footprint: Footprint) => readonly unknown[]): readonly Pod[] =>
      trimmed(known.concat(added.filter(({ footprint }) => has(footprint).length > 0)));
    this.node = node;
    this.pods = pods;
    this.cordoned = node.cordoned;
    this.taints = node.taints;
    this.allocatable = node.allocatable;
    this.podCount = pods.length;
    this.commonLabels = before?.commonLabels ?? shared({ ...node.labels, [HOSTNAME]: '' });
    this.requested = requestedBy(added, 'requests', before?.requested);
    const isResizing =
      before?.requestedInSpecs !== before?.requested || added.some(({ footprint }) => footprint.specRequests);
    this.requestedInSpecs = isResizing ? requestedBy(pods, 'specRequests') : this.requested;
    this.withHostPorts = those(before?.withHostPorts, ({ hostPorts }) => hostPorts);
    this.withVolumes = those(before?.withVolumes, ({ volumes }) => volumes);
    this.withAntiAffinity = those(before?.withAntiAffinity, ({ antiAffinity }) => antiAffinity);
    this.#origin = before && (before.#origin ?? before);
  }

  withPod(pod: Pod): NodeInfo {
    return new NodeInfo(this.node, [...this.pods, pod], this);
  }

  labelIndex(): LabelIndex {
    this.#labelIndex ??= new LabelIndex(this.pods);
    return this.#labelIndex;
  }

  /** The pods that a search of the index cannot rule out. */
  candidates(search: IndexSearch): readonly Pod[] | undefined {
    const origin = this.#origin;
    return origin
      ? [...(origin.candidates(search) ?? NONE), ...this.pods.slice(origin.podCount)]
      : search(this.labelIndex());
  }

  label(key: string): string | undefined {
    return labelValue(key === HOSTNAME ? this.node.labels : this.commonLabels, key);
  }
}

/** The search gives undefined where it finds no pod. */
export function searchFor(selector: V1LabelSelector): (info: NodeInfo) => readonly Pod[] | undefined {
  const candidatesIn = LabelIndex.searchFor(selector);
  const selects = ({ labels }: Pod): boolean => matchesSelector(selector, labels);
  return (info) => {
    const found = info.candidates(candidatesIn)?.filter(selects);
    return found?.length ? trimmed(found) : undefined;
  };
}

/** Where a node is in a list that goes by name, or where it would be. */
export function positionIn(nodes: readonly NodeInfo[], name: string): number {
  let [low, high] = [0, nodes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((nodes[middle] as NodeInfo).node.name < name) low = middle + 1;
    else high = middle;
  }
  return low;
}
