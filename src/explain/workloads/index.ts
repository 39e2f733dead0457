// Why a workload has not created all of its pods. The order of the chain is the order of precedence.

import { groupBy } from '../../api/group-by.ts';
import { byName } from '../../api/identity.ts';
import { isWhole } from '../../cluster/view.ts';
import { refusedNoun } from '../../messages/refusal-wording.ts';
import { parseRefusal } from '../../messages/refused-creation.ts';
import type { Pod } from '../../resources/pod.ts';
import { formatDuration, MINUTE, SECOND } from '../../text/time.ts';
import { counted } from '../../text/words.ts';
import type { Moment } from '../context.ts';
import { type Account, type Advice, forOwner, mend, supply } from '../fixes/advice.ts';
import { kubectl, patchCommand } from '../fixes/commands.ts';
import type { Patch } from '../fixes/json-patch.ts';
import { sparesNamesake } from '../fixes/json-patch.ts';
import { isOverdue } from '../leavers.ts';
import { KUEUE_QUEUE, kueueAccount, kueueWorkloadOf } from '../queues/kueue.ts';
import { describeFailure } from '../starting/index.ts';
import { nodePhrase, sentences, workloadPhrase } from '../wording/phrases.ts';
import { type Family, isStaying, podsOf } from './family.ts';
import { mistakenUnit } from './mistaken-unit.ts';
import { exceededBy, quotaAccount } from './quota.ts';
import { refusalAccount } from './refusal-advice.ts';
import { predecessorAccount, predecessorIn, waitForLeaver } from './series.ts';
import { type Shortfall, shortfallsOf } from './shortfall.ts';

export type WorkloadCause = 'CreationRefused' | 'Suspended' | 'Queued' | 'WaitingForPredecessor' | 'Unexplained';

export interface Hindrance extends Account {
  readonly cause: WorkloadCause;
  /** How many pods it has not created. */
  readonly missing: number;
  /** False where its owner meant it, or it will pass by itself. */
  readonly isStuck: boolean;
  /** The controller's own words. */
  readonly refusal?: Shortfall['refusal'];
  readonly predecessor?: Pod;
}

/** Its summary follows the workload's name. */
type Reason = Omit<Hindrance, 'missing'>;

/** A healthy controller needs a moment. */
const CONTROLLER_PATIENCE = 15 * SECOND;
/** Longer than a controller backs off. */
const RECENT = 20 * MINUTE;

function suspended({ family, maker }: Shortfall, { background, now }: Moment): Reason | undefined {
  const target = maker.kind === 'Job' ? maker : family.head;
  if (!target?.demand.isSuspended) return undefined;
  const held = { ...target, kind: 'Job' as const };
  if (target.kind === 'Job' && (KUEUE_QUEUE in target.labels || kueueWorkloadOf(held, background)))
    return { cause: 'Queued', isStuck: true, ...kueueAccount(held, background, now) };
  // A paused Deployment still scales the ReplicaSet that it has.
  if (target.kind === 'Deployment' && family.children.length + family.pods.length > 0) return undefined;
  const manager = target.owner?.kind === 'CronJob' ? undefined : target.owner;
  const resume: Patch = [
    ...sparesNamesake(target.uid),
    { op: 'replace', path: target.kind === 'Job' ? '/spec/suspend' : '/spec/paused', value: false },
  ];
  const advice: Advice = manager
    ? supply(`find out why ${workloadPhrase(manager)}, which manages it, keeps it so`)
    : {
        aim: 'change-intent',
        text: `resume ${workloadPhrase(target)}`,
        provisos: ['no queue or person is holding it on purpose'],
        commands: [patchCommand(target, target.namespace, resume)],
      };
  const state = target.kind === 'Job' ? 'suspended' : 'paused';
  const summary = `makes no pod because ${target.kind === family.kind ? 'it' : `its ${workloadPhrase(target)}`} is ${state}.`;
  return { cause: 'Suspended', isStuck: false, summary, advice: [forOwner(advice)] };
}

function waitingForPredecessor(shortfall: Shortfall, moment: Moment): Reason | undefined {
  const predecessor = predecessorIn(shortfall);
  return predecessor && { cause: 'WaitingForPredecessor', predecessor, ...predecessorAccount(predecessor, moment) };
}

/** A Deployment that is recreated waits for its old pods, and so may a Job or a DaemonSet. */
function waitingForLeaver({ family }: Shortfall, moment: Moment): Reason | undefined {
  const leaver = family.pods.find((pod) => pod.nodeName && isOverdue(pod, moment.now));
  const waits = family.kind === 'Deployment' ? family.head?.stopsFirst : !family.kind.startsWith('Replica');
  if (!leaver || !waits) return undefined;
  const opening = `waits for pod ${leaver.name} to end, before it makes another.`;
  return { cause: 'WaitingForPredecessor', ...waitForLeaver(leaver, opening, moment) };
}

