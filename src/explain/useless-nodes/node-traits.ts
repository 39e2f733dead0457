// What a node's labels and pods say of it.

import { labelValue } from '../../api/selectors.ts';
import { EKS_NODE_GROUP, INSTANCE_TYPE, NODE_POOL_LABEL, OLD_INSTANCE_TYPE } from '../../api/well-known.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { Node } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import type { ClusterModel } from '../../scheduler/model.ts';

const POOL_LABELS = [
  [NODE_POOL_LABEL, 'NodePool'],
  [EKS_NODE_GROUP, 'node group'],
  ['alpha.eksctl.io/nodegroup-name', 'node group'],
  ['cloud.google.com/gke-nodepool', 'node pool'],
  ['kubernetes.azure.com/agentpool', 'node pool'],
  ['agentpool', 'node pool'],
  ['worker.gardener.cloud/pool', 'worker pool'],
  ['kops.k8s.io/instancegroup', 'instance group'],
] as const;

/** "NodePool general". Equal for the nodes of one pool, whether an autoscaler knows it or not. */
export function poolPhrase({ labels }: Node): string | undefined {
  const [label, noun] = POOL_LABELS.find(([key]) => key in labels) ?? [];
  return label && `${noun} ${labels[label]}`;
}

/** "node group web", for a label that a platform gives the nodes of its own pools. */
export function platformPoolPhrase(key: string, value: string): string | undefined {
  const [, noun] = POOL_LABELS.find(([label]) => label === key && label !== NODE_POOL_LABEL) ?? [];
  return noun && `${noun} ${value}`;
}

export function instanceTypeOf({ labels }: Node): string | undefined {
  return labelValue(labels, INSTANCE_TYPE) ?? labelValue(labels, OLD_INSTANCE_TYPE);
}

export function isFargate({ labels }: Node): boolean {
  return labels['eks.amazonaws.com/compute-type'] === 'fargate';
}

const isNoTenant = ({ footprint }: Pod): boolean =>
  footprint.daemon || footprint.mirror || !Object.values(footprint.requests).some(Boolean);

/** Nothing but its daemons has asked for any of its room. */
export function isEmpty({ name }: Node, view: ClusterView): boolean {
  return view.podsOn(name).every(isNoTenant);
}

/** It is kept from one model to the next, and so spares most diagnoses a look at every node's pods. */
export function hasEmptyNode(model: ClusterModel): boolean {
  return model.tally('empty', ({ pods }) => [pods.every(isNoTenant)]).has(true);
}
