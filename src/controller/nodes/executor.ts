import type { V1Node } from '@kubernetes/client-node';
import PQueue from 'p-queue';
import { HARD_TAINT } from '../../api/well-known.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { hasStatus } from '../../kube/api-error.ts';
import { retryingConflicts } from '../../kube/conflicts.ts';
import { findTaint, type Node, projectNode } from '../../resources/node.ts';
import { removedAnnotation } from '../../taints/annotations.ts';
import { softTaintMayFollow, wantsRemoval } from '../../taints/gates.ts';
import type { Judgement } from '../../taints/judgement.ts';
import { changesNode, liftFence, type NodeChange, planNode, type Situation } from '../../taints/plan.ts';
import { messageOf } from '../../text/input-error.ts';
import { SECOND } from '../../text/time.ts';
import type { LeaderContext } from '../context.ts';
import type { BlockedPods } from './blocked-pods.ts';
import { assertWatchIsCurrent, FreshEvidence } from './fresh-evidence.ts';
import type { NodeReporter } from './reporter.ts';
import { confirmationOf, type Decision, type NodeState } from './state.ts';
import type { TrackedNodes } from './tracked-nodes.ts';
import { withFailure } from './write-failures.ts';
import { mayHaveLanded, readNode, sendChange } from './writer.ts';

const CATCH_UP_PATIENCE = 5 * SECOND;

const unfencing = (node: Node): NodeChange => ({ annotations: liftFence(node), removals: [] });

/** Plans from the cache, which is free. Whenever that calls for a write, plans again from a fresh read, and writes that. */
export class NodeExecutor {
  readonly #context: LeaderContext;
  readonly #nodes: TrackedNodes;
  readonly #reporter: NodeReporter;
  readonly #blocked: BlockedPods;
  /** Every write but a removal takes its turn here. Fences go first. */
  readonly #annotationWrites = new PQueue({ concurrency: 1 });
  readonly #fresh: FreshEvidence;
  #stopping = false;

  constructor(context: LeaderContext, nodes: TrackedNodes, reporter: NodeReporter, blocked: BlockedPods) {
    this.#context = context;
    this.#nodes = nodes;
    this.#reporter = reporter;
    this.#blocked = blocked;
    this.#fresh = new FreshEvidence(context);
  }

