import type { Policy } from '../../policy/schema.ts';
import type { Confirmation, Plan } from '../../taints/plan.ts';
import type { LeaderContext } from '../context.ts';

interface Entry {
  readonly confirmation: Confirmation;
  readonly policy: Policy;
  readonly startedAt: number;
}

/** The waits under way, on our own clock. They are not saved, so a new leader starts each again. */
export class Confirmations {
  readonly #context: LeaderContext;
  readonly #entries = new Map<string, Entry>();

  constructor(context: LeaderContext) {
    this.#context = context;
  }

  has(name: string): boolean {
    return this.#entries.has(name);
  }

  /** A wait counts only if one policy held, and the evidence was watched, all through it. */
  of(name: string): Confirmation | undefined {
    const { clock, policies, watches } = this.#context;
    const entry = this.#entries.get(name);
    if (entry?.policy !== policies.policy || entry.startedAt < watches.lastOutageAt) return undefined;
    const { confirmation, startedAt } = entry;
    return { ...confirmation, remaining: confirmation.remaining - (clock.elapsed() - startedAt) };
  }

  /** Call it once the plan, made under `policy`, has been carried out. Returns whether a wait began or ended. */
  follow(name: string, plan: Plan, policy: Policy): boolean {
    if (plan.step === 'wait') return false;
    if (plan.step !== 'begin') return this.forget(name);
    this.#entries.set(name, { confirmation: plan.confirmation, policy, startedAt: this.#context.clock.elapsed() });
    return true;
  }

  forget(name: string): boolean {
    return this.#entries.delete(name);
  }
}
