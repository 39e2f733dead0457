// The parts that the answers about pods and about workloads have in common.

import type { Layout, Style } from '../../text/layout.ts';
import type { FixReport } from '../pod.ts';

const INDENT = 2;
const TOPIC_WIDTH = 12;
const MARGIN = INDENT + TOPIC_WIDTH;

export interface Answer {
  readonly title: string;
  /** They go on one line under the title. */
  readonly facts: readonly (string | false | undefined)[];
  readonly summary: string;
  readonly fixes: readonly FixReport[];
  readonly evidence?: readonly { readonly topic: string; readonly lines: readonly string[] }[];
  readonly unchecked?: readonly string[];
}

function topicText(layout: Layout, topic: string, lines: readonly string[], style?: Style): string[] {
  return lines.map((line, index) =>
    layout.text(line, { indent: INDENT, label: (index === 0 ? topic : '').padEnd(TOPIC_WIDTH), style }),
  );
}

function* fixText(layout: Layout, topic: string, { text, checks, commands }: FixReport): Iterable<string> {
  yield* topicText(layout, topic, [text], 'green');
  if (checks.length > 0) {
    yield layout.text('First look at what the dump left out:', { indent: MARGIN });
    for (const check of checks) yield layout.command(check, MARGIN + INDENT);
    yield layout.text('Then, if no scale-down is under way:', { indent: MARGIN });
  }
  for (const command of commands) yield layout.command(command, MARGIN + INDENT);
}

export function* answerText(answer: Answer, layout: Layout): Iterable<string> {
  const { title, summary, fixes, evidence = [], unchecked = [] } = answer;
  const facts = answer.facts.filter(Boolean);
  yield layout.text(title, { style: 'bold' });
  if (facts.length > 0) yield layout.text(facts.join('; '), { style: 'dim' });
  if (summary) yield `\n${layout.text(summary, { indent: INDENT })}`;
  if (fixes.length > 0) yield '\n';
  for (const [index, fix] of fixes.entries()) yield* fixText(layout, index === 0 ? 'Fix' : 'Or', fix);
  if (evidence.length + unchecked.length > 0) yield '\n';
  for (const { topic, lines } of evidence) yield* topicText(layout, topic, lines);
  yield* topicText(layout, 'Unchecked', unchecked, 'yellow');
}
