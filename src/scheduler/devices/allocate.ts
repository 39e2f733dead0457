// Looks for devices on one node that meet all of a pod's claims at once, in the scheduler's order.

import type { Ask } from '../../api/devices.ts';
import { groupBy } from '../../api/group-by.ts';
import type { Device } from '../../resources/resource-slice.ts';
import type { Offer, Stock } from './inventory.ts';
import { type Matcher, type Objection, Undecided } from './matcher.ts';
import type { ClaimName, WantedClaim } from './pod-claims.ts';

/** What one node has for one request, or one of its alternatives. */
export interface Tally {
  readonly ask: Ask;
  readonly needed: number;
  readonly matching: readonly Offer[];
  /** Those of `matching` that are not taken, and have no taint that the request does not tolerate. */
  readonly free: readonly Offer[];
  /** The rest of the node's devices. */
  readonly refused: ReadonlyMap<Offer, Objection>;
}

/** The scheduler gives up on the pod, and tries no other node. */
export type Fault =
  | { readonly fault: 'selector'; readonly ask: Ask; readonly offer: Offer; readonly objection: Objection }
  | { readonly fault: 'pool-updating'; readonly ask: Ask; readonly pool: string }
  | { readonly fault: 'all-differ'; readonly ask: Ask; readonly attribute: string }
  | { readonly fault: 'too-many'; readonly count: number };

type Why =
  /** `position` counts the pod's requests that come before this one, each of which could be met. */
  | { readonly why: 'short'; readonly position: number; readonly tallies: readonly [Tally, ...Tally[]] }
  /** Each request could be met by itself. `attribute` is one that their devices must share. */
  | { readonly why: 'together'; readonly tallies: readonly Tally[]; readonly attribute: string | undefined }
  | ({ readonly why: 'fault' } & Fault);

export type Refusal = Why & { readonly claim: ClaimName };

export interface PickedDevice {
  readonly claim: WantedClaim;
  readonly ask: Ask;
  readonly offer: Offer;
}

export const MOST_PER_CLAIM = 32;

interface Request {
  readonly claim: WantedClaim;
  readonly tallies: [Tally, ...Tally[]];
}

export function untoleratedTaint({ tolerations = [] }: Ask, { traits }: Device): string | undefined {
  return traits.taints?.find(
    (taint) =>
      !tolerations.some(
        ({ key, operator, value = '', effect }) =>
          (effect || taint.effect) === taint.effect &&
          (key || taint.key) === taint.key &&
          (operator === 'Exists' || value === (taint.value ?? '')),
      ),
  )?.key;
}

/** As text, so that a version differs from a string that looks like it. */
function attributeOf({ device: { attributes }, driver }: Offer, name: string): string | undefined {
  const key = [name, name.replace(`${driver}/`, '')].find((one) => Object.hasOwn(attributes, one));
  return key && JSON.stringify(attributes[key]);
}

const isShort = ({ needed, free }: Tally): boolean => free.length < needed;
const leastOf = ({ tallies }: Request): number => Math.min(...tallies.map(({ needed }) => needed));
const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

export class Allocation {
  readonly #stock: Stock;
  readonly #matcher: Matcher;
  readonly #isTaken: (offer: Offer) => boolean;
  readonly #requests: readonly Request[];
  readonly #picks: PickedDevice[] = [];
  #fault: Refusal | undefined;
  #unshared: { readonly claim: ClaimName; readonly attribute: string } | undefined;

  constructor(claims: readonly WantedClaim[], stock: Stock, matcher: Matcher, isTaken: (offer: Offer) => boolean) {
    if (stock.isInvalid) throw new Undecided('a pool names one device twice');
    this.#stock = stock;
    this.#matcher = matcher;
    this.#isTaken = isTaken;
    this.#requests = claims.flatMap((claim) =>
      claim.wants.requests.map((asks) => ({
        claim,
        tallies: asks.map((ask) => this.#tally(ask)) as Request['tallies'],
      })),
    );
  }

