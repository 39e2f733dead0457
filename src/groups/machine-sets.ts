// What the autoscaler makes of a MachineSet, a MachineDeployment or a MachinePool, from its annotations.

import { groupBy } from '../api/group-by.ts';
import { memoized } from '../api/memoized.ts';
import { OLD_REGION, OLD_ZONE, REGION, ZONE } from '../api/places.ts';
import { isQuantity, parseAmounts } from '../api/quantity.ts';
import type { Labels } from '../api/selectors.ts';
import { ARCHITECTURE, INSTANCE_TYPE, OLD_INSTANCE_TYPE, OS } from '../api/well-known.ts';
import { wholeNumber } from '../autoscaler/flags.ts';
import type { ClusterView } from '../cluster/view.ts';
import { MACHINE_GROUPS } from '../resources/machine.ts';
import type { MachineSet } from '../resources/machine-sets.ts';
import { type Node, projectNode, type Taint } from '../resources/node.ts';
import type { GroupObject, Setting } from './group.ts';

/** An object that the autoscaler could scale. */
export interface Scalable {
  /** As the autoscaler names it. */
  readonly id: string;
  readonly object: GroupObject;
  readonly replicas: number | undefined;
  readonly machineLabels: MachineSet['machineLabels'];
  /** Undefined where it has not been handed to the autoscaler. */
  readonly range: { readonly min: number; readonly max: number; readonly maxSetting: Setting } | undefined;
  /** The node that it says it would add. `isSized` is false where it does not state both cpu and memory. */
  readonly declared: { readonly node: Node; readonly isSized: boolean };
  readonly isOpenShift: boolean;
  readonly isPaused: boolean;
  /** Where its settings are to be changed, if a Cluster's topology would undo an edit of the object. */
  readonly topology: string | undefined;
}

const [OPENSHIFT, CLUSTER_API] = MACHINE_GROUPS;
export const PAUSED = 'cluster.x-k8s.io/paused';
export const CAPACITY_PREFIX = 'capacity.cluster-autoscaler.kubernetes.io/';
/** The only labels that Cluster API itself puts on a node. */
const MANAGED_LABEL =
  /^(node-role\.kubernetes\.io|([^/]+\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))(\/|$)/;

const DEPRECATED_LABELS = [
  [INSTANCE_TYPE, OLD_INSTANCE_TYPE],
  [REGION, OLD_REGION],
  [ZONE, OLD_ZONE],
] as const;

function entriesIn(list = ''): [string, string][] {
  return list.split(',').flatMap((entry) => {
    const at = entry.indexOf('=');
    return at < 0 ? [] : [[entry.slice(0, at), entry.slice(at + 1)] as [string, string]];
  });
}

