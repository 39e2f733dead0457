// The node that one of Cluster Autoscaler's groups would add, as the autoscaler itself pictures it.

import { groupBy } from '../api/group-by.ts';
import type { Identity } from '../api/identity.ts';
import { type Amounts, MEBIBYTE } from '../api/quantity.ts';
import { CORDON_TAINT, HARD_TAINT } from '../api/well-known.ts';
import type { ScaleUpSettings } from '../autoscaler/settings.ts';
import { findTaint, type Node } from '../resources/node.ts';
import { type Pod, projectPod } from '../resources/pod.ts';
import type { ClusterModel } from '../scheduler/model.ts';
import { NodeInfo } from '../scheduler/node-info.ts';
import { type NodeTemplate, placesOn } from '../scheduler/placement.ts';
import type { AutoscalerGroup } from './autoscaler-groups.ts';
import { daemonsDueOn, daemonsRunningOn, landsOn, podOf, writtenPodOf } from './daemons.ts';
import { awaitsGpus } from './gpus.ts';
import type { GroupTemplate } from './group.ts';

/** It adds this pod to every declared node, whether or not the cluster runs one. */
const KUBE_PROXY = projectPod({
  metadata: { name: 'kube-proxy', namespace: 'kube-system' },
  spec: { nodeName: 'template', containers: [{ name: 'kube-proxy', resources: { requests: { cpu: '100m' } } }] },
});

const KIND_LABEL =
  /^(kubernetes\.io\/(arch|os)|(beta|node)\.kubernetes\.io\/instance-type|topology\.kubernetes\.io\/region|failure-domain\.beta\.kubernetes\.io\/(region|zone))$/;

const NODES_COMPARED = 20;
/** Where no node shows it: kube-proxy's cpu, and the kubelet's default threshold for evictions. */
const LEAST_RESERVE = { cpu: 100, memory: 100 * MEBIBYTE };

function isSound(node: Node): boolean {
  return node.ready && !node.cordoned && !findTaint(node, HARD_TAINT) && !awaitsGpus(node);
}

/** The autoscaler copies any sound node. Where they differ, someone has changed the odd ones by hand. */
function typicalOf(nodes: readonly Node[], model: ClusterModel, { disregards }: ScaleUpSettings): Node | undefined {
  const sound = nodes.filter(isSound);
  const some = (sound.length > 0 ? sound : nodes).slice(0, NODES_COMPARED);
  const taintCount = ({ taints }: Node): number => taints.filter(({ key }) => !disregards(key)).length;
  const fewest = Math.min(...some.map(taintCount));
  const plainest = some.filter((node) => taintCount(node) === fewest);
  const alike = groupBy(plainest, ({ name }) => model.nodeInfo(name)?.commonLabels);
  return [...alike.values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

/** Of the DaemonSets that the live node should run and does not, it counts only those that would evict others. */
function daemonsLike(live: Node, copy: Node, { view }: ClusterModel): Pod[] {
  const running = daemonsRunningOn(live, view);
  const isRunning = ({ name, namespace }: Identity): boolean =>
    running.some((pod) => pod.owner?.name === name && pod.namespace === namespace);
  const missing = [...view.list('DaemonSet')].filter(
    (set) => set.template?.priorityClassName === 'system-node-critical' && !isRunning(set) && landsOn(set, copy),
  );
  return [...running, ...missing.map(writtenPodOf)];
}

/** It keeps a copy of the last sound node that it saw, but only until it restarts. */
function wasNeverSeenSound({ nodes }: AutoscalerGroup, startedAt: number | undefined): boolean {
  const isLongCordoned = (node: Node): boolean =>
    node.cordoned && (findTaint(node, CORDON_TAINT)?.addedAt ?? Number.POSITIVE_INFINITY) < (startedAt ?? 0);
  return nodes.length > 0 && nodes.every(isLongCordoned);
}

/** A declared node takes these few labels from a live one. */
function withKindOf(live: Node | undefined, declared: Node): Node {
  const taken = Object.entries(live?.labels ?? {}).filter(([key]) => KIND_LABEL.test(key));
  return live ? { ...declared, labels: { ...declared.labels, ...Object.fromEntries(taken) } } : declared;
}

/** Undefined for a group of the cloud's that has no node which is known to be its own. */
export function templateOf(
  group: AutoscalerGroup,
  model: ClusterModel,
  settings: ScaleUpSettings,
  startedAt: number | undefined,
): GroupTemplate | undefined {
  const typical = typicalOf(group.nodes, model, settings);
  const declared = group.scalable?.declared;
  const hasNoCopy = wasNeverSeenSound(group, startedAt);
  const live = declared?.isSized && (hasNoCopy || group.nodes.every(awaitsGpus)) ? undefined : typical;
  const original = live ?? (declared && withKindOf(typical, declared.node));
  if (!original) return undefined;
  const taints = original.taints.filter(({ key }) => !settings.disregards(key));
  // With nothing declared either, it copies the cordon too. Other providers may know a size that cannot be seen.
  const cordoned = hasNoCopy && live !== undefined && group.scalable?.isOpenShift === true;
  const node = { ...original, cordoned, taints };
  const daemons = live ? daemonsLike(live, node, model) : [KUBE_PROXY, ...daemonsDueOn(node, model.view)];
  return { node, daemons, like: live?.name };
}

/** The most that a node of up to twice this size keeps back for its system. */
function reserveFor({ capacity: { cpu = 0 } }: Node, model: ClusterModel): Amounts {
  return model.derive(`the reserve of a node of ${cpu}m`, () => {
    const peers = model.nodes.map(({ node }) => node).filter(({ capacity }) => (capacity.cpu ?? 0) <= 2 * cpu);
    if (peers.length === 0) return LEAST_RESERVE;
    const kept = (resource: string): number =>
      peers.reduce(
        (most, node) => Math.max(most, (node.capacity[resource] ?? 0) - (node.allocatable[resource] ?? 0)),
        0,
      );
    return { cpu: kept('cpu'), memory: kept('memory') };
  });
}

/**
 * To count the nodes that pods need. A group declares its whole machine, but the node that comes keeps some back, as
 * the others do, and its DaemonSets request their limits.
 */
export function asItWillBe(template: GroupTemplate, requests: Amounts, model: ClusterModel): NodeTemplate {
  if (template.like !== undefined) return template;
  const allocatable = { ...template.node.allocatable };
  for (const [resource, kept] of Object.entries(reserveFor(template.node, model)))
    allocatable[resource] = (allocatable[resource] ?? 0) - kept;
  const node = { ...template.node, allocatable };
  const daemons = [...model.view.list('DaemonSet')].filter((set) => landsOn(set, node)).map(podOf);
  // Where the pod would not fit at all, this guess is too weak to overrule the autoscaler's.
  return placesOn(new NodeInfo(node, daemons), requests) > 0 ? { node, daemons } : template;
}
