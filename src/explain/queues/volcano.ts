// Why Volcano holds a pod back, from its PodGroup and that group's Queue.

import { parseAmounts } from '../../api/quantity.ts';
import { type ClusterView, isWhole } from '../../cluster/view.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import type { PodGroup, VolcanoQueue } from '../../resources/queues.ts';
import { shellCommand } from '../../text/shell.ts';
import { counted, listed, quotation } from '../../text/words.ts';
import { formatAmount, toQuantity } from '../amounts.ts';
import { type Account, forOwner, mend, supply } from '../fixes/advice.ts';
import { kubectl, patchCommand } from '../fixes/commands.ts';
import { guarded, replaceAt } from '../fixes/json-patch.ts';
import { amountPhrase, sentences } from '../wording/phrases.ts';

const [POD_GROUPS, QUEUES] = ['podgroups.scheduling.volcano.sh', 'queues.scheduling.volcano.sh'];

export function isForVolcano({ unscheduled: { spec, queueEntry } }: UnscheduledPod): boolean {
  return queueEntry !== undefined && /volcano/.test(spec.schedulerName ?? '');
}

/** Why it was not enqueued is told only in events. */
function latestWord({ name, namespace, conditions }: PodGroup, background: ClusterView): string | undefined {
  const events = background.eventsAbout('PodGroup', name, namespace).filter(({ reason }) => reason === 'Unschedulable');
  const isReason = (message: string): number => Number(!message.includes('tasks in gang unschedulable'));
  const [event] = events.toSorted((a, b) => isReason(b.message) - isReason(a.message) || (b.at ?? 0) - (a.at ?? 0));
  return (
    event?.message ?? conditions.find(({ type, status }) => type === 'Unschedulable' && status === 'True')?.message
  );
}

function beyondCapability({ needs }: PodGroup, { name, capability, allocated }: VolcanoQueue): Account | undefined {
  const limits = Object.entries(needs).flatMap(([resource, need]) => {
    const [most = 0, taken = 0] = [parseAmounts(capability)[resource], allocated[resource]];
    return most > 0 && taken + need > most ? { resource, need, most, taken } : [];
  });
  if (limits.length === 0) return undefined;
  const isHopeless = limits.some(({ need, most }) => need > most);
  const needed = listed(limits.map(({ resource, need }) => amountPhrase(resource, need)));
  const allowed = listed(limits.map(({ resource, most }) => formatAmount(resource, most)));
  const inUse = listed(limits.map(({ resource, taken }) => formatAmount(resource, taken)));
  const raised = listed(
    limits.map(({ resource, need, taken }) => `${resource}: ${toQuantity(resource, taken + need)}`),
  );
  const patch = guarded(
    { spec: { capability } },
    limits.map(({ resource, need, taken }) =>
      replaceAt(['spec', 'capability', resource], toQuantity(resource, taken + need)),
    ),
  );
  const raise = supply(
    `raise spec.capability of queue ${name} to ${raised}`,
    patchCommand({ kind: QUEUES, name }, undefined, patch),
  );
  return {
    summary: `it needs ${needed}, and queue ${name} allows ${allowed}${isHopeless ? '' : `, with ${inUse} in use`}.`,
    advice: isHopeless ? [raise] : [supply(`wait for other work in queue ${name} to finish`), raise],
  };
}

function whyNotEnqueued(group: PodGroup, background: ClusterView): Account {
  const { queue: name, namespace } = group;
  const queue = background.get('Queue', name);
  const look = kubectl('describe', { kind: QUEUES, name }, undefined);
  if (!queue && !background.gap('Queue'))
    return {
      summary: `its queue, ${name}, does not exist.`,
      advice: [mend(`create queue ${name}, or name one that exists`, shellCommand('kubectl', 'get', QUEUES))],
    };
  if (queue?.isClosed)
    return {
      summary: `queue ${name} is closed.`,
      advice: [mend(`find out why queue ${name} was closed; then open it, or use another`, look)],
    };
  const tooLarge = queue && beyondCapability(group, queue);
  if (tooLarge) return tooLarge;
  const word = latestWord(group, background);
  if (!word)
    return {
      summary: `it is in queue ${name}, and Volcano has said nothing of it.`,
      advice: [mend("check that Volcano's scheduler is running")],
    };
  const advice = word.includes('overused')
    ? supply('wait for other work to finish, or add nodes, since Volcano lets in only what the cluster has room for')
    : /^resource quota insufficient/.test(word)
      ? supply("raise the namespace's ResourceQuota", shellCommand('kubectl', 'describe', 'quota', '-n', namespace))
      : supply(`wait for other work in queue ${name} to finish, or have its share raised`, look);
  return { summary: `it is in queue ${name}, and Volcano says ${quotation(word)}.`, advice: [advice] };
}

export function notEnqueued(group: PodGroup, background: ClusterView): Account {
  const { summary, advice } = whyNotEnqueued(group, background);
  return { summary: `Volcano has not enqueued PodGroup ${group.name}: ${summary}`, advice };
}

/** How many pods of a group wait, and how many of those fit at once. */
export interface Gang {
  readonly waiting: number;
  readonly placed: number;
}

interface Standing {
  readonly fitsSomewhere: boolean;
  /** Volcano's word on the pod. */
  readonly refusal: string | undefined;
  gang(): Gang;
}

/** Undefined where the pod is let in, and it is the nodes that keep it waiting. */
export function volcanoAccount(
  { namespace, unscheduled: { queueEntry: name = '' } }: UnscheduledPod,
  { fitsSomewhere, refusal, gang }: Standing,
  background: ClusterView,
): Account | undefined {
  const group = background.get('PodGroup', name, namespace);
  const look = kubectl('describe', { kind: POD_GROUPS, name }, namespace);
  if (group?.phase === 'Pending') return notEnqueued(group, background);
  if (!group && isWhole(background, 'PodGroup', namespace) && refusal === undefined && background.count('Queue') > 0)
    return {
      summary: `The pod names the PodGroup ${name}, which does not exist, so Volcano passes it over.`,
      advice: [forOwner(mend(`create PodGroup ${name}, or correct the annotation scheduling.k8s.io/group-name`))],
    };
  const word = (group && latestWord(group, background)) ?? refusal;
  if (!fitsSomewhere || word === undefined) return undefined;
  const isGang = group !== undefined && group.minMember > 1;
  const { waiting = 0, placed = 0 } = isGang && group.phase !== 'Running' ? gang() : {};
  if (isGang && waiting >= group.minMember && placed < group.minMember)
    return {
      summary: `PodGroup ${name}, in queue ${group.queue}, starts only when ${group.minMember} of its pods fit at once, and the nodes have room for about ${placed}. Volcano says ${quotation(word)}.`,
      advice: [supply(`add or free room on nodes for ${counted(group.minMember - placed, 'more such pod')}`, look)],
    };
  return {
    summary: sentences(
      `A node has room for the pod, but Volcano holds it back with PodGroup ${name}${group ? `, in queue ${group.queue}` : ''}.`,
      isGang && `That group starts only when ${counted(group.minMember, 'pod')} of it exist and fit at once.`,
      `Volcano says ${quotation(refusal?.includes('queue') ? refusal : word)}.`,
    ),
    advice: [
      isGang
        ? supply(
            `see that ${counted(group.minMember, 'pod')} of the group exist, and have room in the queue and on nodes`,
            look,
          )
        : forOwner(supply("find out from the PodGroup's events what its queue waits for", look)),
    ],
  };
}
