// What the ResourceQuotas would let in, as the workloads draw on them one after another.

import type { V1PodSpec } from '@kubernetes/client-node';
import type { Amounts } from '../../api/quantity.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { Refusal } from '../../messages/refused-creation.ts';
import type { Claim } from '../../resources/persistent-volume-claim.ts';
import { isFinished, type Pod } from '../../resources/pod.ts';
import type { ResourceQuota } from '../../resources/resource-quota.ts';
import { lineageOf } from '../lineage.ts';
import { isStaying } from '../workloads/family.ts';
import { amountsOf } from '../workloads/quota.ts';
import { admitted, claimUsage, covers, requestUsage, summed, times, usageOf } from '../workloads/quota-usage.ts';

/** One quota's books. */
export interface Ledger {
  readonly quota: ResourceQuota;
  readonly hard: Amounts;
  /** By pods that stay, and by those that have been let in. */
  used: Amounts;
  /** What the replicas that any quota has refused would add. */
  refused: Amounts;
  /** Before anything is applied. */
  readonly today: Amounts;
  /** It has no count of limits yet, and some pod's cannot be seen. */
  readonly isUnderCounted: boolean;
}

export interface Excess {
  readonly ledger: Ledger;
  readonly key: string;
  readonly used: number;
  readonly asked: number;
}

export function usageOfClaims(claims: readonly Claim[]): Amounts {
  return summed(claims.map(({ traits }) => claimUsage(traits.bytes, traits.className)));
}

/** A pod's record has its requests, and only its template has its limits and its class. */
function specOf(pod: Pod, background: ClusterView): V1PodSpec | undefined {
  const { madeFrom, template } = lineageOf(pod, background);
  const written = madeFrom ?? template;
  return pod.unscheduled?.spec ?? (written && admitted(written, background.list('LimitRange', pod.namespace)));
}

function heldBy(pods: readonly Pod[], quota: ResourceQuota, background: ClusterView): Amounts {
  return summed(
    pods.flatMap((pod) => {
      const spec = specOf(pod, background);
      const own = { ...usageOf(spec ?? { containers: [] }), ...requestUsage(pod.footprint.requests) };
      return (spec ? covers(quota, spec) : quota.scopes.every(({ key }) => key.startsWith('Not'))) ? [own] : [];
    }),
  );
}

/** `view` and `background` are the cluster as it is. A key that its controller has not counted is counted here. */
export function openLedger(
  quota: ResourceQuota,
  replaced: readonly Pod[],
  view: ClusterView,
  background: ClusterView,
): Ledger {
  const { name, namespace } = quota;
  const hard = amountsOf(quota.hard);
  const reported = amountsOf(background.get('ResourceQuota', name, namespace)?.used ?? {});
  const uncounted = Object.keys(hard).filter((key) => reported[key] === undefined);
  const pods = uncounted.length > 0 ? [...view.list('Pod', namespace)].filter((pod) => !isFinished(pod)) : [];
  const counted = {
    ...heldBy(pods, quota, background),
    ...usageOfClaims([...view.list('PersistentVolumeClaim', namespace)]),
  };
  const freed = heldBy(
    replaced.filter((pod) => pod.namespace === namespace && isStaying(pod)),
    quota,
    background,
  );
  const today = { ...counted, ...reported };
  const used = Object.keys(hard).map((key) => [key, Math.max((today[key] ?? 0) - (freed[key] ?? 0), 0)]);
  const isUnderCounted =
    uncounted.some((key) => key.startsWith('limits.')) && pods.some((pod) => !specOf(pod, background));
  return { quota, hard, used: Object.fromEntries(used), refused: {}, today, isUnderCounted };
}

/** A quota on cpu or memory lets in no container that leaves it open. */
export function unspecifiedIn(spec: V1PodSpec, ledgers: readonly Ledger[]): Refusal | undefined {
  const containers = spec.resources ? [] : [...spec.containers, ...(spec.initContainers ?? [])];
  for (const { quota, hard } of ledgers) {
    const missing = Object.keys(hard).flatMap((resource) => {
      const [, field = 'requests', name] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(resource) ?? [];
      const lacking = containers.filter(({ resources }) => name && !resources?.[field as 'limits']?.[name]);
      return lacking.length > 0 ? [{ resource, containers: lacking.map((one) => one.name) }] : [];
    });
    if (missing.length > 0) return { type: 'quota-unspecified', quota: quota.name, missing };
  }
  return undefined;
}

/** How many times the quotas have room for this much. */
export function roomIn(ledgers: readonly Ledger[], each: Amounts, column: 'used' | 'today' = 'used'): number {
  const rooms = ledgers.flatMap((ledger) =>
    Object.entries(ledger.hard).flatMap(([key, hard]) =>
      each[key] ? Math.floor((hard - (ledger[column][key] ?? 0)) / each[key]) : [],
    ),
  );
  return Math.max(Math.min(...rooms), 0);
}

export function charge(ledgers: readonly Ledger[], column: 'used' | 'refused', each: Amounts, count: number): void {
  for (const ledger of ledgers) ledger[column] = summed([ledger[column], times(each, count)]);
}

export function excessesOf(ledgers: readonly Ledger[], each: Amounts): Excess[] {
  return ledgers.flatMap((ledger) =>
    Object.entries(ledger.hard).flatMap(([key, hard]) => {
      const used = ledger.used[key] ?? 0;
      const asked = each[key] ?? 0;
      return asked > 0 && used + asked > hard ? { ledger, key, used, asked } : [];
    }),
  );
}
