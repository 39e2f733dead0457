import { groupBy } from '../../api/group-by.ts';
import { qualifiedName } from '../../api/identity.ts';
import { numeral, workloadPhrase } from '../../explain/wording/phrases.ts';
import type { Layout } from '../../text/layout.ts';
import { shellCommand } from '../../text/shell.ts';
import { formatDuration, SECOND } from '../../text/time.ts';
import { counted, listed } from '../../text/words.ts';
import type { PendingReport, ScheduledReport, Stall } from '../pending.ts';
import type { Story } from '../stories.ts';
import type { WorkloadReport } from '../workload.ts';
import { type Answer, answerText } from './answer-text.ts';
import { evidenceText } from './evidence-text.ts';
import { footerText } from './footer-text.ts';

type Named = { readonly namespace: string; readonly name: string };

const namesOf = (all: readonly Named[]): string[] => all.map(({ name }) => name);

function titleOf(first: Named, others: readonly string[], noun: string): string {
  return listed([qualifiedName(first), ...(others.length <= 2 ? others : [counted(others.length, `more ${noun}`)])]);
}

function headcountPhrase(workload: WorkloadReport): string {
  const { kind, wanted, created, scheduled, idleBecause } = workload;
  if (idleBecause && created === 0) return `${workloadPhrase(workload)} wants no pod: ${idleBecause}`;
  const noun = /Job|DaemonSet|PodGroup|Workload/.test(kind) ? 'pod' : 'replica';
  const share = `${numeral(Math.min(scheduled, wanted))} of ${counted(wanted, noun)} ${scheduled === 1 || wanted === 1 ? 'has' : 'have'} a node`;
  return `${workloadPhrase(workload)}: ${share}${created > 0 && created < wanted ? `, ${numeral(wanted - created)} not yet created` : ''}`;
}

function storyAnswer(
  { first, pods, workloads, since, exact }: Story,
  workload: WorkloadReport | undefined,
  now: number,
): Answer {
  const facts = [
    workload && workloads.length === 1 ? headcountPhrase(workload) : listed(workloads, 2),
    now - since >= SECOND && `Pending for ${pods.length > 1 ? 'up to ' : ''}${formatDuration(now - since)}`,
    !exact && `the details are those of ${first.name}`,
  ];
  const title = `${titleOf(first, pods.slice(1), 'pod')}: ${first.cause}`;
  return { ...first, title, facts, evidence: evidenceText(first.evidence) };
}

/** Workloads whose answers differ only in their names, such as the Jobs of one queue, are told once. */
function workloadAnswers(workloads: readonly WorkloadReport[]): Answer[] {
  const gist = ({ namespace, name, answer }: WorkloadReport): string =>
    JSON.stringify([
      namespace,
      answer?.summary.split(' ').filter((word) => !`-${word.replace(/\W$/, '')}-`.includes(`-${name}-`)),
    ]);
  return [...groupBy(workloads, gist).values()].flatMap(([first, ...others]) => {
    if (!first.answer) return [];
    const { cause, summary, fixes, refusal } = first.answer;
    const title = `${titleOf(first, namesOf(others), 'workload')}: ${cause}`;
    const facts = [headcountPhrase(first), others.length > 0 && `the details are those of ${first.name}`];
    return { title, facts, summary, fixes, evidence: refusal ? [{ topic: 'Refusal', lines: [refusal] }] : [] };
  });
}

function scheduledAnswers(scheduled: readonly ScheduledReport[]): Answer[] {
  const gist = ({ namespace, phase, waiting, fixes, summary, node }: ScheduledReport): string =>
    JSON.stringify([namespace, phase, waiting, fixes[0]?.text ?? summary.replace(`on ${node},`, '')]);
  return Array.from(groupBy(scheduled, gist).values(), ([first, ...others]) => ({
    ...first,
    title: titleOf(first, namesOf(others), 'pod'),
    facts: [others.length > 0 && `The details are those of ${first.name}`],
  }));
}

function tally(stories: readonly Story[]): string {
  const byCause = new Map<string, number>();
  for (const { first, pods } of stories) byCause.set(first.cause, (byCause.get(first.cause) ?? 0) + pods.length);
  const counts = [...byCause].sort(([, a], [, b]) => b - a);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return `${counted(total, 'pod')} without a node: ${counts.map(([cause, count]) => `${count} ${cause}`).join(', ')}.`;
}

function* stallsText(stalls: readonly Stall[], layout: Layout): Iterable<string> {
  const [first] = stalls;
  if (!first) return;
  const total = stalls.reduce((sum, { pods }) => sum + pods, 0);
  const reasons = stalls.map(({ reason, pods }) => `${numeral(pods)} ${reason}`).join(', ');
  const text =
    total === 1
      ? `1 pod has a node and is not running (${first.reason}). To see why:`
      : `${numeral(total)} pods have a node and are not running: ${reasons}. To see why, run \`taintwarden status\`, or name one:`;
  yield `\n${layout.text(text, { style: 'bold' })}`;
  yield layout.command(shellCommand('taintwarden', 'explain', first.example), 2);
}

export function* pendingText(report: PendingReport<Story>, layout: Layout): Iterable<string> {
  const { workloads, scheduled, stalls, whyEmpty, now } = report;
  const stories = [...report.entries];
  const byPod = new Map(workloads.flatMap((one) => one.waiting.map((name) => [`${one.namespace}/${name}`, one])));
  const settled = workloads.filter(({ answer, waiting }) => !answer && waiting.length === 0);
  const answers = [
    ...workloadAnswers(workloads),
    ...stories.map((story) => storyAnswer(story, byPod.get(qualifiedName(story.first)), now)),
    ...scheduledAnswers(scheduled),
  ];
  const opening = [...settled.map((one) => `${headcountPhrase(one)}.`), ...(whyEmpty ? [whyEmpty] : [])];
  for (const line of opening) yield layout.text(line);
  for (const [index, answer] of answers.entries())
    yield [index + opening.length > 0 ? '\n' : '', ...answerText(answer, layout)].join('');
  if (stories.length > 1) yield `\n${layout.text(tally(stories), { style: 'bold' })}`;
  yield* footerText(report, layout);
  yield* stallsText(stalls, layout);
}
