// A pool's verdict, in words.

import { groupBy } from '../../../api/group-by.ts';
import { MEBIBYTE } from '../../../api/quantity.ts';
import { INSTANCE_TYPE, NODE_POOL_LABEL } from '../../../api/well-known.ts';
import { ANY_VALUE, type Expression, type ValueSet } from '../../../groups/karpenter/value-set.ts';
import type { PoolGroup } from '../../../groups/node-pools.ts';
import type { Reason } from '../../../messages/message.ts';
import { counted, listed, quotation } from '../../../text/words.ts';
import { formatAmount, isBytes } from '../../amounts.ts';
import { lastPartOf } from '../../fixes/spelling.ts';
import { amountPhrase, amountsPhrase, expressionPhrase, taintPhrase } from '../../wording/phrases.ts';
import { suits } from './new-node.ts';
import { limitsOf } from './pools.ts';
import { likelyKey } from './spelling.ts';
import type { Lack, Verdict } from './verdict.ts';

export function wantedPhrase(wanted: readonly Expression[]): string {
  const phrases = wanted.map(({ key, operator, values = [] }) =>
    expressionPhrase({ key, operator, values: [...values] }),
  );
  return listed([...new Set(phrases)]);
}

function offerPhrase({ listed: values, isOpen, least, most }: ValueSet): string {
  if (!isOpen) return values.length === 0 ? 'forbids that label' : `allows only ${listed(values, 3, 'or')}`;
  const bounds = [Number.isFinite(least) && `at least ${least}`, Number.isFinite(most) && `at most ${most}`];
  if (bounds.some(Boolean)) return `allows only ${bounds.filter(Boolean).join(' and ')}`;
  return values.length > 0 ? `rules out ${listed(values)}` : 'always sets that label';
}

export function typoHint(key: string, { labels }: Verdict): string {
  const meant = likelyKey(key, labels.keys());
  return meant === undefined ? '' : ` (a typo of ${meant}?)`;
}

/** Completes "ruled out by". */
function causePhrase({ text, clause }: Reason): string {
  const [, cause] = / ruled out by (.*?)\.?$/.exec(text) ?? [];
  return cause ?? `what Karpenter gives as ${quotation(clause)}`;
}

function neighboursPhrase({ blocker, key, domains }: Extract<Lack, { type: 'neighbours' }>): string {
  if (blocker.code === 'HostPort') return `would run a DaemonSet that holds host port ${blocker.port.port}`;
  if (domains.length === 0) return 'would add an empty node, and the pod must share one with another pod';
  const rule = { TopologySpread: "the pod's spread", PodAffinity: "the pod's affinity" }[blocker.code as string];
  return `offers only ${lastPartOf(key)} ${listed(domains)}, which ${rule ?? 'an anti-affinity'} rules out`;
}

/** Completes "NodePool general". */
function lackPhrase(lack: Lack, verdict: Verdict): string {
  const { need } = verdict;
  switch (lack.type) {
    case 'taint':
      return `has the taint ${taintPhrase(lack.taint)}, which the pod does not tolerate`;
    case 'label':
    case 'volume': {
      if (lack.key === NODE_POOL_LABEL) return `is not a pool that the pod selects (${wantedPhrase(lack.wanted)})`;
      const who = lack.type === 'label' ? 'the pod' : 'its volume';
      return lack.offered
        ? `${offerPhrase(lack.offered)} where ${who} needs ${wantedPhrase(lack.wanted)}`
        : `does not set the label ${lack.key}${typoHint(lack.key, verdict)}${lack.type === 'label' ? '' : ", which the pod's volume needs"}`;
    }
    case 'topology-key':
      return `does not set the label ${lack.key}${typoHint(lack.key, verdict)}, which the pod's spread or affinity goes by`;
    case 'neighbours':
      return neighboursPhrase(lack);
    case 'device':
      return `${offerPhrase(verdict.labels.get(lack.key) ?? ANY_VALUE)} for ${lastPartOf(lack.key)}, and no such type is known to have ${lack.resource}`;
    case 'size':
      return `allows no instance type with more than ${amountPhrase(lack.resource, lack.most, Math.floor)}, and the pod needs ${formatAmount(lack.resource, need[lack.resource] ?? 0, Math.ceil)} with the DaemonSets`;
    case 'preference': {
      const rule = lack.taint
        ? `its taint ${taintPhrase(lack.taint)}`
        : `the pod's preference for ${wantedPhrase(lack.preferred)}`;
      return `meets a term of the pod's node affinity, but Karpenter takes ${rule} for a hard rule in all terms but the last`;
    }
    case 'unsaid':
      return "allows a term of the pod's node affinity, but Karpenter found no machine for it, and gives its reasons only for the last term";
    case 'said':
      return `is ruled out by ${causePhrase(lack.reason)}`;
    case 'skipped':
      return "is missing from Karpenter's refusal, as a pool is when no instance type on offer meets its requirements";
  }
}

