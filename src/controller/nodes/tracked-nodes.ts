import type { ClusterView } from '../../cluster/view.ts';
import type { Node } from '../../resources/node.ts';
import { applyGates, type GateContext, type GateResults, type Hold, looksOrphaned } from '../../taints/gates.ts';
import type { JudgeContext, Judgement } from '../../taints/judgement.ts';
import { judgeNode } from '../../taints/verdict.ts';
import type { LeaderContext } from '../context.ts';
import type { NodeState } from './state.ts';

export interface TrackingOptions extends Pick<GateContext, 'blocksPods'> {
  /** Time has changed this node's verdict, or a change elsewhere has opened or closed a gate for it. */
  onChange(name: string): void;
}

const endOf = (hold: Hold): number => ('until' in hold ? hold.until : undefined) ?? Number.POSITIVE_INFINITY;
const outline = (holds: readonly Hold[] | undefined): string | undefined =>
  holds?.map((hold) => `${hold.reason}${endOf(hold)}`).join();

/** When the first of these holds ends by itself. */
export function earliestEnd(holds: readonly Hold[]): number {
  return holds.reduce((earliest, hold) => Math.min(earliest, endOf(hold)), Number.POSITIVE_INFINITY);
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
  /** What a dry run has spent of the budget. Like a real removal, each outlasts its node. */
  #dryRunRemovals: GateContext['removals'] = [];
  #nextDueAt = Number.POSITIVE_INFINITY;
  #gates: GateResults = { holds: new Map(), brakeEngaged: false };
  #gatesValidUntil = 0;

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
    this.invalidateGates();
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
    this.invalidateGates();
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

  gates(): GateResults {
    this.#refresh();
    if (this.#context.clock.now() < this.#gatesValidUntil) return this.#gates;
    const before = this.#gates.holds;
    this.#gates = this.#applyGates(this.all());
    const after = this.#gates.holds;
    this.#gatesValidUntil = earliestEnd([...after.values()].flat());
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
    const others = this.all().filter((other) => other.node.name !== node.name);
    return { judgements, holds: this.#applyGates([...others, ...judgements]).holds.get(node.name) };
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

  #applyGates(judgements: readonly Judgement[]): GateResults {
    const remains = ({ node, taint }: Judgement): boolean => {
      const removed = this.get(node.name)?.removedInDryRun;
      return removed?.key !== taint.key || removed.value !== taint.value;
    };
    return applyGates(judgements.filter(looksOrphaned).filter(remains), this.gateContext());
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
      const judgements = node ? judgeNode(node, context) : [];
      if (judgements.some(looksOrphaned) || state.judgements.some(looksOrphaned)) this.invalidateGates();
      state.judgements = judgements;
      this.#nextDueAt = Math.min(this.#nextDueAt, dueAt(state));
    }
    this.#stale.clear();
  }
}
