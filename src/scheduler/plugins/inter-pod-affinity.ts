import type { V1LabelSelector, V1PodAffinityTerm } from '@kubernetes/client-node';
import { memoized } from '../../api/memoized.ts';
import { isEmptySelector, labelValue, matchesSelector, withLabelKeys } from '../../api/selectors.ts';
import type { Node } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import type { CycleState, Filter, Plugin } from '../cycle-state.ts';
import type { PodsOnNode } from '../model.ts';
import { NONE, type NodeInfo, searchFor } from '../node-info.ts';

const MANY_NODES = 100;

/** A required term, and the node's value of its topology key. */
interface TermOnNode<Domain> {
  /** Its position in requiredDuringSchedulingIgnoredDuringExecution. */
  readonly index: number;
  readonly term: V1PodAffinityTerm;
  readonly domain: Domain;
}

/** The term is `other`'s. */
type Repulsion = { readonly code: 'ExistingPodAntiAffinity'; readonly other: Pod } & TermOnNode<string>;

type Blocker =
  /** `matching` counts the pods, anywhere, that match all of the pod's terms. `awaited` does, but is only nominated here. */
  | ({ readonly code: 'PodAffinity'; readonly matching: number; readonly awaited?: Pod } & TermOnNode<
      string | undefined
    >)
  | ({ readonly code: 'PodAntiAffinity'; readonly other: Pod } & TermOnNode<string>)
  | Repulsion;

/** Which pods one of the pod's own terms selects. */
interface Selection {
  readonly selector: V1LabelSelector | undefined;
  isInScope(pod: Pod): boolean;
  selects(pod: Pod): boolean;
}

/** `home` is the namespace of the pod whose term it is. */
function covers({ view, mayLack }: CycleState, term: V1PodAffinityTerm, home: string, namespace: string): boolean {
  const { namespaces, namespaceSelector } = term;
  if (!namespaces?.length && !namespaceSelector) return namespace === home;
  if (namespaces?.includes(namespace) || isEmptySelector(namespaceSelector)) return true;
  if (!namespaceSelector) return false;
  const labels = view.get('Namespace', namespace)?.labels;
  if (!labels && mayLack('Namespace')) return false;
  return matchesSelector(namespaceSelector, labels ?? {});
}

/**
 * From 1.34 the scheduler also tries the namespace selector of the pod that it is placing against no labels at all.
 * So one made only of NotIn and DoesNotExist leaves no namespace out.
 */
function coversAll({ features }: CycleState, { namespaceSelector }: V1PodAffinityTerm): boolean {
  return features.emptyLabelsCoverNamespaces
    ? matchesSelector(namespaceSelector, {})
    : isEmptySelector(namespaceSelector);
}

function selectionOf(state: CycleState, term: V1PodAffinityTerm): Selection {
  const { labels, namespace: home } = state.pod;
  const selector = withLabelKeys(term.labelSelector, labels, term.matchLabelKeys, term.mismatchLabelKeys);
  const everywhere = coversAll(state, term);
  const isInScope = (pod: Pod): boolean => everywhere || covers(state, term, home, pod.namespace);
  return { selector, isInScope, selects: (pod) => isInScope(pod) && matchesSelector(selector, pod.labels) };
}

/** Whether a pod that the term selects could be hidden from the view. */
function mayMissPods(state: CycleState, term: V1PodAffinityTerm): boolean {
  const { pod, mayLack } = state;
  const { namespaces, namespaceSelector } = term;
  if (namespaceSelector) return mayLack('Pod') || (!coversAll(state, term) && mayLack('Namespace'));
  return (namespaces?.length ? namespaces : [pod.namespace]).some((namespace) => mayLack('Pod', namespace));
}

function affinityFilter(state: CycleState, terms: readonly V1PodAffinityTerm[]): Filter<Blocker> {
  const { pod, model, nominatedOn } = state;
  const selections = terms.map((term) => selectionOf(state, term));
  // One and the same pod must match every term.
  const isWanted = (other: Pod): boolean => selections.every(({ selects }) => selects(other));
  const searches = terms.map((term, index) => ({ term, index, domains: new Set<string>() }));
  let matching = 0;
  for (const { info, pods } of model.podsMatching(selections[0]?.selector)) {
    const wanted = pods.filter(isWanted).length;
    matching += wanted;
    for (const { term, domains } of wanted > 0 ? searches : NONE) {
      const domain = info.label(term.topologyKey);
      if (domain !== undefined) domains.add(domain);
    }
  }
  const isFirstOfGroup = searches.every(({ domains }) => domains.size === 0) && isWanted(pod);
  const anyDomain = isFirstOfGroup || terms.every((term) => mayMissPods(state, term));

  return (info, found) => {
    for (const { term, index, domains } of searches) {
      const domain = info.label(term.topologyKey);
      if (domain !== undefined && (anyDomain || domains.has(domain))) continue;
      const awaited = domain === undefined ? undefined : nominatedOn(info.node).find(isWanted);
      found.push({ code: 'PodAffinity', index, term, domain, matching, awaited });
    }
  };
}

