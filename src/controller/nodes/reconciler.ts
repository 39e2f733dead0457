import PQueue from 'p-queue';
import { HARD_TAINT, OUR_PREFIX, SOFT_TAINT } from '../../api/well-known.ts';
import type { StoreChange } from '../../cluster/store.ts';
import { WorkQueue } from '../../kube/work-queue.ts';
import { machineNamedBy } from '../../resources/machine.ts';
import type { Node } from '../../resources/node.ts';
import { hasLeftoverCordon } from '../../taints/cordon.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { markDueAt } from '../../taints/plan.ts';
import type { LeaderContext } from '../context.ts';
import { AutoscalerChanges, concernsAutoscaler } from './autoscaler-changes.ts';
import { BlockedPods } from './blocked-pods.ts';
import { NodeExecutor } from './executor.ts';
import { HistoryKeeper } from './history-keeper.ts';
import { forgetMachine, refreshMachine } from './machines.ts';
import { nodeTouchedBy } from './memory.ts';
import { flushReports, NodeReporter } from './reporter.ts';
import { confirmationOf, type NodeState } from './state.ts';
import { removalInQuestion, SuspectDeletions } from './suspect-deletions.ts';
import { TrackedNodes } from './tracked-nodes.ts';

// A worker spends most of its time waiting for its turn to write. With many, a removal soon finds one free.
const WORKERS = 32;
const MACHINES_AT_ONCE = 16;
const PRIORITY = { routine: 0, hardTaint: 1, fenceOrRemoval: 2 };

/** A node has gone, or is now known to be going. */
function mayExplainSurplus(change: StoreChange): boolean {
  if (change.kind === 'Node') return !change.after || change.after.deleting;
  if (change.kind === 'Event') return change.after?.about.kind === 'Node';
  return change.kind === 'Machine' && change.after?.state === 'found' && change.after.deleting;
}

/** Wakes a node when its evidence changes or its verdict is next due, and has the executor act on it. */
export class NodeReconciler {
  readonly tracked: TrackedNodes;
  readonly blocked: BlockedPods;
  readonly suspectDeletions: SuspectDeletions;
  readonly #context: LeaderContext;
  readonly #queue: WorkQueue;
  readonly #executor: NodeExecutor;
  readonly #autoscaler: AutoscalerChanges;
  readonly #history: HistoryKeeper;
  readonly #machineReads = new PQueue({ concurrency: MACHINES_AT_ONCE });

