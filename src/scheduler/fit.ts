// kube-scheduler stops at the first filter that a node fails. Here all of them run.
import type { V1PodSpec } from '@kubernetes/client-node';
import { DEFAULT_SCHEDULER } from '../api/well-known.ts';
import type { UnscheduledPod } from '../resources/pod.ts';
import { type CycleState, cycleStateOf, type Plugin, type Unchecked } from './cycle-state.ts';
import type { ClusterModel } from './model.ts';
import type { NodeInfo } from './node-info.ts';
import { type Spread, spreadsOf } from './plugins/pod-topology-spread.ts';
import { type NodeBlocker, PLUGINS, type PodBlocker } from './plugins.ts';

export interface PreparedFit {
  /** The pod's own. While there is one, no node takes the pod, whatever `blockersOn` says. */
  readonly blockers: readonly PodBlocker[];
  readonly unchecked: readonly Unchecked[];
  /** Every spread constraint, met or not, in the order of the spec. */
  spreads(): readonly Spread[];
  /** In the order of the plugins. They are added to `found`, if that is given. */
  blockersOn(info: NodeInfo, found?: NodeBlocker[]): readonly NodeBlocker[];
}

function noteUnmodelled({ spec, mayLack, unchecked }: CycleState): void {
  mayLack('Node');
  mayLack('Pod');
  const { schedulerName } = spec;
  if (schedulerName && schedulerName !== DEFAULT_SCHEDULER) unchecked.push({ what: 'profile', schedulerName });
}

/** `spec` stands in for the pod's own, to try an edit. */
export function prepareFit(
  pod: UnscheduledPod,
  model: ClusterModel,
  spec: V1PodSpec = pod.unscheduled.spec,
): PreparedFit {
  const state = cycleStateOf(pod, spec, model);
  const plugins = PLUGINS as readonly Plugin<NodeBlocker, PodBlocker>[];
  noteUnmodelled(state);
  const blockers = plugins.flatMap((plugin) => plugin.reject?.(state) ?? []);
  if (model.nodeCount === 0 && !state.mayLack('Node')) blockers.push({ code: 'NoNodes' });
  const filters = plugins.flatMap((plugin) => plugin.preFilter?.(state) ?? []);
  let spreads: Spread[] | undefined;
  return {
    blockers,
    unchecked: state.unchecked,
    spreads() {
      spreads ??= spreadsOf(state);
      return spreads;
    },
    blockersOn(info, found = []) {
      for (const filter of filters) filter(info, found);
      return found;
    },
  };
}

export function fitsOn(nodeName: string, pod: UnscheduledPod, model: ClusterModel, spec?: V1PodSpec): boolean {
  const info = model.nodeInfo(nodeName);
  const prepared = prepareFit(pod, model, spec);
  return info !== undefined && prepared.blockers.length === 0 && prepared.blockersOn(info).length === 0;
}
