import type { ClusterView } from '../../cluster/view.ts';
import type { Node } from '../../resources/node.ts';
import {
  applyGates,
  type GateContext,
  type GateResults,
  type Hold,
  holdsOnNode,
  looksOrphaned,
  wantsRemoval,
} from '../../taints/gates.ts';
import type { JudgeContext, Judgement } from '../../taints/judgement.ts';
import { judgeNode } from '../../taints/verdict.ts';
import type { LeaderContext } from '../context.ts';
import type { NodeState } from './state.ts';

export interface TrackingOptions extends Pick<GateContext, 'blocksPods'> {
  /** Time has changed this node's verdict, or a change elsewhere has opened or closed a gate for it. */
  onChange(name: string): void;
}

const endOf = (hold: Hold): number => ('until' in hold ? hold.until : undefined) ?? Number.POSITIVE_INFINITY;
const outline = (holds: readonly Hold[] | undefined): string | undefined => holds?.map(({ reason }) => reason).join();

/** All that the gates read of one node. With thousands of orphans they are too slow to work out whenever one is judged. */
function standingOf(suspects: readonly Judgement[], now: number): string {
  return JSON.stringify(
    suspects.map((one) => [
      one.taint,
      one.verdict,
      one.grounds.reason,
      wantsRemoval(one),
      one.since,
      holdsOnNode(one, now),
    ]),
  );
}

function dueAt({ judgements }: NodeState): number {
  return Math.min(...judgements.map(({ nextAt }) => nextAt ?? Number.POSITIVE_INFINITY));
}

/** The state of each node of interest, and the gates that depend on all their verdicts. Both are worked out on demand. */
export class TrackedNodes {
  readonly #context: LeaderContext;
  readonly #options: TrackingOptions;
  readonly #states = new Map<string, NodeState>();
  readonly #stale = new Set<NodeState>();
  /** The judgements that look orphaned, of each node that has any. */
  readonly #suspects = new Map<NodeState, { readonly judgements: readonly Judgement[]; readonly standing: string }>();
  readonly #machineUncertain = new Set<NodeState>();
  /** What a dry run has spent of the budget. Like a real removal, each outlasts its node. */
  #dryRunRemovals: GateContext['removals'] = [];
  #nextDueAt = Number.POSITIVE_INFINITY;
  #gates: GateResults = { holds: new Map(), brakeEngaged: false };
  #gatesValidUntil = 0;
  #cancelReview: (() => void) | undefined;
  #stopped = false;

  constructor(context: LeaderContext, options: TrackingOptions) {
    this.#context = context;
    this.#options = options;
  }

  track(name: string): NodeState {
    const state = this.#states.get(name) ?? { name, judgements: [] };
    this.#states.set(name, state);
    return state;
  }

  get(name: string): NodeState | undefined {
    return this.#states.get(name);
  }

