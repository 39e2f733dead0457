import type { StoreChange } from '../cluster/store.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Pod, UnscheduledPod } from '../resources/pod.ts';
import { ClusterModel } from './model.ts';
import { NodeInfo, positionIn } from './node-info.ts';
import { Surveys } from './surveys.ts';

/** A survey holds on to the nodes as they were, and so to pods that have gone since. */
const CHANGES_PER_SURVEY = 1000;

function takesRoom(pod: Pod | undefined): boolean {
  return pod !== undefined && (pod.nodeName ?? pod.unscheduled?.nominatedNode) !== undefined;
}

/** Whether a change can alter where some other pod fits. */
export function affectsFit(change: StoreChange): boolean {
  if (change.kind === 'Pod') return takesRoom(change.before) || takesRoom(change.after);
  return !['Event', 'ConfigMap', 'Lease'].includes(change.kind);
}

/** What is derived from a model may also rest on the autoscaler's events, and on which pods wait. */
function affectsDerived({ kind, before, after }: StoreChange): boolean {
  return kind === 'Pod' ? !before || !after : kind === 'Event';
}

/** Keeps a model in step with a view. Only a node that has changed is summed again. */
export class ModelCache {
  readonly #view: ClusterView;
  /** By name. Those that have changed are taken out, until a model needs them. */
  readonly #nodes: NodeInfo[] = [];
  readonly #changed: Set<string>;
  #nominated: readonly UnscheduledPod[] | undefined;
  #model: ClusterModel | undefined;
  #surveys = new Surveys();
  #changes = 0;
  #isDerivedStale = false;

  constructor(view: ClusterView) {
    this.#view = view;
    this.#changed = new Set(Array.from(view.list('Node'), ({ name }) => name).sort());
  }

  observe(change: StoreChange): void {
    if (change.kind === 'ConfigMap') this.invalidate();
    this.#isDerivedStale ||= affectsDerived(change);
    if (!affectsFit(change)) return;
    this.#model = undefined;
    if (++this.#changes % CHANGES_PER_SURVEY === 0) this.#surveys = new Surveys();
    if (change.kind === 'Node') this.#takeOut((change.before ?? change.after)?.name);
    if (change.kind !== 'Pod') return;
    for (const pod of [change.before, change.after]) {
      this.#takeOut(pod?.nodeName);
      if (pod?.unscheduled?.nominatedNode) this.#nominated = undefined;
    }
  }

  /** For a change in what is known of node groups, or in the time. Their picture never outlasts a model. */
  invalidate(): void {
    this.#model = undefined;
  }

  /** Does ahead of time, a node at each step, what `current` and the first fit would do at one go. */
  *warmUp(): Iterable<void> {
    for (const name of this.#changed) {
      this.#putBack(name)?.labelIndex();
      yield;
    }
  }

  current(): ClusterModel {
    for (const name of this.#changed) this.#putBack(name);
    this.#nominated ??= [...this.#view.unscheduledPods()].filter(takesRoom);
    if (this.#isDerivedStale) this.#model?.forgetDerived();
    this.#isDerivedStale = false;
    this.#model ??= new ClusterModel(this.#view, [...this.#nodes], this.#nominated, this.#surveys);
    return this.#model;
  }

  #takeOut(name: string | undefined): void {
    if (name === undefined) return;
    const position = positionIn(this.#nodes, name);
    if (this.#nodes[position]?.node.name === name) this.#nodes.splice(position, 1);
    if (this.#view.get('Node', name)) this.#changed.add(name);
    else this.#changed.delete(name);
  }

  #putBack(name: string): NodeInfo | undefined {
    const node = this.#view.get('Node', name);
    const info = node && new NodeInfo(node, this.#view.podsOn(name));
    if (info) this.#nodes.splice(positionIn(this.#nodes, name), 0, info);
    this.#changed.delete(name);
    return info;
  }
}

/** For a view that no longer changes. */
export function modelOf(view: ClusterView): ClusterModel {
  return new ModelCache(view).current();
}