  /** `onJudged` is called whenever a verdict may have changed, which time alone can do. */
  constructor(context: LeaderContext, onJudged: () => void) {
    const { clock, logger } = context;
    this.#context = context;
    this.#queue = new WorkQueue((name) => this.#reconcile(name).finally(onJudged), {
      concurrency: WORKERS,
      clock,
      logger,
      observer: context.queueObserver('nodes'),
      priorityOf: (name) => this.#priorityOf(name),
    });
    this.#autoscaler = new AutoscalerChanges(context);
    this.tracked = new TrackedNodes(context, {
      blocksPods: (name) => this.blocked.count(name, HARD_TAINT) > 0,
      onChange: (name) => this.#queue.add(name),
    });
    this.blocked = new BlockedPods(context, this.tracked);
    this.suspectDeletions = new SuspectDeletions(context);
    this.#history = new HistoryKeeper(context, (name) => this.tracked.judgementsOf(name));
    const reporter = new NodeReporter(context, this.blocked, this.#history);
    this.#executor = new NodeExecutor(context, this.tracked, reporter, this.blocked);
    this.reviewAll();
  }

  observe(change: StoreChange): void {
    this.blocked.observe(change);
    if (concernsAutoscaler(change)) this.#wakeAll(this.#autoscaler.read());
    if (mayExplainSurplus(change)) this.#wakeAll(({ grounds }) => grounds.reason === 'GroupShrinking');
    if (change.kind === 'Node') this.#observeNode(change.before, change.after);
    const name = change.kind === 'Node' ? undefined : nodeTouchedBy(change, this.#context.store);
    if (name === undefined || !this.#hasVerdict(name)) return;
    // Pods and events mean nothing to a soft taint alone, and a large cluster has thousands of those.
    if (this.tracked.judgementsOf(name).some(({ taint }) => taint.key !== SOFT_TAINT)) this.#wake(name);
  }

  /** For a change that any verdict may depend on: the policy, or the health of a watch. */
  reviewAll(): void {
    this.#autoscaler.read();
    for (const node of this.#context.store.list('Node')) if (this.#isOfInterest(node)) this.#wake(node.name);
    this.tracked.invalidateGates();
  }

  policyChanged(): void {
    this.tracked.resetDryRun();
    this.reviewAll();
  }

  async stop(): Promise<void> {
    this.#executor.beginStop();
    this.blocked.stop();
    this.tracked.stop();
    await this.#queue.stop();
    for (const state of this.tracked.states()) this.#release(state);
    if (!this.#context.term.signal.aborted) await this.#executor.liftFences();
    await this.#history.stop();
  }

  #hasVerdict(name: string): boolean {
    return Boolean(this.tracked.get(name)?.judgements.length);
  }

  /** Thousands of nodes may have only an annotation to write. They must not delay a fence or a removal. */
  #priorityOf(name: string): number {
    if (this.tracked.get(name)?.wait) return PRIORITY.fenceOrRemoval;
    const taints = this.#context.store.get('Node', name)?.taints ?? [];
    if (!taints.some(({ key }) => key === HARD_TAINT)) return PRIORITY.routine;
    return this.tracked.hadPlace(name) ? PRIORITY.fenceOrRemoval : PRIORITY.hardTaint;
  }

  #isOfInterest(node: Node): boolean {
    const rules = this.#context.policies.policy.taints;
    const watched = node.taints.some(({ key }) => rules.some((rule) => rule.key === key));
    const annotated = Object.keys(node.annotations).some((key) => key.startsWith(OUR_PREFIX));
    return watched || annotated || hasLeftoverCordon(node) || this.#hasVerdict(node.name);
  }

  #wake(name: string): void {
    this.tracked.invalidate(this.tracked.track(name));
    this.#queue.add(name);
  }

  #wakeAll(isAffected: (judgement: Judgement) => boolean): void {
    for (const { name, judgements } of this.tracked.states()) if (judgements.some(isAffected)) this.#wake(name);
  }

  #observeNode(before: Node | undefined, after: Node | undefined): void {
    const { name } = (after ?? before) as Node;
    const hasStateToDrop = !after && this.tracked.get(name);
    if (hasStateToDrop || [before, after].some((node) => node && this.#isOfInterest(node))) this.#wake(name);
    if (before && (!after || after.deleting)) this.suspectDeletions.note(before);
    this.#history.follow(name);
    // The brake is a share of all nodes.
    if (!before || !after) this.tracked.reconsider();
  }

  /** Returns how soon the node is due again. */
  async #reconcile(name: string): Promise<number> {
    const { store, clock } = this.#context;
    const state = this.tracked.track(name);
    await this.#followMachine(state);
    if (this.tracked.judgementsOf(name).some(({ verdict }) => verdict === 'orphaned'))
      await this.#readMissingMachines();
    const decidedAt = clock.now();
    const node = store.get('Node', name);
    if (!node) {
      this.#release(state);
      this.tracked.drop(state);
      return Number.POSITIVE_INFINITY;
    }
    await this.#executor.execute(state, node);
    // What was done may have opened or closed a gate for others, who are then woken.
    this.tracked.gates();
    return this.#nextDueIn(state, decidedAt);
  }

  /** When the node goes or the term ends. The store and the log outlast both. */
  #release(state: NodeState): void {
    flushReports(state);
    forgetMachine(state, this.#context);
  }

  async #followMachine(state: NodeState): Promise<void> {
    const { store, clock } = this.#context;
    const node = store.get('Node', state.name);
    const reference = node && machineNamedBy(node);
    const hard = this.tracked.judgementsOf(state.name).find(({ taint }) => taint.key === HARD_TAINT);
    // A verdict that is live on other grounds needs no Machine, so an ordinary scale-down causes no read.
    const inQuestion = hard !== undefined && (hard.verdict !== 'live' || hard.reason === 'MachineDeleting');
    if (!reference || !(inQuestion || removalInQuestion(node, clock.now()))) return forgetMachine(state, this.#context);
    await refreshMachine(state, reference, this.#context);
    this.tracked.invalidate(state);
    const machine = store.get('Machine', reference.name, reference.namespace);
    const current = store.get('Node', state.name);
    if (current && (machine?.state === 'missing' || (machine?.state === 'found' && machine.deleting)))
      this.suspectDeletions.note(current);
  }

  /** The brake needs every node's verdict. A new leader may have hundreds to read, and all its workers share those reads. */
  async #readMissingMachines(): Promise<void> {
    const unread = this.tracked.machineUncertain().filter(({ machine }) => !machine);
    const read = (state: NodeState): Promise<void> => {
      state.machineQueued ??= this.#machineReads
        .add(() => this.#followMachine(state))
        .finally(() => {
          state.machineQueued = undefined;
        });
      return state.machineQueued;
    };
    await Promise.all(unread.map(read));
  }

  #nextDueIn(state: NodeState, decidedAt: number): number {
    const { clock } = this.#context;
    const judgements = this.tracked.judgementsOf(state.name);
    const times = [
      ...judgements.map(({ nextAt }) => nextAt),
      ...[...(state.reported?.values() ?? [])].map(({ repeatAt }) => repeatAt),
      markDueAt(judgements, decidedAt),
    ];
    const delays = [
      ...times.map((time) => (time !== undefined && time > decidedAt ? time - clock.now() : undefined)),
      confirmationOf(state, this.#context)?.remaining,
      state.machine && state.machine.dueAt - clock.elapsed(),
    ];
    return Math.min(...delays.filter((delay) => delay !== undefined));
  }
}
