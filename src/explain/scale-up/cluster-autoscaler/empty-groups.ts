// The autoscaler has ruled out empty groups whose nodes only it can picture. Its reasons name no group, and it tries
// taints, then labels, then size: so a want of room is about a group that suits the pod, and a taint may be any group's.

import { isGke } from '../../../groups/platform-pools.ts';
import { isPoolKey, saysSpot } from '../../fixes/pools.ts';
import type { Fix, Remedy } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { unmetBy } from '../../requirements.ts';
import { DEVICE, roleOf } from '../../taint-roles.ts';
import { placePhrase } from '../../wording/phrases.ts';
import { supplying } from '../advice.ts';
import { groupNames } from '../phrases.ts';
import { type ScaleUp, type ScaleUpReason, scaleUp } from '../scale-up.ts';
import { growByHand } from './by-hand.ts';
import {
  beliefPhrase,
  declarationPhrase,
  mendTemplate,
  type NamedTaint,
  restartAutoscaler,
  taintIn,
  unexplainedReason,
} from './stale-template.ts';
import { canGrow, type Inquiry, type Trial } from './trials.ts';

interface Suspects {
  readonly lead: Trial;
  /** Undefined where the reason may be about any of several. */
  readonly sole: Trial | undefined;
  readonly names: string;
}

const SET_BY_GKE = /(^|\.)(cloud\.google\.com|gke\.io|kubernetes\.io)\//;
const ARCHITECTURE_KEY = /(^|\/)arch(itecture)?$/;

function belief({ sole, names }: Suspects, what: string): string {
  return sole
    ? beliefPhrase(sole.group, what)
    : `The autoscaler rules out some of the empty groups ${names} for ${what}.`;
}

function byHand({ sole }: Suspects, inquiry: Inquiry): Fix[] {
  return sole ? [growByHand(sole, inquiry)] : [];
}

function tooSmall(suspects: Suspects, inquiry: Inquiry): ScaleUp | undefined {
  const { lead, sole } = suspects;
  const resource = unexplainedReason(inquiry, 'InsufficientResource')?.detail;
  if (!resource) return undefined;
  const which = sole ? `group ${sole.group.name}` : "the pod's group";
  const text = belief(suspects, `too little ${resource} for the pod`);
  const rest = { group: sole?.group, isSupplied: lead.isNamed || inquiry.onNodes?.type === 'no-match' };
  // It knows these two from the machine's type, and on GKE all the rest from the pool.
  const isOfType = resource === 'cpu' || resource === 'memory';
  if (isOfType || isGke(lead.group)) {
    const more = isOfType ? 'a larger machine type' : `nodes with more ${resource}`;
    const fix = supplying('enlarge-machines', `give ${which} ${more}`);
    return rest.isSupplied ? scaleUp('Mismatch', text, { ...rest, fixes: () => [fix] }) : undefined;
  }
  const declare = `state how much ${resource} a node of ${which} has, in its ${declarationPhrase(lead.group)}`;
  const fixes = (): Fix[] => [mendTemplate(declare, 'its machines do have enough'), ...byHand(suspects, inquiry)];
  return scaleUp('StaleTemplate', text, { ...rest, fixes });
}

/** A taint that keeps a pool for its own pods is on no node while that pool is empty, and is no phantom. */
function reservesPool({ key, value }: NamedTaint, { context: { model } }: Inquiry): boolean {
  const role = roleOf(key, value);
  if (role !== 'dedicated') return role === 'platform' || role === 'control-plane';
  const isInUse = model.nodes.some(({ taints }) => taints.some((taint) => taint.key === key));
  return isInUse || isPoolKey(key) || DEVICE.test(key) || ARCHITECTURE_KEY.test(key) || saysSpot(key, value);
}

function tolerate({ key }: NamedTaint, phrase: string): Fix {
  const proviso = ARCHITECTURE_KEY.test(key) ? 'its images are built for those nodes' : 'it belongs on those nodes';
  const text = `give the pod a toleration of ${phrase}`;
  return fixOf({ type: 'tolerate-group', aim: 'correct-slip', text, provisos: [proviso], isOwners: true });
}

