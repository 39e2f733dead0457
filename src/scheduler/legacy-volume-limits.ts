// The limits that older schedulers take from the Node, where its CSINode gives none.
import { createHash } from 'node:crypto';
import { INSTANCE_TYPE, OLD_INSTANCE_TYPE } from '../api/well-known.ts';
import type { Node } from '../resources/node.ts';
import type { Features } from './release.ts';

type LimitOn = (node: Node) => number | undefined;

const MAX_CSI_DRIVER_NAME = 39;

function defaultEbsLimit({ labels }: Node): number {
  const type = labels[INSTANCE_TYPE] ?? labels[OLD_INSTANCE_TYPE] ?? '';
  const isNitro = /^[cmr]5|t3|z1d/.test(type);
  return isNitro ? 25 : 39;
}

const IN_TREE_LIMITS = new Map<string, LimitOn>([
  ['kubernetes.io/aws-ebs', (node) => node.allocatable['attachable-volumes-aws-ebs'] ?? defaultEbsLimit(node)],
  ['kubernetes.io/gce-pd', (node) => node.allocatable['attachable-volumes-gce-pd'] ?? 16],
  ['kubernetes.io/azure-disk', (node) => node.allocatable['attachable-volumes-azure-disk'] ?? 16],
]);

/** A driver's name that would make the resource's too long is cut short, and ends in a digest. */
function resourceOf(driver: string): string {
  const digest = createHash('sha1').update(driver).digest('hex').slice(0, 16);
  return `attachable-volumes-csi-${driver.length > MAX_CSI_DRIVER_NAME ? driver.slice(0, 23) + digest : driver}`;
}

export function legacyDriverLimit(driver: string, features: Features): LimitOn | undefined {
  if (!features.allocatableVolumeLimits) return undefined;
  const resource = resourceOf(driver);
  return (node) => node.allocatable[resource];
}

export function inTreeLimit(plugin: string, features: Features): LimitOn | undefined {
  return features.inTreeVolumeLimits ? IN_TREE_LIMITS.get(plugin) : undefined;
}
