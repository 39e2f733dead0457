// Where Karpenter misjudges a pod, and may launch nodes that the scheduler will not put it on.

import type { Pod } from '../../../resources/pod.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { sentences } from '../../wording/phrases.ts';
import { groupNames } from '../phrases.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { contradictionIn } from './demands.ts';
import type { Verdict } from './verdict.ts';
import type { Word } from './word.ts';
import { poolsLackPhrase } from './wording.ts';

const MISREADING = 'Karpenter reads them as "no such label", and may launch nodes in vain';

function contradictory(key: string, open: Verdict | undefined): ScaleUp {
  const text = `No node can meet the pod's rules on ${key}, which contradict each other.`;
  if (!open) return scaleUp('NoNodeWouldHelp', text);
  return scaleUp('UselessNodes', sentences(text, `${MISREADING}.`), { group: open.group, isSupplied: false });
}

function misread({ group, misread: key }: Verdict): ScaleUp {
  const text = `Some of the pod's rules and preferences on ${key} contradict each other. ${MISREADING} from NodePool ${group.name}.`;
  const fix = fixOf({
    type: 'drop-contradiction',
    aim: 'correct-slip',
    text: `take the preference or the term that no value of ${key} can meet out of the pod's node affinity`,
    isOwners: true,
  });
  return scaleUp('UselessNodes', text, { group, fixes: () => [fix] });
}

function runsNowhere({ labels }: Pod, { context: { model } }: Situation): boolean {
  return model.podsMatching({ matchLabels: labels }).length === 0;
}

/** Karpenter is sure to know of a DaemonSet's host port only from one of its pods. */
function overlooksPort(situation: Situation, { lacks }: Verdict): boolean {
  const [lack] = lacks;
  if (lacks.length > 1 || lack?.type !== 'neighbours' || lack.blocker.code !== 'HostPort') return false;
  return runsNowhere(lack.blocker.holder, situation);
}

/** It files the ports of all DaemonSets that have no pod under one empty name, so that one set's replace another's. */
function hasRivalDaemons(situation: Situation, { daemons }: Verdict): boolean {
  return !situation.context.view.gap('Pod') && daemons.filter((pod) => runsNowhere(pod, situation)).length > 1;
}

function overlooked(situation: Situation, tried: readonly Verdict[], isAnyOpen: boolean): ScaleUp | undefined {
  const sure = tried.findIndex(({ outcome }) => outcome === 'can');
  const pools = (sure < 0 ? tried : tried.slice(0, sure)).filter(
    (one) => overlooksPort(situation, one) && (!isAnyOpen || hasRivalDaemons(situation, one)),
  );
  const [first] = pools;
  if (!first) return undefined;
  const where = pools.length > 1 ? ` from ${groupNames(pools, 8, 'or')}` : '';
  const text = `NodePool ${poolsLackPhrase([first])}. Karpenter may miss that, and launch nodes in vain${where}.`;
  return scaleUp('UselessNodes', text, { group: first.group });
}

/** `tried` are the pools that Karpenter tries, in its order, and `open` the first that can or may add a node. */
export function launchesInVain(
  situation: Situation,
  tried: readonly Verdict[],
  open: Verdict | undefined,
  word: Word,
): ScaleUp | undefined {
  const impossible = contradictionIn(situation.pod);
  if (impossible !== undefined) return contradictory(impossible, open);
  const isTriedFirst = (one: Verdict): boolean =>
    !tried.some(({ outcome, termsLeft }) => outcome === 'can' && termsLeft > one.termsLeft);
  const vain = tried.find((one) => one.outcome === 'may' && one.misread && isTriedFirst(one));
  if (vain) return misread(vain);
  return word.refusal ? undefined : overlooked(situation, tried, open !== undefined);
}
