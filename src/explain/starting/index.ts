// A pod that is not waiting for a node, and what it is waiting for.

import { unboundClaimsOf } from '../../cluster/unbound-claims.ts';
import { isFinished, type Pod } from '../../resources/pod.ts';
import type { WaitingContainer } from '../../resources/waiting-containers.ts';
import { shellCommand } from '../../text/shell.ts';
import { MINUTE } from '../../text/time.ts';
import { capitalized, quotation } from '../../text/words.ts';
import type { Moment } from '../context.ts';
import { eventsOf } from '../events.ts';
import { type Account, type Advice, forOwner, mend } from '../fixes/advice.ts';
import { lineageOf } from '../lineage.ts';
import { provisionerAccount } from '../provisioner.ts';
import { waitingReason } from '../useless-nodes/agents.ts';
import { nodePhrase, sentences } from '../wording/phrases.ts';
import { memoryWithoutUnit, outdatedInSeries, schedulerBypassed } from './slips.ts';
import { standingWarning } from './standing.ts';
import { meaningOf } from './warnings.ts';

const WAITS = new Map([
  ['PodInitializing', 'the init containers have not finished'],
  ['ErrImagePull', 'its image cannot be pulled'],
  ['ImagePullBackOff', 'its image cannot be pulled'],
  ['InvalidImageName', "its image's name is not valid"],
  ['CreateContainerConfigError', 'a ConfigMap, a Secret or a setting that it needs is missing or wrong'],
  ['CrashLoopBackOff', 'it keeps exiting, and waits to be restarted'],
]);

export const USUALLY_STARTS_IN = 3 * MINUTE;

const only = (summary: string): Account => ({ summary, advice: [] });

/** It has a node, and has not started or keeps exiting. */
export function isStalledOnNode(pod: Pod): boolean {
  if (pod.nodeName === undefined || pod.deletionAt !== undefined || isFinished(pod)) return false;
  return pod.phase === 'Pending' || pod.waiting !== undefined;
}

export function stallReason(pod: Pod): string {
  // A pull that keeps failing goes back and forth between these two.
  return waitingReason(pod)?.replace('ErrImagePull', 'ImagePullBackOff') ?? 'NotStarted';
}

function nodeTrouble(nodeName: string, { view }: Moment): Account | undefined {
  const node = view.get('Node', nodeName);
  if (!node) return view.gap('Node') ? undefined : only('There is no node of that name, so nothing will start it.');
  if (node.ready) return undefined;
  return { summary: 'That node is not Ready.', advice: [mend(`find out what ails ${nodePhrase(nodeName)}`)] };
}

function volumeNotMade(pod: Pod, moment: Moment): Account | undefined {
  const [claim] = unboundClaimsOf(pod, moment.view);
  const storageClass = claim && moment.view.get('StorageClass', claim.traits.className);
  if (!claim || !storageClass) return undefined;
  const { summary, advice } = provisionerAccount(claim, storageClass, pod.boundAt ?? 0, moment);
  return { summary: `It waits for ${storageClass.provisioner} to provision claim ${claim.name}. ${summary}`, advice };
}

function logOf({ name, namespace }: Pod, container: string, ...flags: readonly string[]): string {
  return shellCommand('kubectl', 'logs', `pod/${name}`, '-n', namespace, `--container=${container}`, ...flags);
}

function readLog(pod: Pod): string[] {
  const crashing = pod.waiting?.find(({ reason }) => reason === 'CrashLoopBackOff');
  return crashing ? [logOf(pod, crashing.name, '--previous')] : [];
}

/** They run in order, so it is the last that is not waiting for its turn. */
function runningInit(pod: Pod, { now }: Moment): Account | undefined {
  const { waiting = [], startingSpec, boundAt = now } = pod;
  const running = startingSpec?.initContainers?.findLast(({ name }) => !waiting.some((one) => one.name === name));
  if (!running || waiting.length === 0 || waiting.some(({ reason }) => reason !== 'PodInitializing')) return undefined;
  const look = mend(`read the log of ${running.name}, to see what it waits for`, logOf(pod, running.name));
  return {
    summary: `Its init container ${running.name} has not finished.`,
    advice: now - boundAt < USUALLY_STARTS_IN ? [] : [forOwner(look)],
  };
}