/** From "key=value:Effect,key:Effect". */
function taintsIn(list = ''): Taint[] {
  return list.split(',').flatMap((entry) => {
    const [, key, value = '', effect] =
      /^([^=:]+)(?:=([^=:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(entry) ?? [];
    return key && effect ? [{ key, value, effect }] : [];
  });
}

function declaredCapacity(annotations: Labels, isOpenShift: boolean): Record<string, string> {
  const stated = (name: string, older = '', unit = ''): string | undefined =>
    [
      annotations[CAPACITY_PREFIX + name],
      isOpenShift ? `${annotations[`${OPENSHIFT}/${older}`]}${unit}` : undefined,
    ].find((value) => value !== undefined && isQuantity(value) && Number.parseFloat(value) > 0);
  const gpu = isOpenShift ? 'nvidia.com/gpu' : annotations[`${CAPACITY_PREFIX}gpu-type`];
  const amounts = {
    cpu: stated('cpu', 'vCPU'),
    memory: stated('memory', 'memoryMb', 'Mi'),
    'ephemeral-storage': stated('ephemeral-disk'),
    pods: stated('maxPods', 'maxPods') ?? '110',
    ...(gpu && { [gpu]: stated('gpu-count', 'GPU') }),
  };
  return Object.fromEntries(Object.entries(amounts).filter((entry): entry is [string, string] => !!entry[1]));
}

/** The autoscaler gives a declared node the deprecated twin of each of these. */
function withDeprecated(labels: Labels): Labels {
  const twins = DEPRECATED_LABELS.flatMap(([key, twin]) => (labels[key] === undefined ? [] : [[twin, labels[key]]]));
  return { ...labels, ...Object.fromEntries(twins) };
}

/** With Cluster API, a taint in the annotation replaces the template's of the same key and effect. */
function declaredTaints({ annotations, taints }: MachineSet, isOpenShift: boolean): Taint[] {
  const stated = taintsIn(annotations[`${CAPACITY_PREFIX}taints`]);
  const isReplaced = ({ key, effect }: Taint): boolean =>
    stated.some((one) => one.key === key && one.effect === effect);
  return [...taints.filter((taint) => isOpenShift || !isReplaced(taint)), ...stated];
}

const declaredBy = memoized((set: MachineSet): Scalable['declared'] => {
  const isOpenShift = set.apiGroup === OPENSHIFT;
  const { name, annotations, nodeLabels } = set;
  const capacity = parseAmounts(declaredCapacity(annotations, isOpenShift));
  const labels = Object.fromEntries([
    [ARCHITECTURE, 'amd64'],
    [OS, 'linux'],
    ...Object.entries(nodeLabels).filter(([key]) => isOpenShift || MANAGED_LABEL.test(key)),
    ...entriesIn(annotations[`${CAPACITY_PREFIX}labels`]),
  ]);
  const node = {
    ...projectNode({ metadata: { name, labels: withDeprecated(labels) } }),
    taints: declaredTaints(set, isOpenShift),
    ready: true,
    capacity,
    allocatable: capacity,
  };
  return { node, isSized: 'cpu' in capacity && 'memory' in capacity };
});

function rangeOf({ annotations }: MachineSet, object: GroupObject, managedBy: string | undefined): Scalable['range'] {
  const [minKey = '', maxKey = ''] = ['min', 'max'].map((bound) =>
    Object.keys(annotations).find((key) => key.endsWith(`-node-group-${bound}-size`)),
  );
  const [min = 0, max] = [minKey, maxKey].map((key) => wholeNumber(annotations[key] ?? ''));
  if (max === undefined) return undefined;
  const { namespace } = object;
  // OpenShift's operator would undo an edit of the annotation. It names itself there, for those who may not list.
  const manager = managedBy ?? annotations['autoscaling.openshift.io/machineautoscaler']?.split('/').at(-1);
  const maxSetting: Setting = manager
    ? {
        object: {
          kind: 'MachineAutoscaler',
          resource: 'machineautoscalers.autoscaling.openshift.io',
          namespace,
          name: manager,
        },
        path: ['spec', 'maxReplicas'],
        value: max,
      }
    : { object, path: ['metadata', 'annotations', maxKey], value: annotations[maxKey] ?? '' };
  return { min, max, maxSetting };
}

const SCALABLE_KINDS = ['MachineSet', 'MachineDeployment', 'MachinePool'] as const;

/** `managedBy` is the name of its MachineAutoscaler. */
function scalableOf(kind: string, set: MachineSet, managedBy: string | undefined): Scalable {
  const { name, namespace, replicas, apiGroup, topologyOf } = set;
  const isOpenShift = apiGroup === OPENSHIFT;
  const object = { kind, resource: `${kind.toLowerCase()}s.${isOpenShift ? OPENSHIFT : CLUSTER_API}`, namespace, name };
  const cluster = topologyOf ? `Cluster ${topologyOf}` : 'its Cluster';
  return {
    id: `${kind}/${namespace}/${name}`,
    object,
    replicas,
    machineLabels: set.machineLabels,
    range: rangeOf(set, object, managedBy),
    declared: declaredBy(set),
    isOpenShift,
    isPaused: !isOpenShift && PAUSED in set.annotations,
    topology: topologyOf === undefined ? undefined : `spec.topology.workers of ${cluster}`,
  };
}

/** Hundreds are asked for whenever a node changes. Each is kept by the name of its MachineAutoscaler. */
const scalablesOf = memoized((_: MachineSet) => new Map<string | undefined, Scalable>());

export function scalablesIn(view: ClusterView): Scalable[] {
  const managers = groupBy(
    view.list('MachineAutoscaler'),
    ({ namespace, target }) => `${target.kind}/${namespace}/${target.name}`,
  );
  return SCALABLE_KINDS.flatMap((kind) =>
    [...view.list(kind)]
      // Its MachineDeployment is scaled in its place, and copies its annotations to it.
      .filter(({ owner }) => owner?.kind !== 'MachineDeployment')
      .map((set) => {
        const [known, managedBy] = [scalablesOf(set), managers.get(`${kind}/${set.namespace}/${set.name}`)?.[0].name];
        const scalable = known.get(managedBy) ?? scalableOf(kind, set, managedBy);
        known.set(managedBy, scalable);
        return scalable;
      }),
  );
}
