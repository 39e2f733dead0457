import { counted } from '../../text/words.ts';
import { clausesOf } from './clauses.ts';
import { filterMeaning } from './filter-clause.ts';
import { reasonOf } from './meaning.ts';
import { type DecodedMessage, decoded } from './message.ts';
import { cut } from './scan.ts';

export function decodeTally(total: number, body: string): DecodedMessage {
  const [main, preemption] = cut(body, 'preemption: ');
  const list = cut(main, '. ')[0];
  const reasons = clausesOf(list, filterMeaning).map((clause) => reasonOf(clause, { total, unit: 'node' }));
  return decoded({
    author: 'scheduler',
    summary: `The scheduler found no place for the pod among ${counted(total, 'node')}.`,
    total,
    reasons,
    countsOverlap: reasons.reduce((sum, { count }) => sum + (count ?? 0), 0) > total,
    preemption: preemption === undefined ? null : { outcome: 'other', text: `On preemption it said: "${preemption}".` },
  });
}
