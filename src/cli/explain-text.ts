import { qualifiedName } from '../cluster/identity.ts';
import type { UnscheduledPod } from '../cluster/pod.ts';
import type { Cause, Diagnosis } from '../pending/diagnose.ts';
import { checksOf, commandsOf } from '../pending/fixes/commands.ts';
import { substanceOf } from '../pending/pod-note.ts';
import { type Evidence, evidenceOf, uncheckedOf } from '../pending/wording/evidence.ts';
import { describeFix } from '../pending/wording/fixes.ts';
import { workloadPhrase } from '../pending/wording/phrases.ts';
import { summaryOf } from '../pending/wording/summary.ts';
import { formatDuration } from '../text/time.ts';
import { counted, listed } from '../text/words.ts';
import type { Explained } from './explain-json.ts';
import type { Page } from './page.ts';
import type { Source } from './source.ts';

interface WordedFix {
  readonly text: string;
  readonly checks: readonly string[];
  readonly commands: readonly string[];
}

/** One explanation, in words, and all the pods that it stands for. */
interface Story {
  readonly pods: UnscheduledPod[];
  readonly workloads: Set<string | undefined>;
  /** False once it stands for a pod whose own figures or node would differ. */
  exact: boolean;
  readonly cause: Cause;
  readonly summary: string;
  readonly evidence: readonly Evidence[];
  readonly fixes: readonly WordedFix[];
  readonly unchecked: readonly string[];
}

const INDENT = 2;
const TOPIC_WIDTH = 12;

function storyOf(diagnosis: Diagnosis, summary: string, everyNode: boolean, notes: readonly string[]): Story {
  const { cause, pod, lineage, fixes } = diagnosis;
  return {
    pods: [],
    workloads: new Set(),
    exact: true,
    cause,
    summary,
    evidence: evidenceOf(diagnosis, everyNode),
    fixes: fixes.map((fix) => ({
      text: describeFix(fix, diagnosis),
      checks: checksOf(fix),
      commands: commandsOf(fix, pod, lineage),
    })),
    unchecked: uncheckedOf(diagnosis, notes),
  };
}

/** Told once: the pods of one workload that are stuck for one reason, and any that would get the very same words. */
function storiesOf(explained: Iterable<Explained>, everyNode: boolean, notes: readonly string[]): Story[] {
  const stories = new Map<string, Story>();
  for (const { diagnosis, pods } of explained) {
    const { pod, lineage, fixes } = diagnosis;
    const summary = summaryOf(diagnosis);
    const workload = lineage.workload && workloadPhrase(lineage.workload);
    const byWords = JSON.stringify([pod.namespace, summary, fixes.map((fix) => describeFix(fix, diagnosis))]);
    const byReason = workload ? JSON.stringify([pod.namespace, workload, substanceOf(diagnosis)]) : byWords;
    const story = stories.get(byReason) ?? stories.get(byWords) ?? storyOf(diagnosis, summary, everyNode, notes);
    if (story.pods.length === 0) stories.set(byWords, story);
    stories.set(byReason, story);
    for (const one of pods) story.pods.push(one);
    story.workloads.add(workload);
    story.exact &&= summary === story.summary;
  }
  return [...new Set(stories.values())];
}

function printHeading(page: Page, { pods, workloads, cause, exact }: Story, now: number): void {
  const [first, ...others] = pods as [UnscheduledPod, ...UnscheduledPod[]];
  const oldest = pods.reduce((time, { unscheduled }) => Math.min(time, unscheduled.createdAt ?? now), now);
  const owners = [...workloads].filter((workload) => workload !== undefined);
  const facts = [
    owners.length > 0 && listed(owners, 2),
    now - oldest >= 1000 && `Pending for ${others.length > 0 ? 'up to ' : ''}${formatDuration(now - oldest)}`,
    !exact && `the details are those of ${first.name}`,
  ].filter(Boolean);
  const names = others.length <= 2 ? others.map(({ name }) => name) : [counted(others.length, 'more pod')];
  page.text(`${listed([qualifiedName(first), ...names])}: ${cause}`, { style: 'bold' });
  if (facts.length > 0) page.text(facts.join(', '), { style: 'dim' });
}

function printTopic(page: Page, topic: string, lines: readonly string[], style?: 'green' | 'yellow'): void {
  for (const [index, line] of lines.entries())
    page.text(line, { indent: INDENT, label: (index === 0 ? topic : '').padEnd(TOPIC_WIDTH), style });
}

function printFix(page: Page, topic: string, { text, checks, commands }: WordedFix): void {
  const margin = INDENT + TOPIC_WIDTH;
  printTopic(page, topic, [text], 'green');
  if (checks.length > 0) {
    page.text('First look at what the dump left out:', { indent: margin });
    for (const check of checks) page.command(check, margin + INDENT);
    page.text('Then, if no scale-down is under way:', { indent: margin });
  }
  for (const command of commands) page.command(command, margin + INDENT);
}

function printStory(page: Page, story: Story, now: number): void {
  const { summary, evidence, fixes, unchecked } = story;
  printHeading(page, story, now);
  page.blank();
  page.text(summary, { indent: INDENT });
  if (evidence.length + unchecked.length > 0) page.blank();
  for (const { topic, lines } of evidence) printTopic(page, topic, lines);
  printTopic(page, 'Unchecked', unchecked, 'yellow');
  if (fixes.length > 0) page.blank();
  for (const [index, fix] of fixes.entries()) printFix(page, index === 0 ? 'Fix' : 'Or', fix);
  if (story.pods.length > 1 && fixes.length > 0)
    page.text(`A fix is tried on one pod. There may not be room for all ${counted(story.pods.length, 'pod')}.`, {
      indent: INDENT + TOPIC_WIDTH,
      style: 'dim',
    });
}

export function printText(
  page: Page,
  explained: Iterable<Explained>,
  everyNode: boolean,
  { now, notes }: Source,
): void {
  const stories = storiesOf(explained, everyNode, notes);
  for (const [index, story] of stories.entries()) {
    if (index > 0) page.blank();
    printStory(page, story, now);
  }
  if (stories.length < 2) return;
  const byCause = new Map<Cause, number>();
  for (const { cause, pods } of stories) byCause.set(cause, (byCause.get(cause) ?? 0) + pods.length);
  const counts = [...byCause].sort(([, a], [, b]) => b - a);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  page.blank();
  page.text(
    `${counted(total, 'pod')} without a node: ${counts.map(([cause, count]) => `${count} ${cause}`).join(', ')}.`,
    { style: 'bold' },
  );
}
