// Why Karpenter has added no node for a pod.

import { isKarpenter } from '../../../groups/karpenter/own-pods.ts';
import { type ScaleUp, type Situation, scaleUp, stateOf } from '../scale-up.ts';
import { slipIn } from './edit-pod.ts';
import { pinnedToForeignGroup } from './foreign-group.ts';
import { fromPools } from './from-pools.ts';
import { karpenterAilments, podsDown } from './outage.ts';
import { afterNomination, inferredProgress } from './progress.ts';
import { settled } from './settle.ts';
import { fromRefusalAlone, untriedCorrections } from './unseen-pools.ts';
import { whyUnsupported } from './unsupported.ts';
import { byDistance, type Verdict, verdictsOf } from './verdict.ts';
import { type Word, wordOn } from './word.ts';
import { untriedPhrase, verdictLine } from './wording.ts';

const MAX_POOLS_SHOWN = 8;

function answerOf(situation: Situation, verdicts: readonly Verdict[], word: Word): ScaleUp {
  const nominated = word.refusal ? undefined : afterNomination(situation, word);
  if (nominated) return nominated;
  const why = word.nominations.length === 0 && whyUnsupported(situation.pod, word);
  if (isKarpenter(situation.pod)) {
    // Its other replica, if one runs, treats it as any other pod.
    const so = podsDown(situation) ? 'which launches no node for any pod until it runs' : why && `and ${why}`;
    if (so) return scaleUp('Unsupported', `This pod is Karpenter itself, ${so}.`);
  }
  if (why)
    return scaleUp('Unsupported', `Karpenter ignores the pod, because ${why}.`, {
      fixes: () => slipIn(situation, verdicts, word)?.fixes() ?? untriedCorrections(situation, word),
    });
  const pinned = pinnedToForeignGroup(situation);
  if (pinned && !slipIn(situation, verdicts, word)) return pinned;
  if (verdicts.length > 0 || !situation.context.view.gap('NodePool'))
    return (!word.refusal && inferredProgress(situation, verdicts)) || fromPools(situation, verdicts, word);
  if (word.refusal) return fromRefusalAlone(situation, word.refusal, word);
  return scaleUp(
    'Unseen',
    word.at === undefined
      ? 'Karpenter runs, but the dump holds no NodePool: either they were not saved, or it has none and so adds no node.'
      : "Karpenter's NodePools cannot be seen, and it has said nothing new of the pod.",
  );
}

function evidenceOf(verdicts: readonly Verdict[]): string[] {
  const lines = byDistance(verdicts).slice(0, MAX_POOLS_SHOWN).map(verdictLine);
  return verdicts.length > lines.length ? [...lines, `${verdicts.length - lines.length} more are no nearer.`] : lines;
}

/** Undefined where nothing shows that the cluster has Karpenter. */
export function karpenterScaleUp(situation: Situation): ScaleUp | undefined {
  const word = wordOn(situation);
  const { view, model } = situation.context;
  const hasPools = view.count('NodePool') > 0;
  if (!hasPools && word.at === undefined) {
    if (karpenterAilments(model).length === 0) return undefined;
    const gap = view.gap('NodePool');
    if (gap && gap.type !== 'not-saved' && !podsDown(situation)) return undefined;
  }
  const verdicts = hasPools ? verdictsOf(situation).map((verdict) => settled(verdict, word, situation.context)) : [];
  const answer = answerOf(situation, verdicts, word);
  const state = stateOf(answer);
  // What is wrong with the pod, or with a node that is there, stays wrong once Karpenter is back.
  const outage = !['NoGroupFits', 'Ignored', 'Withheld'].includes(state) && podsDown(situation);
  const isOpen = !outage && (state === 'Coming' || state === 'Unknown');
  const sure = verdicts.filter(
    ({ outcome, group }) => isOpen && outcome === 'can' && !group.fault && !untriedPhrase(group),
  );
  return {
    ...(outage || answer),
    candidates: sure.map(({ group }) => group),
    evidence: () => [...(state === 'Ignored' ? [] : evidenceOf(verdicts)), ...answer.evidence()],
  };
}