/** The scheduler and the kubelet disagree about a node, or the pods name their node themselves. */
function refusedByKubelet({ maker }: Shortfall, { background, now }: Moment): Reason | undefined {
  const isRecent = ({ failure, boundAt = now }: Pod): boolean =>
    failure !== undefined && failure.reason !== 'DeadlineExceeded' && now - boundAt < RECENT;
  const failed = podsOf(maker, [...background.list('Pod', maker.namespace)]).filter(isRecent);
  const [last] = failed.toSorted((a, b) => (b.boundAt ?? 0) - (a.boundAt ?? 0) || byName(a, b));
  if (!last || failed.length < 2) return undefined;
  const text = maker.template?.nodeName
    ? 'use a node selector in place of nodeName, so that the pods wait until the node can take them'
    : `find out why the kubelet of ${nodePhrase(last.nodeName ?? '')} turns away what the scheduler gives it`;
  return {
    cause: 'Unexplained',
    isStuck: true,
    summary: `makes pods, and their nodes turn them away: ${failed.length} in the last ${formatDuration(RECENT)}. The last is ${last.name}. ${describeFailure(last)}`,
    advice: [mend(text, kubectl('describe', { kind: 'Pod', name: last.name }, last.namespace))],
  };
}

function refused(
  own: readonly [Shortfall, ...Shortfall[]],
  contenders: readonly Shortfall[],
  moment: Moment,
): Reason | undefined {
  const [{ refusal, family, siblings }] = own;
  const parsed = refusal && parseRefusal(refusal.message);
  const noun = refusedNoun(refusal?.message ?? '');
  const account =
    parsed && parsed.type !== 'quota'
      ? refusalAccount(parsed, noun, family, moment.background)
      : quotaAccount(own, contenders, noun, moment);
  if (!account) return undefined;
  const slip = /^(quota|limit-range)$/.test(parsed?.type ?? 'quota') ? mistakenUnit(family, moment.view) : undefined;
  const missing = own.reduce((sum, one) => sum + one.missing, 0);
  const isRollout = family.pods.length > siblings.length && family.kind === 'Deployment';
  const pods = missing === 1 ? 'a pod' : counted(missing, 'pod');
  const opening = `cannot create ${noun === 'Job' ? 'its next Job' : pods}${isRollout ? ', so its rollout is held up' : ''}.`;
  const doubt = !refusal && 'That is worked out from the quota, since no refusal is on record.';
  return {
    cause: 'CreationRefused',
    isStuck: true,
    refusal,
    summary: sentences(opening, account.summary, slip?.summary, doubt),
    advice: (slip ?? account).advice,
  };
}

function unexplained({ family, maker }: Shortfall, { view, background, now }: Moment): Reason {
  const look = kubectl('describe', maker, maker.namespace);
  const passing = (summary: string): Reason => ({ cause: 'Unexplained', isStuck: false, summary, advice: [] });
  const { demand, createdAt = 0 } = family.head ?? maker;
  const ending = family.pods.filter((pod) => !isStaying(pod)).length;
  if (ending > 0) return passing(`has ${counted(ending, 'pod')} still ending, and may be waiting for that.`);
  if (family.children.filter(({ kind, demand }) => kind === 'ReplicaSet' && demand.wanted).length > 1)
    return passing('is rolling out, and makes more pods as its new ones become Ready.');
  if (maker.demand.failedPods > 0)
    return passing(
      `has had ${counted(maker.demand.failedPods, 'failed pod')}, and waits up to 10 minutes between tries.`,
    );
  if (now - createdAt < CONTROLLER_PATIENCE) return passing('has only just been created.');
  if (demand.created >= (demand.wanted ?? 1)) return passing('has, by its own count, pods that are not to be seen.');
  const gap = background.gap('Event');
  return {
    cause: 'Unexplained',
    isStuck: isWhole(view, 'Pod', maker.namespace),
    summary: gap
      ? `has not created all of its pods, and why cannot be seen: ${gap.detail}.`
      : 'has not created all of its pods, and no refusal is on record. Unless it was scaled up a moment ago, its controller is not at work.',
    advice: [mend(gap ? 'read its events' : 'check that kube-controller-manager is running', look)],
  };
}

/** The workloads of one namespace are judged together, since they draw on the same quotas. */
export function hindrancesOf(families: readonly Family[], moment: Moment): Map<Family, Hindrance> {
  const waiting = families.flatMap((family) =>
    shortfallsOf(family, moment.view, moment.background).map((shortfall) => ({
      shortfall,
      reason: suspended(shortfall, moment) ?? waitingForPredecessor(shortfall, moment),
    })),
  );
  const contenders = waiting.flatMap(({ shortfall, reason }) => (!reason && exceededBy(shortfall) ? shortfall : []));
  const hindrances = new Map<Family, Hindrance>();
  for (const own of groupBy(waiting, ({ shortfall: { family } }) => `${family.kind}/${family.name}`).values()) {
    const { family } = own[0].shortfall;
    const [first, ...others] = own
      .flatMap(({ shortfall, reason }) => (reason ? [] : shortfall))
      .sort((a, b) => Number(Boolean(b.refusal)) - Number(Boolean(a.refusal)));
    const reason =
      first &&
      (refused([first, ...others], contenders, moment) ??
        waitingForLeaver(first, moment) ??
        refusedByKubelet(first, moment) ??
        unexplained(first, moment));
    const missing = own.reduce((sum, { shortfall }) => sum + shortfall.missing, 0);
    const { summary, ...rest } = reason ?? (own[0].reason as Reason);
    hindrances.set(family, { ...rest, summary: `${workloadPhrase(family)} ${summary}`, missing });
  }
  return hindrances;
}
