// A claim's spec cannot be edited, so what is wrong in it is mended by making it again. No trial can follow that.

import { isDeepStrictEqual } from 'node:util';
import type { ClaimName } from '../../../scheduler/devices/pod-claims.ts';
import type { Facts } from '../../context.ts';
import { deleteIfStuck, kubectl } from '../../fixes/commands.ts';
import type { Aim, Remedy } from '../../fixes/remedy.ts';
import { sourcePhrase } from './phrases.ts';

/** `change` completes "create it again". */
export function remake(claim: ClaimName, aim: Aim, change: string): Remedy {
  const { name, template, isImplied } = claim;
  const source = { kind: template ? 'ResourceClaimTemplate' : 'ResourceClaim', name: template ?? name };
  return {
    type: 'remake-claim',
    aim,
    text: isImplied
      ? `request ${name} again ${change}`
      : `create ${sourcePhrase(claim)} again ${change}${template ? ', and recreate the pod' : ''}`,
    isOwners: true,
    commands: ({ namespace }) => (isImplied ? [] : [kubectl('get', source, namespace, '-o', 'yaml')]),
  };
}

/** A claim is a copy of its template as that once was. */
export function outdatedClaim({ name, template }: ClaimName, { pod, context: { view } }: Facts): Remedy | undefined {
  const made = pod.unscheduled.madeClaims?.find((one) => one.name === name)?.resourceClaimName;
  const [then, now] = [
    view.get('ResourceClaim', made ?? '', pod.namespace),
    view.get('ResourceClaimTemplate', template ?? '', pod.namespace),
  ];
  if (!then || !now || isDeepStrictEqual(then.wants, now.wants)) return undefined;
  return {
    type: 'renew-claim',
    aim: 'mend',
    text: `recreate the pod: ResourceClaimTemplate ${template} has changed since the pod's claim was made from it`,
    discreet: true,
    isOwners: true,
    commands: (stuck) => (stuck.owner && stuck.owner.kind !== 'Job' ? [deleteIfStuck(stuck)] : []),
  };
}
