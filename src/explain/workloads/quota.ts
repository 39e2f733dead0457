// What a ResourceQuota must allow for every missing pod to be created.

import { groupBy } from '../../api/group-by.ts';
import { type Amounts, parseAmount } from '../../api/quantity.ts';
import { isWhole } from '../../cluster/view.ts';
import { parseRefusal, type Refusal, refusedResource } from '../../messages/refused-creation.ts';
import { isFinished } from '../../resources/pod.ts';
import type { ResourceQuota } from '../../resources/resource-quota.ts';
import { counted, listed } from '../../text/words.ts';
import { formatAmount, toQuantity } from '../amounts.ts';
import type { Moment } from '../context.ts';
import { type Account, type Advice, supply } from '../fixes/advice.ts';
import { patchCommand } from '../fixes/commands.ts';
import { guarded, replaceAt } from '../fixes/json-patch.ts';
import { mebibytesMeant } from '../fixes/units.ts';
import { sentences } from '../wording/phrases.ts';
import { editOf, isStaying, podsOf } from './family.ts';
import { admitted, claimUsage, covers, highest, requestUsage, summed, times, unitOf, usageOf } from './quota-usage.ts';
import { missingOrdinals } from './series.ts';
import type { Shortfall } from './shortfall.ts';

type Exceeded = Extract<Refusal, { type: 'quota' }>;

interface Need {
  readonly shortfall: Shortfall;
  readonly each: Amounts;
  /** The part of `each` that the template and the LimitRanges account for. */
  readonly written: Amounts;
  readonly total: Amounts;
  counts(quota: ResourceQuota): boolean;
}

/** Controllers back off to this. */
export const RETRY = 'The next try comes within 17 minutes';

export function amountsOf(quantities: Readonly<Record<string, string>>): Amounts {
  return Object.fromEntries(Object.entries(quantities).map(([key, value]) => [key, parseAmount(unitOf(key), value)]));
}

export function exceededBy({ refusal }: Shortfall): Exceeded | undefined {
  const parsed = refusal && parseRefusal(refusal.message);
  return parsed?.type === 'quota' ? parsed : undefined;
}

function claimsNeeded({ maker, siblings }: Shortfall, { view }: Moment): Amounts[] {
  return missingOrdinals(maker, siblings).flatMap((ordinal) =>
    (maker.series?.claims ?? [])
      .filter(({ name }) => !view.get('PersistentVolumeClaim', `${name}-${maker.name}-${ordinal}`, maker.namespace))
      .map(({ bytes, className }) => claimUsage(bytes, className)),
  );
}

function needOf(shortfall: Shortfall, moment: Moment): Need {
  const { family, maker, template = { containers: [] }, missing, siblings, refusal } = shortfall;
  const limitRanges = [...moment.background.list('LimitRange', maker.namespace)];
  const spec = admitted(template, limitRanges);
  const exceeded = exceededBy(shortfall);
  const requested = amountsOf(exceeded?.requested ?? {});
  const resource = refusedResource(refusal?.message ?? '');
  // Only a pod that was made, or the refusal itself, shows what a webhook or a RuntimeClass adds.
  const seen = [requestUsage(siblings[0]?.footprint.requests ?? {}), resource === 'pods' ? requested : {}];
  const each = highest([usageOf(spec), ...seen]);
  // A rollout to larger pods needs more with each that it replaces.
  const growth = family.children.flatMap((old): Amounts[] => {
    if (old.kind !== 'ReplicaSet' || old.name === maker.name || !old.template) return [];
    const gain = summed([usageOf(spec), times(usageOf(admitted(old.template, limitRanges)), -1)]);
    return [times(highest([gain]), podsOf(old, family.pods).filter(isStaying).length)];
  });
  const worked = summed([times(each, missing), ...growth, ...claimsNeeded(shortfall, moment)]);
  const unforeseen = Object.entries(times(requested, resource === 'persistentvolumeclaims' ? missing : 1));
  return {
    shortfall,
    each: { ...each, ...requested },
    written: usageOf(spec),
    total: { ...Object.fromEntries(unforeseen), ...worked },
    counts: (quota) => quota.name === exceeded?.quota || covers(quota, spec),
  };
}

