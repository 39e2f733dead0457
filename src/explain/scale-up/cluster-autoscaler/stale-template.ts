// The autoscaler pictures a new node from a copy that it may have kept for days, or from what the group declares.
// Either can be wrong, and then it refuses a pod that would fit, or adds nodes that do not.

import { awaitsGpus } from '../../../groups/gpus.ts';
import type { NodeGroup } from '../../../groups/group.ts';
import { CAPACITY_PREFIX } from '../../../groups/machine-sets.ts';
import { isGke } from '../../../groups/platform-pools.ts';
import type { Reason } from '../../../messages/message.ts';
import type { Taint } from '../../../resources/node.ts';
import type { NodeBlocker } from '../../../scheduler/plugins.ts';
import type { Fix } from '../../fixes/remedy.ts';
import { fixOf } from '../../fixes/remedy.ts';
import { type ScaleUp, scaleUp } from '../scale-up.ts';
import { growByHand } from './by-hand.ts';
import { lackPhrase } from './lacks.ts';
import { canGrow, type Inquiry, type Trial } from './trials.ts';

const PHANTOM_CODES = ['UntoleratedTaint', 'InsufficientResource', 'NodeAffinity'] as const;

/** Where a group tells the autoscaler what its nodes will be like. */
export function declarationPhrase(group: NodeGroup, what = '*'): string {
  const { id, object } = group;
  if (isGke(group)) return "node pool's settings";
  if (object) return `annotation ${CAPACITY_PREFIX}${what}`;
  return `node-template tags in the cloud${/^eks(ctl)?-/.test(id) ? ' (k8s.io/cluster-autoscaler/node-template/...)' : ''}`;
}

export function mendTemplate(text: string, ...provisos: readonly string[]): Fix {
  return fixOf({ type: 'mend-template', aim: 'mend', text, provisos });
}

export function restartAutoscaler(group: NodeGroup, ...provisos: readonly string[]): Fix {
  const tags = group.object ? '' : `, and look at the group's ${declarationPhrase(group)}`;
  return mendTemplate(`restart the autoscaler, which keeps an old copy of a node of the group${tags}`, ...provisos);
}

export type NamedTaint = Pick<Taint, 'key' | 'value'>;

/** Undefined where the message does not name it, as from 1.35. */
export function taintIn({ detail }: Reason): NamedTaint | undefined {
  const [key, value = ''] = detail?.split(':')[0]?.split('=') ?? [];
  return key === undefined ? undefined : { key, value };
}

function isSame(blocker: NodeBlocker, reason: Reason): boolean {
  if (blocker.code !== reason.code) return false;
  if (blocker.code === 'UntoleratedTaint') return blocker.taint.key === (taintIn(reason) ?? blocker.taint).key;
  return blocker.code !== 'InsufficientResource' || blocker.resource === reason.detail;
}

/** A reason of the refusal that rules out more groups than our own trials do. */
export function unexplainedReason({ word, trials }: Inquiry, code: Reason['code']): Reason | undefined {
  // It tries only the groups that can grow, and stops at the first filter that fails.
  const stoppedHere = trials.filter((trial) => canGrow(trial) && trial.blockers?.[0]?.code === code);
  const explained = (reason: Reason): number =>
    stoppedHere.filter(({ blockers }) => blockers?.some((blocker) => isSame(blocker, reason))).length;
  return word.refusal?.find((reason) => reason.code === code && (reason.count ?? 1) > explained(reason));
}

export function beliefPhrase({ name, size }: NodeGroup, what: string): string {
  return size.current === 0
    ? `Group ${name} is at zero, and the autoscaler thinks that its nodes have ${what}.`
    : `The autoscaler thinks that a new node of group ${name} would have ${what}.`;
}

