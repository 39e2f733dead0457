import { qualifiedName } from '../../cluster/identity.ts';
import type { Change } from '../../cluster/store.ts';
import { SOFT_TAINT } from '../../cluster/well-known.ts';
import { addBlocked, type BlockedPods as ByNode } from '../../pending/blocked-pods.ts';
import { groupByShape } from '../../pending/shape.ts';
import type { LeaderContext } from '../context.ts';
import { Pacer } from '../pacer.ts';
import { warmUp } from '../warm-up.ts';
import type { Board } from './board.ts';

/** Which pods each watched taint keeps Pending. Worked out in the background, so that it never delays a removal. */
export class BlockedPods {
  readonly #context: LeaderContext;
  readonly #board: Board;
  readonly #pacer: Pacer;
  #byNode: ByNode = new Map();
  #covered = new Set<string>();

  constructor(context: LeaderContext, board: Board) {
    this.#context = context;
    this.#board = board;
    this.#pacer = new Pacer(() => this.#compute(), context);
    this.#pacer.soon();
  }

  by(nodeName: string, key: string): string[] {
    return (this.#byNode.get(nodeName)?.get(key) ?? []).map(qualifiedName).sort();
  }

  count(nodeName: string, key: string): number {
    return this.#byNode.get(nodeName)?.get(key)?.length ?? 0;
  }

  observe({ kind }: Change): void {
    if (kind !== 'Event' && kind !== 'ConfigMap') this.#pacer.soon();
  }

  /** Waits only if the node has never been looked at. */
  async include(nodeName: string): Promise<void> {
    // The run that is under way may have started without it.
    for (let runs = 0; runs < 2 && !this.#covered.has(nodeName); runs++) await this.#pacer.now();
  }

  stop(): void {
    this.#pacer.stop();
  }

  async #compute(): Promise<void> {
    const { store, clock } = this.#context;
    const judgements = this.#board.all();
    const nodes = [...new Set(judgements.filter(({ taint }) => taint.key !== SOFT_TAINT).map(({ node }) => node))];
    const shapes = nodes.length > 0 ? groupByShape(store.unscheduledPods()) : [];
    if (shapes.length > 0) await warmUp(store, clock);
    const byNode: ByNode = new Map();
    for (const pods of shapes) {
      if (this.#pacer.stopped) return;
      addBlocked(byNode, pods, nodes, store);
      await clock.breathe();
    }
    this.#byNode = byNode;
    this.#covered = new Set(judgements.map(({ node }) => node.name));
    this.#board.reconsider();
  }
}
