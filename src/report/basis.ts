// What every report is made from, and what it says of that.
import type { Note } from '../cluster/note.ts';
import type { ClusterView } from '../cluster/view.ts';
import { describePolicyInUse, type PolicyInUse } from '../policy/in-use.ts';
import type { Policy } from '../policy/schema.ts';
import type { FoundHistory } from '../taints/history.ts';

export interface ReportContext {
  readonly view: ClusterView;
  readonly policy: Policy;
  readonly policyOrigin: Omit<PolicyInUse, 'policy'>;
  readonly now: number;
  readonly notes: readonly Note[];
  /** False for a dump. */
  readonly live: boolean;
  /** Of dumps, only a snapshot has it. */
  readonly history?: FoundHistory | undefined;
}

export interface PolicyReport {
  readonly source: PolicyInUse['source'];
  readonly name: string | null;
  readonly dryRun: boolean;
  readonly summary: string;
}

export interface Basis {
  readonly now: number;
  readonly policy: PolicyReport;
  /** A dump that is judged by the defaults has no other policy to be mistaken for. */
  readonly isPolicyObvious: boolean;
  readonly notes: readonly Note[];
}

export function basisOf({ policy, policyOrigin, now, notes, live }: ReportContext): Basis {
  const { source, name = null, caveat } = policyOrigin;
  return {
    now,
    policy: { source, name, dryRun: policy.dryRun, summary: describePolicyInUse({ policy, ...policyOrigin }) },
    isPolicyObvious: !live && source === 'defaults' && !caveat,
    notes,
  };
}
