// Three ways to meet a requirement: correct it, drop it, or label the node.

import type { V1PodSpec } from '@kubernetes/client-node';
import { distance } from 'fastest-levenshtein';
import { REQUIRED } from '../../../api/schema/pod-spec.ts';
import type { Node } from '../../../resources/node.ts';
import { requiredTerms } from '../../../scheduler/plugins/node-affinity.ts';
import type { Facts } from '../../context.ts';
import { type Path, removeAt, replaceAt, setAt, stillAbsent } from '../../fixes/json-patch.ts';
import { patchNodeCommand } from '../../fixes/node-patch.ts';
import { mayRelabel, mayRelax } from '../../fixes/pools.ts';
import { isDeclared } from '../../fixes/prospects.ts';
import type { Aim, Options, Remedy } from '../../fixes/remedy.ts';
import { asMetBy, asNearlyMetBy, slipOf } from '../../fixes/slips.ts';
import { type Injector, injectorOf } from '../../injection.ts';
import type { NodeSet } from '../../node-set.ts';
import { isSameRequirement, meets, type Requirement, termRequirements } from '../../requirements.ts';
import { expressionPhrase, labelPhrase, nodePhrase, rulePhrase } from '../../wording/phrases.ts';
import { injectorPhrase } from './summary.ts';

const NODE_AFFINITY = ['affinity', 'nodeAffinity', REQUIRED];
/** Labels that state a fact about the machine, which relabelling would not change. */
const FACTUAL_LABEL =
  /(^|[./])(kubernetes|k8s)\.io\/|^karpenter\.|\.(com|aws)\/|arch|(^|[^a-z])os($|[^a-z])|zone|region|gpu/i;
/** More than the edit distance between any two label values. */
const UNLIKE = 64;

/** Of the nodes with the fewest blockers, first the one whose values are spelt most like the wanted ones. */
function nearestBySpelling(candidates: NodeSet, unmet: readonly Requirement[]): NodeSet {
  const peers = candidates.where(({ blockers }) => blockers.length === candidates.first.blockers.length);
  return peers.rankedBy((node) =>
    unmet.reduce((sum, requirement) => {
      const meant = asMetBy(node, requirement);
      return sum + (meant ? distance(requirement.values[0] ?? '', meant.values[0] ?? '') : UNLIKE);
    }, 0),
  );
}

/** The nodes that a slip was meant for come first, even if they are full or closed where others are not. */
export function bySpelling(candidates: NodeSet, unmet: readonly Requirement[]): NodeSet {
  const isMeant = (node: Node): boolean => unmet.every((one) => meets(node, one) || asNearlyMetBy(node, one));
  const exists = (one: Requirement): boolean => candidates.someNode((node) => meets(node, one));
  const nearest = nearestBySpelling(candidates, unmet);
  if (isMeant(nearest.first.node) || unmet.every(exists)) return nearest;
  const meant = candidates
    .where(({ blockers }) => blockers.length !== nearest.first.blockers.length)
    .whereNode(isMeant);
  return meant.size > 0 ? nearestBySpelling(meant, unmet) : nearest;
}

/** Last first, so that removing one leaves the other paths true. */
function placesOf(spec: V1PodSpec, requirement: Requirement): Path[] {
  if (requirement.list === 'nodeSelector')
    return spec.nodeSelector?.[requirement.key] === requirement.values[0] ? [['nodeSelector', requirement.key]] : [];
  const places = requiredTerms(spec).flatMap((term, termIndex) =>
    termRequirements(term)
      .filter(({ list }) => list === requirement.list)
      .flatMap((other, index) =>
        isSameRequirement(requirement, other)
          ? [[...NODE_AFFINITY, 'nodeSelectorTerms', termIndex, requirement.list, index]]
          : [],
      ),
  );
  return places.reverse();
}

function provisosFor({ key }: Requirement): string[] {
  return /\/(arch|os)$/.test(key) ? ["its images are built for the node's platform"] : [];
}

export function correct(from: Requirement, to: Requirement, aim: Aim): Remedy {
  const { key, operator, values } = to;
  return {
    type: 'correct-requirement',
    aim,
    subject: from,
    text: `change the ${rulePhrase(from)} from ${expressionPhrase(from)} to ${expressionPhrase(to)}`,
    provisos: provisosFor(from),
    patchSpec: (spec) =>
      placesOf(spec, from).flatMap((place) => {
        if (from.list !== 'nodeSelector') return [replaceAt(place, { key, operator, values })];
        return [...(key === from.key ? [] : removeAt(spec, place)), setAt(spec, ['nodeSelector', key], values[0])];
      }),
  };
}

function drop(requirement: Requirement, injector: Injector | undefined): Remedy {
  const expression = expressionPhrase(requirement);
  const source = injector && (injector.type === 'unknown' ? 'the webhook' : injectorPhrase(injector));
  return {
    type: 'drop-requirement',
    aim: 'change-intent',
    subject: requirement,
    text: source
      ? `stop ${source} from adding ${expression}`
      : `remove ${expression} from the ${rulePhrase(requirement)}`,
    provisos: provisosFor(requirement),
    injector,
    patchSpec(spec) {
      // A term that is left with nothing should match every node, but an empty term matches none.
      const emptiesTerm = requiredTerms(spec)
        .map(termRequirements)
        .some((term) => term.length > 0 && term.every((other) => isSameRequirement(other, requirement)));
      return (emptiesTerm ? [NODE_AFFINITY] : placesOf(spec, requirement)).flatMap((place) => removeAt(spec, place));
    },
    commands: () => (injector?.type === 'unknown' ? ['kubectl get mutatingwebhookconfigurations'] : []),
  };
}

function labelNode(unlabelled: Node, key: string, value: string, { scaleUp }: Facts): Remedy {
  const { name, labels } = unlabelled;
  const metadata = Object.keys(labels).length > 0 ? { labels } : {};
  const label = setAt({ metadata }, ['metadata', 'labels', key], value);
  return {
    type: 'label-node',
    aim: 'supply',
    subject: [key, value],
    text: `label ${nodePhrase(name)} with ${labelPhrase(key, value)}${scaleUp ? ', and add the label to its group, or it will go with the node' : ''}`,
    provisos: ['the label is true of the node'],
    namesNode: true,
    changeNode: (node) => ({ ...node, labels: { ...node.labels, [key]: value } }),
    patchNode: () => [label],
    commands: () => [patchNodeCommand(unlabelled, [stillAbsent(label), label])],
  };
}

export function optionsToMeet(requirement: Requirement, node: Node, facts: Facts): Options {
  const { list, key, operator, values } = requirement;
  if (list === 'matchFields' && facts.pod.owner?.kind === 'DaemonSet') return [];
  const injector = injectorOf(requirement, facts.injections);
  if (injector) return [mayRelax(requirement, undefined, node, facts) && drop(requirement, injector)];
  const meant = slipOf(requirement, node, facts);
  if (meant) return [correct(requirement, meant, 'correct-slip')];
  // A group is there to supply it.
  if (isDeclared(requirement, facts) && !facts.fit.nodes.someNode((other) => meets(other, requirement))) return [];
  const to = asMetBy(node, requirement);
  if (to) return [mayRelax(requirement, to, node, facts) && correct(requirement, to, 'change-intent')];
  const [value] = values;
  const canLabel =
    list !== 'matchFields' && operator === 'In' && value !== undefined && /^\w/.test(key) && !FACTUAL_LABEL.test(key);
  return [
    canLabel && mayRelabel(requirement, node, facts) && labelNode(node, key, value, facts),
    mayRelax(requirement, undefined, node, facts) && drop(requirement, undefined),
  ];
}
