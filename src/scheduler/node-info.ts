import type { V1LabelSelector, V1PodAffinityTerm } from '@kubernetes/client-node';
import { HOSTNAME } from '../api/places.ts';
import type { Amounts } from '../api/quantity.ts';
import type { Requests } from '../api/requests.ts';
import { type Labels, labelValue, matchesSelector } from '../api/selectors.ts';
import { shared } from '../api/shared-values.ts';
import type { Node } from '../resources/node.ts';
import type { Pod } from '../resources/pod.ts';
import { LabelIndex } from './label-index.ts';

export const NONE: readonly never[] = [];

/** An array that has grown keeps spare room, and these are kept for every node. */
function trimmed<T>(items: T[]): readonly T[] {
  return items.length > 0 ? items.slice() : NONE;
}

export function requestedBy(pods: readonly Pod[], which: keyof Requests = 'requests'): Amounts {
  const requested: Record<string, number> = {};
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
  readonly antiAffinity: readonly V1PodAffinityTerm[];
  /** A node of a trial is searched too seldom to repay an index. */
  #isTrial = false;
  #labelIndex: LabelIndex | undefined;

  constructor(node: Node, pods: readonly Pod[], commonLabels: Labels = shared({ ...node.labels, [HOSTNAME]: '' })) {
    this.node = node;
    this.pods = pods;
    this.cordoned = node.cordoned;
    this.taints = node.taints;
    this.allocatable = node.allocatable;
    this.podCount = pods.length;
    this.commonLabels = commonLabels;
    this.requested = requestedBy(pods);
    const isResizing = pods.some(({ footprint }) => footprint.specRequests);
    this.requestedInSpecs = isResizing ? requestedBy(pods, 'specRequests') : this.requested;
    this.withHostPorts = trimmed(pods.filter(({ footprint }) => footprint.hostPorts.length > 0));
    this.withVolumes = trimmed(pods.filter(({ footprint }) => footprint.volumes.length > 0));
    this.antiAffinity = trimmed(pods.flatMap(({ footprint }) => footprint.antiAffinity));
  }

  /** For a trial. */
  withPods(pods: readonly Pod[]): NodeInfo {
    const info = new NodeInfo(this.node, pods, this.commonLabels);
    info.#isTrial = true;
    return info;
  }

  labelIndex(): LabelIndex | undefined {
    if (!this.#isTrial) this.#labelIndex ??= new LabelIndex(this.pods);
    return this.#labelIndex;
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
    const index = info.labelIndex();
    const found = (index ? candidatesIn(index) : info.pods)?.filter(selects);
    return found?.length ? found : undefined;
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
