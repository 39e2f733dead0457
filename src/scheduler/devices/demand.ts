// What a pod's claims come to on each node, in a model whose forks may have placed or removed other pods.

import type { Wants } from '../../api/devices.ts';
import { podRequests } from '../../api/requests.ts';
import type { Node } from '../../resources/node.ts';
import type { Reach } from '../../resources/resource-slice.ts';
import { type CycleState, cycleStateOf } from '../cycle-state.ts';
import type { ClusterModel, Move } from '../model.ts';
import { Allocation, type PickedDevice, type Refusal } from './allocate.ts';
import { classFor, inventoryOf, type Offer } from './inventory.ts';
import { Matcher, Undecided } from './matcher.ts';
import { type ClaimName, type DeviceClaims, deviceClaimsOf, isServedByClass, type WantedClaim } from './pod-claims.ts';

/** How a fork's devices differ from the real ones. */
interface Ledger {
  readonly taken: ReadonlySet<string>;
  /** The UIDs of the pods that have left. */
  readonly gone: ReadonlySet<string>;
  /** Where the devices are of each claim that a placed pod named, since other pods may name it too. */
  readonly pins: ReadonlyMap<string, readonly Reach[]>;
}

interface Outcome {
  readonly picks?: readonly PickedDevice[];
  readonly refusal?: Refusal;
  /** Why the scheduler may refuse the node all the same. */
  readonly doubt?: string;
}

interface DeviceDemand extends DeviceClaims {
  /** Extended resources that classes stand for. */
  readonly resources: readonly (readonly [name: string, count: number])[];
  /** The claims that a placed pod has had allocated. */
  readonly pinned: readonly { readonly claim: ClaimName; readonly reaches: readonly Reach[] }[];
  on(node: Node): Outcome;
}

const UNCHANGED: Ledger = { taken: new Set(), gone: new Set(), pins: new Map() };
const ledgers = new WeakMap<Move, Ledger>();

function ledgerAfter(move: Move, ledger: Ledger): Ledger {
  const { pod, node, arrives, from } = move;
  if (!pod.unscheduled) {
    const gone = new Set(ledger.gone);
    gone[arrives ? 'delete' : 'add'](pod.uid);
    return { ...ledger, gone };
  }
  const picks = (arrives && deviceDemandOf(cycleStateOf(pod, pod.unscheduled.spec, from))?.on(node).picks) || [];
  const pins = new Map(ledger.pins);
  for (const { claim, offer } of picks.filter(({ claim }) => !claim.template && !claim.isImplied)) {
    const key = `${pod.namespace}/${claim.name}`;
    pins.set(key, [...(pins.get(key) ?? []), offer.reach]);
  }
  const held = picks.filter(({ ask }) => !ask.admin).map(({ offer }) => offer.id);
  return picks.length > 0 ? { ...ledger, pins, taken: new Set([...ledger.taken, ...held]) } : ledger;
}

function ledgerOf({ lastMove }: ClusterModel): Ledger {
  const unknown: Move[] = [];
  for (let move = lastMove; move && !ledgers.has(move); move = move.from.lastMove) unknown.unshift(move);
  for (const move of unknown) ledgers.set(move, ledgerAfter(move, ledgerOf(move.from)));
  return (lastMove && ledgers.get(lastMove)) ?? UNCHANGED;
}

/** A claim gives up its devices when the last of its pods has gone. */
function takenIn(model: ClusterModel, { taken, gone }: Ledger): (offer: Offer) => boolean {
  const { holders } = inventoryOf(model);
  return ({ id }) => {
    const users = holders.get(id)?.users;
    const isHeld = users !== undefined && (users.length === 0 || users.some(({ uid }) => !gone.has(uid)));
    return isHeld || taken.has(id);
  };
}

function doubtAbout(picks: readonly PickedDevice[]): string | undefined {
  if (picks.some(({ offer }) => offer.device.traits.isPartition)) return 'partitions of one device may overlap';
  const isDistinct = picks.some(({ claim }) => claim.wants.constraints.some((one) => one.matchAttribute === undefined));
  return isDistinct ? 'distinctAttribute is not modelled' : undefined;
}

/** Where a node has some of the resource, its device plugin supplies it. */
function impliedClaim(state: CycleState, resources: DeviceDemand['resources'], node: Node): WantedClaim[] {
  const { view, spec, features } = state;
  const isLacking = ([name]: DeviceDemand['resources'][number]): boolean => !node.allocatable[name];
  const takesAll = features.pluginResourcesTakeDevices && (spec.resourceClaims?.length || resources.some(isLacking));
  const requests: Wants['requests'] = resources
    .filter((one) => takesAll || isLacking(one))
    .map(([name, count]) => {
      const className = classFor(name, view)?.name;
      if (className === undefined) throw new Undecided('the class that stands for its resource cannot be read');
      return [{ name, className, selectors: [], count }];
    });
  const name = requests.map(([ask]) => ask?.name).join(' and ');
  return requests.length > 0 ? [{ name, isImplied: true, wants: { requests, constraints: [] } }] : [];
}

/** Undefined for a pod that asks for no devices. */
export function deviceDemandOf(state: CycleState): DeviceDemand | undefined {
  const { pod, spec, model, view } = state;
  const resources = Object.entries(podRequests(spec)).filter(
    ([name, count]) => count > 0 && isServedByClass(name, pod, view),
  );
  if (resources.length === 0 && !spec.resourceClaims?.length) return undefined;
  const [claims, ledger] = [deviceClaimsOf(state), ledgerOf(model)];
  const pinOf = ({ name, template }: ClaimName): readonly Reach[] | undefined =>
    template ? undefined : ledger.pins.get(`${pod.namespace}/${name}`);
  const wanted = claims.wanted.filter((claim) => !pinOf(claim));
  // Kept, so that a node has one outcome however much of the budget has been spent since.
  const { matcher, outcomes } = model.derive(`devices for ${JSON.stringify([wanted, resources])}`, () => ({
    matcher: new Matcher(view),
    outcomes: new WeakMap<Ledger, WeakMap<Node, Outcome>>(),
  }));
  const known = outcomes.get(ledger) ?? new WeakMap<Node, Outcome>();
  outcomes.set(ledger, known);

  const search = (node: Node): Outcome => {
    try {
      const all = [...wanted, ...impliedClaim(state, resources, node)];
      if (all.length === 0) return {};
      if (view.gap('ResourceSlice')) return { doubt: 'the devices that are published cannot be seen' };
      const result = new Allocation(all, inventoryOf(model).on(node), matcher, takenIn(model, ledger)).run();
      return 'why' in result ? { refusal: result } : { picks: result, doubt: doubtAbout(result) };
    } catch (error) {
      if (error instanceof Undecided) return { doubt: error.message };
      throw error;
    }
  };
  return {
    ...claims,
    wanted,
    resources,
    pinned: claims.wanted.flatMap((claim) => (pinOf(claim) ? { claim, reaches: pinOf(claim) ?? [] } : [])),
    on(node) {
      if (!known.has(node)) known.set(node, search(node));
      return known.get(node) as Outcome;
    },
  };
}
