import type { V1PodSpec } from '@kubernetes/client-node';
import { groupBy } from '../api/group-by.ts';
import { type ClusterView, type Gap, spares } from '../cluster/view.ts';
import { DEVICE_KINDS, type Kind } from '../resources/kinds.ts';
import type { Node } from '../resources/node.ts';
import type { Pod } from '../resources/pod.ts';
import type { ClusterModel } from './model.ts';
import { NONE, type NodeInfo } from './node-info.ts';
import { type Features, featuresOf } from './release.ts';

interface TrackedClaim {
  readonly claim: string;
  readonly storageClass: string;
  readonly driver: string;
}

/** What may also keep the pod off a node, and could not be judged. */
export type Unchecked =
  | { readonly what: 'kind'; readonly kind: Kind; readonly gap: Gap }
  | { readonly what: 'devices'; readonly claims: readonly string[]; readonly why: string | undefined }
  | ({ readonly what: 'storage-capacity'; readonly gap: Gap } & TrackedClaim)
  /** Only a node that does not exist yet is concerned. */
  | ({ readonly what: 'storage-of-new-nodes' } & TrackedClaim)
  | { readonly what: 'profile'; readonly schedulerName: string };

export function isAboutDevices(one: Unchecked): boolean {
  return one.what === 'devices' || (one.what === 'kind' && DEVICE_KINDS.includes(one.kind));
}

/** The pod that is being fitted, and what its plugins share. */
export interface CycleState {
  /** Its spec is not read, since `spec` may be an edit of it. */
  readonly pod: Pod;
  readonly spec: V1PodSpec;
  readonly model: ClusterModel;
  readonly view: ClusterView;
  readonly features: Features;
  /** The pods for which preemption keeps a place on a node, and which this pod does not outrank. */
  nominatedOn(node: Node): readonly Pod[];
  /** Whether the view may lack some objects of a kind. If so, the kind is listed as unchecked. */
  mayLack(kind: Kind, namespace?: string): boolean;
  readonly unchecked: Unchecked[];
}

/** Adds to `found` all that keeps the pod off one node. It runs for every node, so the work belongs in `preFilter`. */
export type Filter<Blocker> = (info: NodeInfo, found: Blocker[]) => void;

/** One of kube-scheduler's plugins. A `holder` or `other` pod with no `nodeName` is nominated for the node. */
export interface Plugin<OnNode, OnPod = never> {
  /** What keeps the pod off every node. */
  reject?(state: CycleState): readonly OnPod[];
  /** Gives a filter for each thing that there is to check for this pod, which may be none. */
  preFilter?(state: CycleState): Filter<OnNode> | Filter<OnNode>[] | undefined;
}

export function cycleStateOf(pod: Pod, spec: V1PodSpec, model: ClusterModel): CycleState {
  const { view } = model;
  const rivals = model.nominated.filter(
    ({ name, namespace, footprint }) =>
      footprint.priority >= (spec.priority ?? 0) && (name !== pod.name || namespace !== pod.namespace),
  );
  const nominations = groupBy(rivals, ({ unscheduled }) => unscheduled.nominatedNode);
  const unchecked: Unchecked[] = [];
  return {
    pod,
    spec,
    model,
    view,
    features: featuresOf(view),
    unchecked,
    nominatedOn: nominations.size === 0 ? () => NONE : ({ name }) => nominations.get(name) ?? NONE,
    mayLack(kind, namespace) {
      const gap = view.gap(kind);
      if (!gap || (namespace !== undefined && spares(gap, namespace))) return false;
      if (!unchecked.some((known) => known.what === 'kind' && known.kind === kind))
        unchecked.push({ what: 'kind', kind, gap });
      return true;
    },
  };
}