  /** Throws Undecided if it cannot tell. */
  run(): readonly PickedDevice[] | Refusal {
    const requests = this.#requests;
    const fault = [...groupBy(requests, ({ claim }) => claim)]
      .map((ofClaim) => this.#faultUpFront(...ofClaim))
      .find(Boolean);
    if (fault) return fault;
    const short = requests.find(({ tallies }) => tallies.every(isShort));
    const tallies = requests.flatMap((request) => request.tallies);
    const mayFail = tallies.some(
      ({ ask, refused }) => ask.count === 'all' || [...refused.values()].some(({ lacks }) => lacks),
    );
    const isOverdrawn =
      !tallies.some(({ ask }) => ask.admin) &&
      new Set(tallies.flatMap(({ free }) => free)).size < sum(requests.map(leastOf));
    // A search that cannot succeed may yet run into a fault.
    if ((mayFail || !(short || isOverdrawn)) && this.#meet(0)) return this.#fault ?? this.#picks;
    if (short) return { why: 'short', claim: short.claim, position: requests.indexOf(short), tallies: short.tallies };
    const { claim = (requests[0] as Request).claim, attribute } = (!isOverdrawn && this.#unshared) || {};
    return { why: 'together', claim, tallies, attribute };
  }

  #tally(ask: Ask): Tally {
    if (ask.asksCapacity) throw new Undecided('a request is for a share of a device');
    this.#matcher.spend(1);
    const [matching, refused] = [[] as Offer[], new Map<Offer, Objection>()];
    for (const offer of this.#stock.offers) {
      const objection = this.#matcher.objection(ask, offer);
      if (objection) refused.set(offer, objection);
      else matching.push(offer);
    }
    if (matching.some(({ device }) => device.traits.isShareable))
      throw new Undecided('what is left of a shared device is not counted');
    const free = matching.filter((one) => (ask.admin || !this.#isTaken(one)) && !untoleratedTaint(ask, one.device));
    return { ask, needed: ask.count === 'all' ? Math.max(matching.length, 1) : ask.count, matching, free, refused };
  }

  #faultUpFront(claim: WantedClaim, requests: readonly Request[]): Refusal | undefined {
    const pool = this.#stock.updating;
    for (const { ask, refused } of requests
      .flatMap(({ tallies }) => tallies)
      .filter(({ ask }) => ask.count === 'all')) {
      if (pool) return { why: 'fault', claim, fault: 'pool-updating', ask, pool };
      for (const [offer, objection] of refused)
        if (objection.lacks) return { why: 'fault', claim, fault: 'selector', ask, offer, objection };
    }
    const count = sum(requests.map(leastOf));
    return count > MOST_PER_CLAIM ? { why: 'fault', claim, fault: 'too-many', count } : undefined;
  }

  /** True once the search is over: this request and all later ones are met, or there is a fault. */
  #meet(index: number): boolean {
    const request = this.#requests[index];
    if (!request) return true;
    const { claim, tallies } = request;
    const room = MOST_PER_CLAIM - this.#picks.filter((one) => one.claim === claim).length;
    return tallies.some((tally) => {
      const { ask, needed, matching, free, refused } = tally;
      this.#matcher.spend(1 + this.#stock.offers.length);
      if (needed > room) return false;
      if (ask.count === 'all' && tally !== tallies[0] && matching.length > 0 && !this.#stock.takesLaterAll)
        throw new Undecided('this release of the scheduler mishandles All in any alternative but the first');
      const open = new Set(free);
      const fails = (one: Offer): unknown => refused.get(one)?.lacks && (ask.admin || !this.#isTaken(one));
      const line = ask.count === 'all' ? matching : this.#stock.offers.filter((one) => open.has(one) || fails(one));
      const lastFailing = line.findLastIndex((one) => refused.has(one));

      const pick = (from: number, left: number): boolean => {
        if (left === 0) return this.#meet(index + 1);
        for (let at = from; at <= Math.max(line.length - left, lastFailing); at++) {
          this.#matcher.spend(2 + this.#picks.length * (1 + claim.wants.constraints.length));
          const offer = line[at] as Offer;
          const objection = refused.get(offer);
          if (this.#isPicked(claim, ask, offer) || !(objection || open.has(offer))) continue;
          if (objection) return this.#fail(claim, { fault: 'selector', ask, offer, objection });
          const attribute = this.#unsharedBy({ claim, ask, offer });
          if (attribute && ask.count === 'all') return this.#fail(claim, { fault: 'all-differ', ask, attribute });
          if (attribute) continue;
          this.#picks.push({ claim, ask, offer });
          if (pick(at + 1, left - 1)) return true;
          this.#picks.pop();
        }
        return false;
      };
      return pick(0, needed);
    });
  }

  #fail(claim: ClaimName, fault: Fault): true {
    this.#fault = { why: 'fault', claim, ...fault };
    return true;
  }

  #isPicked(claim: WantedClaim, { admin }: Ask, offer: Offer): boolean {
    return this.#picks.some((one) => one.offer === offer && (!admin || one.claim === claim));
  }

  /** The attribute that a constraint wants the device to share with those picked so far, and that it does not. */
  #unsharedBy({ claim, ask, offer }: PickedDevice): string | undefined {
    const attribute = claim.wants.constraints.find(({ requests = [], matchAttribute }) => {
      const holdsFor = ({ name }: Ask): boolean =>
        requests.length === 0 || requests.includes(name) || requests.includes(name.split('/')[0] ?? '');
      if (matchAttribute === undefined || !holdsFor(ask)) return false;
      const peer = this.#picks.find((one) => one.claim === claim && holdsFor(one.ask))?.offer ?? offer;
      const value = attributeOf(offer, matchAttribute);
      return value === undefined || value !== attributeOf(peer, matchAttribute);
    })?.matchAttribute;
    if (attribute) this.#unshared ??= { claim, attribute };
    return attribute;
  }
}
