// The answer where no node matches.

import { requiredTerms } from '../../../scheduler/plugins/node-affinity.ts';
import { listed } from '../../../text/words.ts';
import type { Facts } from '../../context.ts';
import { type Injector, injectorOf } from '../../injection.ts';
import { blockersOf } from '../../misses.ts';
import type { Blocked, NodeFit } from '../../node-set.ts';
import {
  closestTerm,
  meets,
  pinnedNode,
  type Requirement,
  requirementsOf,
  termRequirements,
} from '../../requirements.ts';
import {
  expressionPhrase,
  insteadPhrase,
  numeral,
  requirementPhrase,
  rulePhrase,
  sentences,
  workloadPhrase,
} from '../../wording/phrases.ts';

/** Completes "it was added by". */
export function injectorPhrase(by: Injector): string {
  switch (by.type) {
    case 'runtime-class':
      return `RuntimeClass ${by.name}`;
    case 'namespace':
      return `the namespace's annotation ${by.annotation}`;
    case 'event':
      return `${by.source} (going by the pod's events)`;
    case 'label':
      return `whatever labelled the pod ${by.key}`;
    case 'unknown':
      return 'a mutating webhook or a scheduling gate controller';
  }
}

export function needPhrase(requirement: Requirement): string {
  return `The need for ${requirementPhrase(requirement)}`;
}

export function describeInjection(
  { lineage: { workload, madeFrom, template } }: Facts,
  by: Injector,
  subject: string,
): string {
  const added = `${by.type === 'unknown' ? 'most likely ' : ''}by ${injectorPhrase(by)}`;
  return workload && (madeFrom ?? template)
    ? `${subject} is not in the template of ${workloadPhrase(workload)}: it was added to the pod, ${added}.`
    : `${subject} was added to the pod ${added}.`;
}

function metByNone({ fit: { nodes } }: Facts, requirement: Requirement): string {
  const { list, key, operator } = requirement;
  const rule = `the pod's ${rulePhrase(requirement)}`;
  const only = nodes.size === 1 && `The only node, ${nodes.first.node.name},`;
  if (list !== 'matchFields' && (operator === 'DoesNotExist' || operator === 'NotIn')) {
    const label = operator === 'NotIn' ? expressionPhrase({ ...requirement, operator: 'In' }) : `the label ${key}`;
    return `${only || `Each of the ${numeral(nodes.size)} nodes`} has ${label}, which ${rule} forbids.`;
  }
  const nobody = only ? `${only} does not have` : `None of the ${numeral(nodes.size)} nodes has`;
  const instead = list === 'matchFields' || operator === 'Exists' ? '' : `; ${insteadPhrase(nodes, key)}`;
  return `${nobody} ${requirementPhrase(requirement)}, which ${rule} requires${instead}.`;
}

function notTogether({ pod, fit }: Facts, nearest: NodeFit): string {
  const { spec } = pod.unscheduled;
  const index = closestTerm(blockersOf(nearest, 'NodeAffinity')[0]?.terms ?? [])?.index;
  const terms = requiredTerms(spec).filter((term, position) =>
    index === undefined ? termRequirements(term).every((one) => meets(nearest.node, one)) : position === index,
  );
  const counts = requirementsOf(spec, terms.slice(0, 1)).map((requirement) => {
    const count = fit.nodes.whereNode((node) => meets(node, requirement)).size;
    return `${numeral(count)} ${count === 1 ? 'has' : 'have'} ${requirementPhrase(requirement)}`;
  });
  return `None of the ${numeral(fit.nodes.size)} nodes has all the labels that the pod requires at once: ${listed(counts, 4)}.`;
}

/** Mending the labels would not help on these nodes. */
function alsoShort({ fit }: Facts): string | undefined {
  const lacksOf = (miss: Blocked): string[] => blockersOf(miss, 'InsufficientResource').map(({ resource }) => resource);
  const tally = new Map<string, number>();
  for (const { first, size } of fit.nodes.split((miss) => lacksOf(miss).join()))
    for (const resource of lacksOf(first)) tally.set(resource, (tally.get(resource) ?? 0) + size);
  const [resource, count = 0] = [...tally].sort(([, a], [, b]) => b - a)[0] ?? [];
  if (count === 0) return undefined;
  if (fit.nodes.size === 1) return `It also has too little free ${resource}.`;
  return `${count === fit.nodes.size ? 'All' : numeral(count)} of them also ${count === 1 ? 'has' : 'have'} too little free ${resource}.`;
}

export function summarizeNoMatch(facts: Facts, nearest: NodeFit, unmet: readonly Requirement[]): string {
  const { pod, injections, context } = facts;
  const { spec } = pod.unscheduled;
  const pin = pinnedNode(spec);
  if (pin !== undefined && !context.view.get('Node', pin))
    return `The pod is pinned to the node ${pin}, and there is no node of that name.`;
  if (unmet.length === 0) return "The pod's node affinity has only empty terms, and an empty term matches no node.";

  const impossible = unmet.filter((requirement) => !context.model.nodes.some(({ node }) => meets(node, requirement)));
  const culprit = unmet.find((requirement) => injectorOf(requirement, injections));
  const by = culprit && injectorOf(culprit, injections);
  const isOnlyCulprit = impossible.length === 1 && impossible[0] === culprit;
  const hasOtherTerms = requiredTerms(spec).length > 1 && unmet.some(({ list }) => list !== 'nodeSelector');
  return sentences(
    ...impossible.slice(0, 2).map((one) => metByNone(facts, one)),
    impossible.length === 0 && notTogether(facts, nearest),
    hasOtherTerms && "The affinity's other terms fare no better.",
    alsoShort(facts),
    by && describeInjection(facts, by, isOnlyCulprit ? 'That requirement' : needPhrase(culprit)),
  );
}
