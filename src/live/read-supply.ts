// What says why new nodes do not come, or are of no use. It is the same for every stuck pod, so it is read once, and
// is kept apart from the view that verdicts on taints read.

import { groupBy } from '../api/group-by.ts';
import { type ApiObject, qualifiedName } from '../api/identity.ts';
import { combinedGap } from '../cluster/malformed.ts';
import { overlay } from '../cluster/overlay.ts';
import { ClusterStore } from '../cluster/store.ts';
import type { ClusterView } from '../cluster/view.ts';
import { sortedIntoGroups } from '../groups/autoscaler-groups.ts';
import { ApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { listAll } from '../kube/list.ts';
import type { Policy } from '../policy/schema.ts';
import type { ClusterEvent } from '../resources/event.ts';
import { project } from '../resources/kinds.ts';
import { type Machine, machineNamedBy } from '../resources/machine.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import { readBackgrounds } from './read-background.ts';
import { type CustomList, visitCustom } from './read-custom.ts';
import { collectionPath } from './resources.ts';
import { failedListGap, ServedApis } from './served-apis.ts';

export interface SupplyWants {
  /** Where the Machines are of the groups that lack nodes. */
  readonly machines: readonly Omit<CustomList<'Machine'>, 'kind'>[];
  /** Field selectors. */
  readonly events: readonly string[];
}

interface Moment {
  readonly view: ClusterView;
  readonly policy: Policy;
  readonly now: number;
}

const KARPENTER_EVENTS = ['NodeClaim', 'NodePool'].map((kind) => `involvedObject.kind=${kind},type=Warning`);
const VPC_EVENTS = 'involvedObject.kind=Node,source=vpc-resource-controller';
/** Of each selector. While a cloud has no capacity, Karpenter makes and drops claims by the thousand. */
const NEWEST_EVENTS = 1000;
/** Up to so many groups each have their own Machines listed, which spares a list of thousands. */
const MOST_SELECTED = 8;

export function asksForVpcResource({ footprint }: UnscheduledPod): boolean {
  return Object.keys(footprint.requests).some((name) => name.startsWith('vpc.amazonaws.com/'));
}

function machinePlaces(view: ClusterView, policy: Policy, now: number): SupplyWants['machines'] {
  if (view.count('MachineSet') + view.count('MachineDeployment') + view.count('MachinePool') === 0) return [];
  const places = sortedIntoGroups(view, policy, now).groups.flatMap(({ scalable, size }) => {
    if (!scalable || size.target <= size.current) return [];
    const { resource, namespace } = scalable.object;
    const labelSelector = Object.entries(scalable.machineLabels)
      .map(([key, value]) => `${key}=${value}`)
      .join(',');
    return { group: resource.slice(resource.indexOf('.') + 1), namespace, labelSelector: labelSelector || undefined };
  });
  return [...groupBy(places, ({ group, namespace }) => `${group}/${namespace}`).values()].flatMap((alike) =>
    alike.length <= MOST_SELECTED && alike.every(({ labelSelector }) => labelSelector)
      ? alike
      : { ...alike[0], labelSelector: undefined },
  );
}

export function supplyWants(view: ClusterView, policy: Policy, now: number, vpcResource: boolean): SupplyWants {
  const events = [...(view.count('NodePool') > 0 ? KARPENTER_EVENTS : []), ...(vpcResource ? [VPC_EVENTS] : [])];
  return { machines: machinePlaces(view, policy, now), events };
}

async function readUnjoined(
  store: ClusterStore,
  client: KubeClient,
  view: ClusterView,
  wants: SupplyWants,
): Promise<void> {
  const apis = new ServedApis(client);
  const unjoined = new Map<string, Machine>();
  const keep = (machine: Machine): unknown =>
    machine.state === 'found' && machine.unjoined && unjoined.set(qualifiedName(machine), machine);
  const outcomes = await Promise.all(
    wants.machines.map((place) => visitCustom(client, apis, { kind: 'Machine', ...place }, keep)),
  );
  store.setGap('Machine', combinedGap(outcomes.filter((outcome) => outcome !== 'not-served')));
  if (unjoined.size === 0) return;
  // A node may name its Machine before the Machine names it.
  for (const node of view.list('Node')) {
    const named = machineNamedBy(node);
    if (named) unjoined.delete(qualifiedName(named));
  }
  for (const machine of unjoined.values()) store.put('Machine', machine);
}

async function readEvents(store: ClusterStore, client: KubeClient, fieldSelector: string): Promise<void> {
  let events: ClusterEvent[] = [];
  const newest = (): ClusterEvent[] => events.sort((a, b) => (b.at ?? 0) - (a.at ?? 0)).slice(0, NEWEST_EVENTS);
  // That is where the events go of an object with no namespace.
  const collection = { path: collectionPath('Event', 'default'), query: { fieldSelector } };
  try {
    await listAll<ApiObject>(client, collection, (object) => {
      if (events.push(project('Event', object)) > 2 * NEWEST_EVENTS) events = newest();
    });
    for (const event of newest()) store.put('Event', event);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    store.setGap('Event', failedListGap('the events in namespace default', error));
  }
}

/** It holds only Machines that have no node, and Events. What cannot be read becomes a gap. */
export async function readSupply(client: KubeClient, view: ClusterView, wants: SupplyWants): Promise<ClusterView> {
  const store = new ClusterStore();
  await Promise.all([
    readUnjoined(store, client, view, wants),
    ...wants.events.map((selector) => readEvents(store, client, selector)),
  ]);
  return store;
}

const supplied = new WeakMap<ClusterView, { readonly supply: ClusterView; readonly view: ClusterView }>();

/** A namespace's background, with the supply added to it. It is one object for all, so that an index of it is shared. */
export function withSupply(background: ClusterView, supply: ClusterView): ClusterView {
  const known = supplied.get(background);
  if (known?.supply === supply) return known.view;
  const view = overlay(background, {
    get: (kind, name, namespace) => background.get(kind, name, namespace) ?? supply.get(kind, name, namespace),
    list: (kind, namespace) => [...background.list(kind, namespace), ...supply.list(kind, namespace)],
    count: (kind) => background.count(kind) + supply.count(kind),
    // The background has only the events of objects in its namespace, and the supply only those of objects in none.
    eventsAbout: (kind, name, namespace) => (namespace ? background : supply).eventsAbout(kind, name, namespace),
    gap: (kind) => background.gap(kind) ?? supply.gap(kind),
  });
  supplied.set(background, { supply, view });
  return view;
}

/** For a command, which reads once. */
export async function readSupplyFor(
  client: KubeClient,
  { view, policy, now }: Moment,
  pods: readonly UnscheduledPod[],
): Promise<ClusterView> {
  if (pods.length === 0) return new ClusterStore();
  return readSupply(client, view, supplyWants(view, policy, now, pods.some(asksForVpcResource)));
}

/** By namespace. */
export async function readSuppliedBackgrounds(
  client: KubeClient,
  moment: Moment,
  pods: readonly UnscheduledPod[],
): Promise<Map<string, ClusterView>> {
  const [backgrounds, supply] = await Promise.all([
    readBackgrounds(client, pods, moment.view),
    readSupplyFor(client, moment, pods),
  ]);
  return new Map([...backgrounds].map(([namespace, background]) => [namespace, withSupply(background, supply)]));
}