function tainted(suspects: Suspects, inquiry: Inquiry): ScaleUp | undefined {
  const { lead, sole } = suspects;
  const { pod, onNodes } = inquiry;
  const reason = unexplainedReason(inquiry, 'UntoleratedTaint');
  if (!reason) return undefined;
  const taint = taintIn(reason);
  const isReserving = taint && reservesPool(taint, inquiry);
  const isOwn = lead.isNamed || (taint !== undefined && taint.key in pod.footprint.requests);
  if (!isOwn && (isReserving || onNodes?.type !== 'no-match')) return undefined;
  const answer = (why: ScaleUpReason, what: string, fixes: () => Fix[]): ScaleUp =>
    scaleUp(why, belief(suspects, what), { group: sole?.group, isSupplied: isOwn, fixes });
  if (!taint) {
    const look = `look up the group's taints in its ${declarationPhrase(lead.group, 'taints')}. If it has none that the pod does not tolerate, restart the autoscaler, which keeps an old copy of a node`;
    return answer('Mismatch', 'a taint that the pod does not tolerate', () => [mendTemplate(look)]);
  }
  const phrase = `the taint ${reason.detail}`;
  if (isReserving)
    return answer('Mismatch', `${phrase}, which the pod does not tolerate`, () => [tolerate(taint, phrase)]);
  return answer('StaleTemplate', `${phrase}, which no node has`, () => [
    restartAutoscaler(lead.group, 'the group is not meant to have that taint'),
    ...byHand(suspects, inquiry),
  ]);
}

function unlabelled({ lead, sole, names }: Suspects, inquiry: Inquiry): ScaleUp | undefined {
  const blocker = inquiry.onNodes?.blocker;
  const isByLabels = blocker?.code === 'VolumeNodeAffinity' || blocker?.code === 'NodeAffinity';
  if (!isByLabels || !unexplainedReason(inquiry, blocker.code)) return undefined;
  // GKE's autoscaler knows an empty pool's labels, so one that it rules out does lack them.
  if (isGke(lead.group) && (!lead.isNamed || unmetBy(blocker).some(({ key }) => SET_BY_GKE.test(key))))
    return undefined;
  const labels = placePhrase(unmetBy(blocker));
  const only = inquiry.trials.length === 1 ? 'its only group,' : 'group';
  const remedy: Remedy = {
    type: 'declare-labels',
    // Without a sign that the group is the pod's, nothing shows that anything is broken.
    aim: lead.isNamed ? 'mend' : 'supply',
    text: `if ${sole ? `group ${names}` : 'one of those groups'} is meant to have ${labels}, say so in its ${declarationPhrase(lead.group, 'labels')}. While it is empty, the autoscaler knows no other labels`,
  };
  const text = sole
    ? `The autoscaler rules out ${only} ${names}, which is empty: it does not expect ${labels} there.`
    : `The autoscaler rules out the empty groups ${names}: it does not expect ${labels} there.`;
  return scaleUp('Mismatch', text, {
    group: sole?.group,
    isSupplied: lead.isNamed,
    fixes: () => [fixOf(remedy), ...(sole?.isNamed ? [growByHand(sole, inquiry)] : [])],
  });
}

export function ruledOutEmpty(inquiry: Inquiry): ScaleUp | undefined {
  const empty = inquiry.unseen.filter((trial) => canGrow(trial) && trial.group.size.current === 0);
  const [lead, other] = empty;
  if (!lead) return undefined;
  const suspects = { lead, sole: other ? undefined : lead, names: groupNames(empty) };
  const [first, second] = [tooSmall, tainted, unlabelled].flatMap((suspect) => suspect(suspects, inquiry) ?? []);
  // Of several groups, any may be the pod's, so each reason gets its fix.
  if (!first || !second || suspects.sole) return first;
  return { ...first, fixes: () => [...first.fixes(), ...second.fixes()] };
}