interface Lack {
  readonly quota: ResourceQuota;
  readonly key: string;
  readonly hard: number;
  readonly used: number;
  /** What it must allow for all that wait. */
  readonly enough: number;
  /** How many of those are other workloads'. */
  readonly rivalPods: number;
}

interface Draw {
  readonly total: Amounts;
  readonly pods: number;
}

function drawOn(quota: ResourceQuota, needs: readonly Need[]): Draw {
  const counting = needs.filter((one) => one.counts(quota));
  return {
    total: summed(counting.map(({ total }) => total)),
    pods: counting.reduce((sum, { shortfall }) => sum + shortfall.missing, 0),
  };
}

const sharedDraws = new WeakMap<readonly Shortfall[], Map<string, Draw>>();

/** What the namespace's other workloads wait to take. Thousands of Jobs may, so all are added up once. */
function rivalDraw(quota: ResourceQuota, own: readonly Need[], contenders: readonly Shortfall[], moment: Moment): Draw {
  const known = sharedDraws.get(contenders) ?? new Map<string, Draw>();
  const all =
    known.get(quota.name) ??
    drawOn(
      quota,
      contenders.map((one) => needOf(one, moment)),
    );
  sharedDraws.set(contenders, known.set(quota.name, all));
  const ours = drawOn(
    quota,
    own.filter(({ shortfall }) => exceededBy(shortfall)),
  );
  return { total: summed([all.total, times(ours.total, -1)]), pods: all.pods - ours.pods };
}

function lacksIn(quota: ResourceQuota, ours: Draw, rivals: Draw): Lack[] {
  const inUse = amountsOf(quota.used);
  return Object.entries(amountsOf(quota.hard)).flatMap(([key, hard]) => {
    const [used = 0, own = 0, others = 0] = [inUse[key], ours.total[key], rivals.total[key]];
    const enough = used + own + others;
    return own > 0 && enough > hard ? { quota, key, hard, used, enough, rivalPods: others > 0 ? rivals.pods : 0 } : [];
  });
}

/** `4096m` of memory is four bytes. */
function meantFor({ hard }: ResourceQuota, key: string): string | undefined {
  const written = hard[key];
  return /memory|storage$/.test(key) && written?.endsWith('m') ? mebibytesMeant(written) : undefined;
}

function scopePhrase({ scopes }: ResourceQuota): string {
  const each = scopes.map(({ key, operator, values }) =>
    operator === 'Exists' ? key : [key, operator, ...values].join(' '),
  );
  return each.length > 0 ? `, for the scope ${listed(each)},` : '';
}

function raise(lacks: readonly Lack[], pods: number, noun: string, isSeen: boolean): Advice {
  const byQuota = [...groupBy(lacks, ({ quota }) => quota.name).values()];
  const figureOf = ({ quota, key, enough }: Lack): string => {
    const meant = meantFor(quota, key);
    return meant && parseAmount(unitOf(key), meant) >= enough ? meant : toQuantity(unitOf(key), enough);
  };
  const raises = byQuota.map(
    (some) =>
      `quota ${some[0].quota.name} to ${listed(
        some.map((lack) => `${lack.key}: ${figureOf(lack)}`),
        9,
      )}`,
  );
  const commands = byQuota.map((some) => {
    const { name, namespace, hard } = some[0].quota;
    const patch = guarded(
      { spec: { hard } },
      some.map((lack) => replaceAt(['spec', 'hard', lack.key], figureOf(lack))),
    );
    return patchCommand({ kind: 'resourcequota', name }, namespace, patch);
  });
  const others = Math.max(...lacks.map(({ rivalPods }) => rivalPods));
  const rivals = others > 0 ? `, and for ${counted(others, 'pod')} that other workloads are waiting to create` : '';
  const missing = noun === 'Job' ? 'next Job' : pods === 1 ? 'missing pod' : counted(pods, 'missing pod');
  const text = `raise ${raises.join(', and ')}. That makes room for the ${missing}${rivals}. ${RETRY}`;
  return isSeen
    ? supply(text, ...commands)
    : { ...supply(text), provisos: ['its other limits have room too, since it could not be read'] };
}

