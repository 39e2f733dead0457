// Finds what a pod asks for in the way of devices, and what is amiss with that on every node.

import type { V1PodResourceClaim } from '@kubernetes/client-node';
import type { Ask, Wants } from '../../api/devices.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { DEVICE_KINDS } from '../../resources/kinds.ts';
import type { Pod } from '../../resources/pod.ts';
import type { ResourceClaim } from '../../resources/resource-claim.ts';
import type { CycleState } from '../cycle-state.ts';
import { classFor } from './inventory.ts';

/** A claim that is made from a template is named after its pod, so it goes by its name in the pod's spec. */
export interface ClaimName {
  readonly name: string;
  readonly template?: string;
  /** The scheduler makes it up, for extended resources. */
  readonly isImplied?: boolean;
}

export interface WantedClaim extends ClaimName {
  readonly wants: Wants;
}

export type DeviceClaimBlocker = { readonly code: 'ResourceClaim'; readonly claim: ClaimName } & (
  | { readonly why: 'no-claim' | 'no-template' | 'not-made' | 'not-owned' | 'deleting' }
  | { readonly why: 'no-class'; readonly ask: Ask }
);

export interface DeviceClaims {
  readonly allocated: { readonly claim: ClaimName; readonly record: ResourceClaim }[];
  readonly wanted: WantedClaim[];
  /** Those of which too little can be read. */
  readonly unseen: ClaimName[];
  readonly blockers: DeviceClaimBlocker[];
}

/** Where the classes cannot be read, only this shows that one stands for a resource of the pod. */
export function wasRefusedDevices({ unscheduled }: Pod): boolean {
  return unscheduled?.refusal?.message.includes('cannot allocate all claims') ?? false;
}

/** Whether a node that has none of the resource may yet supply it as devices. */
export function isServedByClass(resource: string, pod: Pod, view: ClusterView): boolean {
  if (classFor(resource, view)) return true;
  const hasClaims = pod.unscheduled?.spec.resourceClaims?.length;
  return resource.includes('/') && !hasClaims && view.gap('DeviceClass') !== undefined && wasRefusedDevices(pod);
}

export function usesDevices(pod: Pod, view: ClusterView): boolean {
  return (
    Boolean(pod.unscheduled?.spec.resourceClaims?.length) ||
    Object.entries(pod.footprint.requests).some(([name, amount]) => amount > 0 && isServedByClass(name, pod, view))
  );
}

function addWanted({ view, mayLack }: CycleState, claim: ClaimName, wants: Wants, into: DeviceClaims): void {
  const ask = wants.requests.flat().find(({ className }) => !view.get('DeviceClass', className));
  if (!ask) into.wanted.push({ ...claim, wants });
  else if (mayLack('DeviceClass')) into.unseen.push(claim);
  else into.blockers.push({ code: 'ResourceClaim', why: 'no-class', claim, ask });
}

function addUnmade(state: CycleState, claim: ClaimName, into: DeviceClaims): void {
  const { pod, view, mayLack } = state;
  const template = view.get('ResourceClaimTemplate', claim.template ?? '', pod.namespace);
  if (!template && !mayLack('ResourceClaimTemplate', pod.namespace)) {
    into.blockers.push({ code: 'ResourceClaim', why: 'no-template', claim });
    return;
  }
  // A manifest has no status, and an older snapshot left this part of it out.
  const mayBeMade = pod.uid === '' || (pod.unscheduled?.refusal && view.gap('ResourceClaim')?.type === 'not-saved');
  if (!mayBeMade) into.blockers.push({ code: 'ResourceClaim', why: 'not-made', claim });
  if (template) addWanted(state, claim, template.wants, into);
  else into.unseen.push(claim);
}

function addClaim(state: CycleState, entry: V1PodResourceClaim, into: DeviceClaims): unknown {
  const { pod, view, mayLack } = state;
  const template = entry.resourceClaimTemplateName;
  const claim = template ? { name: entry.name, template } : { name: entry.resourceClaimName ?? '' };
  const made = pod.unscheduled?.madeClaims?.find(({ name }) => name === entry.name);
  if (template && !made) return addUnmade(state, claim, into);
  const name = (template ? made : entry)?.resourceClaimName;
  if (name === undefined) return template ? undefined : into.unseen.push({ name: entry.name });
  const record = view.get('ResourceClaim', name, pod.namespace);
  const block = (why: 'no-claim' | 'not-owned' | 'deleting'): unknown =>
    into.blockers.push({ code: 'ResourceClaim', why, claim });
  if (!record && mayLack('ResourceClaim', pod.namespace)) return into.unseen.push(claim);
  if (!record) return template ? addUnmade(state, claim, into) : block('no-claim');
  if (record.deleting) return block('deleting');
  if (template && record.controllerUid !== pod.uid) return block('not-owned');
  if (record.allocation) return into.allocated.push({ claim, record });
  const isNamedTwice = !template && into.wanted.some((one) => !one.template && one.name === name);
  return isNamedTwice ? undefined : addWanted(state, claim, record.wants, into);
}

export function deviceClaimsOf(state: CycleState): DeviceClaims {
  const { spec, view, features } = state;
  const claims: DeviceClaims = { allocated: [], wanted: [], unseen: [], blockers: [] };
  for (const entry of spec.resourceClaims ?? []) {
    // Before that, the cluster may have them in an alpha version, which is not read.
    if (features.deviceApi || DEVICE_KINDS.some((kind) => view.count(kind) > 0)) addClaim(state, entry, claims);
    else claims.unseen.push({ name: entry.name });
  }
  return claims;
}
