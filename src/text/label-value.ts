import { createHash } from 'node:crypto';
import { printable } from './printable.ts';

type Labels = Readonly<Record<string, string>>;

/** That of a node's name. */
const LONGEST = 253;
const DIGEST = 8;
const ENDS_IN_DIGEST = new RegExp(`~[0-9a-f]{${DIGEST}}$`);

/**
 * Text from a cluster, for a label of a series or an alert. Text that is cut or cleaned ends in a digest, and so stays
 * distinct. So does text that only looks as if it had been, which is why this is applied just once.
 */
export function asLabel(text: string): string {
  const clean = printable(text).replace(/\p{Surrogate}/gu, '\ufffd');
  const fits = clean.length <= LONGEST || [...clean].length <= LONGEST;
  if (fits && clean === text && !ENDS_IN_DIGEST.test(text)) return text;
  const digest = createHash('sha256').update(text).digest('hex').slice(0, DIGEST);
  return `${[...clean].slice(0, LONGEST - DIGEST - 1).join('')}~${digest}`;
}

export function asLabels(labels: Labels): Labels {
  // A histogram's bounds are numbers.
  return Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, asLabel(String(value))]));
}
