// Where the limit on a node's pods is the number of addresses that it has, a higher maxPods only makes pods that never start.

import type { ClusterView } from '../../cluster/view.ts';
import type { Node } from '../../resources/node.ts';
import { Agent } from './agents.ts';
import { instanceTypeOf, isFargate } from './node-traits.ts';

/** `vpc-cap`: the pods have VPC addresses, and the limit is not the one that the instance type would give. */
type LimitSource = 'interfaces' | 'vpc-cap' | 'pod-range' | 'aks-pool' | 'fargate';

const AWS_LABEL = /^(eks\.amazonaws\.com|karpenter\.k8s\.aws|alpha\.eksctl\.io)\//;

function usesVpcAddresses(node: Node, view: ClusterView): boolean {
  if (Agent.named(view, /^aws-node$/).podOn(node)) return true;
  const hasOverlay = Agent.named(view, /^(cilium|calico-node|weave-net|(kube-)?flannel(-ds)?)$/).podOn(node);
  return !hasOverlay && Object.keys(node.labels).some((key) => AWS_LABEL.test(key));
}

/** A round cap, or a figure far from any that interfaces of that size give, was chosen by someone. */
function isChosen(node: Node): boolean {
  const [pods, size = ''] = [node.allocatable.pods ?? 0, instanceTypeOf(node)?.split('.')[1]];
  if (/^(nano|micro|small|medium|large)$/.test(size)) return pods > 60;
  return pods === 110 || pods === 250 || (size !== '' && pods < 30);
}

/** Undefined where, for all that can be seen, it is only the kubelet's setting. */
export function limitSourceOf(node: Node, view: ClusterView): LimitSource | undefined {
  const { labels } = node;
  if (isFargate(node)) return 'fargate';
  if ('cloud.google.com/gke-nodepool' in labels) return 'pod-range';
  if (Object.keys(labels).some((key) => key.startsWith('kubernetes.azure.com/'))) return 'aks-pool';
  if (Agent.named(view, /^azure-(cns|cni)/).podOn(node)) return 'aks-pool';
  if (!usesVpcAddresses(node, view)) return undefined;
  return isChosen(node) ? 'vpc-cap' : 'interfaces';
}

export function describeLimitSource(source: LimitSource, node: Node): string {
  const type = instanceTypeOf(node);
  return {
    interfaces: `That limit comes from the addresses that the network interfaces of its instance type${type ? `, ${type},` : ''} can hold.`,
    'vpc-cap': "That limit was set in its kubelet's configuration, and each pod needs an address from the VPC.",
    'pod-range': "That limit goes with the node's range of pod addresses, which GKE fixes when it creates the pool.",
    'aks-pool': 'AKS fixes that limit when it creates the pool, and with Azure CNI sets aside an address for each pod.',
    fargate: 'A Fargate node is made for one pod.',
  }[source];
}
