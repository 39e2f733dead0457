// Closes a shortfall on one node by asking for less.

import { formatAmount, isHugePages, roundedDown, SMALLEST_SHARE, toQuantity } from '../../amounts.ts';
import type { Facts } from '../../context.ts';
import { setAt } from '../../fixes/json-patch.ts';
import type { Remedy } from '../../fixes/remedy.ts';
import { isBeyondAnyNode, millicoresMeant } from '../../fixes/units.ts';
import { partPhrase } from '../../wording/phrases.ts';
import { amountIn, type RequestPart, requestParts, totalOf } from './request-source.ts';
import { freeOf, type Shortage } from './shortage.ts';

/** With no `part`, it is the pod-level request. */
interface Cut {
  readonly part: RequestPart | undefined;
  readonly from: number;
  readonly to: number;
}

const OVERCOMMITTABLE = ['cpu', 'memory', 'ephemeral-storage'];

/** Whether admission would still let the recreated pod in. */
function limitRangesAllow({ pod, context }: Facts, resource: string, to: number): boolean {
  return [...context.background.list('LimitRange', pod.namespace)]
    .flatMap(({ limits }) => limits)
    .every(
      ({ min, maxLimitRequestRatio }) => to >= (amountIn(min, resource) ?? 0) && !maxLimitRequestRatio?.[resource],
    );
}

function lowerRequest(resource: string, { part, from, to }: Cut): Remedy {
  const request = part ? `the ${resource} request of ${partPhrase(part)}` : `the pod-level ${resource} request`;
  return {
    type: 'lower-request',
    aim: 'change-intent',
    subject: [resource, part],
    text: `lower ${request} from ${formatAmount(resource, from)} to ${toQuantity(resource, to)}`,
    provisos: ['it can make do with that'],
    discreet: true,
    patchSpec(spec) {
      const list = part?.role === 'container' ? 'containers' : 'initContainers';
      const index = spec[list]?.findIndex(({ name }) => name === part?.name) ?? -1;
      if (part && index < 0) return [];
      const { requests, limits } = (part ? spec[list]?.[index] : spec)?.resources ?? {};
      if ((amountIn(requests, resource) ?? amountIn(limits, resource) ?? from) !== from) return [];
      const resources = part ? [list, index, 'resources'] : ['resources'];
      // For any other resource the API server insists that the limit equals the request.
      const fields = OVERCOMMITTABLE.includes(resource) ? ['requests'] : ['requests', 'limits'];
      return fields.map((field) => setAt(spec, [...resources, field, resource], toQuantity(resource, to)));
    },
  };
}

/** The cuts that bring the pod's request down to what is free, unless they would be too deep. */
export function lowerRequests(facts: Facts, shortage: Shortage): Remedy[] | false {
  const { resource } = shortage;
  // Huge pages come in whole pages, and a program maps a fixed number of them.
  if (isHugePages(resource)) return false;
  const { running, startUp, podLevel, overhead } = requestParts(facts.pod.unscheduled.spec, resource);
  const cuts: Cut[] = [];
  const cut = (part: RequestPart | undefined, from: number, most: number): number => {
    if (from <= most) return from;
    cuts.push({ part, from, to: roundedDown(resource, most) });
    return roundedDown(resource, most);
  };
  const free = freeOf(shortage) - overhead;
  const budget = podLevel === undefined ? free : cut(undefined, podLevel, free);
  const [largest, ...others] = running;
  if (largest) cut(largest, largest.amount, budget - totalOf(others));
  for (const { part, beside } of startUp) cut(part, part.amount, budget - totalOf(beside));
  const isBearable = ({ from, to }: Cut): boolean =>
    to >= from * SMALLEST_SHARE && limitRangesAllow(facts, resource, to);
  return cuts.length > 0 && cuts.every(isBearable) && cuts.map((one) => lowerRequest(resource, one));
}

export function correctUnit({ pod, context, scaleUp }: Facts, { resource }: Shortage): Remedy[] | false {
  if (resource !== 'cpu' || scaleUp?.isSupplied) return false;
  const { running, startUp } = requestParts(pod.unscheduled.spec, resource);
  const provisos = ['millicores were meant, in its limit too if it has one'];
  const slips = [...running, ...startUp.map(({ part }) => part)].flatMap((part): Remedy[] => {
    const to = millicoresMeant(part.amount);
    if (!to || !isBeyondAnyNode(resource, part.amount, context.view)) return [];
    const lower = lowerRequest(resource, { part, from: part.amount, to });
    return [{ ...lower, type: 'correct-unit', aim: 'correct-slip', provisos }];
  });
  return slips.length > 0 && slips;
}
