// What Volcano writes on a PodGroup and its pods. Its tally of nodes has the scheduler's form.
import { counted, listed } from '../text/words.ts';
import { clausesOf } from './clauses.ts';
import { filterMeaning } from './filter-clause.ts';
import { type Form, pattern, readForms } from './forms.ts';
import { reasonOf, SOME_NODES } from './meaning.ts';
import { type DecodedMessage, decoded, type Reason } from './message.ts';
import { cut, withoutEnding } from './scan.ts';
import { decodeTally } from './scheduler.ts';

const GANG = "Volcano places the pod's group all at once or not at all, and cannot yet place enough of it.";

/** From "insufficient cpu, insufficient memory". */
function resourcesIn(list: string): string {
  return list && ` (${listed(list.split(', ').map((one) => one.slice(one.indexOf(' ') + 1)))})`;
}

const NOT_ENQUEUED: readonly Form[] = [
  [
    pattern`queue resource quota insufficient(?:: ((?:insufficient [\w./-]{1,253}(?:, )?){1,20}))?`,
    'QueueQuota',
    (list) =>
      `Its queue has too little left${resourcesIn(list)} for the group's minResources, beside the groups that it has taken in already.`,
  ],
  [
    pattern`resource in cluster is overused(?:: ((?:overused [\w./-]{1,253}(?:, )?){1,20}))?`,
    'ClusterOverused',
    (list) =>
      `The cluster has too little idle${resourcesIn(list)} for the group's minResources, beside the groups that wait already.`,
  ],
  [
    pattern`resource quota insufficient, requested: (.*)`,
    'ResourceQuota',
    (figures) =>
      `A ResourceQuota of its namespace has too little left for the group, which requests ${withoutEnding(figures)}.`,
  ],
  [
    pattern`can only submit (?:job|PodGroup) to queue with state .Open., queue .([\w.-]{1,253}). status is .(\w{1,20}).`,
    'QueueClosed',
    (queue, state) => `Its queue ${queue} is ${state}, and only an Open one takes new groups.`,
  ],
];

const TOO_FEW: readonly Form[] = [
  [
    pattern`Not enough valid tasks for gang-scheduling, valid: (\d{1,9}), min: (\d{1,9})`,
    'TooFewPods',
    (valid, least) => `The group needs ${counted(Number(least), 'pod')}, and has only ${valid}.`,
  ],
  [
    pattern`Not enough valid (?:pods|subGroups) of each task for gang-scheduling`,
    'TooFewPods',
    () => 'One of the tasks of the group has fewer pods than its own minimum.',
  ],
];

const POSSIBLE: readonly Form[] = [
  [
    pattern`(?:Pod % )?can possibly be assigned to %(?:, once (resource is released)?(?: and )?(minAvailable is satisfied)?)?`,
    'AwaitsGang',
    (_, node, released) =>
      `The pod could go to ${node}${released && ' once other pods have left it'}, and is held until enough of its group can be placed.`,
  ],
];

const STAGES: readonly (readonly [forms: readonly Form[], summary: string])[] = [
  [NOT_ENQUEUED, "Volcano has not taken the pod's group into its queue, so no node is tried."],
  [TOO_FEW, GANG],
  [
    POSSIBLE,
    'Volcano has a possible node for the pod, but has not placed it. It may be waiting for the rest of its group.',
  ],
];

/** "task shop/a on node n1 fit failed: reason, reason" */
function decodeMisfit(text: string): DecodedMessage | undefined {
  const found = /\btask \S{1,320} on node (\S{1,253}) fit failed: (.*)/.exec(text);
  if (!found) return undefined;
  const [, node = '', list = ''] = found;
  const subject = { name: `node ${node}`, plural: false };
  const reasons = clausesOf(list, filterMeaning).map((clause) => reasonOf(clause, SOME_NODES, subject));
  return decoded({ author: 'volcano', summary: `Volcano cannot place the pod on ${node}.`, reasons });
}

export function decodeVolcano(text: string): DecodedMessage | undefined {
  for (const [forms, summary] of STAGES) {
    const reasons = readForms(text, forms);
    if (reasons) return decoded({ author: 'volcano', summary, reasons });
  }
  return decodeMisfit(text);
}

const OUTLOOKS: ReadonlyMap<string, string> = new Map([
  ['Unschedulable', 'could not be placed'],
  ['Schedulable', 'could have a node'],
  ['Undetermined', 'had no try'],
]);

function countsIn(list: string): [state: string, count: number][] {
  return Array.from(list.matchAll(/(?<!\d)(\d{1,9}) ([A-Za-z]{1,30})/g), ([, count, state = '']) => [
    state,
    Number(count),
  ]);
}

/** "3/8 tasks in gang unschedulable: pod group is not ready, 8 Pending, 6 minAvailable; Pending: 3 Schedulable, ..." */
function gangReason(words: string): Reason {
  const [, short] = /^(\d{1,9})\/\d/.exec(words) ?? [];
  const [states, outlooks = ''] = cut(cut(words, 'ready, ')[1] ?? '', '; Pending: ');
  const counts = new Map(countsIn(states));
  const least = counts.get('minAvailable');
  if (least === undefined) return reasonOf({ words, count: null, meaning: undefined }, SOME_NODES);
  counts.delete('minAvailable');
  const pods = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const each = listed(
    [...counts].map(([state, count]) => `${count} ${state}`),
    9,
  );
  const waiting = countsIn(outlooks).map(([state, count]) => `${count} ${OUTLOOKS.get(state) ?? state}`);
  const text = [
    `The group starts only with ${counted(least, 'pod')}, and has ${pods === 0 ? 'none yet' : `${pods < least ? 'only ' : ''}${pods} (${each})`}.`,
    pods === 0 &&
      "A Volcano Job gets its pods only once its queue has taken the group in: the PodGroup's events may say why it has not.",
    pods >= least && Number(short) > 0 && `It is ${counted(Number(short), 'place')} short.`,
    waiting.length > 0 && `Of those that wait, ${listed(waiting)}.`,
  ];
  const detail = pods < least ? 'TooFewPods' : 'Gang';
  return { code: 'Other', count: null, detail, text: text.filter(Boolean).join(' '), clause: words };
}

function decodeOrigin(text: string): DecodedMessage | undefined {
  const tally = /(?:\b0\/\d{1,9}|all) nodes are unavailable/.exec(text);
  return tally ? decodeTally(text.slice(tally.index + tally[0].length), tally[0]) : decodeVolcano(text);
}

/** A group's state, and perhaps what kept one of its pods from a node. */
export function decodeGang(body: string): DecodedMessage {
  const [words, rest] = cut(body, '. Origin reason is');
  const origin = rest === undefined ? undefined : decodeOrigin(rest);
  const own = readForms(words, TOO_FEW) ?? [gangReason(withoutEnding(words))];
  const unread = rest !== undefined && !origin ? [`The message adds: "Origin reason is${withoutEnding(rest)}".`] : [];
  const message = origin ?? decoded({ author: 'volcano', summary: GANG, notes: unread });
  return { ...message, summary: GANG, reasons: [...own, ...message.reasons] };
}
