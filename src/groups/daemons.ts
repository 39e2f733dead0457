// The pods that a node gets for being there: those of DaemonSets, and static ones.

import type { V1PodSpec, V1Toleration } from '@kubernetes/client-node';
import { memoized } from '../api/memoized.ts';
import { withDefaults } from '../api/pod-defaults.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Node } from '../resources/node.ts';
import { type Pod, projectPod } from '../resources/pod.ts';
import type { DaemonSet } from '../resources/workloads.ts';
import { NodeInfo } from '../scheduler/node-info.ts';
import { mismatchWith } from '../scheduler/plugins/node-affinity.ts';
import { repels } from '../scheduler/plugins/taint-toleration.ts';

const CONDITIONS = ['not-ready', 'unreachable', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];

/** With those that the DaemonSet controller adds. */
export function daemonTolerations({ tolerations = [], hostNetwork }: V1PodSpec): V1Toleration[] {
  const names = hostNetwork ? [...CONDITIONS, 'network-unavailable'] : CONDITIONS;
  return [...tolerations, ...names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists' }))];
}

export function landsOn({ template }: DaemonSet, node: Node): boolean {
  if (!template || node.taints.some((taint) => repels(taint, daemonTolerations(template)))) return false;
  return !mismatchWith(template)(new NodeInfo(node, []));
}

function podFrom(daemonSet: DaemonSet, complete: (spec: V1PodSpec) => V1PodSpec): Pod {
  const { name, namespace, uid, podLabels: labels, template = { containers: [] } } = daemonSet;
  const metadata = { name, namespace, labels, ownerReferences: [{ kind: 'DaemonSet', name, uid }] };
  return projectPod({ metadata, spec: { ...complete(template), nodeName: name } });
}

/** The pod that a DaemonSet would make. */
export const podOf = memoized((daemonSet: DaemonSet) => podFrom(daemonSet, withDefaults));

/** Cluster Autoscaler takes the template as it is written, so to it a limit is not a request. */
export const writtenPodOf = memoized((daemonSet: DaemonSet) => podFrom(daemonSet, (spec) => spec));

export function daemonsRunningOn({ name }: Node, view: ClusterView): Pod[] {
  return view.podsOn(name).filter(({ footprint, deletionAt }) => (footprint.daemon || footprint.mirror) && !deletionAt);
}

/** A pod of each DaemonSet that would land on the node, as Cluster Autoscaler pictures it. */
export function daemonsDueOn(node: Node, view: ClusterView): Pod[] {
  return [...view.list('DaemonSet')].filter((daemonSet) => landsOn(daemonSet, node)).map(writtenPodOf);
}
