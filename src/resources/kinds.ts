// Every kind that a decision reads.
import { type ApiObject, type Identity, identityOf } from '../api/identity.ts';
import { CLUSTER_AUTOSCALER } from './cluster-autoscaler.ts';
import { CONFIG_MAP } from './config-map.ts';
import { CSI_DRIVER } from './csi-driver.ts';
import { CSI_NODE } from './csi-node.ts';
import { CSI_STORAGE_CAPACITY } from './csi-storage-capacity.ts';
import type { WorkloadKind } from './demand.ts';
import { DEVICE_CLASS } from './device-class.ts';
import { EVENT } from './event.ts';
import { LEASE } from './lease.ts';
import { LIMIT_RANGE } from './limit-range.ts';
import { MACHINE } from './machine.ts';
import { MACHINE_AUTOSCALER } from './machine-autoscaler.ts';
import { MACHINE_SETS } from './machine-sets.ts';
import { NAMESPACE } from './namespace.ts';
import { NODE } from './node.ts';
import { NODE_CLAIM } from './node-claim.ts';
import { NODE_POOL } from './node-pool.ts';
import { PERSISTENT_VOLUME } from './persistent-volume.ts';
import { PERSISTENT_VOLUME_CLAIM } from './persistent-volume-claim.ts';
import { POD } from './pod.ts';
import { PRIORITY_CLASS } from './priority-class.ts';
import { KUEUE_WORKLOAD, POD_GROUP, VOLCANO_QUEUE } from './queues.ts';
import type { AnyResource, BuiltInApi, RecordFrom } from './resource.ts';
import { RESOURCE_CLAIM, RESOURCE_CLAIM_TEMPLATE } from './resource-claim.ts';
import { RESOURCE_QUOTA } from './resource-quota.ts';
import { RESOURCE_SLICE } from './resource-slice.ts';
import { RUNTIME_CLASS } from './runtime-class.ts';
import { STORAGE_CLASS } from './storage-class.ts';
import { VOLUME_ATTACHMENT } from './volume-attachment.ts';
import { WORKLOADS } from './workloads.ts';

const DEVICES = {
  DeviceClass: DEVICE_CLASS,
  ResourceSlice: RESOURCE_SLICE,
  ResourceClaim: RESOURCE_CLAIM,
  ResourceClaimTemplate: RESOURCE_CLAIM_TEMPLATE,
};

const DECLARED = {
  Node: NODE,
  Pod: POD,
  Event: EVENT,
  ConfigMap: CONFIG_MAP,
  Machine: MACHINE,
  Namespace: NAMESPACE,
  PersistentVolumeClaim: PERSISTENT_VOLUME_CLAIM,
  PersistentVolume: PERSISTENT_VOLUME,
  StorageClass: STORAGE_CLASS,
  CSINode: CSI_NODE,
  CSIDriver: CSI_DRIVER,
  CSIStorageCapacity: CSI_STORAGE_CAPACITY,
  VolumeAttachment: VOLUME_ATTACHMENT,
  LimitRange: LIMIT_RANGE,
  ResourceQuota: RESOURCE_QUOTA,
  RuntimeClass: RUNTIME_CLASS,
  PriorityClass: PRIORITY_CLASS,
  ...WORKLOADS,
  Workload: KUEUE_WORKLOAD,
  PodGroup: POD_GROUP,
  Queue: VOLCANO_QUEUE,
  Lease: LEASE,
  ...DEVICES,
  ...MACHINE_SETS,
  MachineAutoscaler: MACHINE_AUTOSCALER,
  ClusterAutoscaler: CLUSTER_AUTOSCALER,
  NodePool: NODE_POOL,
  NodeClaim: NODE_CLAIM,
};

export type Kind = keyof typeof DECLARED;
export type RecordOf<K extends Kind> = RecordFrom<(typeof DECLARED)[K]>;
/** A kind whose path is known without discovery. */
export type BuiltInKind = { [K in Kind]: (typeof DECLARED)[K]['api'] extends BuiltInApi ? K : never }[Kind];

export const RESOURCES: Readonly<Record<Kind, AnyResource>> = DECLARED;
export const KINDS = Object.keys(DECLARED) as readonly Kind[];

export function isKind(kind: string): kind is Kind {
  return Object.hasOwn(DECLARED, kind);
}

export function isWorkloadKind(kind: string): kind is WorkloadKind {
  return Object.hasOwn(WORKLOADS, kind);
}

export const WORKLOAD_KINDS = KINDS.filter(isWorkloadKind);

export function isBuiltIn(kind: Kind): kind is BuiltInKind {
  return 'group' in RESOURCES[kind].api;
}

/** Those that are read whole where discovery finds them. No verdict on a taint rests on them. */
export const DISCOVERED_KINDS = KINDS.filter((kind) => !isBuiltIn(kind) && RESOURCES[kind].reading.type === 'whole');
/** Another program defines these, so one that is malformed is skipped. A Machine has rules of its own. */
export const LENIENT_KINDS: readonly Kind[] = KINDS.filter((kind) => !isBuiltIn(kind) && kind !== 'Machine');
export const DEVICE_KINDS = Object.keys(DEVICES) as readonly Kind[];
/** The custom resources that define node groups. */
export const GROUP_KINDS = DISCOVERED_KINDS.filter((kind) => !DEVICE_KINDS.includes(kind));

export function storedIdentity(kind: Kind, object: ApiObject): Identity {
  const [identity, { shortName }] = [identityOf(object), RESOURCES[kind]];
  return shortName ? { ...identity, name: shortName(identity.name) } : identity;
}

export function project<K extends Kind>(kind: K, object: ApiObject): RecordOf<K> {
  return RESOURCES[kind].project(object as never, storedIdentity(kind, object)) as RecordOf<K>;
}