function lacksPhrase(verdict: Verdict, most = 2): string {
  return verdict.lacks
    .slice(0, most)
    .map((lack) => lackPhrase(lack, verdict))
    .join(', and ');
}

/** Pools that lack the same are told of once. */
export function poolsLackPhrase(verdicts: readonly Verdict[]): string {
  const alike = [...groupBy(verdicts, (verdict) => lacksPhrase(verdict))].slice(0, 2);
  const subjectOf = (names: readonly string[]): string =>
    names.length > 1 ? `each of ${listed(names)}` : names.join();
  return alike.map(([phrase, same]) => `${subjectOf(same.map(({ group }) => group.name))} ${phrase}`).join('; ');
}

function oneLimitPhrase({ group, headroom }: Verdict, resource: string): string {
  const [limit = 0, left = 0] = [limitsOf(group)[resource], headroom[resource]];
  if (resource === 'nodes') return `is at its limit of ${counted(limit, 'node')}`;
  const named = `its ${resource} limit of ${formatAmount(resource, limit)}`;
  if (left > 0 && left === limit)
    return `has a ${resource} limit of only ${formatAmount(resource, limit)}${isBytes(resource) && limit < MEBIBYTE ? ' bytes' : ''}`;
  if (left > 0) return `has only ${formatAmount(resource, left, Math.floor)} left of ${named}`;
  return left === 0 ? `is at ${named}` : `is over ${named}, with ${formatAmount(resource, limit - left)} in use`;
}

export function limitPhrase(verdict: Verdict): string {
  const { limited, headroom, outcome } = verdict;
  const spent = limited.filter((resource) => (headroom[resource] ?? 0) <= 0);
  const phrases = (spent.length > 0 ? spent : limited).map((resource) => oneLimitPhrase(verdict, resource));
  const tooLittle = outcome === 'limit' ? 'a node that holds the pod' : 'any node seen so far that holds the pod';
  return `${listed(phrases)}${spent.length > 0 ? '' : `, too little for ${tooLittle}`}`;
}

export function errorPhrase({ code, message }: { readonly code: string; readonly message: string }): string {
  if (message === '') return code || 'no reason is given';
  return ['', 'UnhealthyDependents'].includes(code) || message.includes(code)
    ? quotation(message)
    : `${code}, ${quotation(message)}`;
}

/** Why Karpenter never tries the pool. Undefined if it does. */
export function untriedPhrase({ pool, fault }: PoolGroup): string | undefined {
  if (pool.deleting) return 'is being deleted';
  if (pool.replicas !== undefined) return `is fixed at ${counted(pool.replicas, 'node')}`;
  return fault?.type === 'unusable' ? `is not Ready: ${errorPhrase(fault)}` : undefined;
}

function roomPhrase({ need: { pods: _, ...amounts } }: Verdict): string {
  return amountsPhrase(amounts, Math.ceil) || 'room';
}

/** What no seen node settles. It completes "allows the pod, but". */
export function doubtPhrase(verdict: Verdict): string {
  const { roomy, offerings, sets } = verdict;
  if (offerings.length === 0) return 'has no node yet to show what it would launch';
  if (roomy.length > 0) return "no node so far is sure to meet the pod's rules and the pool's";
  return offerings.some((offering) => suits(offering, sets, verdict))
    ? `no node so far is large enough: with the DaemonSets it needs ${roomPhrase(verdict)}`
    : 'no node so far has the labels that the pod asks for';
}

/** It says what the pool allows, and not what Karpenter does, which may be nothing. */
function outcomePhrase(verdict: Verdict): string {
  const { outcome, roomy, limited } = verdict;
  if (outcome === 'lacks') return lacksPhrase(verdict, 5);
  if (outcome === 'limit') return limitPhrase(verdict);
  if (outcome === 'may')
    return `allows the pod, but ${limited.length > 0 ? limitPhrase(verdict) : doubtPhrase(verdict)}`;
  const type = roomy[0]?.labels[INSTANCE_TYPE];
  return `allows the pod${type ? ` on type ${type}` : ''}, and is within its limits`;
}

export function verdictLine(verdict: Verdict): string {
  const { group, outcome } = verdict;
  const untried = untriedPhrase(group);
  const failing = group.fault?.type === 'backoff' ? `; its launches fail: ${errorPhrase(group.fault)}` : '';
  const phrase = untried && outcome !== 'lacks' ? untried : `${outcomePhrase(verdict)}${failing}`;
  return `NodePool ${group.name} (${counted(group.size.current, 'node')}) ${phrase}.`;
}
