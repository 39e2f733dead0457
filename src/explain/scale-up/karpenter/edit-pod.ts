// Edits of the pod after which a NodePool would take it. They serve where the pool has no node to try them on.

import { CAPACITY_TYPE } from '../../../groups/karpenter/labels.ts';
import { ANY_VALUE, hasValue } from '../../../groups/karpenter/value-set.ts';
import { withSpec } from '../../../resources/pod.ts';
import { listed } from '../../../text/words.ts';
import { correct, optionsToMeet } from '../../causes/node-affinity/fixes.ts';
import { optionsToTolerate } from '../../causes/taints/toleration.ts';
import { applyEdits, type Fix, fixOf, type Options, type Remedy } from '../../fixes/remedy.ts';
import { distinct, requirementsOf } from '../../requirements.ts';
import { meansStayOff } from '../../taint-roles.ts';
import { expressionPhrase, taintPhrase } from '../../wording/phrases.ts';
import { withProvisos } from '../advice.ts';
import { factsOf, type Situation } from '../scale-up.ts';
import { demandsOf } from './demands.ts';
import { likelySize, newNode } from './new-node.ts';
import { growthFor, outgrowsLimits } from './raise-limits.ts';
import { meantBy } from './spelling.ts';
import { judge, type Verdict } from './verdict.ts';
import { isReserved } from './widen-pool.ts';
import type { Word } from './word.ts';
import { untriedPhrase } from './wording.ts';

/** A pool that the pod is evidently meant for, and misses by a misspelt selector or a missing toleration. */
export interface Slip {
  readonly verdict: Verdict;
  readonly text: string;
  fixes(): Fix[];
}

function editsIn(options: Options, isWanted: (remedy: Remedy) => boolean): Remedy[] {
  return options
    .flat()
    .filter((remedy): remedy is Remedy => remedy !== false && 'patchSpec' in remedy && isWanted(remedy));
}

/** Undefined if the pool would still refuse the pod. */
function verdictAfter(situation: Situation, verdict: Verdict, remedies: readonly Remedy[]): Verdict | undefined {
  const spec = applyEdits(situation.pod.unscheduled.spec, remedies)?.spec;
  if (!spec) return undefined;
  const pod = withSpec(situation.pod, spec);
  const after = judge({ ...situation, pod }, verdict, demandsOf(pod, situation.context.model));
  return after.outcome === 'lacks' ? undefined : after;
}

/** Tries the edits for all the waiting replicas. */
function tried(situation: Situation, after: Verdict, remedies: readonly Remedy[], ...provisos: string[]): Fix[] {
  const growth = growthFor(situation, after, remedies);
  if (!growth) return [];
  const room = outgrowsLimits(growth, after) ? [`the limits of NodePool ${after.group.name} leave room`] : [];
  return [withProvisos({ ...fixOf(...remedies), reach: growth.reach }, [...provisos, ...room])];
}

function slipOn(situation: Situation, verdict: Verdict, word: Word): Slip | undefined {
  const { group, labels, lacks, need, sets } = verdict;
  const misspelt = distinct(requirementsOf(situation.pod.unscheduled.spec)).flatMap((from) => {
    const to = meantBy(from, labels, situation, word);
    return to ? [{ from, to }] : [];
  });
  const taints = lacks.flatMap((lack) =>
    lack.type === 'taint' && lack.isChosen && !meansStayOff(lack.taint) ? [lack.taint] : [],
  );
  if (misspelt.length + taints.length === 0) return undefined;
  const node = { ...newNode(verdict, sets), ...likelySize(need, sets) };
  const remedies = [
    ...misspelt.map(({ from, to }) => correct(from, to, 'correct-slip')),
    ...taints.flatMap((taint) =>
      editsIn(optionsToTolerate(taint, node, factsOf(situation)), ({ aim }) => aim === 'correct-slip'),
    ),
  ];
  const after = remedies.length > 0 && verdictAfter(situation, verdict, remedies);
  if (!after) return undefined;
  const slips = [
    ...misspelt.map(({ from, to }) => `asks for ${expressionPhrase(from)} (a typo of ${expressionPhrase(to)}?)`),
    ...taints.map((taint) => `does not tolerate its taint ${taintPhrase(taint)}`),
  ];
  const text = `NodePool ${group.name} would allow the pod, but the pod ${listed(slips)}.`;
  return { verdict, text, fixes: () => tried(situation, after, remedies) };
}

export function slipIn(situation: Situation, verdicts: readonly Verdict[], word: Word): Slip | undefined {
  for (const verdict of verdicts) {
    const slip = !untriedPhrase(verdict.group) && slipOn(situation, verdict, word);
    if (slip) return slip;
  }
  return undefined;
}

/** Drops a rule that names a pool which is no more, unless that would open a pool that is kept for others, or spot machines. */
export function dropSelector(situation: Situation, verdicts: readonly Verdict[], key: string): Fix[] {
  const [nearest] = verdicts;
  const requirement = requirementsOf(situation.pod.unscheduled.spec).find((one) => one.key === key);
  if (!nearest || !requirement) return [];
  const options = optionsToMeet(requirement, newNode(nearest, nearest.labels), factsOf(situation));
  const remedies = editsIn(options, ({ type }) => type === 'drop-requirement');
  const opened = remedies.length > 0 ? verdicts.flatMap((one) => verdictAfter(situation, one, remedies) ?? []) : [];
  const usable = opened.find(({ group }) => !untriedPhrase(group));
  const isOffLimits = ({ group, sets }: Verdict): boolean =>
    isReserved(group.pool, situation) || hasValue(sets.get(CAPACITY_TYPE) ?? ANY_VALUE, 'spot');
  if (!usable || opened.some(isOffLimits)) return [];
  return tried(situation, usable, remedies, `it belongs in NodePool ${usable.group.name}`);
}
