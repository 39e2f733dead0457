// The words of a status. The terminal, Markdown and the page each lay out this one outline.

import { qualifiedName } from '../../../api/identity.ts';
import { SOFT_TAINT } from '../../../api/well-known.ts';
import { sentences } from '../../../explain/wording/phrases.ts';
import { PUT_BACK_NOTE } from '../../../taints/put-back.ts';
import { shellCommand } from '../../../text/shell.ts';
import { formatAgo, formatDuration, formatTime, wholeSeconds } from '../../../text/time.ts';
import { capitalized, counted, listed } from '../../../text/words.ts';
import { type DryRunEntry, describeDryRuns, type History } from '../../history.ts';
import { type ClosedNodes, idlePhrase } from '../../status/closed-nodes.ts';
import type { GroupStatus } from '../../status/groups.ts';
import type { OperatorStatus } from '../../status/operators.ts';
import type { HeldWorkload, RootCause } from '../../status/root-causes.ts';
import type { StatusReport } from '../../status/status.ts';

export type Severity = 'fault' | 'doubt' | 'plain';

export interface Item {
  readonly severity: Severity;
  readonly title: string;
  /** Its first sentences can stand for it. */
  readonly why?: string;
  /** What follows, or what to do. It is never cut, since a proviso comes last. */
  readonly action?: { readonly label: string; readonly text: string };
  readonly commands?: readonly string[];
  /** Another fix, where the action is not enough. */
  readonly alternative?: string | undefined;
  /** The command that tells the rest. */
  readonly more?: string;
  readonly nodes?: readonly string[];
  readonly workloads?: readonly HeldWorkload[];
}

export interface Section {
  readonly title: string;
  readonly items: readonly Item[];
  /** It gets the room that is left before the others do. */
  readonly isMain?: boolean;
  /** Sums up the items that come after the first `shown`. */
  rest(shown: number): string;
}

function agePhrase(since: number | null, isOfSeveral: boolean, now: number): string {
  const age = since === null ? 0 : wholeSeconds(now - since);
  return age > 0 ? `, for ${isOfSeveral ? 'up to ' : ''}${formatDuration(age)}` : '';
}

function closedItem(closed: ClosedNodes, now: number): Item {
  const { type, key, reason, nodes, since, idle, blockedPods, summary, next, fix } = closed;
  const what = {
    'not-ready': reason === 'Unreachable' ? 'unreachable' : 'not Ready',
    orphaned: `${key} is orphaned (${reason})`,
    unknown: `${key} may be stuck (${reason})`,
    stuck: `start-up taint ${key} is stuck`,
    'missing-device': `${key} is ${reason === 'Unhealthy' ? 'unhealthy' : 'not offered'}`,
    'leftover-cordon': 'leftover cordon',
  }[type];
  const costs = [
    idlePhrase(idle) && `idles ${idlePhrase(idle)}`,
    // Of several nodes the count is too low, and the root cause has the right one.
    blockedPods > 0 && `keeps ${nodes.length > 1 ? 'pods' : counted(blockedPods, 'pod')} Pending`,
  ].filter(Boolean);
  return {
    severity: type === 'unknown' || key === SOFT_TAINT ? 'doubt' : 'fault',
    title: `${listed(nodes, 1)}: ${what}${agePhrase(since, nodes.length > 1, now)}`,
    why: sentences(costs.length > 0 && `That ${costs.join(', and ')}.`, summary),
    action: fix ? { label: 'Fix', text: fix.text } : { label: 'Next', text: next ?? '' },
    ...((nodes.length === 1 || type === 'not-ready') && fix && { commands: fix.commands }),
    ...(type !== 'not-ready' && { more: shellCommand('taintwarden', 'taints', ...(nodes.length === 1 ? nodes : [])) }),
    nodes,
  };
}

/** Other kinds are explained with the rest of their namespace. */
const NAMEABLE = /^(Pod|Deployment|ReplicaSet|StatefulSet|DaemonSet|Job|CronJob)$/;

export function explainCommand({ kind, name, namespace }: HeldWorkload): string {
  const target = NAMEABLE.test(kind) ? [`${kind.toLowerCase()}/${name}`] : [];
  return shellCommand('taintwarden', 'explain', ...target, '-n', namespace);
}