  /** Judges nothing. A node whose judgements are out of date is already in the queue. */
  states(): NodeState[] {
    return [...this.#states.values()];
  }

  drop(state: NodeState): void {
    this.#states.delete(state.name);
    this.#stale.delete(state);
    this.#suspects.delete(state);
    this.#machineUncertain.delete(state);
    this.invalidateGates();
  }

  stop(): void {
    this.#stopped = true;
    this.#cancelReview?.();
  }

  invalidate(state: NodeState): void {
    this.#stale.add(state);
  }

  invalidateGates(): void {
    this.#gatesValidUntil = 0;
  }

  /** For a change that wakes no node by itself, and yet may move a gate. */
  reconsider(): void {
    this.invalidateGates();
    if (this.#gates.holds.size > 0) this.gates();
  }

  /** Judges this in place of the watched node. Undefined goes back to the watched one. */
  pin(state: NodeState, node: Node | undefined): void {
    state.pinned = node;
    this.invalidate(state);
  }

  /** From now on the taint counts as gone, and its place in the budget as spent. */
  removeInDryRun(state: NodeState, { taint }: Judgement): void {
    const now = this.#context.clock.now();
    const { window } = this.#context.policies.policy.limits;
    state.removedInDryRun = taint;
    this.#dryRunRemovals = [...this.#dryRunRemovals.filter(({ at }) => now < at + window), { key: taint.key, at: now }];
    this.invalidateGates();
  }

  resetDryRun(): void {
    this.#dryRunRemovals = [];
    for (const state of this.#states.values()) state.removedInDryRun = undefined;
  }

  judgementsOf(name: string): readonly Judgement[] {
    this.#refresh();
    return this.#states.get(name)?.judgements ?? [];
  }

  all(): Judgement[] {
    this.#refresh();
    return this.states().flatMap(({ judgements }) => judgements);
  }

  /** The nodes whose verdict waits for their Machine. */
  machineUncertain(): NodeState[] {
    this.#refresh();
    return [...this.#machineUncertain];
  }

  gates(): GateResults {
    this.#refresh();
    if (this.#context.clock.now() < this.#gatesValidUntil) return this.#gates;
    const before = this.#gates.holds;
    this.#gates = this.#applyGates();
    const after = this.#gates.holds;
    this.#reviewGatesAt(
      [...after.values()].flat().reduce((first, hold) => Math.min(first, endOf(hold)), Number.POSITIVE_INFINITY),
    );
    for (const [name, holds] of after) if (outline(holds) !== outline(before.get(name))) this.#options.onChange(name);
    return this.#gates;
  }

  /** Whether it passed every gate when they were last worked out. Judges nothing. */
  hadPlace(name: string): boolean {
    return this.#gates.holds.get(name)?.length === 0;
  }

  /** Judges and gates one node on evidence that is newer than the watches'. */
  judgeAfresh(node: Node, view?: ClusterView): { judgements: Judgement[]; holds: readonly Hold[] | undefined } {
    const judgements = judgeNode(node, this.#judgeContext(view));
    if (!judgements.some(looksOrphaned)) return { judgements, holds: undefined };
    this.#refresh();
    const holds = this.#applyGates(judgements.filter(looksOrphaned)).holds.get(node.name);
    // The gates that are kept may not know of an earlier leader's removals.
    if (outline(holds) !== outline(this.#gates.holds.get(node.name))) this.invalidateGates();
    return { judgements, holds };
  }

  gateContext(): GateContext {
    const { policies, clock, store, removals } = this.#context;
    return {
      policy: policies.policy,
      now: clock.now(),
      nodeCount: store.count('Node'),
      removals: [...removals.recent(), ...this.#dryRunRemovals],
      blocksPods: this.#options.blocksPods,
      isConfirming: (name) => this.get(name)?.wait !== undefined,
      isBeingRemoved: (name) => this.get(name)?.sentRemoval !== undefined,
      lastFailure: (name) => this.get(name)?.failures?.lastRest,
    };
  }

  #judgeContext(view: ClusterView = this.#context.store): JudgeContext {
    const { policies, clock, memory } = this.#context;
    return { view, policy: policies.policy, now: clock.now(), memory };
  }

  /** One timer serves them all, so that a place which opens wakes only the node that gets it. */
  #reviewGatesAt(time: number): void {
    const { clock } = this.#context;
    this.#gatesValidUntil = time;
    this.#cancelReview?.();
    if (Number.isFinite(time) && !this.#stopped)
      this.#cancelReview = clock.after(time - clock.now(), () => this.reconsider());
  }

  /** `fresh` are of one node, and stand in for those that are kept of it. */
  #applyGates(fresh: readonly Judgement[] = []): GateResults {
    const replaced = fresh[0] && this.get(fresh[0].node.name);
    const remaining: Judgement[] = [];
    const add = (judgements: readonly Judgement[], removed: NodeState['removedInDryRun']): void => {
      for (const one of judgements)
        if (removed?.key !== one.taint.key || removed.value !== one.taint.value) remaining.push(one);
    };
    for (const [state, { judgements }] of this.#suspects)
      if (state !== replaced) add(judgements, state.removedInDryRun);
    add(fresh, replaced?.removedInDryRun);
    return applyGates(remaining, this.gateContext());
  }

  #keep(state: NodeState, judgements: readonly Judgement[], now: number): void {
    const suspects = judgements.filter(looksOrphaned);
    const standing = suspects.length > 0 ? standingOf(suspects, now) : undefined;
    if (standing !== this.#suspects.get(state)?.standing) this.invalidateGates();
    if (standing) this.#suspects.set(state, { judgements: suspects, standing });
    else this.#suspects.delete(state);
    if (judgements.some(({ grounds }) => grounds.reason === 'MachineUncertain')) this.#machineUncertain.add(state);
    else this.#machineUncertain.delete(state);
    state.judgements = judgements;
  }

  /** Judges again the nodes that were invalidated, and those whose verdict time may have changed. */
  #refresh(): void {
    const context = this.#judgeContext();
    if (context.now >= this.#nextDueAt) {
      this.#nextDueAt = Number.POSITIVE_INFINITY;
      for (const state of this.#states.values()) {
        if (dueAt(state) > context.now) {
          this.#nextDueAt = Math.min(this.#nextDueAt, dueAt(state));
        } else {
          this.#stale.add(state);
          this.#options.onChange(state.name);
        }
      }
    }
    for (const state of this.#stale) {
      const node = state.pinned ?? this.#context.store.get('Node', state.name);
      this.#keep(state, node ? judgeNode(node, context) : [], context.now);
      this.#nextDueAt = Math.min(this.#nextDueAt, dueAt(state));
    }
    this.#stale.clear();
  }
}
