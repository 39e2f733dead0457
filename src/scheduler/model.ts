import type { V1LabelSelector, V1PodAffinityTerm } from '@kubernetes/client-node';
import { type Labels, matchesSelector } from '../api/selectors.ts';
import type { ClusterView } from '../cluster/view.ts';
import type { Node } from '../resources/node.ts';
import type { Pod, UnscheduledPod } from '../resources/pod.ts';
import { NONE, NodeInfo, positionIn, searchFor } from './node-info.ts';
import type { Answer, Difference, Mend, Surveys } from './surveys.ts';

export interface PodsOnNode {
  readonly info: NodeInfo;
  readonly pods: readonly Pod[];
}

/** A pod that a fork has put on a node or taken off it. */
export interface Move {
  readonly pod: Pod;
  readonly node: Node;
  readonly arrives: boolean;
  readonly from: ClusterModel;
}

interface Census {
  readonly domains: number;
  nodesIn(domain: string): number;
}

/** Stands for a selector that a pod can match whatever the values of its labels. */
const ANY_VALUE = undefined;

/** The label values that a term's selector names. */
export function valuesNamedBy({ labelSelector }: V1PodAffinityTerm): (string | typeof ANY_VALUE)[] {
  const { matchLabels = {}, matchExpressions = [] } = labelSelector ?? {};
  const named = [...Object.values(matchLabels), ...matchExpressions.flatMap(({ values = [] }) => values)];
  const needsOne = Object.keys(matchLabels).length > 0 || matchExpressions.some(({ operator }) => operator === 'In');
  return needsOne ? named : [...named, ANY_VALUE];
}

function addTo<T>(counts: Map<T, number>, value: T, step: number): void {
  const count = (counts.get(value) ?? 0) + step;
  if (count === 0) counts.delete(value);
  else counts.set(value, count);
}

function foundOn(nodes: readonly NodeInfo[], read: (info: NodeInfo) => readonly Pod[] | undefined): PodsOnNode[] {
  const found: PodsOnNode[] = [];
  for (const info of nodes) {
    const pods = read(info);
    if (pods) found.push({ info, pods });
  }
  return found;
}

// Every list of nodes is in the order of their names.

function namedIn(nodes: readonly NodeInfo[], name: string): NodeInfo | undefined {
  const info = nodes[positionIn(nodes, name)];
  return info?.node.name === name ? info : undefined;
}

function patched(nodes: readonly NodeInfo[], { lost, gained }: Difference): NodeInfo[] {
  const gone = new Set(lost);
  // Two runs that are each in order are merged in one pass.
  return [...nodes.filter((info) => !gone.has(info)), ...gained].sort((a, b) => (a.node.name < b.node.name ? -1 : 1));
}

function replaced(nodes: readonly NodeInfo[], name: string, info: NodeInfo | undefined): NodeInfo[] {
  const position = positionIn(nodes, name);
  return nodes.toSpliced(position, Number(nodes[position]?.node.name === name), ...(info ? [info] : []));
}

/**
 * The cluster as the scheduler sees it at one moment. It never changes: each `with` gives a fork, which shares every
 * node that it leaves alone, and all that has been worked out about those.
 */
export class ClusterModel {
  /** For every kind but nodes and bound pods, which a fork may have changed. */
  readonly view: ClusterView;
  /** The pods for which preemption keeps a place. */
  readonly nominated: readonly UnscheduledPod[];
  readonly #surveys: Surveys;
  /** A fork's are put together only if they are asked for, since a trial forks for each pod that it places. */
  #nodes: readonly NodeInfo[] | undefined;
  #root: ClusterModel = this;
  /** From the root. A trial forks hundreds of times, and must not compare every node each time. */
  #difference: Difference = { lost: NONE, gained: NONE };
  /** A fork's own answers to surveys. A trial asks the same at each step, so the next fork mends them for one node. */
  readonly #answers = new Map<string, Answer>();
  #parent: (Difference & { readonly answers: ReadonlyMap<string, Answer> }) | undefined;
  #lastMove: Move | undefined;
  readonly #derived = new Map<string, unknown>();