const CHECK_FIRST = 'First check the cluster for a scale-down that the dump would not show.';

function causeItem(rootCause: RootCause, now: number): Item {
  const { stage, cause, summary, pods, since, workloads, nodes, fix, fullFix, isFixShared } = rootCause;
  const [first] = workloads;
  const state = {
    placing: 'without a node',
    creating: 'not created',
    starting: 'not running',
    coming: 'waiting for a new node',
  }[stage];
  const isForAll = workloads.length > 1 && fix?.reach?.places === fix?.reach?.of;
  const label = !isFixShared ? 'Fix for the first' : isForAll ? 'Fix for all' : 'Fix';
  const where = nodes.length > 0 ? ` on ${listed(nodes, 2)}` : '';
  const why = (stage === 'coming' && first.scaleUp?.text) || summary;
  const freesSeveral = cause === 'OrphanedTaint' && fix !== undefined && fix.changes.length > 1;
  return {
    severity: stage === 'coming' ? 'plain' : stage === 'starting' ? 'doubt' : 'fault',
    title: `${listed(workloads.map(qualifiedName), 1)}: ${counted(pods, 'pod')} ${state}${where} (${cause})${agePhrase(since, pods > 1, now)}`,
    why: workloads.length > 1 ? `For ${qualifiedName(first)}: ${why}` : why,
    ...(fix && { action: { label, text: sentences(fix.text, fix.checks.length > 0 && CHECK_FIRST) } }),
    ...(fix?.checks.length === 0 && { commands: fix.commands }),
    alternative: fullFix?.text,
    more: freesSeveral ? shellCommand('taintwarden', 'taints', '--all-nodes') : explainCommand(first),
    workloads,
  };
}

function otherCauses(causes: readonly RootCause[]): string {
  const pods = causes.reduce((sum, one) => sum + one.pods, 0);
  const names = listed([...new Set(causes.flatMap(({ workloads }) => workloads.map(qualifiedName)))]);
  return `${counted(pods, 'more pod')}, for ${counted(causes.length, 'reason')}, in ${names}.`;
}

function groupItem({ name, summary, waitingPods }: GroupStatus): Item {
  const waiting = waitingPods > 0 && `${counted(waitingPods, 'pod waits', 'pods wait')} for it.`;
  return { severity: 'fault', title: `${name}: ${sentences(waiting, summary)}` };
}

function groupItems(groups: readonly GroupStatus[]): Item[] {
  const isUrgent = ({ state, waitingPods }: GroupStatus): boolean =>
    state === 'Failing' || (state === 'AtLimit' && waitingPods > 0);
  const full = groups.filter((group) => group.state === 'AtLimit' && !isUrgent(group)).map(({ name }) => name);
  const idle: Item = { severity: 'doubt', title: `At a limit, with no pod waiting: ${listed(full)}` };
  return [...groups.filter(isUrgent).map(groupItem), ...(full.length > 0 ? [idle] : [])];
}

function dryRunItem({ node, keys, at, reason, summary, outcomeText, isWorrying }: DryRunEntry, now: number): Item {
  const title = `${node}: would have removed ${listed(keys)} ${formatAgo(at, now)} (${reason})`;
  return { severity: isWorrying ? 'fault' : 'plain', title, why: sentences(outcomeText, summary), nodes: [node] };
}

function historyItems({ removals, dryRuns }: History, now: number, isInFull: boolean): Item[] {
  const dryRun = describeDryRuns(dryRuns, now);
  const isDoubted = dryRuns.some(({ isWorrying }) => isWorrying);
  const summed: Item = {
    severity: isDoubted ? 'fault' : 'plain',
    title: 'Dry run',
    why: dryRun ?? '',
    more: shellCommand('taintwarden', 'taints'),
  };
  const items = removals.map(
    ({ node, keys, at, reason, summary, outcomeText, isWorrying, commands }): Item => ({
      severity: isWorrying ? 'fault' : 'plain',
      title: `${node}: removed ${listed(keys)} ${formatAgo(at, now)} (${reason})`,
      why: sentences(outcomeText ?? undefined, summary),
      ...(commands.length > 0 && {
        action: {
          label: 'Undo',
          text: isInFull ? PUT_BACK_NOTE : 'This puts it back, and stops every removal on that node.',
        },
        commands,
      }),
      nodes: [node],
    }),
  );
  const rehearsals = dryRuns.filter(({ isWorrying }) => isInFull || isWorrying).map((entry) => dryRunItem(entry, now));
  return [...(dryRun ? [summed] : []), ...items, ...rehearsals].sort(
    (a, b) => Number(b.severity === 'fault') - Number(a.severity === 'fault'),
  );
}

