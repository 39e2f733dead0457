import type { AutoscalerFlags } from '../autoscaler/flags.ts';
import type { ClusterView, Gap } from '../cluster/view.ts';
import type { Policy, TaintRule } from '../policy/schema.ts';
import type { Node, Taint } from '../resources/node.ts';
import type { Activity, Mark } from './annotations.ts';

type Verdict = 'live' | 'unknown' | 'orphaned';

/** A node group that has more machines than its target, with no telling which of them are going. */
export interface Shrinkage {
  readonly group: string;
  readonly size: number;
  readonly target: number;
  /** False where the node's own group cannot be told. */
  readonly isOwn: boolean;
  /** The ConfigMap that says so, as namespace/name, and when it last did. */
  readonly status: string;
  readonly seenAt: number;
}

export type Grounds =
  | { readonly reason: 'DeleteAccepted' | 'TooYoung' | 'CandidatesPresent' }
  | { readonly reason: 'MachineDeleting' | 'MachineRunning'; readonly machine: string }
  | { readonly reason: 'NodeTerminating'; readonly sign: string }
  | { readonly reason: 'RecentActivity'; readonly activity: Activity }
  | { readonly reason: 'AgeUnknown' | 'NodeNotReady' | 'NotWatchedLongEnough' }
  | { readonly reason: 'CandidatesUnnamed' | 'NoFreshStatus' }
  | { readonly reason: 'DeletionDelayed'; readonly annotation: string }
  | { readonly reason: 'EvidenceUnavailable'; readonly detail: string }
  | { readonly reason: 'MachineUncertain'; readonly machine: string; readonly problem: string }
  | { readonly reason: 'NodeDeleting' | 'DisruptionBlocked'; readonly pods: readonly string[] }
  | { readonly reason: 'SurvivingPod'; readonly pod: string }
  | { readonly reason: 'DrainJustEnded'; readonly drainedAt: number }
  | { readonly reason: 'GroupShrinking'; readonly shrinkage: Shrinkage; readonly isOtherwiseOrphaned: boolean }
  /** `pod` is one that lingers, and so voids any proof. */
  | { readonly reason: 'NoProof' | 'QuietUnproven'; readonly pod: string | undefined }
  | { readonly reason: 'Lingering' | 'NoCandidates' | 'AutoscalerSilent' };

export const VERDICT_FOR: Readonly<Record<Grounds['reason'], Verdict>> = {
  NodeDeleting: 'live',
  MachineDeleting: 'live',
  DeleteAccepted: 'live',
  NodeTerminating: 'live',
  TooYoung: 'live',
  RecentActivity: 'live',
  CandidatesPresent: 'live',
  AgeUnknown: 'unknown',
  NodeNotReady: 'unknown',
  DeletionDelayed: 'unknown',
  EvidenceUnavailable: 'unknown',
  MachineUncertain: 'unknown',
  GroupShrinking: 'unknown',
  DrainJustEnded: 'unknown',
  NoProof: 'unknown',
  NotWatchedLongEnough: 'unknown',
  CandidatesUnnamed: 'unknown',
  NoFreshStatus: 'unknown',
  DisruptionBlocked: 'unknown',
  Lingering: 'unknown',
  SurvivingPod: 'orphaned',
  MachineRunning: 'orphaned',
  QuietUnproven: 'orphaned',
  NoCandidates: 'orphaned',
  AutoscalerSilent: 'orphaned',
};

/** Something that a dump left out, and that could change the verdict or the cure. */
export type Omission = 'Events' | 'Pods' | 'Machine' | 'ManagedFields' | 'Status';

export interface Ruling {
  readonly grounds: Grounds;
  /** When the passing of time alone could next change the grounds. */
  readonly nextAt?: number;
  /** When anything last happened to the node. */
  readonly quietSince?: number;
  /** The autoscaler whose flags call for more quiet than `provenAfter`. */
  readonly slowDrain?: AutoscalerFlags;
  readonly omissions?: readonly Omission[];
}

export interface Judgement extends Ruling {
  readonly node: Node;
  readonly taint: Taint;
  readonly rule: TaintRule;
  readonly verdict: Verdict;
  /** The reason of the grounds, or for an orphan in an incomplete dump, what the dump lacks. */
  readonly reason: Grounds['reason'] | `${Omission}NotSaved`;
  /** When the taint was set or, if that is later, arrived. Failing both, when it was first seen. */
  readonly since: number | undefined;
  /** A soft taint beside a hard one has no verdict of its own. */
  readonly followsHard: boolean;
}

/** What a running controller knows beyond the view. */
export interface Memory {
  mark(node: Node): Mark | undefined;
  firstSeen(node: Node, taint: Taint): number | undefined;
  /** When it appeared on a Node that was being watched. */
  arrivedAt(node: Node, taint: Taint): number | undefined;
}

/** One moment of one view. What is worked out for one node is reused for the next, so make it anew after any change. */
export interface JudgeContext {
  readonly view: ClusterView;
  readonly policy: Policy;
  readonly now: number;
  readonly memory?: Memory;
}

/** A dump is judged on what it holds. Evidence that a cluster withholds is another matter. */
export function withheld(gap: Gap | undefined): gap is Gap {
  return gap?.type === 'unreadable' || (gap?.type === 'partial' && gap.denied === true);
}