  async execute(state: NodeState, node: Node): Promise<void> {
    if (state.sentRemoval) return this.#write(state, node, 'urgent');
    const judgements = this.#nodes.judgementsOf(node.name);
    const decision = this.#decide(state, { node, judgements, holds: this.#nodes.gates().holds.get(node.name) });
    const { step } = decision;
    this.#reporter.decided(state, decision);
    const hidesFence = step === 'idle' && state.mayBeFenced;
    if (this.#context.readOnly || !(changesNode(decision) || hidesFence)) return this.#settle(state, decision);
    // A broken wait is over at once, even if lifting its fence then fails.
    if (state.wait && (step === 'idle' || step === 'begin')) {
      state.wait = undefined;
      this.#nodes.invalidateGates();
    }
    try {
      if (step === 'remove' && decision.removals.length > 0) {
        await this.#fresh.learnEarlierRemovals(decision.confirmation.fence !== undefined);
        await this.#write(state, node, 'removal');
      } else {
        await this.#write(state, node, step !== 'idle' || hidesFence ? 'urgent' : 'routine');
      }
    } catch (error) {
      if ((step === 'begin' || step === 'remove') && !this.#stopping) this.#reporter.failed(decision.target);
      throw error;
    }
  }

  /** From now on, an update that has not started does nothing. */
  beginStop(): void {
    this.#stopping = true;
    this.#fresh.stop();
  }

  async liftFences(): Promise<void> {
    const { store, logger, readOnly } = this.#context;
    const hidden = this.#nodes.states().filter(({ mayBeFenced }) => mayBeFenced);
    const shown = [...store.list('Node')].filter((node) => changesNode(unfencing(node)));
    for (const name of readOnly ? [] : new Set([...hidden, ...shown].map((one) => one.name))) {
      await retryingConflicts(() => this.#liftFence(name)).catch((error) => {
        const fields = { node: name, error: messageOf(error) };
        logger.warn(fields, 'cannot lift the fence; the next leader or `taintwarden cleanup` will');
      });
    }
  }

  async #liftFence(name: string): Promise<void> {
    const object = await readNode(name, this.#context);
    if (!object) return;
    const change = unfencing(projectNode(object));
    if (changesNode(change)) await sendChange(object, change, this.#context);
    this.#reporter.fenceChanged(name, change);
  }

  #decide(state: NodeState, judged: Pick<Situation, 'node' | 'judgements' | 'holds'>): Decision {
    const { clock, memory, policies, watches } = this.#context;
    const { node, holds } = judged;
    const now = clock.now();
    const taint = findTaint(node, HARD_TAINT);
    const firstSeen = (taint && memory.firstSeen(node, taint)) ?? now;
    const situation = {
      ...judged,
      confirmation: confirmationOf(state, this.#context),
      mark: memory.mark(node),
      watchedFor: Math.max(Math.min(now - firstSeen, clock.elapsed() - watches.lastOutageAt), 0),
      softMayFollow: holds?.length === 0 && softTaintMayFollow(node, this.#nodes.gateContext()),
      policy: policies.policy,
      now,
    };
    const plan = planNode(situation);
    return { ...plan, situation, blockedPods: plan.step === 'remove' ? this.#blocked.by(node.name, HARD_TAINT) : [] };
  }

  /** Judges again, and passes every gate again, on what has just been read. */
  #decideAfresh(state: NodeState, node: Node, evidence: ClusterView | undefined): Decision {
    const { memory, store } = this.#context;
    this.#resolveSentRemoval(state, node);
    // The node itself may hold a higher mark than the watch has shown, and saving ours must not lower it.
    memory.absorb(evidence ?? store, node);
    this.#nodes.invalidate(state);
    if (evidence) assertWatchIsCurrent(evidence, store, node);
    const decision = this.#decide(state, { node, ...this.#nodes.judgeAfresh(node, evidence) });
    if (decision.step === 'begin') state.mayBeFenced = true;
    // The wait ran out while this update was queued. The next one reads the evidence.
    const unprepared = decision.step === 'remove' && decision.removals.length > 0 && !evidence;
    return unprepared ? { ...decision, step: 'wait', annotations: {}, removals: [] } : decision;
  }

  async #write(state: NodeState, cached: Node, type: 'removal' | 'urgent' | 'routine'): Promise<void> {
    const isRemoval = type === 'removal';
    const write = (): Promise<string | undefined> => retryingConflicts(() => this.#attempt(state, cached, isRemoval));
    const version = await (isRemoval
      ? write()
      : this.#annotationWrites.add(write, { priority: Number(type === 'urgent') }));
    if (version !== undefined) await this.#catchUp(version);
    this.#nodes.pin(state, undefined);
  }

  /** Returns the node's resourceVersion afterwards. */
  async #attempt(state: NodeState, cached: Node, isRemoval: boolean): Promise<string | undefined> {
    this.#assertRunning();
    const evidence = isRemoval ? await this.#fresh.read(cached) : undefined;
    // The node is read last, to keep the time for a conflict short.
    const object = await readNode(state.name, this.#context);
    // A frozen watch would go on showing it, due for removal and holding a place.
    if (!object) return void this.#context.store.remove('Node', { metadata: cached });
    this.#assertRunning();
    const decision = this.#decideAfresh(state, projectNode(object), evidence);
    const written = changesNode(decision) ? await this.#send(state, object, decision) : object;
    this.#closeRemoval(state);
    if (decision.step === 'idle' || decision.step === 'remove') state.mayBeFenced = false;
    this.#nodes.pin(state, projectNode(written));
    this.#reporter.decided(state, decision);
    this.#reporter.fenceChanged(state.name, decision);
    this.#settle(state, decision);
    return written.metadata?.resourceVersion;
  }

  /** Removals run side by side, so each spends the budget in the same turn of the event loop as it passed the gates. */
  async #send(state: NodeState, object: V1Node, decision: Decision): Promise<V1Node> {
    const answer = sendChange(object, decision, this.#context);
    if (decision.removals.length > 0) {
      state.sentRemoval = decision;
      this.#context.removals.note(decision.situation.node.uid, decision.removals);
      this.#nodes.invalidateGates();
    }
    try {
      return await answer;
    } catch (error) {
      if (!mayHaveLanded(error)) this.#retract(state);
      const isFailure = !hasStatus(error, 404, 409) && (decision.step === 'begin' || decision.step === 'remove');
      if (isFailure) this.#noteFailure(state, decision.target, error);
      throw error;
    }
  }

  #assertRunning(): void {
    if (this.#stopping) throw new Error('the controller is stopping');
  }

  /** A rest closes the WriteFailed gate, and that has the fence lifted and the failure reported. */
  #noteFailure(state: NodeState, { rule }: Judgement, error: unknown): void {
    const lastRest = state.failures?.lastRest;
    state.failures = withFailure(state.failures, error, rule, this.#context.clock.now());
    if (state.failures?.lastRest === lastRest) return;
    state.wait = undefined;
    this.#nodes.reconsider();
  }

  /** Brings the state in line with a decision that has been carried out. */
  #settle(state: NodeState, decision: Decision): void {
    const { judgements, policy } = decision.situation;
    const { step } = decision;
    if (step === 'remove' || !judgements.some(wantsRemoval)) state.failures = undefined;
    if (step === 'wait') return;
    if (state.wait || step === 'begin') this.#nodes.invalidateGates();
    state.wait = undefined;
    if (step === 'begin') {
      state.wait = { begun: decision.confirmation, policy, startedAt: this.#context.clock.elapsed() };
      if (!policy.dryRun) this.#fresh.expectRemovalIn(decision.confirmation.remaining);
    } else if (step === 'remove' && policy.dryRun) {
      this.#nodes.removeInDryRun(state, decision.target);
      this.#reporter.removedInDryRun(state, decision.target, decision);
    } else if (step === 'remove') {
      this.#reporter.removed(state, decision.target, decision);
    }
  }

  /** For a removal whose answer was lost: the node itself tells whether it landed. */
  #resolveSentRemoval(state: NodeState, node: Node): void {
    const decision = state.sentRemoval;
    if (!decision) return;
    if (removedAnnotation.read(node)?.some(({ at }) => at === decision.situation.now)) this.#settle(state, decision);
    // A new node of the same name says nothing of the old one, so the removal then stays counted.
    else if (node.uid === decision.situation.node.uid) this.#retract(state);
    this.#closeRemoval(state);
  }

  #retract(state: NodeState): void {
    const decision = state.sentRemoval;
    if (decision) this.#context.removals.retract(decision.situation.node.uid, decision.removals);
    this.#closeRemoval(state);
  }

  #closeRemoval(state: NodeState): void {
    if (state.sentRemoval) this.#nodes.invalidateGates();
    state.sentRemoval = undefined;
  }

  /** Until the watch shows our write, the cache would have us do and report the same thing again. */
  async #catchUp(resourceVersion: string): Promise<void> {
    const { clock, watches, term } = this.#context;
    const deadline = clock.elapsed() + CATCH_UP_PATIENCE;
    const caughtUp = (): boolean => Number(watches.resourceVersion('Node')) >= Number(resourceVersion);
    while (!caughtUp() && clock.elapsed() < deadline && !this.#stopping && !term.signal.aborted) await clock.sleep(10);
  }
}
