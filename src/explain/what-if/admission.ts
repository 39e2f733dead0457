// The pod that a template gives, once its controller and the API server's own plugins have had their say.

import type { V1PodAffinity, V1PodSpec, V1Toleration } from '@kubernetes/client-node';
import { podRequests } from '../../api/requests.ts';
import { REQUIRED } from '../../api/schema/pod-spec.ts';
import { type Labels, labelValue, withLabelKeys } from '../../api/selectors.ts';
import type { ClusterView } from '../../cluster/view.ts';
import { daemonTolerations } from '../../groups/daemons.ts';
import type { Refusal } from '../../messages/refused-creation.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { admitted } from '../workloads/quota-usage.ts';
import type { WrittenWorkload } from './manifest.ts';
import type { World } from './world.ts';

export interface Admission {
  readonly spec: V1PodSpec;
  readonly refusal: Refusal | undefined;
  readonly unchecked: readonly string[];
}

const SYSTEM_PRIORITIES = new Map([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);
const DEFAULT_TOLERATIONS = ['not-ready', 'unreachable'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect: 'NoExecute',
}));
const MANAGED_NODE = /^(cloud\.google\.com\/gke-|eks\.amazonaws\.com\/|kubernetes\.azure\.com\/)/;

/** For a DaemonSet's pod, and for one that names its node. */
export function pinnedTo(name: string, spec: V1PodSpec): V1PodSpec {
  const pin = { key: 'metadata.name', operator: 'In', values: [name] };
  const terms = spec.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? [{}];
  const nodeSelectorTerms = terms.map((term) => ({ ...term, matchFields: [...(term.matchFields ?? []), pin] }));
  return { ...spec, affinity: { ...spec.affinity, nodeAffinity: { [REQUIRED]: { nodeSelectorTerms } } } };
}

function withKeysMerged(rule: V1PodAffinity | undefined, labels: Labels): V1PodAffinity | undefined {
  const terms = rule?.[REQUIRED]?.map((term) => ({
    ...term,
    labelSelector: withLabelKeys(term.labelSelector, labels, term.matchLabelKeys, term.mismatchLabelKeys),
  }));
  return terms ? { ...rule, [REQUIRED]: terms } : rule;
}

/** EKS, GKE and AKS turn on the plugin ExtendedResourceToleration, which is off by default. No API tells of it. */
export function addsDeviceTolerations({ view, nodes }: ClusterModel): boolean {
  return (
    /-(eks|gke)/.test(view.serverVersion ?? '') ||
    nodes.some(({ commonLabels }) => Object.keys(commonLabels).some((key) => MANAGED_NODE.test(key)))
  );
}

function deviceTolerations(spec: V1PodSpec, { model }: World): V1Toleration[] {
  const devices = Object.keys(podRequests(spec)).filter((name) => name.includes('/'));
  return devices.length > 0 && addsDeviceTolerations(model)
    ? devices.map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }))
    : [];
}

function priorityOf({ priorityClassName: name }: V1PodSpec, background: ClusterView): Partial<V1PodSpec> | undefined {
  if (name && SYSTEM_PRIORITIES.has(name)) return { priority: SYSTEM_PRIORITIES.get(name) };
  const found = name
    ? background.get('PriorityClass', name)
    : [...background.list('PriorityClass')].filter(({ isDefault }) => isDefault).sort((a, b) => a.value - b.value)[0];
  if (!found) return name ? undefined : { priority: 0 };
  return { priorityClassName: found.name, priority: found.value, preemptionPolicy: found.preemptionPolicy };
}

function namespaceSelectorOf(namespace: string, view: ClusterView): Labels {
  const pairs = Object.values(view.get('Namespace', namespace)?.defaultSelectors ?? {}).flatMap((all) =>
    all.split(','),
  );
  return Object.fromEntries(
    pairs.filter((pair) => pair.includes('=')).map((pair) => pair.replaceAll(' ', '').split('=')),
  );
}

export function admit({ kind, namespace, spec: written }: WrittenWorkload, labels: Labels, world: World): Admission {
  const { view, background } = world;
  const { nodeName, priorityClassName = '', runtimeClassName = '', affinity } = written;
  const filled = admitted(written, background.list('LimitRange', namespace));
  const priority = priorityOf(written, background);
  const runtime = background.get('RuntimeClass', runtimeClassName);
  const lacking = [
    ...(priority ? [] : [{ kind: 'PriorityClass', name: priorityClassName, gives: 'priority' } as const]),
    ...(runtimeClassName && !runtime
      ? [{ kind: 'RuntimeClass', name: runtimeClassName, gives: 'overhead and nodes' } as const]
      : []),
  ];
  const missing = lacking.find((one) => !background.gap(one.kind));
  const added = { ...namespaceSelectorOf(namespace, view), ...runtime?.nodeSelector };
  const clash = Object.keys(added).find(
    (key) => (labelValue(written.nodeSelector ?? {}, key) ?? added[key]) !== added[key],
  );
  const spec: V1PodSpec = {
    ...filled,
    ...priority,
    nodeName: undefined,
    overhead: runtime?.overhead ?? written.overhead,
    nodeSelector: Object.keys(added).length > 0 ? { ...written.nodeSelector, ...added } : written.nodeSelector,
    tolerations: [
      ...(kind === 'DaemonSet' ? daemonTolerations(written) : (written.tolerations ?? [])),
      ...(runtime?.tolerations ?? []),
      ...DEFAULT_TOLERATIONS,
      ...deviceTolerations(filled, world),
      // No scheduler sees such a pod, and its kubelet minds only NoExecute.
      ...(nodeName ? [{ operator: 'Exists', effect: 'NoSchedule' }] : []),
    ],
    affinity: affinity && {
      ...affinity,
      podAffinity: withKeysMerged(affinity.podAffinity, labels),
      podAntiAffinity: withKeysMerged(affinity.podAntiAffinity, labels),
    },
  };
  const words = `its nodeSelector conflicts with ${clash}=${added[clash ?? '']}, which its namespace or RuntimeClass sets`;
  const level = labelValue(view.get('Namespace', namespace)?.labels ?? {}, 'pod-security.kubernetes.io/enforce');
  return {
    spec: nodeName ? pinnedTo(nodeName, spec) : spec,
    refusal: missing ? { type: 'missing', ...missing } : clash ? { type: 'other', words } : undefined,
    unchecked: [
      ...lacking
        .filter((one) => background.gap(one.kind))
        .map(({ kind, name, gives }) => `The ${gives} of ${kind} ${name}: ${background.gap(kind)?.detail}.`),
      ...(level && level !== 'privileged'
        ? [`Whether the pod meets the namespace's Pod Security level, ${level}.`]
        : []),
    ],
  };
}
