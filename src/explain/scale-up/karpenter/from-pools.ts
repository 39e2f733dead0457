// The answer for a pod for which no node is on its way.

import { NODE_POOL_LABEL } from '../../../api/well-known.ts';
import { MINUTE } from '../../../text/time.ts';
import { isPoolKey } from '../../fixes/pools.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { sentences } from '../../wording/phrases.ts';
import { AWAIT_NODE, mending, supplying } from '../advice.ts';
import { groupNames } from '../phrases.ts';
import { type ScaleUp, type Situation, scaleUp } from '../scale-up.ts';
import { dropSelector, type Slip, slipIn } from './edit-pod.ts';
import { cloudError, errorIn, heldUp, mendPool, recordedFailure } from './failures.ts';
import { launchesInVain } from './in-vain.ts';
import { misplacedTaint } from './misplaced-taint.ts';
import { silence } from './outage.ts';
import { raiseLimits, raiseReplicas } from './raise-limits.ts';
import { byDistance, distanceOf, type Lack, type Verdict } from './verdict.ts';
import { isReserved, widenPool } from './widen-pool.ts';
import { launchErrorOf, poolOfClaim, recentLaunchError, type Word } from './word.ts';
import { doubtPhrase, limitPhrase, poolsLackPhrase, typoHint, untriedPhrase, wantedPhrase } from './wording.ts';

/** It gathers pods for up to 10 seconds, and may work on them for a minute. */
const ANSWER_TIME = 2 * MINUTE;

const READ_LOG = mending('ask-autoscaler', "read Karpenter's log, to learn why it launches nothing for the pod");
const CREATE_POOL = supplying('add-pool', 'create a NodePool, and a NodeClass for it');

/** The cloud's refusal of the pool's last claim. A node that has come since shows that it is over. */
function refusedLately({ context }: Situation, { group }: Verdict, { nominations }: Word): ScaleUp | undefined {
  const own = nominations.flatMap(
    ({ claim }) => (claim && poolOfClaim(claim) === group.name && launchErrorOf(claim, context)) || [],
  );
  const error = own[0] ?? recentLaunchError(group.name, context);
  if (!error) return undefined;
  const isOver = own.length === 0 && group.nodes.some(({ createdAt = 0 }) => createdAt > (error.at ?? 0));
  return isOver ? undefined : cloudError(group, errorIn(error));
}

/** `tight` is a pool whose limits stand in the way. It may be the open one. */
function upToCatalogue(situation: Situation, open: Verdict, tight: Verdict | undefined): ScaleUp {
  const doubt = tight === open ? 'a smaller one would do' : `NodePool ${open.group.name} has a machine for the pod`;
  const text = tight
    ? `NodePool ${tight.group.name} ${limitPhrase(tight)}. Only Karpenter's catalogue, which cannot be seen, can tell whether ${doubt}.`
    : `NodePool ${open.group.name} allows the pod, but ${doubtPhrase(open)}. Karpenter's catalogue decides, and cannot be seen.`;
  const fixes = (): Fix[] => (tight ? raiseLimits(situation, tight) : []);
  return scaleUp('Catalogue', text, { group: open.group, isSupplied: true, fixes });
}

function slipped({ verdict, text, fixes }: Slip): ScaleUp {
  return scaleUp('Mismatch', text, { group: verdict.group, fixes });
}

/** Karpenter has had time to launch from the open pool, so its catalogue probably holds nothing for the pod. */
function passedOver(
  situation: Situation,
  open: Verdict,
  tight: Verdict | undefined,
  tried: readonly Verdict[],
  word: Word,
): ScaleUp | undefined {
  const slip = tight ? undefined : slipIn(situation, tried, word);
  const isOther = (tight ?? slip?.verdict) !== open;
  const nothing = isOther && `NodePool ${open.group.name} allows the pod as it is, but has launched nothing for it.`;
  if (!tight) return slip && slipped({ ...slip, text: sentences(slip.text, nothing) });
  return scaleUp('GroupLimit', sentences(`NodePool ${tight.group.name} ${limitPhrase(tight)}.`, nothing), {
    group: tight.group,
    fixes: () => raiseLimits(situation, tight),
  });
}

function forOpenPools(situation: Situation, first: Verdict, tried: readonly Verdict[], word: Word): ScaleUp {
  const { pod, context } = situation;
  const full = tried.find(({ outcome, group }) => outcome === 'limit' && group.size.target > 0);
  const tight = full ?? (first.limited.length > 0 ? first : undefined);
  const sure = tried.find(({ outcome, group }) => outcome === 'can' && !group.fault);
  const { refusal, createdAt } = pod.unscheduled;
  const since = Math.max(refusal?.at ?? createdAt ?? context.now, word.refusal ? 0 : (word.at ?? 0));
  const isOverdue = refusal !== undefined && context.now >= since + ANSWER_TIME;
  const failure =
    recordedFailure(first.group) ??
    refusedLately(situation, first, word) ??
    heldUp(context) ??
    (!sure && isOverdue ? passedOver(situation, first, tight, tried, word) : undefined) ??
    silence(situation, word);
  if (failure) return failure;
  if (!sure) return upToCatalogue(situation, first, tight);
  const { group } = sure;
  const can = `NodePool ${group.name} can add a node for the pod`;
  if (!isOverdue)
    return scaleUp('Expected', `${can}, and Karpenter should ask for one shortly.`, {
      group,
      fixes: () => [AWAIT_NODE],
    });
  return scaleUp('Unanswered', `${can}, and nothing shows that Karpenter has asked for one.`, {
    group,
    isSupplied: true,
    fixes: () => [READ_LOG],
  });
}

