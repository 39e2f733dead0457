// The small pieces that every sentence about a pod is made of.

import type { V1LabelSelector, V1LabelSelectorRequirement } from '@kubernetes/client-node';
import { groupBy } from '../../api/group-by.ts';
import { qualifiedName } from '../../api/identity.ts';
import type { Amounts } from '../../api/quantity.ts';
import { labelValue } from '../../api/selectors.ts';
import type { Taint } from '../../resources/node.ts';
import type { Pod } from '../../resources/pod.ts';
import { listed } from '../../text/words.ts';
import { formatAmount, isBytes } from '../amounts.ts';
import type { Wording } from '../causes/cause.ts';
import type { RequestPart } from '../causes/insufficient-resource/request-source.ts';
import type { Facts } from '../context.ts';
import type { WorkloadName } from '../lineage.ts';
import type { NodeSet } from '../node-set.ts';
import type { Requirement } from '../requirements.ts';

const TAINT_MEANINGS = new Map([
  ['node.kubernetes.io/not-ready', 'not Ready'],
  ['node.kubernetes.io/unreachable', 'unreachable'],
  ['node.kubernetes.io/disk-pressure', 'low on disk'],
  ['node.kubernetes.io/memory-pressure', 'low on memory'],
  ['node.kubernetes.io/pid-pressure', 'low on process IDs'],
  ['node.kubernetes.io/network-unavailable', 'network not set up'],
  ['node.cloudprovider.kubernetes.io/uninitialized', 'not yet set up by the cloud controller'],
]);

