// A node selector's entries and a node affinity's expressions, in one form.

import type { V1NodeSelectorTerm, V1PodSpec } from '@kubernetes/client-node';
import { labelValue } from '../api/selectors.ts';
import type { Node } from '../resources/node.ts';
import type { UnmatchedTerm } from '../scheduler/plugins/node-affinity.ts';
import { meetsNodeRequirement, requiredTerms } from '../scheduler/plugins/node-affinity.ts';
import type { NodeBlocker } from '../scheduler/plugins.ts';

export interface Requirement {
  readonly list: 'nodeSelector' | 'matchExpressions' | 'matchFields';
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

export type Label = readonly [key: string, value: string];

const TERM_LISTS = ['matchExpressions', 'matchFields'] as const;

function selectorEntry(key: string, value: string): Requirement {
  return { list: 'nodeSelector', key, operator: 'In', values: [value] };
}

export function termRequirements(term: V1NodeSelectorTerm | undefined): Requirement[] {
  return TERM_LISTS.flatMap((list) =>
    (term?.[list] ?? []).map(({ key, operator, values }) => ({ list, key, operator, values: values ?? [] })),
  );
}

/** The node selector, and the given terms. */
export function requirementsOf(spec: V1PodSpec, terms = requiredTerms(spec)): Requirement[] {
  const selector = Object.entries(spec.nodeSelector ?? {}).map(([key, value]) => selectorEntry(key, value));
  return [...selector, ...terms.flatMap(termRequirements)];
}

export function isSameRequirement(a: Requirement, b: Requirement): boolean {
  return a.list === b.list && a.key === b.key && a.operator === b.operator && a.values.join() === b.values.join();
}

export function distinct(requirements: readonly Requirement[]): Requirement[] {
  return requirements.filter(
    (one, index) => requirements.findIndex((other) => isSameRequirement(one, other)) === index,
  );
}

export function valueOn(node: Node, { list, key }: Requirement): string | undefined {
  return list === 'matchFields' ? node.name : labelValue(node.labels, key);
}

export function meets(node: Node, { list, key, operator, values }: Requirement): boolean {
  const labels = list === 'matchFields' ? { [key]: node.name } : node.labels;
  return meetsNodeRequirement({ key, operator, values: values as string[] }, labels);
}

/** Terms are alternatives, so only the one that comes closest matters. An empty term can never be met. */
export function closestTerm(terms: readonly UnmatchedTerm[]): UnmatchedTerm | undefined {
  let closest: UnmatchedTerm | undefined;
  for (const term of terms) {
    const { length } = term.requirements;
    if (length > 0 && length < (closest?.requirements.length ?? Number.POSITIVE_INFINITY)) closest = term;
  }
  return closest;
}

/** The least that a node lacks. */
export function unmetBy(blocker: Extract<NodeBlocker, { code: 'NodeAffinity' | 'VolumeNodeAffinity' }>): Requirement[] {
  const labels = blocker.code === 'NodeAffinity' ? blocker.labels : [];
  return distinct([
    ...labels.map(({ key, wanted }) => selectorEntry(key, wanted)),
    ...(closestTerm(blocker.terms)?.requirements ?? []).map(({ list, requirement: { key, operator, values } }) => ({
      list,
      key,
      operator,
      values: values ?? [],
    })),
  ]);
}

/** The one node that a pod's affinity names, as a DaemonSet's does. */
export function pinnedNode(spec: V1PodSpec): string | undefined {
  const names = requiredTerms(spec).map(
    ({ matchFields }) => matchFields?.find(({ operator, values }) => operator === 'In' && values?.length === 1)?.values,
  );
  return new Set(names.map((values) => values?.[0])).size === 1 ? names[0]?.[0] : undefined;
}

export function labelsToMeet(requirements: readonly Requirement[]): Label[] {
  return requirements.flatMap(({ list, key, operator, values: [value] }): Label[] =>
    list !== 'matchFields' && operator === 'In' && value !== undefined ? [[key, value]] : [],
  );
}
