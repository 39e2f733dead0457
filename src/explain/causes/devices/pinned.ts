// A claim that already has its devices takes the pod to where they are.

import type { ResourceClaim } from '../../../resources/resource-claim.ts';
import type { ClaimName } from '../../../scheduler/devices/pod-claims.ts';
import type { Fit } from '../../fit.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { blockersOf, obstaclesOn } from '../../misses.ts';
import type { Blocked } from '../../node-set.ts';
import { sentences } from '../../wording/phrases.ts';
import type { NodeFinding } from '../cause.ts';
import { usersPhrase } from './holders.ts';
import { claimPhrase, pinPhrase } from './phrases.ts';

/** A claim that is made from a template is its pod's alone. */
function isInSharedUse({ template }: ClaimName, { users }: ResourceClaim): boolean {
  return !template && users.length > 0;
}

export function unpin(claim: ClaimName, record: ResourceClaim): Remedy {
  const isShared = isInSharedUse(claim, record);
  const text = isShared
    ? `if the pods need not share the same devices, give each a claim of its own through a ResourceClaimTemplate in place of ${claim.name}`
    : 'wait for the scheduler to take those devices from the claim, as it does on its next try when no other pod uses them';
  return { type: 'unpin', aim: isShared ? 'change-intent' : 'mend', text, discreet: true, isOwners: true };
}

/** Only where some other node would take the pod but for that. */
export function pinnedByClaim({ nodes }: Fit): NodeFinding | undefined {
  const pinOn = (miss: Blocked): unknown => blockersOf(miss, 'ResourceClaim').find(({ why }) => why === 'pinned');
  const elsewhere = nodes.where((miss) => miss.blockers.length === 1 && pinOn(miss));
  const [blocker] = elsewhere.size > 0 ? blockersOf(elsewhere.first, 'ResourceClaim') : [];
  if (blocker?.why !== 'pinned' || !blocker.record) return undefined;
  const { claim, record } = blocker;
  const there = nodes.where((miss) => !pinOn(miss)).nearestFirst();
  const isShared = isInSharedUse(claim, record);
  return {
    type: 'blocked',
    candidates: there.size > 0 ? there : elsewhere,
    blocker,
    cause: () => blocker.code,
    essence: () => [claim.name, blocker.why],
    summary: (wording) =>
      sentences(
        `The pod's ${claimPhrase(claim)} already has its devices, and they can be used only on ${pinPhrase(record)}.`,
        there.size === 0
          ? 'There is no such node.'
          : `${there.size > 1 ? 'The nearest, ' : ''}${there.first.node.name}${there.size > 1 ? ',' : ''} ${wording.describe(obstaclesOn(there.first))}.`,
        isShared && `The claim is in use by ${usersPhrase([record], wording, wording.discreet)}.`,
      ),
    concealed: () =>
      `The pod's ${claimPhrase(claim)} already has its devices, and no node that can use them takes the pod.`,
  };
}
