// A figure in the wrong unit. To raise a quota or a LimitRange to it would only move the trouble to the scheduler.

import type { ClusterView } from '../../cluster/view.ts';
import { listed } from '../../text/words.ts';
import type { Account } from '../fixes/advice.ts';
import { replaceAt } from '../fixes/json-patch.ts';
import { tooLargeIn } from '../fixes/units.ts';
import { editOf, type Family } from './family.ts';

export function mistakenUnit(family: Family, view: ClusterView): Account | undefined {
  const slips = family.head?.template ? tooLargeIn(family.head.template, view) : [];
  if (slips.length === 0) return undefined;
  const figures = (of: 'written' | 'meant'): string =>
    listed([...new Set(slips.map((one) => `${one.resource}: ${one[of]}`))]);
  const patch = slips.map(({ path, meant }) => replaceAt(path, meant));
  const advice = editOf(family, 'correct-slip', `write ${figures('meant')}`, patch);
  return {
    summary: `The template has ${figures('written')}, far more than any node has, so the unit is probably a slip.`,
    advice: [{ ...advice, provisos: ['this is what was meant'] }],
  };
}
