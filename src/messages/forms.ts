// Reads a message that is a run of known forms, whatever stands between them.
import { reasonOf, SOME_NODES } from './meaning.ts';
import type { Reason } from './message.ts';
import { withoutEnding } from './scan.ts';

/** Every repetition in the pattern is bounded, or runs to the end. A form with no `tell` is passed over. */
export type Form = readonly [pattern: RegExp, detail?: string, tell?: (...parts: string[]) => string];

/** A name or an amount, which may hold a dot but does not end in one. */
const WORD = String.raw`([^\s,;"]{0,252}[^\s,;".:])`;

/** Builds a pattern in which each % stands for a WORD. */
export function pattern(source: TemplateStringsArray): RegExp {
  return new RegExp(
    source.raw.join('').replaceAll('%', () => WORD),
    'g',
  );
}

function unknown(text: string): Reason[] {
  const words = withoutEnding(text.replace(/^[\s.,;:]+/, ''), '.,; ');
  return /\w/.test(words) ? [reasonOf({ words, count: null, meaning: undefined }, SOME_NODES)] : [];
}

/** Undefined if no form is found. What comes before the first is taken for the columns of an event. */
export function readForms(text: string, forms: readonly Form[]): Reason[] | undefined {
  const found = forms
    .flatMap(([known, detail = null, tell]) => Array.from(text.matchAll(known), (match) => ({ match, detail, tell })))
    .sort((a, b) => a.match.index - b.match.index);
  let at = found[0]?.match.index;
  if (at === undefined) return undefined;
  const reasons: Reason[] = [];
  for (const { match, detail, tell } of found) {
    if (match.index < at) continue;
    const [clause, ...parts] = Array.from(match, (part = '') => part) as [string, ...string[]];
    reasons.push(...unknown(text.slice(at, match.index)));
    if (tell) reasons.push({ code: 'Other', count: null, detail, text: tell(...parts), clause });
    at = match.index + clause.length;
  }
  reasons.push(...unknown(text.slice(at)));
  const [only] = reasons.length > 0 ? reasons : unknown(text);
  return only && reasons.length <= 1 ? [{ ...only, clause: withoutEnding(text) }] : reasons;
}
