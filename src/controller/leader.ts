import { HARD_TAINT } from '../api/well-known.ts';
import type { StoreChange } from '../cluster/store.ts';
import { startupTaintsOf } from '../explain/useless-nodes/startup-taints.ts';
import { nodeGroupsOf } from '../groups/index.ts';
import { ruleFor } from '../policy/rules.ts';
import type { AwaitedScaleUp } from '../report/awaited-scale-up.ts';
import type { StuckWorkload } from '../report/pod-note.ts';
import { deviceEntries } from '../report/useless-nodes.ts';
import type { MissingPods } from '../report/workload.ts';
import type { Node } from '../resources/node.ts';
import { hasLeftoverCordon } from '../taints/cordon.ts';
import { wantsRemoval } from '../taints/gates.ts';
import { SECOND } from '../text/time.ts';
import type { LeaderContext } from './context.ts';
import { NodeReconciler } from './nodes/reconciler.ts';
import { MAX_USELESS_NODES, type Overview, type WatchedTaint } from './overview.ts';
import { PodReconciler } from './pods/reconciler.ts';
import { surveyOf } from './survey.ts';
import { WorkloadReconciler } from './workloads/reconciler.ts';

const USELESS_NODES_STAND_FOR = 10 * SECOND;

/** All that runs only while this replica leads. It is made anew for each term, so nothing stale carries over. */
export class Leader implements Overview {
  readonly #context: LeaderContext;
  readonly #nodes: NodeReconciler;
  readonly #pods: PodReconciler;
  readonly #workloads: WorkloadReconciler;
  readonly nodeGroups: Overview['nodeGroups'];
  readonly startupTaints: Overview['startupTaints'];
  readonly missingDevices: Overview['missingDevices'];

  constructor(context: LeaderContext) {
    this.#context = context;
    this.#nodes = new NodeReconciler(context, () => this.#pods.clusterChanged());
    this.#pods = new PodReconciler(context, ({ name }) => this.#nodes.tracked.judgementsOf(name));
    this.#workloads = new WorkloadReconciler(context);
    const { store: view, policies, clock } = context;
    this.nodeGroups = surveyOf(() => nodeGroupsOf(view, policies.policy, clock.now()), 0, context);
    const uselessNodes = <T>(find: () => readonly T[]): (() => readonly T[]) =>
      surveyOf(() => find().slice(0, MAX_USELESS_NODES), USELESS_NODES_STAND_FOR, context);
    this.startupTaints = uselessNodes(() => startupTaintsOf(view, policies.policy, clock.now()));
    this.missingDevices = uselessNodes(() =>
      deviceEntries([...view.list('Node')], { view, policy: policies.policy, now: clock.now() }),
    );
    this.policyRead(false);
  }

  observe(change: StoreChange): void {
    this.#context.models.observe(change);
    this.#nodes.observe(change);
    this.#pods.observe(change);
    this.#workloads.observe(change);
  }

  /** For a change in the health of a watch, or a jump of the clock. */
  reviewAll(): void {
    this.#nodes.reviewAll();
    this.#pods.reviewAll();
    this.#workloads.reviewAll();
  }

  groupGapsChanged(): void {
    this.#pods.groupsChanged();
  }

  policyRead(changed: boolean): void {
    const { policies, recorder } = this.#context;
    if (policies.event) recorder.record(policies.event);
    if (!changed) return;
    this.#nodes.policyChanged();
    this.#pods.policyChanged();
    this.#workloads.reviewAll();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#nodes.stop(), this.#pods.stop(), this.#workloads.stop()]);
    await this.#context.recorder.stop(2 * SECOND);
  }

  taints(): WatchedTaint[] {
    const { tracked, blocked } = this.#nodes;
    const { holds } = tracked.gates();
    return tracked.all().map((judgement) => ({
      judgement,
      holds: wantsRemoval(judgement) ? (holds.get(judgement.node.name) ?? []) : [],
      blockedPods: blocked.by(judgement.node.name, judgement.taint.key),
    }));
  }

  leftoverCordons(): Node[] {
    const { store, policies } = this.#context;
    const alerted = (node: Node): boolean =>
      ruleFor(policies.policy, node, HARD_TAINT)?.actions.includes('alert') ?? false;
    return [...store.list('Node')].filter((node) => hasLeftoverCordon(node) && alerted(node));
  }

  brakeEngaged(): boolean {
    return this.#nodes.tracked.gates().brakeEngaged;
  }

  suspectDeletions(): string[] {
    return this.#nodes.suspectDeletions.recent();
  }

  stuckWorkloads(): readonly StuckWorkload[] {
    return this.#pods.stuckWorkloads();
  }

  missingPods(): readonly MissingPods[] {
    return this.#workloads.missingPods();
  }

  scaleUps(): readonly AwaitedScaleUp[] {
    return this.#pods.scaleUps();
  }
}