export function sentences(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

export function numeral(count: number): string {
  return count.toLocaleString('en-US');
}

export function workloadPhrase({ kind, name }: WorkloadName): string {
  return `${kind} ${name}`;
}

/** "node worker-1", but not "node node-1". */
export function nodePhrase(name: string, noun = 'node'): string {
  return name.startsWith('node') ? name : `${noun} ${name}`;
}

/** Follows the name of the node. */
export function hasRoomPhrase({ bounded }: Wording): string {
  return `has room for the pod${bounded ? ', as far as can be seen' : ''}`;
}

export function podPhrase(pod: Pod, { pod: stuck, discreet }: Wording): string {
  const kind = pod.nodeName === undefined ? 'nominated pod' : 'pod';
  if (pod.namespace === stuck.namespace) return `${kind} ${pod.name}`;
  return discreet ? `a ${kind} of another namespace` : `${kind} ${qualifiedName(pod)}`;
}

/** A timestamp is left out of a taint, since it says nothing to a reader. */
export function taintPhrase({ key, value, effect }: Taint): string {
  const meaning = TAINT_MEANINGS.get(key);
  if (meaning) return `${key} (${meaning})`;
  return `${key}${value === '' || /^\d{10}$/.test(value) ? '' : `=${value}`}${effect === 'NoSchedule' ? '' : `:${effect}`}`;
}

/** True of every taint with this key. */
export function taintKeyPhrase(taint: Taint): string {
  return taintPhrase({ ...taint, value: '', effect: 'NoSchedule' });
}

export function labelPhrase(key: string, value: string): string {
  return `${key}=${value || '""'}`;
}

/** In kubectl's selector syntax. */
export function expressionPhrase({ key, operator, values = [] }: Requirement | V1LabelSelectorRequirement): string {
  const [only = ''] = values;
  const several = `(${values.length > 5 ? `${values.slice(0, 4).join(', ')}, ...` : values.join(', ')})`;
  switch (operator) {
    case 'In':
      return values.length === 1 ? labelPhrase(key, only) : `${key} in ${several}`;
    case 'NotIn':
      return values.length === 1 ? `${key}!=${only}` : `${key} notin ${several}`;
    case 'Exists':
      return key;
    case 'DoesNotExist':
      return `!${key}`;
    default:
      return `${key}${operator === 'Gt' ? '>' : '<'}${only}`;
  }
}

/** Completes "a node with". */
export function requirementPhrase(requirement: Requirement): string {
  const { list, key, operator, values } = requirement;
  if (list === 'matchFields')
    return `${operator === 'In' ? 'the name' : 'a name other than'} ${listed(values, 3, 'or')}`;
  if (operator === 'Exists') return `the label ${key}`;
  return operator === 'DoesNotExist' ? `no label ${key}` : expressionPhrase(requirement);
}

/** All that a node lacks, to complete "a node with". */
export function placePhrase(unmet: readonly Requirement[]): string {
  return listed(unmet.map(requirementPhrase)) || 'what an empty term asks for, which no node has';
}

export function rulePhrase({ list }: Requirement): string {
  return list === 'nodeSelector' ? 'node selector' : 'node affinity';
}

/** Completes "a pod that matches". */
export function selectorPhrase(selector: V1LabelSelector | undefined): string {
  if (!selector) return 'nothing (there is no labelSelector)';
  const labels = Object.entries(selector.matchLabels ?? {}).map(([key, value]) => labelPhrase(key, value));
  return [...labels, ...(selector.matchExpressions ?? []).map(expressionPhrase)].join(',') || 'an empty selector';
}

/** What nodes that share a value of the key have in common. */
export function domainPhrase(key: string): string {
  const noun = /hostname$/.test(key) ? 'node' : /(zone|region)$/.exec(key)?.[1];
  return noun ? `${noun} (${key})` : `${key} domain`;
}

/** "2 cpu", but "500m of cpu". */
export function withResource(figure: string, resource: string): string {
  return `${figure} ${/\d$/.test(figure) && !isBytes(resource) ? '' : 'of '}${resource}`;
}

export function amountPhrase(resource: string, amount: number, round = Math.round): string {
  return withResource(formatAmount(resource, amount, round), resource);
}

export function amountsPhrase(amounts: Amounts, round = Math.round): string {
  const wanted = Object.entries(amounts).filter(([, amount]) => amount > 0);
  return listed(
    wanted.sort(([a], [b]) => (a < b ? -1 : 1)).map(([resource, amount]) => amountPhrase(resource, amount, round)),
    5,
  );
}

export function partPhrase({ role, name }: RequestPart): string {
  return `${role} ${name}`;
}

/** How a sentence counts the nodes that it is about. */
interface Scope {
  /** "all 3 nodes", "2 of the 3 nodes that it may run on", "edge-3, the only node" */
  some(count: number): string;
  /** "the 3 nodes", for a scope of several. */
  readonly whole: string;
}

/** `narrowing` says why these are not all the nodes. */
export function scopeOf(misses: NodeSet, { fit }: Facts, narrowing = 'that it may run on'): Scope {
  const suffix = misses.size < fit.nodes.size ? ` ${narrowing}` : '';
  const nodes = `${numeral(misses.size)} nodes${suffix}`;
  return {
    whole: `the ${nodes}`,
    some(count) {
      if (misses.size === 1) return `the only node${suffix} (${misses.first.node.name})`;
      if (count < misses.size) return `${numeral(count)} of the ${nodes}`;
      return count === 2 ? `both nodes${suffix}` : `all ${nodes}`;
    },
  };
}

/** What the nodes have in place of a wanted label: "they have disk=ssd". */
export function insteadPhrase(misses: NodeSet, key: string): string {
  const byValue = groupBy(misses.nodes(), ({ labels }) => labelValue(labels, key));
  const subject = misses.size === 1 ? 'it has' : 'they have';
  const values = [...byValue].flatMap(([value, { length }]) => (value === undefined ? [] : [{ value, count: length }]));
  const [commonest, ...others] = values.sort((a, b) => b.count - a.count);
  if (!commonest) return `${subject} no label ${key} at all`;
  const found = listed([labelPhrase(key, commonest.value), ...others.map(({ value }) => value || '""')], 4, 'or');
  return `${subject} ${found}${byValue.has(undefined) ? ', or no such label' : ''}`;
}

export function namesOf(nodes: NodeSet): string {
  return listed(nodes.nodes().map(({ name }) => name));
}
