import { counted, listed } from '../text/words.ts';
import { clausesOf } from './clauses.ts';
import { shortGroupName } from './failed-scale-up.ts';
import { filterMeaning } from './filter-clause.ts';
import { type Meaning, reasonOf, SOME_GROUPS } from './meaning.ts';
import { type DecodedMessage, decoded, type Incoming } from './message.ts';
import { afterPrefix, between, cut, wholeNumber, withoutEnding } from './scan.ts';

const NO_NODE = 'Cluster Autoscaler is not adding a node for the pod.';

const SKIPPED = new Map<string, readonly [detail: string, by: string]>([
  ['max node group size reached', ['MaxNodeGroupSize', 'the maximum group size, which has been reached']],
  ['max limit reached', ['MaxLimit', "a limit on the group's size or on the cluster's resources"]],
  ['max total nodes in cluster reached', ['MaxNodesTotal', "the limit on the cluster's nodes (--max-nodes-total)"]],
  ['max cluster size reached', ['MaxNodesTotal', "the limit on the cluster's nodes"]],
  [
    'atomic scale-up exceeds cluster node count limit',
    ['MaxNodesTotal', "the limit on the cluster's nodes, which a group that grows all at once would exceed"],
  ],
  [
    'expansion options filtered out and no longer considered',
    ['FilteredOut', "the autoscaler's expander, which dropped every group that the pod would fit"],
  ],
  ['scale-up execution failed', ['ScaleUpFailed', 'an error when the autoscaler asked the cloud for the nodes']],
  ['in backoff after failed scale-up', ['Backoff', 'a pause after a failed scale-up; the autoscaler will try again']],
  [
    'not all pods would fit and scale-up is using all-or-nothing strategy',
    ['AllOrNothing', 'an all-or-nothing request, not all of whose pods would fit'],
  ],
  ['not ready for scale-up', ['NotReadyForScaleUp', 'being unhealthy or not ready to grow']],
]);

function groupMeaning(words: string): Meaning | undefined {
  const [detail, by] = SKIPPED.get(words) ?? [];
  if (by !== undefined) return { code: 'Other', detail, by };
  const resources = words.startsWith('max cluster ') ? between(words, 'max cluster ', ' limit reached') : undefined;
  if (resources !== undefined)
    return {
      code: 'Other',
      detail: 'MaxClusterResource',
      by: `the autoscaler's limit on the cluster's total ${resources}`,
    };
  const meaning = filterMeaning(words);
  if (meaning?.code !== 'InsufficientResource') return meaning;
  return { ...meaning, by: `too little ${meaning.detail} for the pod, even on a new node` };
}

/** From 1.35, in place of "max cluster cpu limit reached". It is the autoscaler's own limit, not the cloud's or a namespace's. */
function quotaMeaning(words: string): Meaning | undefined {
  const [quoted, list] = cut(afterPrefix(words, 'exceeded quota: ') ?? '', ', resources: ');
  if (list === undefined) return undefined;
  const id = quoted.replaceAll('"', '');
  const resources = list.replaceAll(', ', ' and ');
  const by =
    id === 'cluster-wide'
      ? `the autoscaler's limit on the cluster's total ${resources}`
      : `the autoscaler's limit on ${resources} that is set by ${id}`;
  return { code: 'Other', detail: 'MaxClusterResource', by };
}

/** "max cluster cpu, memory limit reached" is one reason, in spite of its comma. */
function withLimitsJoined(list: string): string {
  const [first = '', ...limits] = list.split('max cluster ');
  const joined = limits.map((text) => {
    const [resources, rest] = cut(text, ' limit reached');
    return rest === undefined || resources.startsWith('size reached')
      ? text
      : `${resources.replaceAll(', ', ' and ')} limit reached${rest}`;
  });
  return [first, ...joined].join('max cluster ');
}

function leftToRequest(request: string): DecodedMessage {
  const fact = `The pod is to use the nodes of ProvisioningRequest ${request}, so it gets none of its own.`;
  const meaning = { code: 'Other', detail: 'ProvisioningRequest', fact } as const;
  const words = `consuming ProvisioningRequest ${request}`;
  return decoded({
    author: 'autoscaler',
    summary: NO_NODE,
    unit: 'nodeGroup',
    reasons: [reasonOf({ words, count: null, meaning }, SOME_GROUPS)],
  });
}

