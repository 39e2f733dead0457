import { HARD_TAINT } from '../../api/well-known.ts';
import { findTaint, type Node } from '../../resources/node.ts';
import { type Removal, removedAnnotation } from '../../taints/annotations.ts';
import { SUSPECT_FOR } from '../../taints/fate.ts';
import { formatDuration, formatTime } from '../../text/time.ts';
import type { LeaderContext } from '../context.ts';

/** The removal that would be in doubt if this node were deleted now. A new hard taint means a proper scale-down. */
export function removalInQuestion(node: Node, now: number): Removal | undefined {
  if (findTaint(node, HARD_TAINT)) return undefined;
  return removedAnnotation.read(node)?.findLast(({ key, at }) => key === HARD_TAINT && now < at + SUSPECT_FOR);
}

/** Nodes that were deleted soon after we removed their taint. Each may have been a wrong removal. */
export class SuspectDeletions {
  readonly #context: LeaderContext;
  /** By UID, so that a Machine's deletion and then its Node's count once. */
  readonly #noted = new Map<string, { readonly name: string; readonly at: number }>();

  constructor(context: LeaderContext) {
    this.#context = context;
  }

  /** For a node whose Node or Machine is being deleted. */
  note(node: Node): void {
    const now = this.#context.clock.now();
    const removal = removalInQuestion(node, now);
    if (!removal || this.#noted.has(node.uid)) return;
    this.#forgetOld();
    this.#noted.set(node.uid, { name: node.name, at: now });
    this.#context.counters.deletionAfterRemoval();
    const { key, reason, at } = removal;
    const summary = `The node was deleted ${formatDuration(now - at)} after we removed its taint, so that taint may have been live. Check the pods that ran there.`;
    this.#context.logger.error(
      { node: node.name, key, reason, removedAt: formatTime(at), summary },
      'node deleted after a removal',
    );
  }

  recent(): string[] {
    this.#forgetOld();
    return [...this.#noted.values()].map(({ name }) => name);
  }

  #forgetOld(): void {
    for (const [uid, { at }] of this.#noted) if (this.#context.clock.now() >= at + SUSPECT_FOR) this.#noted.delete(uid);
  }
}
