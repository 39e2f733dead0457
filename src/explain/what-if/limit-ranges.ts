// What a namespace's LimitRanges fill in, and what they refuse.

import type { V1LimitRangeItem, V1PodSpec } from '@kubernetes/client-node';
import { type Amounts, parseAmount, parseAmounts } from '../../api/quantity.ts';
import { podRequests } from '../../api/requests.ts';
import type { LimitBreach, Refusal } from '../../messages/refused-creation.ts';
import type { LimitRange } from '../../resources/limit-range.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import { toQuantity } from '../amounts.ts';
import { usageOf } from '../workloads/quota-usage.ts';

interface Asked {
  readonly request: Amounts;
  readonly limit: Amounts;
}

/** The API server does this to a LimitRange as it stores it. */
export function completedRange(range: LimitRange): LimitRange {
  const complete = (item: V1LimitRangeItem & { default?: Record<string, string> }): V1LimitRangeItem => {
    const limits = { ...item.max, ...item.default };
    const filled = { default: limits, defaultRequest: { ...item.min, ...limits, ...item.defaultRequest } };
    return item.type === 'Container' ? { ...item, ...filled } : item;
  };
  return { ...range, limits: range.limits.map(complete) };
}

function breachesOf(item: V1LimitRangeItem, asked: Asked): LimitBreach[] {
  const bounds = (['min', 'max'] as const).flatMap((bound) =>
    Object.entries(item[bound] ?? {}).flatMap(([resource, allowed]): LimitBreach[] => {
      const isBeyond = (amount: number): boolean =>
        bound === 'min' ? amount < parseAmount(resource, allowed) : amount > parseAmount(resource, allowed);
      const [needed, other] = bound === 'min' ? (['request', 'limit'] as const) : (['limit', 'request'] as const);
      const field = [needed, other].find((one) => {
        const amount = asked[one][resource];
        return amount === undefined ? one === needed : isBeyond(amount);
      });
      const amount = field && asked[field][resource];
      const figure = amount === undefined ? undefined : toQuantity(resource, amount);
      return field ? [{ bound, resource, per: item.type, allowed, field, asked: figure }] : [];
    }),
  );
  const ratios = Object.entries(item.maxLimitRequestRatio ?? {}).flatMap(([resource, allowed]): LimitBreach[] => {
    const request = asked.request[resource];
    const limit = asked.limit[resource];
    const ratio = request && limit ? (1000 * limit) / request : undefined;
    if (ratio !== undefined && ratio <= parseAmount('cpu', allowed)) return [];
    const figure = ratio === undefined ? undefined : String(Math.ceil(ratio) / 1000);
    return [{ bound: 'maxLimitRequestRatio', resource, per: item.type, allowed, field: 'ratio', asked: figure }];
  });
  return [...bounds, ...ratios];
}

/** `spec` has its defaults. `claims` are those that would be made for it. */
export function limitRefusal(
  spec: V1PodSpec,
  claims: readonly Claim[],
  ranges: readonly LimitRange[],
): Refusal | undefined {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  for (const { resources: { requests = {}, limits = {} } = {} } of containers)
    for (const [resource, request] of Object.entries(requests)) {
      const limit = limits[resource];
      if (limit !== undefined && parseAmount(resource, request) > parseAmount(resource, limit))
        return { type: 'request-above-limit', resource, request, limit };
    }
  const own = { ...spec, overhead: undefined };
  const podLimits = Object.entries(usageOf(own)).flatMap(([key, amount]) =>
    key.startsWith('limits.') ? [[key.slice('limits.'.length), amount]] : [],
  );
  const asked: Readonly<Record<string, readonly Asked[]>> = {
    Container: containers.map(({ resources }) => ({
      request: parseAmounts(resources?.requests),
      limit: parseAmounts(resources?.limits),
    })),
    Pod: [{ request: podRequests(own), limit: Object.fromEntries(podLimits) }],
    PersistentVolumeClaim: claims.map(({ traits: { bytes } }) => ({
      request: { storage: bytes },
      limit: { storage: bytes },
    })),
  };
  const items = ranges.flatMap(({ limits }) => limits);
  const breaches = items.flatMap((item) => asked[item.type]?.flatMap((one) => breachesOf(item, one)) ?? []);
  return breaches.length > 0 ? { type: 'limit-range', breaches } : undefined;
}
