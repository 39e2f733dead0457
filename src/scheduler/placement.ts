// Places many pods one after another, as the scheduler would, and adds nodes as an autoscaler would.

import type { V1PodSpec } from '@kubernetes/client-node';
import { memoized } from '../api/memoized.ts';
import { HOSTNAME } from '../api/places.ts';
import type { Amounts } from '../api/quantity.ts';
import { REQUIRED } from '../api/schema/pod-spec.ts';
import type { Node } from '../resources/node.ts';
import { type Pod, type UnscheduledPod, withSpec } from '../resources/pod.ts';
import { isAboutDevices } from './cycle-state.ts';
import { usesDevices } from './devices/pod-claims.ts';
import { type PreparedFit, prepareFit } from './fit.ts';
import type { ClusterModel } from './model.ts';
import { NodeInfo } from './node-info.ts';
import type { NodeBlocker } from './plugins.ts';

/** A node that does not exist yet, and the pods that would start on it at once. */
export interface NodeTemplate {
  readonly node: Node;
  readonly daemons: readonly Pod[];
}

/** Up to `most` nodes of one kind. */
export interface Supply {
  readonly template: NodeTemplate;
  readonly most: number;
}

interface PlacementOptions {
  /** The nodes to try, if not all. */
  readonly nodeNames?: readonly string[];
  /** The first that takes the pod is drawn on, once no node has room. */
  readonly supplies?: readonly Supply[];
  /** Stands in for each pod's own spec, to try an edit. */
  readonly specOf?: (pod: UnscheduledPod) => V1PodSpec;
}

export interface Placement {
  readonly placed: number;
  /** How many nodes each of the supplies gave. */
  readonly added: readonly number[];
  /** False if the figures are scaled up from the first pods', depend on the scheduler's choice, or leave devices unchecked. */
  readonly isExact: boolean;
}

/** Pods that see each other are placed one by one, and a fit looks at every node. */
const MAX_STEPS = 200;

/** No node can have such a name. */
export function newNodeName(number: number): string {
  return `(new node ${number})`;
}

function named(node: Node, name: string): Node {
  return { ...node, name, copyOf: node.copyOf ?? node.name, labels: { ...node.labels, [HOSTNAME]: name } };
}

/** For the filters that look at no other node. */
export const newNodeInfo = memoized(
  ({ node, daemons }: NodeTemplate): NodeInfo => new NodeInfo(named(node, newNodeName(1)), daemons),
);

export function withNewNode(model: ClusterModel, { node, daemons }: NodeTemplate, name: string): ClusterModel {
  return model.withNode(named(node, name), daemons);
}

/** How many pods of this size the node has room for. */
export function placesOn({ allocatable, requested, podCount }: NodeInfo, requests: Amounts): number {
  const places = Object.entries(requests)
    .filter(([, amount]) => amount > 0)
    .map(([resource, amount]) => ((allocatable[resource] ?? 0) - (requested[resource] ?? 0)) / amount);
  return Math.floor(Math.min((allocatable.pods ?? 0) - podCount, ...places));
}

/** Such a blocker may go when a pod is placed elsewhere. */
export function dependsOnOtherPods({ code }: NodeBlocker): boolean {
  return code === 'TopologySpread' || code === 'PodAffinity';
}

/** Whether where one such pod lands matters to the next in nothing but room. */
export function isIndependent({ footprint, unscheduled: { spec } }: UnscheduledPod): boolean {
  return (
    footprint.hostPorts.length + footprint.volumes.length + footprint.antiAffinity.length === 0 &&
    !spec.affinity?.podAffinity?.[REQUIRED]?.length &&
    !spec.topologySpreadConstraints?.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
  );
}

/** That the cluster has no nodes ends with the first one that is added. */
function fitsNowhere({ blockers }: PreparedFit): boolean {
  return blockers.some(({ code }) => code !== 'NoNodes');
}

/** Gives how many such pods a node takes, of a pod that is independent. */
export function roomFinder(pod: UnscheduledPod, model: ClusterModel): (info: NodeInfo | undefined) => number {
  const prepared = prepareFit(pod, model);
  // The room that is kept for a nominated pod is lost to those that do not outrank it.
  const withNominees = (info: NodeInfo): NodeInfo => {
    const nominees = model.nominated.filter(
      ({ unscheduled, footprint }) =>
        unscheduled.nominatedNode === info.node.name && footprint.priority >= pod.footprint.priority,
    );
    return nominees.length > 0 ? new NodeInfo(info.node, [...info.pods, ...nominees]) : info;
  };
  return (info) =>
    info && !fitsNowhere(prepared) && prepared.blockersOn(info).length === 0
      ? placesOn(withNominees(info), pod.footprint.requests)
      : 0;
}

function nodesToTry(model: ClusterModel, { nodeNames }: PlacementOptions): readonly NodeInfo[] {
  return nodeNames?.flatMap((name) => model.nodeInfo(name) ?? []) ?? model.nodes;
}

function placeAtOnce(pod: UnscheduledPod, count: number, model: ClusterModel, options: PlacementOptions): Placement {
  const roomOn = roomFinder(pod, model);
  let left = count;
  for (const info of nodesToTry(model, options)) {
    left -= Math.min(left, roomOn(info));
    if (left === 0) break;
  }
  const added = (options.supplies ?? []).map(({ template, most }) => {
    const each = roomOn(newNodeInfo(template));
    const nodes = each > 0 ? Math.min(most, Math.ceil(left / each)) : 0;
    left -= Math.min(left, nodes * each);
    return nodes;
  });
  return { placed: count - left, added, isExact: true };
}

