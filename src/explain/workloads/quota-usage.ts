// What pods that do not exist yet would count for in a ResourceQuota.

import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { withDefaults } from '../../api/pod-defaults.ts';
import type { Amounts } from '../../api/quantity.ts';
import { podRequests } from '../../api/requests.ts';
import { REQUIRED } from '../../api/schema/pod-spec.ts';
import { meetsRequirement } from '../../api/selectors.ts';
import type { LimitRange } from '../../resources/limit-range.ts';
import type { ResourceQuota } from '../../resources/resource-quota.ts';

/** The resource in whose units a quota's key is counted. */
export function unitOf(key: string): string {
  return /[./]storage$/.test(key) ? 'storage' : key.replace(/^(requests|limits)\./, '');
}

function combined(all: readonly Amounts[], combine: (a: number, b: number) => number): Amounts {
  const result = new Map<string, number>();
  for (const [key, amount] of all.flatMap(Object.entries)) result.set(key, combine(result.get(key) ?? 0, amount));
  return Object.fromEntries(result);
}

export const summed = (all: readonly Amounts[]): Amounts => combined(all, (a, b) => a + b);

/** The largest amount of each key, and never less than 0. */
export const highest = (all: readonly Amounts[]): Amounts => combined(all, Math.max);

export function times(amounts: Amounts, count: number): Amounts {
  return Object.fromEntries(Object.entries(amounts).map(([key, amount]) => [key, amount * count]));
}

function eachContainer(spec: V1PodSpec, change: (container: V1Container) => V1Container): V1PodSpec {
  return { ...spec, containers: spec.containers.map(change), initContainers: spec.initContainers?.map(change) };
}

/** The pod that a template gives, once the API server and the LimitRanges have filled it in. */
export function admitted(template: V1PodSpec, limitRanges: Iterable<LimitRange>): V1PodSpec {
  const items = [...limitRanges].flatMap(({ limits }) => limits).filter(({ type }) => type === 'Container');
  // The API's types call the field `_default`, and its JSON does not.
  const limits = Object.assign({}, ...items.map((item) => (item as { default?: object }).default));
  const requests = Object.assign({}, ...items.map(({ defaultRequest }) => defaultRequest));
  return eachContainer(withDefaults(template), ({ resources, ...rest }) => ({
    ...rest,
    resources: { requests: { ...requests, ...resources?.requests }, limits: { ...limits, ...resources?.limits } },
  }));
}

/** By a quota's keys, in which a bare name means the request. */
export function requestUsage(requests: Amounts): Amounts {
  return Object.fromEntries(
    Object.entries(requests).flatMap(([name, amount]) => [
      [name, amount],
      [`requests.${name}`, amount],
    ]),
  );
}

export function usageOf(spec: V1PodSpec): Amounts {
  const asRequests = eachContainer(spec, (one) => ({ ...one, resources: { requests: one.resources?.limits } }));
  const limits = podRequests({
    ...asRequests,
    resources: spec.resources?.limits && { requests: spec.resources.limits },
  });
  return {
    pods: 1,
    'count/pods': 1,
    ...requestUsage(podRequests(spec)),
    ...Object.fromEntries(Object.entries(limits).map(([name, amount]) => [`limits.${name}`, amount])),
  };
}

export function claimUsage(bytes: number, className: string | undefined): Amounts {
  const prefixes = ['', ...(className ? [`${className}.storageclass.storage.k8s.io/`] : [])];
  const each = prefixes.flatMap((prefix) => [
    [`${prefix}persistentvolumeclaims`, 1],
    [`${prefix}requests.storage`, bytes],
  ]);
  return { 'count/persistentvolumeclaims': 1, ...Object.fromEntries(each) };
}

export function covers({ scopes }: ResourceQuota, spec: V1PodSpec): boolean {
  const { activeDeadlineSeconds, priorityClassName, affinity } = spec;
  const usage = usageOf(spec);
  const isBestEffort = ['cpu', 'memory', 'limits.cpu', 'limits.memory'].every((key) => !usage[key]);
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((rule) => rule?.[REQUIRED] ?? []);
  const traits = {
    [activeDeadlineSeconds ? 'Terminating' : 'NotTerminating']: '',
    [isBestEffort ? 'BestEffort' : 'NotBestEffort']: '',
    ...(priorityClassName && { PriorityClass: priorityClassName }),
    ...(terms.some((term) => term.namespaces?.length || term.namespaceSelector) && { CrossNamespacePodAffinity: '' }),
  };
  return scopes.every((scope) => meetsRequirement(scope, traits));
}