/** The label that no pool so much as mentions. */
function unsetEverywhere(verdicts: readonly Verdict[]): string | undefined {
  const keysOf = ({ lacks }: Verdict): string[] =>
    lacks.flatMap((lack) => (lack.type === 'label' && !lack.offered ? [lack.key] : []));
  const [first = [], ...others] = verdicts.map(keysOf);
  return first.find((key) => others.every((keys) => keys.includes(key)));
}

function noPoolFits(situation: Situation, verdicts: readonly Verdict[], word: Word): ScaleUp {
  const nearestFirst = byDistance(verdicts);
  const [nearest] = nearestFirst;
  if (!nearest) return scaleUp('Mismatch', 'Karpenter has no NodePool.', { fixes: () => [CREATE_POOL] });
  const slip = slipIn(situation, nearestFirst, word);
  if (slip) return slipped(slip);
  const misplaced = misplacedTaint(situation, nearestFirst);
  if (misplaced) return misplaced;
  const isUnnamed = (lack: Lack): boolean => lack.type === 'label' && lack.key === NODE_POOL_LABEL;
  const unnamed = nearest.lacks.find(isUnnamed);
  if (unnamed?.type === 'label' && verdicts.every(({ lacks }) => lacks.some(isUnnamed)))
    return scaleUp('Mismatch', `The pod asks for ${wantedPhrase(unnamed.wanted)}, and there is no such NodePool.`);
  const key = unsetEverywhere(nearestFirst);
  const peers = nearestFirst.filter((one) => distanceOf(one) === distanceOf(nearest));
  const text =
    key === undefined
      ? `No NodePool fits the pod: ${poolsLackPhrase(peers)}.`
      : `No NodePool sets the label ${key}${typoHint(key, nearest)}, so Karpenter adds no node for the pod.`;
  const { group, lacks } = nearest;
  const widened = (): Fix[] => widenPool(situation, nearestFirst);
  // A rule that only names a pool may be left over from the node groups that Karpenter has replaced.
  if (key === undefined || !isPoolKey(key) || lacks.length > 1 || isReserved(group.pool, situation))
    return scaleUp('Mismatch', text, { group, fixes: widened });
  return scaleUp('Mismatch', text, {
    group,
    evidence: () => [
      `To drop the pod's rule on ${key} would let ${group.name} take it, but also any other node whose taints it tolerates.`,
    ],
    fixes: () => widened().flatMap((fix) => [fix, ...dropSelector(situation, nearestFirst, key)]),
  });
}

export function fromPools(situation: Situation, verdicts: readonly Verdict[], word: Word): ScaleUp {
  const tried = verdicts.filter(({ group }) => !untriedPhrase(group));
  const open = tried.find(({ outcome }) => outcome === 'can' || outcome === 'may');
  const wasted = launchesInVain(situation, tried, open, word);
  if (wasted) return wasted;
  if (open) return forOpenPools(situation, open, tried, word);

  // Karpenter shuns an offering that the cloud has just refused, and then says that there is none.
  const wasTried = ({ group }: Verdict): boolean => poolOfClaim(word.nominations[0]?.claim ?? '') === group.name;
  const shunned = tried.filter((verdict) =>
    verdict.lacks.some(
      (lack) =>
        lack.type === 'skipped' ||
        (lack.type === 'said' && (lack.reason.detail === 'NoInstanceType' || wasTried(verdict))),
    ),
  );
  const refused = shunned.map((verdict) => refusedLately(situation, verdict, word)).find(Boolean);
  if (refused) return refused;

  const full = tried.filter(({ outcome }) => outcome === 'limit');
  const untried = verdicts.filter((verdict) => verdict.outcome !== 'lacks' && !tried.includes(verdict));
  const broken = untried.find(({ group: { pool } }) => !pool.deleting && pool.replicas === undefined);
  const raise = (): Fix[] => full.slice(0, 2).flatMap((verdict) => raiseLimits(situation, verdict));
  if (broken) {
    const { group } = broken;
    return scaleUp('Unhealthy', `NodePool ${group.name} allows the pod, but ${untriedPhrase(group)}.`, {
      group,
      fixes: () => [mendPool(group), ...raise()],
    });
  }
  // A pool that has been switched off with a limit of 0 is the last to be the answer.
  full.sort((a, b) => Number(a.group.size.target === 0) - Number(b.group.size.target === 0));
  const [first, ...others] = full;
  if (first) {
    const also = others.length > 0 && `The limits of ${groupNames(others)} leave no room either.`;
    return scaleUp('GroupLimit', sentences(`NodePool ${first.group.name} ${limitPhrase(first)}.`, also), {
      group: first.group,
      fixes: raise,
    });
  }
  const [fixed] = untried;
  if (!fixed) return noPoolFits(situation, verdicts, word);
  const { group } = fixed;
  return scaleUp(
    'NotScaled',
    `NodePool ${group.name} allows the pod, but ${untriedPhrase(group)}, so Karpenter adds none to it.`,
    { group, isSupplied: true, fixes: () => raiseReplicas(situation, fixed) },
  );
}