/** The nodes that may yet take a pod of one spec. To place pods only ever closes a node, but for the rules on neighbours. */
class Hopefuls {
  readonly #nodes: readonly NodeInfo[];
  /** Those before `#next` that were closed only by such a rule, or not at all. */
  readonly #kept = new Set<NodeInfo>();
  #next = 0;

  constructor(nodes: readonly NodeInfo[]) {
    this.#nodes = nodes;
  }

  /** In their order. It looks no further than it is asked to. */
  *open(blockersOn: (info: NodeInfo) => readonly NodeBlocker[]): Generator<NodeInfo, undefined> {
    for (const info of this.#kept) {
      const blockers = blockersOn(info);
      if (!blockers.every(dependsOnOtherPods)) this.#kept.delete(info);
      if (blockers.length === 0) yield info;
    }
    while (this.#next < this.#nodes.length) {
      const info = this.#nodes[this.#next++] as NodeInfo;
      const blockers = blockersOn(info);
      if (blockers.every(dependsOnOtherPods)) this.#kept.add(info);
      if (blockers.length === 0) yield info;
    }
  }
}

function placeInTurn(pods: readonly UnscheduledPod[], start: ClusterModel, options: PlacementOptions): Placement {
  const { supplies = [] } = options;
  const added = supplies.map(() => 0);
  const tried = pods.slice(0, MAX_STEPS);
  const nodes = nodesToTry(start, options);
  /** A node goes by its first state. These are the states of those that have since taken a pod. */
  const filled = new Map<NodeInfo, NodeInfo>();
  const hopefulsBySpec = new Map<V1PodSpec, Hopefuls>();
  const newNodes: NodeInfo[] = [];
  let [model, placed, isSure] = [start, 0, true];
  // Pods that must be near each other all follow the first, and the scheduler may put that on any of these.
  let firstChoices: readonly NodeInfo[] = [];

  const addNodeFor = (pod: UnscheduledPod): NodeInfo | undefined => {
    const name = newNodeName(newNodes.length + 1);
    for (const [index, { template, most }] of supplies.entries()) {
      if ((added[index] ?? 0) >= most) continue;
      const grown = withNewNode(model, template, name);
      const info = grown.nodeInfo(name) as NodeInfo;
      if (prepareFit(pod, grown).blockersOn(info).length > 0) continue;
      model = grown;
      added[index] = (added[index] ?? 0) + 1;
      newNodes.push(info);
      return info;
    }
    return undefined;
  };

  for (const pod of tried) {
    const prepared = prepareFit(pod, model);
    if (fitsNowhere(prepared)) continue;
    const { spec } = pod.unscheduled;
    const blockersOn = (info: NodeInfo): readonly NodeBlocker[] => prepared.blockersOn(filled.get(info) ?? info);
    const hopefuls = hopefulsBySpec.get(spec) ?? new Hopefuls(nodes);
    hopefulsBySpec.set(spec, hopefuls);
    const target =
      hopefuls.open(blockersOn).next().value ??
      newNodes.find((info) => blockersOn(info).length === 0) ??
      addNodeFor(pod);
    const isClosedByChoice = (info: NodeInfo): boolean => blockersOn(info).some(({ code }) => code === 'PodAffinity');
    isSure &&= !prepared.unchecked.some(isAboutDevices) && !firstChoices.some(isClosedByChoice);
    firstChoices = placed === 0 && spec.affinity?.podAffinity?.[REQUIRED]?.length ? [...hopefuls.open(blockersOn)] : [];
    if (target === undefined && pods.every(({ unscheduled }) => unscheduled.spec === spec))
      return { placed, added, isExact: isSure };
    if (target === undefined) continue;
    model = model.withPod(pod, target.node.name);
    filled.set(target, model.nodeInfo(target.node.name) as NodeInfo);
    placed++;
  }
  const scale = pods.length / tried.length;
  return {
    placed: Math.floor(placed * scale),
    added: added.map((count, index) => Math.min(Math.ceil(count * scale), supplies[index]?.most ?? 0)),
    isExact: isSure && scale === 1,
  };
}

/** Each pod goes to the first node that takes it. */
export function place(
  given: readonly UnscheduledPod[],
  model: ClusterModel,
  options: PlacementOptions = {},
): Placement {
  const { specOf } = options;
  const edited = new Map<V1PodSpec, UnscheduledPod>();
  const pods = given.map((pod) => {
    if (!specOf) return pod;
    const { footprint, unscheduled } = edited.get(pod.unscheduled.spec) ?? withSpec(pod, specOf(pod));
    edited.set(pod.unscheduled.spec, { ...pod, footprint, unscheduled });
    return { ...pod, footprint, unscheduled: { ...pod.unscheduled, spec: unscheduled.spec } };
  });
  const [first] = pods;
  if (!first) return { placed: 0, added: (options.supplies ?? []).map(() => 0), isExact: true };
  return isIndependent(first) &&
    !usesDevices(first, model.view) &&
    pods.every(({ unscheduled }) => unscheduled.spec === first.unscheduled.spec)
    ? placeAtOnce(first, pods.length, model, options)
    : placeInTurn(pods, model, options);
}
