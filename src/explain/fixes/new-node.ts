// The node that would have to be added: like the nearest one, but empty, large enough and in the right place.

import { HOSTNAME } from '../../api/places.ts';
import type { Amounts } from '../../api/quantity.ts';
import { podRequests } from '../../api/requests.ts';
import { REQUIRED } from '../../api/schema/pod-spec.ts';
import { labelValue } from '../../api/selectors.ts';
import { daemonsRunningOn } from '../../groups/daemons.ts';
import type { Node } from '../../resources/node.ts';
import { withSpec } from '../../resources/pod.ts';
import { prepareFit } from '../../scheduler/fit.ts';
import { type NodeTemplate, type Placement, place } from '../../scheduler/placement.ts';
import { counted, listed } from '../../text/words.ts';
import { causeOf } from '../causes/index.ts';
import { storageProvisos } from '../causes/volume-capacity.ts';
import type { Facts } from '../context.ts';
import { blockersOf } from '../misses.ts';
import type { NodeFit } from '../node-set.ts';
import { type Label, meets, requirementsOf, termRequirements, unmetBy, valueOn } from '../requirements.ts';
import { foreignGroupOf } from '../scale-up/karpenter/foreign-group.ts';
import { stateOf } from '../scale-up/scale-up.ts';
import { ADD_ONS_ONLY, roleOf } from '../taint-roles.ts';
import { waitingReplicas } from '../waiting.ts';
import { amountsPhrase, labelPhrase, requirementPhrase, taintPhrase } from '../wording/phrases.ts';
import { editorOf, trialKeyOf } from './reach.ts';
import { applyEdits, type Fix, type Reach, type Remedy, wouldFit } from './remedy.ts';

/** No node can have this name. */
const NEW_NODE = '(new node)';

/** The labels by which the sample node is in the right pool and, for a pod with volumes, in the right zone. */
function labelsToKeep({ pod, context }: Facts, sample: Node): Label[] {
  const { spec } = pod.unscheduled;
  const tied = (spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => {
    const claim = context.view.get('PersistentVolumeClaim', persistentVolumeClaim?.claimName ?? '', pod.namespace);
    const terms = context.view.get('PersistentVolume', claim?.volumeName ?? '')?.traits.nodeAffinity?.nodeSelectorTerms;
    return terms?.flatMap(termRequirements) ?? [];
  });
  return [...requirementsOf(spec), ...tied].flatMap((requirement): Label[] => {
    const value = valueOn(sample, requirement);
    const keeps = requirement.list !== 'matchFields' && value !== undefined && meets(sample, requirement);
    return keeps && requirement.operator !== 'NotIn' ? [[requirement.key, value]] : [];
  });
}

/** The sample node's zone, say, where the pod's rules about other pods go by zones. */
function domainsToKeep({ pod }: Facts, sample: Node): Label[] {
  const { affinity, topologySpreadConstraints = [] } = pod.unscheduled.spec;
  return [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
    ...(affinity?.podAffinity?.[REQUIRED] ?? []),
    ...(affinity?.podAntiAffinity?.[REQUIRED] ?? []),
  ].flatMap(({ topologyKey }): Label[] => {
    const value = labelValue(sample.labels, topologyKey);
    return value === undefined || topologyKey === HOSTNAME ? [] : [[topologyKey, value]];
  });
}

/** What to add for the waiting pods: so many nodes as large as `like`, or else each just large enough for one pod. */
interface Batch {
  readonly nodes: number;
  readonly like: string | undefined;
  readonly reach: Reach;
}

function batchFor({ pod, context }: Facts, node: Node, like: Node, slips: readonly Remedy[]): Batch {
  const pods = waitingReplicas(pod, context);
  const trial = (template: NodeTemplate): Placement =>
    place(pods, context.model, { specOf: editorOf(slips), supplies: [{ template, most: pods.length }] });
  return context.model.derive(`new nodes ${JSON.stringify([trialKeyOf(pods, context.model), node, like.name])}`, () => {
    const daemons = daemonsRunningOn(like, context.view);
    const copies = trial({ node: { ...node, allocatable: like.allocatable }, daemons });
    const isLargeEnough = (copies.added[0] ?? 0) > 0;
    const { placed, added, isExact } = isLargeEnough ? copies : trial({ node, daemons: [] });
    const reach = { places: Math.max(placed, 1), of: pods.length, isExact };
    return { nodes: added[0] || 1, like: isLargeEnough ? like.name : undefined, reach };
  });
}

/** Where the cluster autoscales and no group fits, a node that is added by hand is no answer. */
function describeGroup({ scaleUp, context }: Facts, isLarger: boolean): string | undefined {
  if (!scaleUp || stateOf(scaleUp) !== 'NoGroupFits') return undefined;
  const kind = context.view.count('NodePool') > 0 ? 'NodePool' : 'node group';
  return `a ${kind}${isLarger ? ' of a larger machine type' : ''}`;
}

