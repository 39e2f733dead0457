// Karpenter's own refusal outranks our guess: it knows the catalogue.

import type { Reason } from '../../../messages/message.ts';
import type { DiagnosisContext } from '../../context.ts';
import { likelySize } from './new-node.ts';
import { limitsOf } from './pools.ts';
import { limitsBrokenBy, type Verdict } from './verdict.ts';
import { isLimit, poolNamedIn, type Word, whyNoInstanceTypes } from './word.ts';
import { untriedPhrase } from './wording.ts';

/** We test these ourselves, so a pool that passes was not the one meant, or has been edited since. */
function isOurs({ code }: Reason): boolean {
  return ['UntoleratedTaint', 'NodeAffinity', 'VolumeNodeAffinity'].includes(code);
}

/** Karpenter does not say which limit it means: those that leave no room for a likely machine, or else the most used. */
function tightest(verdict: Verdict): readonly string[] {
  const { group, headroom, limited, need, sets } = verdict;
  const limits = limitsOf(group);
  const share = (resource: string): number => (headroom[resource] ?? 0) / (limits[resource] || 1);
  const bySize = Object.keys(limits).filter((resource) => resource !== 'nodes' && limits[resource]);
  const least = Math.min(...bySize.map(share));
  const guesses = [limited, limitsBrokenBy(verdict, likelySize(need, sets).capacity)];
  return guesses.find(({ length }) => length > 0) ?? bySize.filter((resource) => share(resource) === least);
}

export function settled(verdict: Verdict, { refusal, isFresh }: Word, context: DiagnosisContext): Verdict {
  const { outcome, group } = verdict;
  const isUnproven = outcome === 'may' || (outcome === 'limit' && verdict.roomy.length === 0);
  const barren = isUnproven && whyNoInstanceTypes(group.name, context);
  if (barren) return { ...verdict, outcome: 'lacks', lacks: [{ type: 'said', reason: barren }] };
  if (!refusal || outcome === 'lacks' || outcome === 'limit' || untriedPhrase(group)) return verdict;
  if (outcome === 'can' && !isFresh) return verdict;
  const isAtLimit = refusal.some((one) => isLimit(one) && poolNamedIn(one) === group.name);
  if (verdict.ifRefused && isFresh && (!isAtLimit || verdict.misread)) return verdict.ifRefused;
  const unnamed = refusal.filter((one) => poolNamedIn(one) === undefined);
  const reason =
    refusal.find((one) => poolNamedIn(one) === group.name) ??
    unnamed.find((one) => !isOurs(one)) ??
    // Only a key that some provider might know is beyond us.
    unnamed.find(
      ({ detail, clause }) =>
        clause.includes('known values') && verdict.sets.has(detail ?? '') && !verdict.labels.has(detail ?? ''),
    );
  // Every other pool is named, so this one was passed over.
  if (!reason && outcome === 'may' && isFresh && unnamed.length === 0)
    return { ...verdict, outcome: 'lacks', lacks: [{ type: 'skipped' }] };
  if (!reason) return verdict;
  if (isLimit(reason)) {
    const limited = isFresh || verdict.limited.length > 0 ? tightest(verdict) : [];
    return limited.length > 0 ? { ...verdict, outcome: 'limit', limited } : verdict;
  }
  if (
    isOurs(reason) &&
    (outcome === 'can' || verdict.labels.has(reason.detail ?? '') || reason.code === 'UntoleratedTaint')
  )
    return verdict;
  // It judged only the instance types that the limits leave, and a larger one is known to hold the pod.
  if (verdict.limited.length > 0) return { ...verdict, outcome: 'limit' };
  return { ...verdict, outcome: 'lacks', lacks: [{ type: 'said', reason }] };
}