function describeLacks(lacks: readonly Lack[], { each, written }: Need, noun: string): string {
  const byQuota = [...groupBy(lacks, ({ quota }) => quota.name)];
  const figures = ({ quota, key, hard, used }: Lack): string => {
    const [inUse, allowed, asked] = [used, hard, each[key] ?? 0].map((amount) => formatAmount(unitOf(key), amount));
    const own = written[key] ?? 0;
    const addition =
      own > 0 && own < (each[key] ?? 0)
        ? `, of which ${formatAmount(unitOf(key), own)} is in its template and admission adds the rest`
        : '';
    const limit = meantFor(quota, key) ? quota.hard[key] : allowed;
    return `${key} has ${inUse} of ${limit} used, and each ${noun} asks for ${asked}${addition}`;
  };
  return sentences(
    ...byQuota.map(
      ([name, some]) =>
        `Quota ${name}${scopePhrase(some[0].quota)} has no room for another ${noun}: ${some.map(figures).join('; ')}.`,
    ),
    ...lacks.map(
      ({ quota, key }) =>
        meantFor(quota, key) &&
        `${quota.hard[key]} is thousandths of a byte; ${meantFor(quota, key)} was probably meant.`,
    ),
  );
}

/** Each completes "check first that". */
function doubtsAbout(stopping: readonly Lack[], own: readonly Shortfall[], { view }: Moment): string[] {
  const isUnused = ({ quota: { namespace }, key, used }: Lack): boolean =>
    used > 0 &&
    /cpu|memory|^pods$/.test(key) &&
    isWhole(view, 'Pod', namespace) &&
    [...view.list('Pod', namespace)].every(isFinished);
  return [
    stopping.some(({ hard }) => hard === 0) && 'a limit of 0 was not meant to keep such pods out',
    stopping.some(isUnused) && "the quota's count is not stale, since the namespace has no pod to account for it",
    own.length > 2 && `all ${own.length} of its waiting Jobs should start at once`,
  ].filter((doubt) => doubt !== false);
}

/**
 * Undefined unless a quota stops the next pod, or last did. `own` are the workload's shortfalls, the one to tell of first,
 * and `contenders` all in the namespace that a quota has refused, since any of them may take what a raise frees.
 */
export function quotaAccount(
  own: readonly [Shortfall, ...Shortfall[]],
  contenders: readonly Shortfall[],
  noun: string,
  moment: Moment,
): Account | undefined {
  const [first] = own;
  const { namespace } = first.maker;
  const exceeded = exceededBy(first);
  const quotas = [...moment.background.list('ResourceQuota', namespace)];
  const isSeen = !exceeded || quotas.some(({ name }) => name === exceeded.quota);
  // It may be OpenShift's ClusterResourceQuota.
  if (exceeded && !isSeen)
    quotas.push({ name: exceeded.quota, namespace, uid: '', hard: exceeded.limited, used: exceeded.used, scopes: [] });
  const need = needOf(first, moment);
  const needs = [need, ...own.slice(1).map((shortfall) => needOf(shortfall, moment))];
  const lacks = quotas.flatMap((quota) =>
    lacksIn(quota, drawOn(quota, needs), rivalDraw(quota, needs, contenders, moment)),
  );
  const stopping = lacks.filter(({ key, hard, used }) => need.each[key] && used + need.each[key] > hard);
  if (stopping.length === 0 && !exceeded) return undefined;
  const pods = own.reduce((sum, { missing }) => sum + missing, 0);
  const advice = lacks.length > 0 ? raise(lacks, pods, noun, isSeen) : supply(`wait. ${RETRY}`);
  const provisos = lacks.length > 0 ? [...(advice.provisos ?? []), ...doubtsAbout(stopping, own, moment)] : [];
  const isForBestEffort = stopping.some(({ quota }) => quota.scopes.some(({ key }) => key === 'BestEffort'));
  const request = editOf(
    first.family,
    'supply',
    'set cpu and memory requests, since that quota counts only pods that have none',
  );
  const summary =
    stopping.length > 0
      ? describeLacks(stopping, need, noun)
      : `Quota ${exceeded?.quota} refused its last ${noun}, and now has room for ${lacks.length > 0 ? 'some' : 'all'}.`;
  return { summary, advice: [...(isForBestEffort ? [request] : []), { ...advice, provisos }] };
}