/** The first pod in scope in each domain. */
function occupantsIn(
  matches: readonly PodsOnNode[],
  key: string,
  isInScope: Selection['isInScope'],
): Map<string | undefined, Pod> {
  const occupants = new Map<string | undefined, Pod>();
  for (const { info, pods } of matches) {
    const other = occupants.has(info.label(key)) ? undefined : pods.find(isInScope);
    if (other) occupants.set(info.label(key), other);
  }
  return occupants;
}

/** Worth making once a fit has asked about many nodes. */
const byNode = memoized((matches: readonly PodsOnNode[]) => {
  const index = new Map<NodeInfo, readonly Pod[]>();
  for (const { info, pods } of matches) index.set(info, pods);
  return index;
});

function antiAffinityFilter(state: CycleState, term: V1PodAffinityTerm, index: number): Filter<Blocker> | undefined {
  const { selector, isInScope, selects } = selectionOf(state, term);
  const { model } = state;
  // To find every domain's occupant would take far longer than the trial of a fix, which asks about one node.
  const realMatches = model.real.podsMatching(selector);
  const census =
    realMatches.length > MANY_NODES
      ? model.census(`label ${term.topologyKey}`, (info) => info.label(term.topologyKey))
      : undefined;
  if (!census && model.podsMatching(selector).length + model.nominated.length === 0) return undefined;
  let occupants: Map<string | undefined, Pod> | undefined;
  const occupantOf = (domain: string): Pod | undefined => {
    occupants ??= occupantsIn(model.podsMatching(selector), term.topologyKey, isInScope);
    return occupants.get(domain);
  };
  const search = searchFor(selector ?? {});
  const isEachAlone = census?.domains === model.nodeCount;
  let asked = 0;
  const occupantNear = (info: NodeInfo, domain: string): Pod | undefined => {
    const known = isEachAlone && ++asked > MANY_NODES ? byNode(realMatches).get(info) : undefined;
    const nodes = known ? 1 : census?.nodesIn(domain);
    if (nodes === 0) return undefined;
    return nodes === 1 ? (known ?? search(info))?.find(isInScope) : occupantOf(domain);
  };
  return (info, found) => {
    const domain = info.label(term.topologyKey);
    if (domain === undefined) return;
    const occupant = occupantNear(info, domain);
    const other = occupant ?? state.nominatedOn(info.node).find(selects);
    if (other) found.push({ code: 'PodAntiAffinity', index, term, domain, other });
  };
}

function existingAntiAffinityFilter(state: CycleState, hasOwnTerms: boolean): Filter<Blocker> | undefined {
  const { pod, model, nominatedOn } = state;
  const selectsLabels = (term: V1PodAffinityTerm): boolean => matchesSelector(term.labelSelector, pod.labels);
  const repulsionsFrom = (pods: readonly Pod[], node: Node): readonly Repulsion[] => {
    const repulsions: Repulsion[] = [];
    for (const other of pods) {
      other.footprint.antiAffinity.forEach((term, index) => {
        if (!selectsLabels(term) || !covers(state, term, other.namespace, pod.namespace)) return;
        const domain = labelValue(node.labels, term.topologyKey);
        if (domain !== undefined) repulsions.push({ code: 'ExistingPodAntiAffinity', index, term, domain, other });
      });
    }
    return repulsions;
  };

  const byKey = new Map<string, Map<string | undefined, Repulsion>>();
  for (const { pods, info } of model.podsShunning(pod.labels)) {
    for (const repulsion of repulsionsFrom(pods, info.node)) {
      const { topologyKey } = repulsion.term;
      byKey.set(topologyKey, (byKey.get(topologyKey) ?? new Map()).set(repulsion.domain, repulsion));
    }
  }
  // With nothing else to check the scheduler skips this plugin, and so never sees a nominated pod's terms.
  if (byKey.size === 0 && (!hasOwnTerms || model.nominated.length === 0)) return undefined;

  return ({ node }, found) => {
    const before = found.length;
    for (const [key, domains] of byKey) {
      const repulsion = domains.get(labelValue(node.labels, key));
      if (repulsion) found.push(repulsion);
    }
    const nominees = found.length === before ? nominatedOn(node) : NONE;
    if (nominees.length > 0) found.push(...repulsionsFrom(nominees, node));
  };
}

export const InterPodAffinity: Plugin<Blocker> = {
  preFilter(state) {
    const { podAffinity, podAntiAffinity } = state.spec.affinity ?? {};
    const near = podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
    const apart = podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
    return [
      near.length > 0 ? affinityFilter(state, near) : undefined,
      ...apart.map((term, index) => antiAffinityFilter(state, term, index)),
      existingAntiAffinityFilter(state, near.length + apart.length > 0),
    ].filter((filter) => filter !== undefined);
  },
};
