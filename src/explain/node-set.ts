// Thousands of nodes are blocked in a handful of ways. So they are kept in groups, most questions are put to one node
// of each group, and a node's own blockers are worked out again only for the few that are named.
import { groupBy } from '../api/group-by.ts';
import type { Node } from '../resources/node.ts';
import type { NodeBlocker } from '../scheduler/plugins.ts';

/** Ask of it only what holds for every node with the same kinds of blocker. */
export interface Blocked {
  readonly blockers: readonly NodeBlocker[];
}

export interface NodeFit extends Blocked {
  readonly node: Node;
}

export interface AlikeNodes extends Blocked {
  /** Of its nodes in the model, which has them by name. */
  readonly positions: readonly number[];
}

/** What one fit found, by a node's position in the model. */
interface NodeTable {
  readonly size: number;
  nodeAt(position: number): Node;
  fitAt(position: number): NodeFit;
  /** Negative when the first comes nearer to taking the pod. */
  compareNearness(a: number, b: number): number;
}

type Order = (a: number, b: number) => number;

/** It gives only the sign, since V8 would allocate for each fraction that an order returns. */
export function byFigure(figures: ArrayLike<number>): Order {
  return (a, b) => Math.sign((figures[a] ?? 0) - (figures[b] ?? 0)) | 0;
}

/** Some of the nodes that a pod was tried on. They are in the order of their names, until another is asked for. */
export class NodeSet implements Iterable<NodeFit> {
  readonly size: number;
  readonly #table: NodeTable;
  readonly #groups: readonly AlikeNodes[];
  readonly #order: Order;
  #first: NodeFit | undefined;

  constructor(table: NodeTable, groups: readonly AlikeNodes[], order: Order = (a, b) => a - b) {
    this.size = groups.reduce((sum, { positions }) => sum + positions.length, 0);
    this.#table = table;
    this.#groups = groups;
    this.#order = order;
  }

  /** Only for a set that is not empty. */
  get first(): NodeFit {
    this.#first ??= this.take(1)[0];
    if (!this.#first) throw new RangeError('an empty set of nodes has no first');
    return this.#first;
  }

  some(test: (group: Blocked) => unknown): boolean {
    return this.#groups.some(test);
  }

  every(test: (group: Blocked) => unknown): boolean {
    return this.#groups.every(test);
  }

  someNode(test: (node: Node) => unknown): boolean {
    return this.#groups.some(({ positions }) => positions.some((at) => test(this.#table.nodeAt(at))));
  }

  where(test: (group: Blocked) => unknown): NodeSet {
    return new NodeSet(this.#table, this.#groups.filter(test), this.#order);
  }

  /** Unlike `where`, it looks at each node. */
  whereNode(test: (node: Node) => unknown): NodeSet {
    const groups = this.#groups
      .map(({ blockers, positions }) => ({
        blockers,
        positions: positions.filter((at) => test(this.#table.nodeAt(at))),
      }))
      .filter(({ positions }) => positions.length > 0);
    return new NodeSet(this.#table, groups, this.#order);
  }

  /** One set for each key, in the order of their first nodes. */
  split(keyOf: (group: Blocked) => unknown): NodeSet[] {
    return Array.from(groupBy(this.#groups, keyOf).values(), (groups) => new NodeSet(this.#table, groups, this.#order))
      .map((part) => ({ part, lead: part.#leading(1)[0] ?? 0 }))
      .sort((a, b) => this.#order(a.lead, b.lead))
      .map(({ part }) => part);
  }

  nearestFirst(): NodeSet {
    return new NodeSet(this.#table, this.#groups, (a, b) => this.#table.compareNearness(a, b) || a - b);
  }

  /** The lowest first. Ties keep their order. */
  rankedBy(rankOf: (node: Node) => number): NodeSet {
    const ranks = new Array<number>(this.#table.size).fill(0);
    for (const { positions } of this.#groups) for (const at of positions) ranks[at] = rankOf(this.#table.nodeAt(at));
    const byRank = byFigure(ranks);
    return new NodeSet(this.#table, this.#groups, (a, b) => byRank(a, b) || this.#order(a, b));
  }

  take(count: number): NodeFit[] {
    return this.#leading(count).map((at) => this.#table.fitAt(at));
  }

  nodes(): Node[] {
    return this.#sorted().map((at) => this.#table.nodeAt(at));
  }

  /** Where its nodes are in the model, in no order. */
  positions(): number[] {
    return ([] as number[]).concat(...this.#groups.map(({ positions }) => positions));
  }

  *[Symbol.iterator](): Iterator<NodeFit> {
    for (const at of this.#sorted()) yield this.#table.fitAt(at);
  }

  #sorted(): number[] {
    return this.positions().sort(this.#order);
  }

  #leading(count: number): number[] {
    const leading: number[] = [];
    for (const { positions } of this.#groups) {
      for (const at of positions) {
        if (leading.length === count && this.#order(at, leading[count - 1] ?? 0) > 0) continue;
        leading.splice(leading.findLastIndex((other) => this.#order(other, at) < 0) + 1, 0, at);
        if (leading.length > count) leading.pop();
      }
    }
    return leading;
  }
}
