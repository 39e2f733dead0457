// A StatefulSet makes its pods in order, each once those before it are Ready.

import { awaitsNode, type Pod } from '../../resources/pod.ts';
import type { Moment } from '../context.ts';
import { type Account, forOwner, mend, supply } from '../fixes/advice.ts';
import { kubectl } from '../fixes/commands.ts';
import { isOverdue } from '../leavers.ts';
import { FORCING_RISK, forceDeletion, latenessOf, lookInto, whyOverdue } from '../overdue-pod.ts';
import { accountOfScheduled, USUALLY_STARTS_IN } from '../starting/index.ts';
import { outdatedInSeries } from '../starting/slips.ts';
import { nodePhrase, sentences } from '../wording/phrases.ts';
import type { Member } from './family.ts';
import type { Shortfall } from './shortfall.ts';

/** Of a workload with very many replicas, the first that are missing. */
const MOST_ORDINALS = 10_000;

export function missingOrdinals({ name, series, demand }: Member, pods: readonly Pod[]): number[] {
  if (!series) return [];
  const present = new Set(pods.map((pod) => pod.name));
  const length = Math.min(demand.wanted ?? 0, pods.length + MOST_ORDINALS);
  return Array.from({ length }, (_, index) => series.first + index).filter((one) => !present.has(`${name}-${one}`));
}

/** The pod that the next one waits for. One that is being deleted is in the way of its namesake, whatever the policy. */
export function predecessorIn({ maker, siblings, family }: Shortfall): Pod | undefined {
  const [next] = missingOrdinals(maker, siblings);
  if (next === undefined) return undefined;
  const ordinalOf = ({ name }: Pod): number => Number(name.slice(maker.name.length + 1));
  const isInTheWay = (pod: Pod): boolean =>
    ordinalOf(pod) === next ||
    (maker.series?.isOrdered === true && ordinalOf(pod) < next && (pod.phase !== 'Running' || pod.unready === true));
  return family.pods.filter(isInTheWay).sort((a, b) => ordinalOf(a) - ordinalOf(b))[0];
}

/** It is stuck unless the pod that it waits for may yet go, or start, by itself. */
type Wait = Account & { readonly isStuck: boolean };

/** `opening` says what the workload waits for, and follows its name. */
export function waitForLeaver(pod: Pod, opening: string, { view, now }: Moment): Wait {
  if (!isOverdue(pod, now))
    return {
      summary: opening,
      isStuck: false,
      advice: [supply('wait for that pod, which is within its grace period')],
    };
  const mention = { who: `pod ${pod.name}` };
  const forcing = forceDeletion([pod], mention.who);
  return {
    summary: sentences(
      opening,
      `That pod, on ${nodePhrase(pod.nodeName ?? '')}, is at least ${latenessOf(pod, now)} past its grace period.`,
      whyOverdue(pod, mention, view),
    ),
    isStuck: true,
    advice: [lookInto(pod, mention, view), { ...forcing, text: `${forcing.text}. ${FORCING_RISK}` }],
  };
}

/** The summary follows the StatefulSet's name. */
export function predecessorAccount(pod: Pod, moment: Moment): Wait {
  const { name, namespace, deletionAt, phase, boundAt = 0 } = pod;
  if (deletionAt !== undefined)
    return waitForLeaver(pod, `waits for pod ${name} to end, before it makes that pod again.`, moment);
  const order = `makes each pod only once those before it are Ready, and ${name}`;
  if (awaitsNode(pod)) return { summary: `${order} has no node.`, isStuck: true, advice: [] };
  const { summary, advice } = accountOfScheduled(pod, moment);
  if (advice.length === 0 && moment.now - boundAt < USUALLY_STARTS_IN)
    return { summary: `${order} is only just starting.`, isStuck: false, advice: [supply(`wait for ${name}`)] };
  const question = phase === 'Running' ? 'is not Ready; its events show which probe fails' : 'has not started';
  const look = forOwner(
    mend(`find out why ${name} ${question}`, kubectl('describe', { kind: 'Pod', name }, namespace)),
  );
  return {
    summary: sentences(`${order} is not.`, (phase !== 'Running' || pod.waiting) && summary),
    isStuck: true,
    advice: advice.length > 0 ? advice : [...(outdatedInSeries(pod, moment.background)?.advice ?? []), look],
  };
}