/** What follows "pod didn't trigger scale-up". */
export function decodeNoScaleUp(body: string): DecodedMessage {
  const request = afterPrefix(body, ", because it's consuming ProvisioningRequest ");
  if (request !== undefined) return leftToRequest(withoutEnding(request));
  const rest = afterPrefix(body, "(it wouldn't fit if a new node is added)") ?? body;
  const list = withLimitsJoined(afterPrefix(rest, ':') ?? rest);
  const reasons = clausesOf(list, groupMeaning).map((clause) =>
    reasonOf({ ...clause, meaning: clause.meaning ?? quotaMeaning(clause.words) }, SOME_GROUPS),
  );
  return decoded({
    author: 'autoscaler',
    summary: NO_NODE,
    unit: 'nodeGroup',
    reasons,
    countsOverlap: reasons.length > 1 ? null : false,
    firstFailureOnly: reasons.length > 0 || null,
    notes: [
      reasons.length === 0
        ? 'It gives no reason. Check in its log that it has found any node groups.'
        : 'The counts are node groups, not nodes: the autoscaler asks whether a new node from each group would take the pod. A group is counted only at the first check that it failed. One check can give several reasons, so the counts may overlap.',
    ],
  });
}

/** What follows "Max total nodes in cluster reached:". */
export function decodeNodeLimit(body: string): DecodedMessage {
  const limit = wholeNumber(body.split(/[. ]/, 1)[0]);
  const fact = `The cluster has reached its limit${limit === null ? ' on nodes' : ` of ${counted(limit, 'node')}`} (--max-nodes-total).`;
  const meaning = { code: 'Other', detail: 'MaxNodesTotal', fact } as const;
  return decoded({
    author: 'autoscaler',
    summary: 'Cluster Autoscaler is not adding nodes to any group.',
    unit: 'nodeGroup',
    reasons: [reasonOf({ words: `Max total nodes in cluster reached: ${body}`, count: null, meaning }, SOME_GROUPS)],
  });
}

/** What follows "can't be scheduled on" in the autoscaler's log: one group, and the first check that it failed. */
export function decodeGroupMisfit(body: string): DecodedMessage {
  const [group, error = ''] = cut(body, ', predicate ');
  const list =
    between(error, 'predicateReasons=[', '];') ??
    between(error, 'predicateReasons=[', '])') ??
    between(error, '; reasons: ', '; debugInfo=') ??
    cut(error, ', reason: ')[1] ??
    cut(cut(error, ': ')[1] ?? error, '; ')[0];
  const subject = { name: `the node group ${shortGroupName(group)}`, plural: false };
  return decoded({
    author: 'autoscaler',
    summary: `Cluster Autoscaler finds that a new node of ${subject.name} would not take the pod.`,
    unit: 'nodeGroup',
    reasons: clausesOf(list, groupMeaning).map((clause) => reasonOf(clause, SOME_GROUPS, subject)),
    firstFailureOnly: true,
    notes: ['It tries each node group in turn. One group that fits is enough.'],
  });
}

type Growth = Extract<Incoming, { kind: 'nodeGroup' }>;

function growth(name: string, sizes: readonly (string | undefined)[]): Growth[] {
  const [from = null, to = null, max = null] = sizes.map(wholeNumber);
  return name === '' || from === null || to === null ? [] : [{ kind: 'nodeGroup', name, from, to, max }];
}

/** Reads "[{name 1->3 (max: 10)} ...]", or the earlier ", group: name, sizes (current/new): 1/3". */
function growthsOf(body: string): Growth[] {
  const [group, sizes] = cut(afterPrefix(body, ', group: ') ?? '', ', sizes (current/new): ');
  if (sizes !== undefined) return growth(group, cut(withoutEnding(sizes), '/'));
  return body.split('{').flatMap((entry) => {
    const [head] = cut(entry, ' (max: ');
    const space = head.lastIndexOf(' ');
    return growth(head.slice(0, Math.max(space, 0)), [
      ...cut(head.slice(space + 1), '->'),
      between(entry, ' (max: ', ')'),
    ]);
  });
}

function growing({ name, from, to, max }: Growth): string {
  return `${shortGroupName(name)} from ${from} to ${counted(to, 'node')}${max === null ? '' : ` (its maximum is ${max})`}`;
}

/** What follows "Scale-up: setting group" or "Scale-up: group". Only the event gives the size before. */
export function decodeResize(body: string): DecodedMessage {
  const [name, sizes = ''] = cut(body, ' size ');
  const [to, from, max] = sizes.match(/\d{1,9}/g) ?? [];
  const [known] = sizes.includes(' instead of ') ? growth(name, [from, to, max]) : [];
  const size = to === undefined ? '' : ` to ${counted(Number(to), 'node')}`;
  return decoded({
    author: 'autoscaler',
    summary: `Cluster Autoscaler is growing ${known ? growing(known) : `${shortGroupName(name)}${size}`}.`,
    unit: 'nodeGroup',
    incoming: known ? [known] : [],
  });
}

/** What follows "pod triggered scale-up:". */
export function decodeScaleUp(body: string): DecodedMessage {
  const incoming = growthsOf(body);
  const groups = incoming.map(growing);
  return decoded({
    author: 'autoscaler',
    summary: `Cluster Autoscaler has asked for a new node for the pod${groups.length === 0 ? '' : `: it is growing ${listed(groups)}`}.`,
    unit: 'nodeGroup',
    incoming,
    notes: groups.length === 0 && body !== '' ? [`It also says: "${body}".`] : [],
  });
}
