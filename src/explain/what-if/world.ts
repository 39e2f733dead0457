// The cluster as it would be while the manifests are applied, step by step. It holds its changes and writes none.

import { groupBy } from '../../api/group-by.ts';
import { overlay } from '../../cluster/overlay.ts';
import { ClusterStore } from '../../cluster/store.ts';
import type { ClusterView } from '../../cluster/view.ts';
import type { Kind, RecordOf } from '../../resources/kinds.ts';
import type { Pod, UnscheduledPod } from '../../resources/pod.ts';
import { usesDevices } from '../../scheduler/devices/pod-claims.ts';
import type { ClusterModel } from '../../scheduler/model.ts';
import { modelOf } from '../../scheduler/model-cache.ts';

export class World {
  readonly view: ClusterView;
  /** For the workloads, and for what admission reads. */
  readonly background: ClusterView;
  /** With the pods that are replaced still on their nodes. */
  readonly before: ClusterModel;
  model: ClusterModel;
  readonly #applied = new ClusterStore();
  readonly #arrivals = new WeakSet<Pod>();
  #waiting: readonly UnscheduledPod[];

  /** `replaced` are the pods that make way. */
  constructor(view: ClusterView, background: ClusterView, replaced: readonly Pod[]) {
    const gone = new Set(replaced);
    this.#waiting = [...view.unscheduledPods()].filter((pod) => !gone.has(pod));
    this.view = this.#over(view);
    this.background = background === view ? this.view : this.#over(background);
    this.before = modelOf(this.view);
    this.model = this.before;
    // A move costs memory for every node, and only a device needs one to be freed.
    const mayHoldDevices = view.count('ResourceClaim') > 0;
    for (const [name = '', pods] of groupBy(replaced, ({ nodeName }) => nodeName)) {
      const info = this.model.nodeInfo(name);
      if (!info) continue;
      this.model = mayHoldDevices
        ? pods.reduce((model, pod) => model.withoutPod(pod), this.model)
        : this.model.withNode(
            info.node,
            info.pods.filter((pod) => !gone.has(pod)),
          );
    }
  }

  apply<K extends Kind>(kind: K, record: RecordOf<K>): void {
    this.#applied.put(kind, record);
    this.model.forgetDerived();
  }

  /** Whether the manifests make or change the object, so that no command should patch the cluster's. */
  isApplied(kind: Kind, name: string, namespace?: string): boolean {
    return this.#applied.get(kind, name, namespace) !== undefined;
  }

  isArrival(pod: Pod): boolean {
    return this.#arrivals.has(pod);
  }

  settle(pod: UnscheduledPod, nodeName: string, count = 1): void {
    const info = this.model.nodeInfo(nodeName);
    const takesDevices = usesDevices(pod, this.view);
    const arrival = { ...pod, nodeName, phase: 'Running', unscheduled: takesDevices ? pod.unscheduled : undefined };
    this.#arrivals.add(arrival);
    if (takesDevices) this.model = this.model.withPod(arrival, nodeName);
    else if (info) this.model = this.model.withNode(info.node, info.pods.concat(Array(count).fill(arrival)));
  }

  leaveWaiting(pods: readonly UnscheduledPod[]): void {
    this.#waiting = this.#waiting.concat(pods);
    this.model.forgetDerived();
  }

  #over(base: ClusterView): ClusterView {
    const applied = this.#applied;
    const list = <K extends Kind>(kind: K, namespace?: string): RecordOf<K>[] => [
      ...[...base.list(kind, namespace)].filter((one) => !applied.get(kind, one.name, one.namespace)),
      ...applied.list(kind, namespace),
    ];
    const podsIn = (namespace?: string): Pod[] =>
      [...this.model.nodes.flatMap(({ pods }) => pods), ...this.#waiting].filter(
        (pod) => namespace === undefined || pod.namespace === namespace,
      );
    return overlay(base, {
      get: (kind, name, namespace) => applied.get(kind, name, namespace) ?? base.get(kind, name, namespace),
      list: (kind, namespace) => (kind === 'Pod' ? (podsIn(namespace) as never) : list(kind, namespace)),
      count: (kind) => (applied.count(kind) > 0 ? list(kind).length : base.count(kind)),
      // The first model is made from this view.
      podsOn: (name) => this.model?.nodeInfo(name)?.pods ?? base.podsOn(name),
      unscheduledPods: () => this.#waiting,
    });
  }
}
