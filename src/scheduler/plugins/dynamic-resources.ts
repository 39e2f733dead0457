import type { ResourceClaim } from '../../resources/resource-claim.ts';
import type { CycleState, Filter, Plugin } from '../cycle-state.ts';
import type { Refusal } from '../devices/allocate.ts';
import { deviceDemandOf } from '../devices/demand.ts';
import { reaches } from '../devices/inventory.ts';
import { type ClaimName, type DeviceClaimBlocker, deviceClaimsOf } from '../devices/pod-claims.ts';

type Blocker = { readonly code: 'ResourceClaim' } & (
  | Refusal
  /** It has its devices, and they are elsewhere. In a fork, it may have got them for a pod that was placed. */
  | { readonly why: 'pinned'; readonly claim: ClaimName; readonly record?: ResourceClaim }
  /** Only of a node that is yet to come, for which a doubt must not pass for a promise. */
  | { readonly why: 'unseen'; readonly claim: ClaimName }
);

const code = 'ResourceClaim';

function preFilter(state: CycleState): Filter<Blocker> | undefined {
  const demand = deviceDemandOf(state);
  if (!demand) return undefined;
  const { view, unchecked, mayLack } = state;
  const { allocated, pinned, wanted, unseen, resources } = demand;
  const sought: ClaimName[] = [...wanted, ...resources.map(([name]) => ({ name, isImplied: true }))];
  const note = (claims: readonly ClaimName[], why?: string): void => {
    if (!unchecked.some((one) => one.what === 'devices' && one.why === why))
      unchecked.push({ what: 'devices', claims: claims.map(({ name }) => name), why });
  };
  if (unseen.length > 0) note(unseen);
  if (sought.length > 0) for (const kind of ['ResourceSlice', 'ResourceClaim'] as const) mayLack(kind);
  return ({ node }, found) => {
    const { refusal, doubt } = demand.on(node);
    const isNew = node.copyOf !== undefined || !view.get('Node', node.name);
    const [claim] = [...unseen, ...sought];
    const hasNoOriginal = isNew && !view.get('Node', node.copyOf ?? '');
    if (claim && isNew && (unseen.length > 0 || doubt || (refusal && hasNoOriginal)))
      found.push({ code, why: 'unseen', claim });
    else if (refusal) found.push({ code, ...refusal });
    else if (doubt && !view.gap('ResourceSlice')) note(sought, doubt);
    for (const { claim, record } of allocated)
      if (!reaches(record.allocation?.terms, node)) found.push({ code, why: 'pinned', claim, record });
    for (const { claim, reaches: all } of pinned)
      if (!all.every((reach) => reaches(reach, node))) found.push({ code, why: 'pinned', claim });
  };
}

export const DynamicResources: Plugin<Blocker, DeviceClaimBlocker> = {
  reject: (state) => deviceClaimsOf(state).blockers,
  preFilter,
};
