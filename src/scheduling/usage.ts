import type { Pod } from '../cluster/pod.ts';
import type { Amounts } from '../cluster/quantity.ts';
import type { ClusterView } from '../cluster/view.ts';
import { NONE } from './subject.ts';

/** What some pods hold of a node, with the few that a filter must look at one by one. */
export interface Usage {
  readonly requested: Amounts;
  readonly pods: number;
  readonly withHostPorts: readonly Pod[];
  readonly withVolumes: readonly Pod[];
  readonly withAntiAffinity: readonly Pod[];
}

const usages = new WeakMap<readonly Pod[], Usage>();

function measure(pods: readonly Pod[]): Usage {
  const requested: Record<string, number> = {};
  for (const { footprint } of pods) {
    for (const resource in footprint.requests) {
      requested[resource] = (requested[resource] ?? 0) + (footprint.requests[resource] ?? 0);
    }
  }
  const having = (list: 'hostPorts' | 'volumes' | 'antiAffinity'): readonly Pod[] => {
    const found = pods.filter(({ footprint }) => footprint[list].length > 0);
    // A filtered array keeps spare room, and there are three of these for every node.
    return found.length > 0 ? found.slice() : NONE;
  };
  return {
    requested,
    pods: pods.length,
    withHostPorts: having('hostPorts'),
    withVolumes: having('volumes'),
    withAntiAffinity: having('antiAffinity'),
  };
}

/** Measured once for each array, which must never change. */
export function usageOf(pods: readonly Pod[]): Usage {
  let usage = usages.get(pods);
  if (!usage) {
    usage = measure(pods);
    usages.set(pods, usage);
  }
  return usage;
}

/** The sum of the requests of a node's pods. */
export function requestedOn(view: ClusterView, nodeName: string): Amounts {
  return usageOf(view.podsOn(nodeName)).requested;
}