function noteItems({ notes, history, controller }: StatusReport): Item[] {
  const items = notes.flatMap(({ text, brief, isCommand }, index): Item[] => {
    if (isCommand) return [];
    const following = notes[index + 1];
    const commands = following?.isCommand && !brief ? [following.text] : [];
    return [{ severity: 'plain', title: brief ?? text, commands }];
  });
  return history.caveat && controller.state !== 'NotFound'
    ? [...items, { severity: 'plain', title: history.caveat }]
    : items;
}

/** Unless `isInFull`, the removals of a dry run that look right are told in one sentence. */
export function sectionsOf(report: StatusReport, isInFull = false): Section[] {
  const { closedNodes, rootCauses, now } = report;
  const causeSection = (title: string, causes: readonly RootCause[]): Section => ({
    title,
    isMain: causes.some(({ stage }) => stage !== 'coming'),
    items: causes.map((cause) => causeItem(cause, now)),
    rest: (shown) => otherCauses(causes.slice(shown)),
  });
  const isComing = ({ stage }: RootCause): boolean => stage === 'coming';
  const section = (title: string, items: Item[], noun: string): Section => ({
    title,
    items,
    rest: (shown) => `${counted(items.length - shown, `more ${noun}`)}.`,
  });
  return [
    {
      title: 'Taints and closed nodes',
      isMain: true,
      items: closedNodes.map((closed) => closedItem(closed, now)),
      rest: (shown: number) =>
        `${counted(new Set(closedNodes.slice(shown).flatMap(({ nodes }) => nodes)).size, 'more node')}.`,
    },
    causeSection(
      'Stuck workloads',
      rootCauses.filter((cause) => !isComing(cause)),
    ),
    causeSection('New nodes on their way', rootCauses.filter(isComing)),
    section('Node groups', groupItems(report.groups), 'finding'),
    section('Recent removals', historyItems(report.history, now, isInFull), 'removal'),
    section('Notes', noteItems(report), 'note'),
  ].filter(({ items }) => items.length > 0);
}

export interface Fact {
  readonly severity: Severity;
  readonly label: string;
  readonly text: string;
}

/** What is always told, however much is wrong. */
export function factsOf(report: StatusReport): Fact[] {
  const { nodeCount, notReadyCount, cordonedCount, groups, taints, autoscaler, controller, policy, now } = report;
  const live = new Set(taints.filter(({ verdict }) => verdict === 'live').map(({ node }) => node)).size;
  const size = `${counted(nodeCount, 'node')}${groups.length > 0 ? ` and ${counted(groups.length, 'node group')}` : ''}`;
  const operator = (label: string, { state, summary }: OperatorStatus): Fact => ({
    label,
    severity: state === 'Down' ? 'fault' : 'plain',
    text: summary,
  });
  const cluster = sentences(
    `${size} at ${formatTime(now)}.`,
    notReadyCount > 0 && `${counted(notReadyCount, 'node is', 'nodes are')} not Ready.`,
    cordonedCount > 0 && `${counted(cordonedCount, 'node is', 'nodes are')} cordoned.`,
    live > 0 && `${counted(live, 'node has', 'nodes have')} a live taint.`,
  );
  return [
    { severity: 'plain', label: 'Cluster', text: cluster },
    operator('Autoscaler', autoscaler),
    operator('Controller', controller),
    {
      severity: policy.dryRun ? 'doubt' : 'plain',
      label: 'Policy',
      text: capitalized(policy.summary.replace(/^Judged by /, '')),
    },
  ];
}