function phantomTaint(reason: Reason, { group }: Trial): [what: string, fix: Fix] {
  const key = taintIn(reason)?.key;
  if (key === undefined) return ['a taint that the pod does not tolerate', restartAutoscaler(group)];
  const bearer = group.nodes.find(({ taints }) => taints.some((taint) => taint.key === key));
  if (!bearer) return [`the taint ${reason.detail}, which no node of the group has`, restartAutoscaler(group)];
  const remedy = `take that taint off ${bearer.name}, or name it in the autoscaler's --status-taint`;
  return [
    `the taint ${reason.detail}, because it copies ${bearer.name}`,
    mendTemplate(remedy, 'whoever set it agrees'),
  ];
}

function phantomOf(trial: Trial, inquiry: Inquiry): [what: string, fix: Fix] | undefined {
  const { group, template } = trial;
  const reasons = PHANTOM_CODES.map((code) => unexplainedReason(inquiry, code));
  // A group that cannot be seen accounts for one of the reasons, and there is no telling which.
  const hasHidden = inquiry.trials.some((one) => !one.blockers && canGrow(one));
  if (hasHidden && reasons.filter(Boolean).length > 1) return undefined;
  const [taint, size, labels] = reasons;
  if (taint) return phantomTaint(taint, trial);
  const original = template?.like ?? 'the node that it declares';
  if (size) return [`too little ${size.detail} for the pod, though ${original} has enough`, restartAutoscaler(group)];
  return labels && [`other labels than the pod asks for, though ${original} has those`, restartAutoscaler(group)];
}

/** The autoscaler has refused a pod that the node of `trial` takes. */
export function staleTemplate(inquiry: Inquiry, trial: Trial): ScaleUp | undefined {
  const { group } = trial;
  const [what, fix] = phantomOf(trial, inquiry) ?? [];
  if (!what || !fix) return undefined;
  const fixes = (): Fix[] => [fix, growByHand(trial, inquiry)];
  return scaleUp('StaleTemplate', beliefPhrase(group, what), { group, isSupplied: true, fixes });
}

/** It has grown a group for the pod, and the node that came is not what it expected. */
export function falsePromise(inquiry: Inquiry): ScaleUp | undefined {
  const asked = inquiry.word.requests.map(({ name }) => name);
  const trial = inquiry.trials.find(
    ({ group, template, blockers }) => asked.includes(group.id) && template?.like !== undefined && blockers?.length,
  );
  if (!trial) return undefined;
  const { group } = trial;
  // Its label shows that it is the kind of node that was expected, and only its driver is missing.
  if (trial.template && awaitsGpus(trial.template.node))
    return scaleUp(
      'Mismatch',
      `The autoscaler has already grown group ${group.name} for the pod, and its nodes offer no GPU yet.`,
      { group },
    );
  const text = `The autoscaler grew group ${group.name} for the pod, but expected another kind of node: one like ${trial.template?.like} ${lackPhrase(trial, inquiry)}.`;
  const fix = mendTemplate(
    `give group ${group.name} the nodes that its ${declarationPhrase(group)} promise, or correct those`,
  );
  return scaleUp('StaleTemplate', text, { group, fixes: () => [fix] });
}

/** It runs the scheduler's filter on the node that it pictures, for which nothing is published. */
export function unpublishedStorage(inquiry: Inquiry, trial: Trial): ScaleUp | undefined {
  const { group } = trial;
  const { word, fit } = inquiry;
  const isRefused = word.refusal?.some(({ detail }) => detail === 'StorageCapacity');
  const isInDoubt = fit.unchecked.some(({ what }) => what === 'storage-of-new-nodes');
  if (!isRefused && (word.refusal || !isInDoubt)) return undefined;
  const text = isRefused
    ? `The autoscaler adds no node to group ${group.name}, because it sees no storage capacity for a node that does not exist yet.`
    : `Group ${group.name} could add a node, but the autoscaler may not ask: it goes by the storage capacity that is published today.`;
  const fixes = (): Fix[] => [growByHand(trial, inquiry)];
  return scaleUp(isRefused ? 'StaleTemplate' : 'Unseen', text, { group, isSupplied: true, fixes });
}
