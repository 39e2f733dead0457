// Nodes that should offer a device or an address, and do not.

import type { ClusterView } from '../../cluster/view.ts';
import type { Node } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import { classFor } from '../../scheduler/devices/inventory.ts';
import { isHugePages } from '../amounts.ts';
import { addressNamed, notAttached } from './addresses.ts';
import { awaitStart } from './agent-remedies.ts';
import { Agent, type AgentState } from './agents.ts';
import {
  type DeviceKind,
  deviceKindOf,
  type HardwareSign,
  hardwareSignOf,
  namesOffered,
  pluginNameOf,
} from './device-kinds.ts';
import { notOffered, type Trouble, unhealthy } from './device-troubles.ts';
import { instanceTypeOf, isFargate } from './node-traits.ts';
import { STARTUP_TIME } from './startup-taints.ts';

export interface MissingDevice extends Trouble {
  readonly node: Node;
  readonly resource: string;
  /** Follows the name of the node: "offers no nvidia.com/gpu, although ...". */
  readonly offer: string;
  /** It is certain that the node has what it takes to offer the resource. */
  readonly isClear: boolean;
  /** The node is so young that the remedy is to wait. */
  readonly isStarting?: boolean;
}

/** What the pod asks for that a node offers only once it has been set up to. */
export function devicesOf({ footprint: { requests } }: Pod): string[] {
  return Object.keys(requests).filter(
    (resource) => (resource.includes('/') || isHugePages(resource)) && requests[resource],
  );
}

/** A name that the plugin has given up for another stays in the node's capacity for a while. */
export function hasUnhealthy(node: Node, resource: string): boolean {
  const offered = node.allocatable[resource] ?? 0;
  if (!resource.includes('/') || (node.capacity[resource] ?? 0) <= offered) return false;
  return offered > 0 || namesOffered(node, deviceKindOf(resource)).length === 0;
}

export function isOnPurpose({ reason }: Trouble): boolean {
  return reason === 'SwitchedOff' || reason === 'ServedByClaims';
}

/** Judges many nodes at one moment, and looks each daemon up once. */
export class DeviceSurvey {
  readonly #view: ClusterView;
  readonly #background: ClusterView;
  readonly #now: number;
  readonly #equipped = new Map<string, ReadonlySet<string | undefined>>();
  readonly #agents = new Map<string, Agent>();

  constructor(view: ClusterView, now: number, background = view) {
    this.#view = view;
    this.#background = background;
    this.#now = now;
  }

  /** `otherSign` stands in where the node itself shows no hardware clearly. */
  on(node: Node, resource: string, otherSign?: HardwareSign): MissingDevice | undefined {
    if (!node.allocatable[resource] && classFor(resource, this.#view)) return undefined;
    const missing = this.#judge(node, resource, otherSign);
    const dueAt = (node.createdAt ?? 0) + STARTUP_TIME;
    if (!missing?.mayPass || !missing.isClear || this.#now >= dueAt) return missing;
    return { ...missing, why: 'It is still starting.', remedy: awaitStart(node, dueAt), isStarting: true };
  }

  /** The instance types of the nodes that offer that hardware, under any of its names. */
  #typesWith(kind: DeviceKind): ReadonlySet<string | undefined> {
    const types =
      this.#equipped.get(kind.resource) ??
      new Set([...this.#view.list('Node')].filter((node) => namesOffered(node, kind).length > 0).map(instanceTypeOf));
    this.#equipped.set(kind.resource, types);
    return types;
  }

  #judge(node: Node, resource: string, otherSign: HardwareSign | undefined): MissingDevice | undefined {
    const [kind, address, offered] = [deviceKindOf(resource), addressNamed(resource), node.allocatable[resource]];
    const about = { node, resource, isClear: true };
    const offers = `offers ${offered ? `only ${offered}` : 'no'} ${resource}`;
    if (address) {
      if (offered || isFargate(node)) return undefined;
      const trouble = notAttached(node, address, this.#typesWith(kind), [this.#view, this.#background]);
      return { ...about, ...trouble, offer: `${offers}, which ${address.neededBy} needs` };
    }
    if (hasUnhealthy(node, resource)) {
      const offer = `${offers}, although it has ${node.capacity[resource]}`;
      return { ...about, ...unhealthy(node, kind, this.#pluginOn(node, kind)), offer };
    }
    const own = hardwareSignOf(node, kind);
    const sign = own?.isClear ? own : (otherSign ?? own);
    if (!sign || namesOffered(node, kind).length > 0) return undefined;
    const trouble = notOffered(node, kind, this.#pluginOn(node, kind), (name) => this.#agent(name));
    const remedy = sign.isClear ? trouble.remedy : { ...trouble.remedy, provisos: ['the node has that hardware'] };
    return { ...about, ...trouble, remedy, offer: `${offers}, although ${sign.clause}`, isClear: sign.isClear };
  }

  #pluginOn(node: Node, kind: DeviceKind): AgentState {
    const state = this.#agent(pluginNameOf(kind)).stateOn(node);
    // Some node images have the plugin built in.
    const isElusive = kind.plugin ? state.type === 'Absent' && this.#typesWith(kind).size > 0 : !('agent' in state);
    return isElusive ? { type: 'Unknown' } : state;
  }

  #agent(name: RegExp): Agent {
    const agent = this.#agents.get(name.source) ?? Agent.named(this.#view, name);
    this.#agents.set(name.source, agent);
    return agent;
  }
}