  constructor(
    view: ClusterView,
    nodes: readonly NodeInfo[] | undefined,
    nominated: readonly UnscheduledPod[],
    surveys: Surveys,
  ) {
    this.view = view;
    this.#nodes = nodes;
    this.nominated = nominated;
    this.#surveys = surveys;
  }

  /** By name. */
  get nodes(): readonly NodeInfo[] {
    this.#nodes ??= patched(this.#root.nodes, this.#difference);
    return this.#nodes;
  }

  /** The model from which this one was forked, or itself. */
  get real(): ClusterModel {
    return this.#root;
  }

  get nodeCount(): number {
    return this.#root.nodes.length + this.#difference.gained.length - this.#difference.lost.length;
  }

  /** For what pods hold that no node's sums show. Each move leads back to the one before it. */
  get lastMove(): Move | undefined {
    return this.#lastMove;
  }

  nodeInfo(name: string): NodeInfo | undefined {
    const { lost, gained } = this.#difference;
    return namedIn(gained, name) ?? (namedIn(lost, name) ? undefined : namedIn(this.#root.nodes, name));
  }

  /** Adds the node, or replaces its namesake. By default it keeps that one's pods. */
  withNode(node: Node, pods = this.nodeInfo(node.name)?.pods ?? NONE): ClusterModel {
    return this.#fork(node.name, new NodeInfo(node, pods));
  }

  withoutNode(name: string): ClusterModel {
    return this.#fork(name, undefined);
  }

  /** A pod that is placed gives up the place that was kept for it. */
  withPod(pod: Pod, nodeName: string): ClusterModel {
    const info = this.nodeInfo(nodeName);
    return info ? this.#fork(nodeName, info.withPod(pod), { pod, node: info.node, arrives: true }) : this;
  }

  withoutPod(pod: Pod, nodeName = pod.nodeName ?? ''): ClusterModel {
    const info = this.nodeInfo(nodeName);
    const rest = info?.pods.filter((other) => other !== pod) ?? NONE;
    return info ? this.#fork(nodeName, new NodeInfo(info.node, rest), { pod, node: info.node, arrives: false }) : this;
  }

  /** Works something out from the view, once for this model and its forks. */
  derive<T>(key: string, compute: () => T): T {
    const derived = this.#root.#derived;
    if (!derived.has(key)) derived.set(key, compute());
    return derived.get(key) as T;
  }

  /** For a change in the view that leaves every node as it was. */
  forgetDerived(): void {
    this.#root.#derived.clear();
  }

  /** How often `read` gives each value, over all nodes. The key stands for all that it reads beside the node. */
  tally<T>(key: string, read: (info: NodeInfo) => readonly T[]): ReadonlyMap<T, number> {
    return this.#survey<Map<T, number>>(key, (known, lost, gained) => {
      const changes = new Map<T, number>();
      for (const info of gained) for (const value of read(info)) addTo(changes, value, 1);
      for (const info of lost) for (const value of read(info)) addTo(changes, value, -1);
      if (!known || changes.size === 0) return known ?? changes;
      const counts = new Map(known);
      for (const [value, change] of changes) addTo(counts, value, change);
      return counts;
    });
  }

