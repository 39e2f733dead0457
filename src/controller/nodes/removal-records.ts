import type { Clock } from '../../kube/clock.ts';
import type { Policy } from '../../policy/schema.ts';
import type { Node } from '../../resources/node.ts';
import { type Removal, removedAnnotation } from '../../taints/annotations.ts';
import { recordsKeptFor } from '../../taints/gates.ts';
import { LONGEST_SKEW } from '../../taints/history.ts';

const idOf = (nodeUid: string, { key, at }: Removal): string => `${nodeUid}/${key}/${at}`;

/** The removals that still count against the budget, those of nodes that have since gone too. Every replica keeps them. */
export class RemovalRecords {
  readonly #clock: Clock;
  readonly #policies: { readonly policy: Policy };
  readonly #records = new Map<string, Removal>();

  constructor(clock: Clock, policies: { readonly policy: Policy }) {
    this.#clock = clock;
    this.#policies = policies;
  }

  get size(): number {
    return this.#records.size;
  }

  recent(): Removal[] {
    this.#forgetOld();
    return [...this.#records.values()];
  }

  /** Takes in the records that are stored on a node. */
  learn(node: Pick<Node, 'uid' | 'annotations'>): void {
    this.note(node.uid, removedAnnotation.read(node) ?? []);
  }

  note(nodeUid: string, removals: readonly Removal[]): void {
    // A false one from far ahead would spend every node's budget until then.
    const latest = this.#clock.now() + LONGEST_SKEW;
    const known = this.#records.size;
    for (const removal of removals) if (removal.at <= latest) this.#records.set(idOf(nodeUid, removal), removal);
    // A standby never asks for them.
    if (this.#records.size > known) this.#forgetOld();
  }

  retract(nodeUid: string, removals: readonly Removal[]): void {
    for (const removal of removals) this.#records.delete(idOf(nodeUid, removal));
  }

  #forgetOld(): void {
    const oldest = this.#clock.now() - recordsKeptFor(this.#policies.policy);
    for (const [id, { at }] of this.#records) if (at < oldest) this.#records.delete(id);
  }
}
