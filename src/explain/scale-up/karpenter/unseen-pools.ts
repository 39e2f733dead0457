// The answer from Karpenter's refusal alone, where its NodePools cannot be seen.

import { labelValue } from '../../../api/selectors.ts';
import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import { labelChoicesOf, labelSetsOf } from '../../../groups/karpenter/labels.ts';
import { ANY_VALUE, hasValue } from '../../../groups/karpenter/value-set.ts';
import type { Reason } from '../../../messages/message.ts';
import { repels } from '../../../scheduler/plugins/taint-toleration.ts';
import { listed } from '../../../text/words.ts';
import { correct } from '../../causes/node-affinity/fixes.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { distinct, labelsToMeet, requirementsOf } from '../../requirements.ts';
import { labelPhrase, sentences } from '../../wording/phrases.ts';
import { supplying } from '../advice.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { cloudError, errorIn } from './failures.ts';
import { mendInstanceTypes } from './instance-types.ts';
import { groupNamed } from './pools.ts';
import { meantBy } from './spelling.ts';
import { isFoundElsewhere, NOT_THE_USERS } from './widen-pool.ts';
import { isAboutTypes, isLimit, launchErrorOf, poolNamedIn, poolOfClaim, type Word } from './word.ts';

/** Karpenter looks at a pool's limits before it looks at the pod, so it names full pools that are not the pod's. */
function mayBeFor({ pod, context }: Situation, pool: string): boolean {
  const isAllowed = labelChoicesOf(pod.unscheduled.spec).some((own) =>
    hasValue(labelSetsOf(own).get(NODE_POOL_LABEL) ?? ANY_VALUE, pool),
  );
  const { nodes } = groupNamed(pool, context);
  const { tolerations, nodeSelector = {} } = pod.unscheduled.spec;
  const suits = nodes.some(
    ({ taints, labels }) =>
      !taints.some((taint) => repels(taint, tolerations)) &&
      Object.entries(nodeSelector).every(
        ([key, value]) => NOT_THE_USERS.test(key) || labelValue(labels, key) === value,
      ),
  );
  return isAllowed && (suits || nodes.length === 0);
}

/** It tests taints, then labels, then topology, then instance types. The pool that got furthest is the nearest. */
function stageOf(reason: Reason): number {
  if (isLimit(reason)) return 0;
  if (reason.code === 'UntoleratedTaint') return 2;
  if (reason.code === 'NodeAffinity') return reason.detail === NODE_POOL_LABEL ? 1 : 3;
  return isAboutTypes(reason) ? 5 : 4;
}

export function untriedCorrections(situation: Situation, word: Word): Fix[] {
  const remedies = distinct(requirementsOf(situation.pod.unscheduled.spec)).flatMap((from) => {
    const to = meantBy(from, new Map(), situation, word);
    return to ? [{ ...correct(from, to, 'correct-slip'), provisos: ['a NodePool offers that'] }] : [];
  });
  return remedies.length > 0 ? [fixOf(...remedies)] : [];
}

function fixesFor(situation: Situation, reason: Reason, word: Word): Fix[] {
  if (isAboutTypes(reason)) return [mendInstanceTypes(situation, reason, poolNamedIn(reason)) ?? []].flat();
  const requirement = requirementsOf(situation.pod.unscheduled.spec).find(({ key }) => key === reason.detail);
  if (reason.code !== 'NodeAffinity' || !requirement) return [];
  const corrections = untriedCorrections(situation, word);
  if (corrections.length > 0) return corrections;
  const [label] = labelsToMeet([requirement]);
  if (!label || NOT_THE_USERS.test(label[0]) || isFoundElsewhere(label, [], situation)) return [];
  const text = `add a NodePool whose nodes have ${labelPhrase(...label)}, or give that label to one, which replaces its nodes`;
  return [supplying('add-pool', text)];
}

export function fromRefusalAlone(situation: Situation, refusal: readonly Reason[], word: Word): ScaleUp {
  const { context } = situation;
  // Karpenter shuns an offering that the cloud has just refused, and then says that there is none.
  const claim = word.nominations[0]?.claim;
  const error = claim !== undefined && refusal.some(isAboutTypes) && launchErrorOf(claim, context);
  if (error) return cloudError(groupNamed(poolOfClaim(claim), context), errorIn(error));

  const full = refusal
    .flatMap((reason) => (isLimit(reason) && poolNamedIn(reason)) || [])
    .filter((pool) => mayBeFor(situation, pool));
  if (full[0] !== undefined) {
    const text = `Karpenter says that any new node would exceed the limits of NodePool ${listed(full)}.`;
    const raise = `raise spec.limits of NodePool ${listed(full, 3, 'or')}`;
    const fix = supplying('raise-limit', raise, "the pool's taints and labels suit the pod");
    return scaleUp('GroupLimit', text, { group: groupNamed(full[0], context), fixes: () => [fix] });
  }
  const [nearest] = refusal.toSorted((a, b) => stageOf(b) - stageOf(a));
  const pool = nearest && poolNamedIn(nearest);
  return scaleUp('Mismatch', sentences('Karpenter finds no NodePool for the pod.', nearest?.text), {
    group: pool === undefined ? undefined : groupNamed(pool, context),
    fixes: () => (nearest ? fixesFor(situation, nearest, word) : []),
  });
}