function describeNodes(group: string | undefined, requests: Amounts, labels: readonly string[], batch?: Batch): string {
  const { nodes = 1, like } = batch ?? {};
  const room = !like && amountsPhrase(requests, Math.ceil);
  const needs = [listed(labels), room && `room for ${room} on top of its DaemonSet pods`].filter(Boolean);
  const what = `${nodes === 1 ? 'a node' : counted(nodes, 'node')}${like ? ` the size of ${like}` : ''}`;
  const withNeeds = needs.length > 0 ? `${nodes === 1 ? '' : ', each'} with ${needs.join(', and ')}` : '';
  return `add ${group ? `${group} that can supply ` : ''}${what}${withNeeds}`;
}

/** Only copies of one of its own nodes show that to grow the group is enough. */
function describeGrowth(group: string, requests: Amounts, labels: readonly string[], batch?: Batch): string {
  if (!batch?.like) return `in ${group}, ${describeNodes(undefined, requests, labels, batch)}`;
  return `grow ${group} by ${counted(batch.nodes, 'node')}${labels.length > 0 ? ` with ${listed(labels)}` : ''}`;
}

/** The taints that a node of that pool would come with, and that the pod does not tolerate. */
function describeTaints(miss: NodeFit): string {
  const lasting = blockersOf(miss, 'UntoleratedTaint')
    .map(({ taint }) => taint)
    .filter(({ key, value }) => key === ADD_ONS_ONLY || roleOf(key, value) === 'dedicated');
  return lasting.length > 0 ? `. A new node must not have the taint ${listed(lasting.map(taintPhrase))}` : '';
}

/** A node like `sample`, for the pod as it is once its `slips` are corrected. */
export function addNode(written: Facts, sample: Node, slips: readonly Remedy[]): Fix | undefined {
  const spec = applyEdits(written.pod.unscheduled.spec, slips)?.spec;
  const info = written.context.model.nodeInfo(sample.name);
  if (!spec || !info) return undefined;
  const facts = { ...written, pod: withSpec(written.pod, spec) };
  const miss = { node: sample, blockers: prepareFit(facts.pod, facts.context.model).blockersOn(info) };
  const lifting = miss.blockers.flatMap((blocker) => causeOf(blocker).labelsForNewNode?.(blocker, facts) ?? []);
  const labels = Object.fromEntries([...domainsToKeep(facts, sample), ...labelsToKeep(facts, sample), ...lifting]);
  if (labelValue(labels, HOSTNAME) !== undefined) return undefined;
  const shunned = blockersOf(miss, 'NodeAffinity')
    .flatMap(unmetBy)
    .filter(({ operator }) => operator === 'NotIn' || operator === 'DoesNotExist');
  const inherited = Object.entries(sample.labels).filter(([key]) => !shunned.some((one) => one.key === key));
  const requests = podRequests(spec);
  const node: Node = {
    ...sample,
    name: NEW_NODE,
    copyOf: sample.name,
    labels: { ...Object.fromEntries(inherited), [HOSTNAME]: NEW_NODE, ...labels },
    taints: [],
    cordoned: false,
    allocatable: { ...requests, pods: 1 },
  };
  if (!wouldFit(facts, node, [])) return undefined;
  const { model: cluster } = facts.context;
  const pin = Object.entries(labels).find((label) => foreignGroupOf(label, cluster));
  const foreign = pin && foreignGroupOf(pin, cluster);
  const isStranger = pin !== undefined && labelValue(sample.labels, pin[0]) !== pin[1];
  const isCounted = pin ? !isStranger : waitingReplicas(written.pod, written.context).length > 1;
  const batch = isCounted ? batchFor(written, node, sample, slips) : undefined;
  const isLarger = blockersOf(miss, 'InsufficientResource').some(
    ({ requested, allocatable }) => requested > allocatable && allocatable > 0,
  );
  const others = Object.entries(labels).filter(([key]) => key !== pin?.[0]);
  const needs = [...others.map((label) => labelPhrase(...label)), ...shunned.map(requirementPhrase)];
  if (spec.resourceClaims?.length) needs.push(`devices like those of ${sample.name}`);
  const what = foreign
    ? describeGrowth(foreign, requests, needs, batch)
    : describeNodes(describeGroup(facts, isLarger), requests, needs, batch);
  const text = isStranger ? what : what + describeTaints(miss);
  const provisos = [
    ...(isStranger ? [`${foreign} exists, and its nodes would suit the pod`] : []),
    ...storageProvisos(facts),
  ];
  const reach = batch?.reach ?? { places: 1, of: waitingReplicas(written.pod, written.context).length, isExact: true };
  return {
    remedies: [{ type: 'add-node', aim: 'supply', text, provisos }, ...slips],
    node: undefined,
    reach,
  };
}
