import { capitalized, counted } from '../text/words.ts';
import type { DecodedMessage, Reason, ReasonCode } from './message.ts';

/** What a clause means. `by` completes "these nodes were ruled out by", and `fact` is a sentence of its own. */
export type Meaning = { readonly code: ReasonCode; readonly detail?: string } & (
  | { readonly by: string }
  | { readonly fact: string }
);

/** A meaning, with each wording that it has had. */
export interface Phrase {
  readonly code: ReasonCode;
  readonly detail?: string;
  readonly by: string;
  /** Without the leading "node(s) ". */
  readonly prose: readonly string[];
  readonly predicates?: readonly string[];
}

export interface Clause {
  readonly words: string;
  readonly count: number | null;
  /** Undefined when the words are not known. */
  readonly meaning: Meaning | undefined;
}

interface Subject {
  readonly name: string;
  readonly plural: boolean;
}

type Scope = Pick<DecodedMessage, 'total' | 'unit'>;

/** For a message that gives no total. */
export const SOME_NODES: Scope = { total: null, unit: 'node' };
export const SOME_GROUPS: Scope = { total: null, unit: 'nodeGroup' };

function subjectOf(count: number | null, { total, unit }: Scope): Subject {
  const noun = unit === 'node' ? 'node' : 'node group';
  if (count === null) return { name: `one or more ${noun}s`, plural: true };
  const plural = count !== 1;
  if (total === null || count > total) return { name: counted(count, noun), plural };
  if (count < total) return { name: `${count.toLocaleString('en-US')} of the ${counted(total, noun)}`, plural };
  return {
    name: plural ? `${count === 2 ? 'both' : `all ${count.toLocaleString('en-US')}`} ${noun}s` : `the only ${noun}`,
    plural,
  };
}

/** Every sentence says "ruled out", so that a count is never taken for the nodes that passed. */
function ruledOut({ name, plural }: Subject): string {
  return `${capitalized(name)} ${plural ? 'were' : 'was'} ruled out`;
}

function sentence({ words, meaning }: Clause, subject: Subject | undefined, scope: Scope): string {
  if (!meaning) {
    if (!subject) return `The message says: "${words}".`;
    return `${ruledOut(subject)} for a reason that taintwarden does not know: "${words}".`;
  }
  if ('by' in meaning) return `${ruledOut(subject ?? subjectOf(null, scope))} by ${meaning.by}.`;
  return subject ? `${meaning.fact} That ruled out ${subject.name}.` : meaning.fact;
}

export function reasonOf(
  clause: Clause,
  scope: Scope,
  subject = clause.count === null ? undefined : subjectOf(clause.count, scope),
): Reason {
  return {
    code: clause.meaning?.code ?? 'Other',
    count: clause.count,
    detail: clause.meaning?.detail ?? null,
    text: sentence(clause, subject, scope),
    clause: clause.words,
  };
}