  /** A tally of the nodes by domain. It is not copied for a fork, since there may be a domain for each node. */
  census(key: string, domainOf: (info: NodeInfo) => string | undefined): Census {
    const real = this.#root.tally(key, (info) => [domainOf(info)]);
    const changes = new Map<string | undefined, number>();
    for (const info of this.#difference.gained) addTo(changes, domainOf(info), 1);
    for (const info of this.#difference.lost) addTo(changes, domainOf(info), -1);
    const nodesIn = (domain: string): number => (real.get(domain) ?? 0) + (changes.get(domain) ?? 0);
    let domains = real.size - Number(real.has(undefined));
    for (const domain of changes.keys())
      if (domain !== undefined) domains += Number(nodesIn(domain) > 0) - Number(real.has(domain));
    return { domains, nodesIn };
  }

  /** In every namespace. An absent selector picks none. */
  podsMatching(selector: V1LabelSelector | undefined): readonly PodsOnNode[] {
    if (!selector) return NONE;
    const search = searchFor(selector);
    return this.#find(`pods ${JSON.stringify(selector)}`, search);
  }

  /** The label values that the anti-affinity of some pod on a node names. */
  shunnedValues(): ReadonlyMap<string | typeof ANY_VALUE, number> {
    return this.tally('shunned values', ({ withAntiAffinity }) =>
      withAntiAffinity.flatMap(({ footprint }) => footprint.antiAffinity.flatMap(valuesNamedBy)),
    );
  }

  /** The pods that have an anti-affinity to these labels, in whichever namespace. */
  podsShunning(labels: Labels): readonly PodsOnNode[] {
    const selects = (term: V1PodAffinityTerm): boolean => matchesSelector(term.labelSelector, labels);
    const shuns = ({ footprint }: Pod): boolean => footprint.antiAffinity.some(selects);
    const read = ({ withAntiAffinity: pods }: NodeInfo): Pod[] | undefined =>
      pods.some(shuns) ? pods.filter(shuns) : undefined;
    const shunned = this.#root.shunnedValues();
    const isNamed = shunned.has(ANY_VALUE) || Object.values(labels).some((value) => shunned.has(value));
    // If no real pod has such a term, only those of a trial are left.
    return this.#find(`shunning ${JSON.stringify(labels)}`, read, isNamed ? undefined : NONE);
  }

  /** `real` is the answer for the real nodes, where that is known without a look at them. */
  #survey<T extends Answer>(key: string, mend: Mend<T>, real?: T): T {
    const parent = this.#parent;
    if (!parent) return real ?? this.#surveys.answer(key, this.nodes, this.#difference, mend);
    const afresh = (): T =>
      real
        ? mend(real, this.#difference.lost, this.#difference.gained)
        : this.#surveys.answer(key, this.#root.nodes, this.#difference, mend);
    const answer =
      (this.#answers.get(key) as T | undefined) ??
      (parent.answers.has(key) ? mend(parent.answers.get(key) as T, parent.lost, parent.gained) : afresh());
    this.#answers.set(key, answer);
    return answer;
  }

  #find(
    key: string,
    read: (info: NodeInfo) => readonly Pod[] | undefined,
    real?: readonly PodsOnNode[],
  ): readonly PodsOnNode[] {
    const mend: Mend<readonly PodsOnNode[]> = (known = NONE, lost, gained) => {
      const gone = new Set(lost);
      return (gone.size > 0 ? known.filter(({ info }) => !gone.has(info)) : known).concat(foundOn(gained, read));
    };
    return this.#survey(key, mend, real);
  }

  #fork(name: string, info: NodeInfo | undefined, move?: Omit<Move, 'from'>): ClusterModel {
    const [old, { lost, gained }] = [this.nodeInfo(name), this.#difference];
    const nominated = this.nominated.filter((pod) => !move?.arrives || pod !== move.pod);
    const fork = new ClusterModel(this.view, undefined, nominated, this.#surveys);
    fork.#root = this.#root;
    fork.#lastMove = move ? { ...move, from: this } : this.#lastMove;
    fork.#parent = { answers: this.#answers, lost: old ? [old] : NONE, gained: info ? [info] : NONE };
    fork.#difference = {
      lost: old && !gained.includes(old) ? replaced(lost, name, old) : lost,
      gained: replaced(gained, name, info),
    };
    return fork;
  }
}
