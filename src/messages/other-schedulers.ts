// Schedulers and queues with words of their own. We say who holds the pod and why, and keep the words as `Other`.

import { filterMeaning } from './filter-clause.ts';
import { decodeKueue } from './kueue.ts';
import { reasonOf, SOME_NODES } from './meaning.ts';
import { type DecodedMessage, decoded } from './message.ts';
import { afterPrefix, withoutEnding } from './scan.ts';
import { decodeVolcano } from './volcano.ts';

const SIGNS: readonly (readonly [sign: string, author: DecodedMessage['author'], summary: string])[] = [
  [' is queued and waiting for allocation', 'yunikorn', 'The pod is waiting in a YuniKorn queue.'],
  ['Pod not supported on Fargate', 'fargate', 'Fargate cannot run the pod as it is written.'],
  [
    'Misconfigured Fargate Profile',
    'fargate',
    "Fargate cannot start the pod until the pod's Fargate profile is mended.",
  ],
];

/** The kubelet checks the fit again. Its words are those of the earliest schedulers, but it has no opening. */
function decodeKubelet(text: string): DecodedMessage | undefined {
  const words = withoutEnding(afterPrefix(text, 'Pod was rejected: ') ?? afterPrefix(text, 'Pod ') ?? text);
  if (!words.startsWith("Node didn't have enough resource: ")) return undefined;
  const clause = { words, count: null, meaning: filterMeaning(words) };
  return decoded({
    author: 'kubelet',
    summary: "The pod was given a node, but that node's kubelet refused to run it.",
    reasons: [reasonOf(clause, SOME_NODES, { name: 'the node', plural: false })],
  });
}

export function decodeOtherScheduler(text: string): DecodedMessage | undefined {
  const [, author, summary] = SIGNS.find(([sign]) => text.includes(sign)) ?? [];
  if (author === undefined || summary === undefined)
    return decodeKubelet(text) ?? decodeKueue(text) ?? decodeVolcano(text);
  const clause = { words: withoutEnding(text), count: null, meaning: undefined };
  return decoded({ author, summary, reasons: [reasonOf(clause, SOME_NODES)] });
}
