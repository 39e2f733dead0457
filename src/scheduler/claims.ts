// Sorts a pod's claims into the bound, those that wait for a node, and those that stop the pod everywhere.

import type { Volume } from '../resources/persistent-volume.ts';
import type { Claim } from '../resources/persistent-volume-claim.ts';
import { claimNameOf } from '../resources/pod.ts';
import type { StorageClass } from '../resources/storage-class.ts';
import type { CycleState } from './cycle-state.ts';

export type ClaimBlocker = {
  readonly claim: string;
  /** The PersistentVolume that the claim names. */
  readonly volume: string | undefined;
} & (
  | {
      readonly code: 'VolumeMissing';
      /** `not-created` and `not-owned` are of a generic ephemeral volume's claim. */
      readonly why: 'not-found' | 'not-created' | 'not-owned' | 'terminating' | 'lost' | 'volume-not-found';
    }
  | {
      readonly code: 'VolumeUnbound';
      /** `pre-bound`: it names a volume, and the binding is not complete. */
      readonly why: 'immediate' | 'no-class' | 'class-not-found' | 'pre-bound';
      readonly storageClass: string;
    }
);

interface BoundClaim {
  readonly claim: Claim;
  readonly volume: Volume;
  readonly ephemeral: boolean;
}

export interface WaitingClaim {
  readonly claim: Claim;
  readonly storageClass: StorageClass;
}

interface PodClaims {
  readonly bound: BoundClaim[];
  readonly waiting: WaitingClaim[];
  readonly blockers: ClaimBlocker[];
}

type Why<Code> = Extract<ClaimBlocker, { code: Code }>['why'];
type Standing = BoundClaim | WaitingClaim | ClaimBlocker;

/** Undefined where the view may lack what would tell. */
function standingOf({ pod, view, mayLack }: CycleState, name: string, ephemeral: boolean): Standing | undefined {
  const claim = view.get('PersistentVolumeClaim', name, pod.namespace);
  const names = { claim: name, volume: claim?.volumeName };
  const missing = (why: Why<'VolumeMissing'>): ClaimBlocker => ({ code: 'VolumeMissing', why, ...names });
  if (!claim && mayLack('PersistentVolumeClaim', pod.namespace)) return undefined;
  if (!claim) return missing(ephemeral ? 'not-created' : 'not-found');
  const { lost, deleting, bindCompleted, className } = claim.traits;
  if (lost) return missing('lost');
  if (deleting) return missing('terminating');
  if (ephemeral && claim.controllerUid !== pod.uid) return missing('not-owned');

  const unbound = (why: Why<'VolumeUnbound'>): ClaimBlocker => ({
    code: 'VolumeUnbound',
    why,
    storageClass: className,
    ...names,
  });
  if (claim.volumeName !== undefined) {
    if (!bindCompleted) return unbound('pre-bound');
    const volume = view.get('PersistentVolume', claim.volumeName);
    if (volume) return { claim, volume, ephemeral };
    return mayLack('PersistentVolume') ? undefined : missing('volume-not-found');
  }
  if (className === '') return unbound('no-class');
  const storageClass = view.get('StorageClass', className);
  if (!storageClass) return mayLack('StorageClass') ? undefined : unbound('class-not-found');
  return storageClass.waitsForConsumer ? { claim, storageClass } : unbound('immediate');
}

export function claimsOf(state: CycleState): PodClaims {
  const claims: PodClaims = { bound: [], waiting: [], blockers: [] };
  for (const volume of state.spec.volumes ?? []) {
    const name = claimNameOf(state.pod.name, volume);
    const standing = name !== undefined && standingOf(state, name, Boolean(volume.ephemeral));
    if (!standing) continue;
    if ('code' in standing) claims.blockers.push(standing);
    else if ('volume' in standing) claims.bound.push(standing);
    else claims.waiting.push(standing);
  }
  return claims;
}
