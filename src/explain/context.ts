import type { ClusterView } from '../cluster/view.ts';
import type { Policy } from '../policy/schema.ts';
import type { Node } from '../resources/node.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import type { Judgement } from '../taints/judgement.ts';
import type { Finding, NodeFinding } from './causes/cause.ts';
import type { AutoscalerWord } from './events.ts';
import type { Fit } from './fit.ts';
import type { Injection } from './injection.ts';
import type { Lineage } from './lineage.ts';
import type { ScaleUp } from './scale-up/scale-up.ts';
import type { Waiting } from './waiting.ts';

export interface DiagnosisContext extends Waiting {
  readonly view: ClusterView;
  /** The pod's owners, events, LimitRanges and RuntimeClass. For a dump it is the view itself. */
  readonly background: ClusterView;
  readonly policy: Policy;
  readonly now: number;
  /** False for a dump, where a pod's age says nothing about the scheduler. */
  readonly live: boolean;
  judge(node: Node): readonly Judgement[];
}

/** Enough to answer for a workload, or for a pod that has its node: neither is tried on the model. */
export type Moment = Pick<DiagnosisContext, 'view' | 'background' | 'now'>;

/** What is known of a pod before its fixes are sought. */
export interface Facts {
  readonly pod: UnscheduledPod;
  readonly context: DiagnosisContext;
  readonly fit: Fit;
  readonly lineage: Lineage;
  readonly injections: readonly Injection[];
  readonly finding: Finding;
  /** What the nodes would say once the pod's own blockers were gone. Often the finding itself. */
  readonly onNodes: NodeFinding | undefined;
  readonly autoscaler: AutoscalerWord | undefined;
  /** Undefined with no autoscaler. */
  readonly scaleUp: ScaleUp | undefined;
  /** Only while the nomination can still come true. */
  readonly nominatedNode: string | undefined;
}
