// No group that the autoscaler tries would add a node that takes the pod.

import { listed } from '../../../text/words.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { blockersOf } from '../../misses.ts';
import { unmetBy } from '../../requirements.ts';
import { amountsPhrase, placePhrase, sentences } from '../../wording/phrases.ts';
import { supplying } from '../advice.ts';
import { groupNames } from '../phrases.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { isYoung } from './coming.ts';
import { ruledOutEmpty } from './empty-groups.ts';
import { lackPhrase, nearestFirst } from './lacks.ts';
import { manyZones } from './many-zones.ts';
import { mayMeet, namedPoolOf } from './named-pool.ts';
import { undiscovered } from './not-scaled.ts';
import { falsePromise } from './stale-template.ts';
import type { Inquiry, Trial } from './trials.ts';

const AWAIT_ANSWER = fixOf({
  type: 'await-answer',
  aim: 'supply',
  text: "wait for the autoscaler's answer, which is due within two minutes",
  discreet: true,
  perishable: true,
});

/** The autoscaler has not refused the pod, and our own trials cannot speak for it. */
function undecided(inquiry: Inquiry): ScaleUp | undefined {
  const { trials, unseen, word, context } = inquiry;
  if (word.refusal || (trials.length > 0 && unseen.length === 0)) return undefined;
  const hidden = trials.length === 0 ? 'its node groups' : `what a new node of group ${groupNames(unseen)} would offer`;
  const silence = context.view.gap('Event')
    ? "The autoscaler's events are not at hand"
    : 'The autoscaler has said nothing of the pod';
  const named = unseen.find(({ isNamed }) => isNamed);
  return scaleUp('Unseen', `${silence}, and ${hidden} cannot be seen.`, {
    group: named?.group,
    isSupplied: named !== undefined,
    fixes: () => (named && isYoung(inquiry) ? [AWAIT_ANSWER] : []),
  });
}

function noSuchPool({ pod, trials, status }: Inquiry): ScaleUp | undefined {
  const pool = namedPoolOf(pod);
  if (!pool || !status || trials.length === 0 || trials.some(({ group }) => mayMeet(group, pool))) return undefined;
  const others = new Set(trials.map(({ group }) => group.nodes[0]?.labels[pool.key] ?? group.name));
  const basis = trials.some(({ group }) => group.nodes.length === 0) ? 'Going by the names of its groups, the' : 'The';
  return scaleUp(
    'Mismatch',
    `${basis} autoscaler has no pool ${listed(pool.values, 3, 'or')}, only ${listed([...others])}.`,
  );
}

/** For a group whose node would hold the pod, but for its DaemonSets. */
function besideDaemons({ group, blockers = [] }: Trial, { onNodes }: Inquiry): Fix[] {
  const shortages = blockersOf({ blockers }, 'InsufficientResource').filter((one) => one.requested <= one.allocatable);
  if (shortages.length < blockers.length || onNodes?.fixes) return [];
  const amounts = (less: (one: (typeof shortages)[number]) => number): string =>
    amountsPhrase(
      Object.fromEntries(shortages.map((one) => [one.resource, one.requested + one.used - less(one)])),
      Math.ceil,
    );
  const larger = `add a node group of a larger machine type than ${group.name}: a node must be able to allocate ${amounts(() => 0)} for the pod and the DaemonSets`;
  const shrink = `have the DaemonSets on the nodes of ${group.name} request ${amounts(({ allocatable }) => allocatable)} less, so that a new node holds the pod`;
  const mayShrink = shortages.every(({ requested, used, allocatable }) => allocatable - requested >= used / 2);
  return [
    supplying('add-node', larger),
    ...(mayShrink
      ? [fixOf({ type: 'shrink-daemon', aim: 'change-intent', text: shrink, provisos: ['they can make do with that'] })]
      : []),
  ];
}

function mismatch(inquiry: Inquiry): ScaleUp {
  const { trials, word, onNodes } = inquiry;
  const [nearest] = nearestFirst(inquiry);
  if (!nearest?.blockers)
    return scaleUp(
      'Mismatch',
      sentences('The autoscaler finds no group whose new node would take the pod.', word.refusal?.[0]?.text),
    );
  const { group, blockers } = nearest;
  const [unmatched] = blockersOf({ blockers }, 'NodeAffinity');
  const isEachTried = trials.every((trial) => trial.blockers);
  if (unmatched) {
    const labels = placePhrase(unmetBy(unmatched));
    return scaleUp(
      'Mismatch',
      `None of the autoscaler's groups ${isEachTried ? 'has' : 'is known to have'} ${labels}.`,
    );
  }
  const which = trials.length === 1 ? 'the only one' : `the nearest of ${trials.length}`;
  const text = `No group of the autoscaler's takes the pod: a new node of ${group.name}, ${which}, ${lackPhrase(nearest, inquiry)}.`;
  // An empty group has the labels that no node has, so the selector is no slip.
  return scaleUp('Mismatch', text, {
    group,
    isSupplied: onNodes?.type === 'no-match',
    fixes: () => besideDaemons(nearest, inquiry),
  });
}

export function noFit(inquiry: Inquiry): ScaleUp {
  const spanning = manyZones(inquiry, inquiry.trials);
  if (spanning?.reason === 'StaleTemplate') return spanning;
  return (
    falsePromise(inquiry) ??
    ruledOutEmpty(inquiry) ??
    undecided(inquiry) ??
    undiscovered(inquiry) ??
    noSuchPool(inquiry) ??
    spanning ??
    mismatch(inquiry)
  );
}
