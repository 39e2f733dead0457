// Why no new node has come for a pod.

import type { NodeGroup } from '../../groups/group.ts';
import type { Facts } from '../context.ts';
import type { Fix } from '../fixes/remedy.ts';

/** Each reason, and the state that it is reported under. */
const SCALE_UP_STATES = {
  /** A node has been asked for. */
  Requested: 'Coming',
  /** A group can add one, and its autoscaler is at work but has not had time to ask. */
  Expected: 'Coming',
  GroupLimit: 'AtLimit',
  ClusterLimit: 'AtLimit',
  CloudError: 'Failing',
  NeverJoined: 'Failing',
  Unhealthy: 'Failing',
  /** Nodes keep coming, and the pod lands on none. */
  UselessNodes: 'Failing',
  Mismatch: 'NoGroupFits',
  /** The autoscaler expects of a new node what no node bears out. */
  StaleTemplate: 'NoGroupFits',
  /** The group that would fit is one that the autoscaler never tries. */
  NotScaled: 'NoGroupFits',
  /** The pod's own trouble, such as a missing claim, would hold on any node. */
  NoNodeWouldHelp: 'NoGroupFits',
  TaintedNode: 'Withheld',
  /** Karpenter expects the pod to run on a node that is there, and that does not take it. */
  CountedOn: 'Withheld',
  NotRefused: 'Ignored',
  DaemonPod: 'Ignored',
  LowPriority: 'Ignored',
  TooYoung: 'Ignored',
  Unsupported: 'Ignored',
  Silent: 'AutoscalerDown',
  /** A group could add a node, and has not been asked to. */
  Unanswered: 'Unknown',
  /** A NodePool allows the pod, and only Karpenter's list of instance types can tell the rest. */
  Catalogue: 'Unknown',
  Unseen: 'Unknown',
} as const;

export type ScaleUpReason = keyof typeof SCALE_UP_STATES;
export type ScaleUpState = (typeof SCALE_UP_STATES)[ScaleUpReason];

export type Situation = Omit<Facts, 'scaleUp'>;

/** To word a blocker or seek a remedy while the scale-up is still being worked out. */
export function factsOf(situation: Situation): Facts {
  return { ...situation, scaleUp: undefined };
}

export interface ScaleUp {
  readonly reason: ScaleUpReason;
  /** False where groups are grown only by hand. The answer is then in the summary and the fixes, and has no state. */
  readonly hasAutoscaler: boolean;
  /** The group that the answer is about, if it is about one. */
  readonly group: NodeGroup | undefined;
  /** Those that may add a node now on which the pod fits. */
  readonly candidates: readonly NodeGroup[];
  /** It may be written on the pod, so it holds no age and no name of the pod. */
  readonly text: string;
  /** Some group offers what the pod asks for, or may, so nothing in its spec is a slip. */
  readonly isSupplied: boolean;
  /** A line for each group that bears on the pod. */
  evidence(): readonly string[];
  /** Best first. They are tried for all the pods that wait alike, so they are worked out only when asked for. */
  fixes(): readonly Fix[];
}

export function scaleUp(reason: ScaleUpReason, text: string, rest: Partial<ScaleUp> = {}): ScaleUp {
  const isSupplied = ['Coming', 'AtLimit', 'Failing', 'Withheld'].includes(SCALE_UP_STATES[reason]);
  const empty = { group: undefined, candidates: [], evidence: () => [], fixes: () => [] };
  return { reason, text, hasAutoscaler: true, isSupplied, ...empty, ...rest };
}

export function stateOf({ reason }: ScaleUp): ScaleUpState {
  return SCALE_UP_STATES[reason];
}