function describeWait({ name, reason, isOutOfMemory }: WaitingContainer): string {
  const meaning = isOutOfMemory ? 'it ran out of memory, and was killed (OOMKilled)' : WAITS.get(reason);
  return `Container ${name} is waiting${reason && ` (${reason})`}${meaning ? `: ${meaning}` : ''}.`;
}

/** With no warning to go by. */
function fromStatus(pod: Pod, latest: string | undefined, { background }: Moment): Account {
  const { waiting = [], phase } = pod;
  const gap = background.gap('Event');
  const silence = gap
    ? `The kubelet's warnings may go unseen: ${gap.detail}.`
    : 'The kubelet has no warning on record.';
  const commands = readLog(pod);
  const starved = waiting.find(({ isOutOfMemory }) => isOutOfMemory);
  const step = starved
    ? `give container ${starved.name} more memory, unless its log shows a leak`
    : 'read the log of its last run';
  const advice: Advice[] = commands.length > 0 ? [forOwner(mend(step, ...commands))] : [];
  const waits = waiting.slice(0, 3).map(describeWait);
  if (phase !== 'Pending') return { summary: sentences(...waits), advice };
  const progress = latest === 'Pulling' ? 'The kubelet is pulling an image.' : silence;
  const unreported = waits.length === 0 && "It is waiting for that node's kubelet, which has not yet reported on it.";
  return { summary: unreported || sentences(...waits, progress), advice };
}

function whyPending(pod: Pod, moment: Moment): Account {
  const events = eventsOf(pod, moment);
  const lineage = lineageOf(pod, moment.background);
  const warning = standingWarning(pod, events);
  const meaning = warning && meaningOf(warning);
  const quote =
    warning && `Its latest warning is ${warning.reason}${warning.message && `: ${quotation(warning.message, 400)}`}.`;
  const known =
    schedulerBypassed(pod, lineage, moment.view) ?? volumeNotMade(pod, moment) ?? memoryWithoutUnit(pod, lineage);
  if (known) return { ...known, summary: sentences(known.summary, quote) };
  if (!quote)
    return (
      runningInit(pod, moment) ?? fromStatus(pod, events.find(({ source }) => source === 'kubelet')?.reason, moment)
    );
  if (!meaning) return only(quote);
  const advice = { ...mend(meaning.advice, ...readLog(pod)), isOwners: !meaning.isNodeFault };
  return { summary: `${capitalized(meaning.problem)}. ${quote}`, advice: [advice] };
}

export function describeFailure({ failure, nodeName = '' }: Pod): string | undefined {
  const words = failure?.message ? `: ${quotation(failure.message)}` : '';
  return failure && `It failed on ${nodePhrase(nodeName)} with ${failure.reason}${words}.`;
}

/** What holds up a pod that has a node. */
export function troubleOn(nodeName: string, pod: Pod, moment: Moment): Account {
  const isStarting = pod.phase === 'Pending' && pod.deletionAt === undefined;
  const { summary, advice } =
    nodeTrouble(nodeName, moment) ?? (isStarting ? whyPending(pod, moment) : fromStatus(pod, undefined, moment));
  const outdated = advice[0]?.isOwners ? outdatedInSeries(pod, moment.background) : undefined;
  return { summary: sentences(summary, outdated?.summary), advice: [...(outdated?.advice ?? []), ...advice] };
}

export function accountOfScheduled(pod: Pod, moment: Moment): Account {
  const { nodeName, phase, deletionAt } = pod;
  if (isFinished(pod))
    return only(sentences(`The pod is not waiting for a node: it has finished (${phase}).`, describeFailure(pod)));
  if (nodeName === undefined) return only('The pod is being deleted, so no scheduler will place it.');
  const { summary, advice } = troubleOn(nodeName, pod, moment);
  const state = `The pod is already scheduled, on ${nodeName}, and is ${deletionAt === undefined ? phase : 'being deleted'}.`;
  return { summary: sentences(state, summary), advice };
}
