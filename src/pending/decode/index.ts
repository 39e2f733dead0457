import { decodeNoScaleUp, decodeScaleUp } from './autoscaler.ts';
import { clausesOf } from './clauses.ts';
import { filterMeaning } from './filter-clause.ts';
import { decodeNomination } from './karpenter.ts';
import { reasonOf } from './meaning.ts';
import { type DecodedMessage, decoded } from './message.ts';
import { cut } from './scan.ts';
import { decodeTally } from './scheduler.ts';

export type { DecodedMessage, Incoming, Preemption, Reason, ReasonCode } from './message.ts';

const FORMS = [
  ["pod didn't trigger scale-up", decodeNoScaleUp],
  ['pod triggered scale-up:', decodeScaleUp],
  ['Pod should schedule on', decodeNomination],
] as const;

/** Never throws: what is not known comes back as a reason with the code `Other`. */
export function decodeMessage(text: string): DecodedMessage {
  const tally = /0\/(\d{1,9}) nodes are available:/.exec(text);
  if (tally) return decodeTally(Number(tally[1]), text.slice(tally.index + tally[0].length).trim());
  for (const [opening, decode] of FORMS) {
    const [, body] = cut(text, opening);
    if (body !== undefined) return decode(body.trim());
  }
  const reasons = clausesOf(text, filterMeaning).map((clause) => reasonOf(clause, { total: null, unit: 'node' }));
  return decoded({ author: 'unknown', summary: 'The pod could not be placed.', reasons });
}
