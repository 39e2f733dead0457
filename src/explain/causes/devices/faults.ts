// The scheduler meets an error as it allocates, and then gives the pod no node, not even one that would do.

import { type Fault, MOST_PER_CLAIM } from '../../../scheduler/devices/allocate.ts';
import type { ClaimName } from '../../../scheduler/devices/pod-claims.ts';
import { shellCommand } from '../../../text/shell.ts';
import { listed } from '../../../text/words.ts';
import type { Fit } from '../../fit.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { isNearMiss } from '../../fixes/spelling.ts';
import { blockersOf } from '../../misses.ts';
import { sentences } from '../../wording/phrases.ts';
import type { NodeFinding } from '../cause.ts';
import { celPhrase, claimPhrase, valuesIn } from './phrases.ts';
import { outdatedClaim, remake } from './remedies.ts';

export function faultPhrase(found: Fault): string {
  switch (found.fault) {
    case 'selector': {
      const { objection, offer, ask } = found;
      const whose = objection.isOfClass ? ` of DeviceClass ${ask.className}` : '';
      return `the selector ${celPhrase(objection.expression)}${whose} reads ${objection.lacks}, which device ${offer.device.name} of ${offer.driver} does not have`;
    }
    case 'pool-updating':
      return `it asks for all devices, and pool ${found.pool} lacks some of its ResourceSlices`;
    case 'all-differ':
      return `it asks for all devices, and they do not have one value of ${found.attribute}, as it also requires`;
    case 'too-many':
      return `it comes to ${found.count} devices, and a claim can have at most ${MOST_PER_CLAIM}`;
  }
}

export function listSlices(driver?: string): string {
  return shellCommand(
    'kubectl',
    'get',
    'resourceslices',
    ...(driver ? [`--field-selector=spec.driver=${driver}`] : []),
  );
}

function remedyFor(claim: ClaimName, found: Fault): Remedy {
  if (found.fault === 'too-many') return remake(claim, 'change-intent', `for at most ${MOST_PER_CLAIM} devices`);
  if (found.fault === 'all-differ') return remake(claim, 'change-intent', 'with a count, or without that constraint');
  if (found.fault === 'pool-updating') {
    const text = `find out why the driver has not published all of pool ${found.pool}`;
    return { type: 'mend-driver', aim: 'mend', text, commands: () => [listSlices(found.pool.split('/')[0])] };
  }
  const { lacks = '', isOfClass } = found.objection;
  const names = [...valuesIn([found.offer]).keys()];
  const meant = names.find((name) => isNearMiss(lacks, name));
  const change = names.includes(lacks)
    ? `looks for ${lacks} where the device has it: in its domain, most likely ${found.offer.driver}, and under attributes or capacity`
    : meant
      ? `reads ${meant} in place of ${lacks}`
      : `reads only what each device has, or first tests with has() for ${lacks}`;
  if (!isOfClass) return remake(claim, 'correct-slip', `with a selector that ${change}`);
  return { type: 'mend-class', aim: 'mend', text: `give DeviceClass ${found.ask.className} a selector that ${change}` };
}

/** It comes to the devices of a node only if the other filters have passed that node. */
export function allocationFault({ nodes }: Fit): NodeFinding | undefined {
  const candidates = nodes.where(
    (miss) => miss.blockers[0]?.code === 'ResourceClaim' && blockersOf(miss, 'ResourceClaim')[0]?.why === 'fault',
  );
  const [blocker] = candidates.size > 0 ? blockersOf(candidates.first, 'ResourceClaim') : [];
  if (blocker?.why !== 'fault') return undefined;
  const { claim } = blocker;
  const lead = `The scheduler fails with ${blocker.fault === 'selector' ? 'a CEL runtime error' : 'an error'} on the pod's ${claimPhrase(claim)}`;
  const names = blocker.fault === 'selector' ? [...valuesIn([blocker.offer]).keys()].sort() : [];
  return {
    type: 'blocked',
    candidates,
    blocker,
    isMendable: true,
    cause: () => blocker.code,
    essence: () => [claim.name, blocker.fault],
    summary: () =>
      sentences(
        `${lead}: on ${candidates.first.node.name}, ${faultPhrase(blocker)}.`,
        names.length > 0 && `That device has ${listed(names, 12)}.`,
        nodes.size > candidates.size && 'One such error keeps the pod off every node.',
      ),
    concealed: () => `${lead}. See the pod's FailedScheduling event.`,
    fixes: (facts) => [fixOf(outdatedClaim(claim, facts) ?? remedyFor(claim, blocker))],
  };
}
