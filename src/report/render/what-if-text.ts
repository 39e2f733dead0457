import { qualifiedName } from '../../api/identity.ts';
import { numeral, workloadPhrase } from '../../explain/wording/phrases.ts';
import type { Layout } from '../../text/layout.ts';
import { counted, listed } from '../../text/words.ts';
import { countPhrase, type TriedWorkload, type WhatIfReport } from '../what-if.ts';
import { type Answer, answerText } from './answer-text.ts';
import { ALL_NODES_HINT, evidenceText } from './evidence-text.ts';
import { footerText } from './footer-text.ts';

const isShort = ({ placed, wanted }: TriedWorkload): boolean => placed < wanted;

function titleOf(workload: TriedWorkload): string {
  const { kind, replaces, cause } = workload;
  const instead = replaces > 0 ? `, in place of the ${numeral(replaces)} that it has` : '';
  return `${kind} ${qualifiedName(workload)}: ${countPhrase(workload)}${instead}${isShort(workload) ? ` (${cause})` : ''}`;
}

function headline({ workloads, untried }: WhatIfReport): string {
  const short = workloads.filter(isShort);
  const which = untried.length > 0 ? 'workloads that were tried' : 'workloads';
  if (short.length === 0)
    return `${workloads.length === 2 ? 'Both' : `All ${numeral(workloads.length)}`} ${which} fit today.`;
  return `${numeral(short.length)} of ${counted(workloads.length, which, which)} ${short.length === 1 ? 'does' : 'do'} not fit today: ${listed(short.map(({ name }) => name))}.`;
}

function answerOf(workload: TriedWorkload, unchecked: readonly string[]): Answer {
  // `what-if` has no --all-nodes.
  const evidence = evidenceText(workload.evidence).map(({ topic, lines }) => ({
    topic,
    lines: lines.map((line) => line.replace(ALL_NODES_HINT, '')),
  }));
  return { title: titleOf(workload), facts: [], summary: workload.detail, fixes: workload.fixes, evidence, unchecked };
}

export function* whatIfText(report: WhatIfReport, layout: Layout): Iterable<string> {
  const { workloads, untried } = report;
  // What holds for all, such as a gap in the dump, is told once.
  const common =
    workloads[0]?.unchecked.filter((one) => workloads.every(({ unchecked }) => unchecked.includes(one))) ?? [];
  const ownDoubts = ({ unchecked }: TriedWorkload): string[] =>
    unchecked.filter((one) => workloads.length === 1 || !common.includes(one));
  const told = workloads.filter((one) => one.detail !== '' || ownDoubts(one).length > 0);
  const shortFirst = [...told.filter(isShort), ...told.filter((one) => !isShort(one))];
  const plain = workloads.filter((one) => !told.includes(one));
  const names = untried.map((one) => `${workloadPhrase(one)} (${one.origin})`);
  const blocks = [
    workloads.length > 1 ? [layout.text(headline(report), { style: 'bold' })] : [],
    ...shortFirst.map((one) => [...answerText(answerOf(one, ownDoubts(one)), layout)]),
    plain.map((one) => layout.text(titleOf(one), { style: 'green' })),
    names.length > 0
      ? [
          layout.text(`Not tried, since only their own controllers know their pods: ${listed(names, names.length)}.`, {
            style: 'yellow',
          }),
        ]
      : [],
    (workloads.length > 1 ? common : []).map((one, index) =>
      layout.text(one, { label: (index > 0 ? '' : 'Unchecked').padEnd(12), style: 'yellow' }),
    ),
  ];
  yield blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join(''))
    .join('\n');
  yield* footerText({ ...report, isPolicyObvious: true }, layout);
}
