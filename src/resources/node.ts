import { type Identity, identityOf } from '../api/identity.ts';
import { type Amounts, parseAmounts } from '../api/quantity.ts';
import {
  at,
  fields,
  listOf,
  mapOf,
  required,
  rewritten,
  type Scalar,
  skippedInProtobuf,
  type ValueOf,
} from '../api/schema/fields.ts';
import { allLabels, annotations, metadata } from '../api/schema/metadata.ts';
import { wrapped } from '../api/schema/protobuf.ts';
import { flag, oneOf, quantities, text, texts, time, truth } from '../api/schema/scalars.ts';
import type { Labels } from '../api/selectors.ts';
import { shared, sharedString } from '../api/shared-values.ts';
import {
  CLUSTER_API_MACHINE,
  CLUSTER_API_NAMESPACE,
  CLUSTER_API_OWNER,
  DELAY_DELETION_PREFIX,
  FENCE,
  KURED_REBOOT,
  MACHINE_CONFIG_STATE,
  OPENSHIFT_MACHINE,
  OUR_PREFIX,
  SCALE_DOWN_DISABLED,
  SCALE_DOWN_DISABLED_BY_MCM,
} from '../api/well-known.ts';
import { parseTime } from '../text/time.ts';
import { protobufResource } from './resource.ts';

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: string;
  readonly addedAt?: number;
}

export interface Node extends Identity {
  /** Only for a node that is yet to come: the one that it is modelled on. */
  readonly copyOf?: string;
  readonly createdAt: number | undefined;
  readonly deleting: boolean;
  readonly labels: Labels;
  /** Only those for which `isRelevantNodeAnnotation` holds. */
  readonly annotations: Labels;
  /** In the object's own order, which patches rely on. */
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  /** Who set spec.unschedulable. Undefined when the node came without managedFields. */
  readonly cordonedBy: readonly string[] | undefined;
  /** Someone other than the writer of our fence marker has since set scale-down-disabled. */
  readonly fenceContested: boolean;
  readonly ready: boolean;
  readonly readySince?: number;
  /** The conditions that say that it is unwell: "KernelDeadlock", "Ready=Unknown". */
  readonly faults: readonly string[];
  /** Gardener sets this condition while it deletes the machine. */
  readonly terminating: boolean;
  readonly allocatable: Amounts;
  /** What an autoscaler's limits count. */
  readonly capacity: Amounts;
  /** On Azure, from its providerID. */
  readonly scaleSet: string | undefined;
  readonly kubeletVersion: string | undefined;
  /** Undefined where the kubelet declares none, as older ones do not. */
  readonly declaredFeatures: readonly string[] | undefined;
}

const RELEVANT_ANNOTATIONS = new Set([
  SCALE_DOWN_DISABLED,
  SCALE_DOWN_DISABLED_BY_MCM,
  KURED_REBOOT,
  MACHINE_CONFIG_STATE,
  OPENSHIFT_MACHINE,
  CLUSTER_API_MACHINE,
  CLUSTER_API_NAMESPACE,
  CLUSTER_API_OWNER,
]);

function isRelevantNodeAnnotation(key: string): boolean {
  return RELEVANT_ANNOTATIONS.has(key) || key.startsWith(OUR_PREFIX) || key.startsWith(DELAY_DELETION_PREFIX);
}

function scaleSetIn(providerId = ''): string | undefined {
  return /virtualMachineScaleSets\/([^/]+)/i.exec(providerId)?.[1];
}

/** Only the key says anything. */
const ownership: Scalar<object> = { ...text, schema: fields({}).schema, read: () => ({}), redact: () => ({}) };
const isOwnedAnnotation = (key: string): boolean => isRelevantNodeAnnotation(key.slice('f:'.length));
const OWNS_WHAT_IS_READ = new RegExp(`"f:(unschedulable|${SCALE_DOWN_DISABLED})"`);

/** In protobuf this is JSON text, and the kubelet's is long, so it is parsed only if it can matter. */
const ownedFields = {
  ...fields({
    'f:metadata': fields({ 'f:annotations': mapOf(ownership, isOwnedAnnotation) }),
    'f:spec': fields({ 'f:unschedulable': fields({}) }),
  }),
  decoder: wrapped(text.decoder, (json: string) => (OWNS_WHAT_IS_READ.test(json) ? JSON.parse(json) : undefined)),
};
const manager = fields({ manager: at(1, text), fieldsV1: at(7, ownedFields) });

/** The rest of it names an account or a subscription. */
const providerId = rewritten(text, (id) => scaleSetIn(id) && `azure:///virtualMachineScaleSets/${scaleSetIn(id)}`);

export const taint = fields({
  key: at(1, required(text)),
  value: at(2, text),
  effect: at(3, required(oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute'))),
  timeAdded: at(4, time),
});

const condition = fields({
  type: at(1, required(text)),
  status: at(2, required(truth)),
  reason: skippedInProtobuf(text),
  lastTransitionTime: at(4, time),
  lastHeartbeatTime: skippedInProtobuf(time),
});

const status = fields({
  capacity: at(1, quantities),
  allocatable: at(2, quantities),
  conditions: at(4, listOf(condition)),
  nodeInfo: at(7, fields({ kubeletVersion: at(7, text) })),
  declaredFeatures: at(14, texts),
});

const schema = fields({
  metadata: metadata({
    labels: allLabels,
    annotations: annotations(isRelevantNodeAnnotation),
    managedFields: at(17, listOf(manager)),
  }),
  spec: at(2, fields({ taints: at(5, listOf(taint)), unschedulable: at(4, flag), providerID: at(3, providerId) })),
  status: at(3, status),
});

type NodeObject = Partial<ValueOf<typeof schema>>;
type Manager = ValueOf<typeof manager>;

function managesCordon({ fieldsV1 }: Manager): boolean {
  return fieldsV1?.['f:spec']?.['f:unschedulable'] !== undefined;
}

function contestsFence({ fieldsV1 }: Manager): boolean {
  const owned = fieldsV1?.['f:metadata']?.['f:annotations'] ?? {};
  return `f:${SCALE_DOWN_DISABLED}` in owned && !(`f:${FENCE}` in owned);
}

function isFenceContested({ annotations = {}, managedFields = [] }: NonNullable<NodeObject['metadata']>): boolean {
  // Gardener writes the value that is there already, which leaves no trace in managedFields.
  return FENCE in annotations && (SCALE_DOWN_DISABLED_BY_MCM in annotations || managedFields.some(contestsFence));
}

const GOOD_IF_TRUE = /(?<!Not)(Ready|Healthy|Available|Up|OK)$/;
const NO_FAULT = /Voter$|^SysctlChanged$|^Deprecated|Swap|Initialized$|Registered$|Enabled$|Supported$|Configured$/;

/** By the convention of the kubelet and of node-problem-detector, any other condition names a problem. */
function faultIn({ type, status }: ValueOf<typeof condition>): string[] {
  if (GOOD_IF_TRUE.test(type)) return status === 'True' ? [] : [`${type}=${status}`];
  return status === 'True' && type !== '' && !NO_FAULT.test(type) ? [type] : [];
}

function sharedEntries(entries: Labels = {}, keep: (key: string) => boolean = () => true): Labels {
  const kept = Object.entries(entries).filter(([key]) => keep(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, sharedString(value)]));
}

export function projectTaints(taints: readonly ValueOf<typeof taint>[] = []): readonly Taint[] {
  return shared(
    taints.map(({ key, value = '', effect, timeAdded }) => ({ key, value, effect, addedAt: parseTime(timeAdded) })),
  );
}

export function projectNode(node: NodeObject): Node {
  const { metadata = {}, spec = {}, status = {} } = node;
  const { name, namespace, uid } = identityOf(node);
  const held = (type: string): ValueOf<typeof condition> | undefined =>
    status.conditions?.find((one) => one.type === type && one.status === 'True');
  const managers = metadata.managedFields?.length ? metadata.managedFields : undefined;
  return {
    name: sharedString(name),
    namespace,
    uid,
    createdAt: parseTime(metadata.creationTimestamp),
    deleting: Boolean(metadata.deletionTimestamp),
    labels: sharedEntries(metadata.labels),
    annotations: sharedEntries(metadata.annotations, isRelevantNodeAnnotation),
    taints: projectTaints(spec.taints),
    cordoned: spec.unschedulable === true,
    cordonedBy: shared(managers?.filter(managesCordon).map(({ manager = '' }) => manager)),
    fenceContested: isFenceContested(metadata),
    ready: held('Ready') !== undefined,
    readySince: parseTime(held('Ready')?.lastTransitionTime),
    faults: shared((status.conditions ?? []).flatMap(faultIn)),
    terminating: held('Terminating') !== undefined,
    allocatable: shared(parseAmounts(status.allocatable ?? status.capacity)),
    capacity: shared(parseAmounts(status.capacity ?? status.allocatable)),
    scaleSet: sharedString(scaleSetIn(spec.providerID)),
    kubeletVersion: sharedString(status.nodeInfo?.kubeletVersion || undefined),
    declaredFeatures: shared(status.declaredFeatures),
  };
}

export function findTaint(node: Node, key: string): Taint | undefined {
  return node.taints.find((taint) => taint.key === key);
}

export const NODE = protobufResource({
  api: { group: '', version: 'v1' },
  plural: 'nodes',
  namespaced: false,
  reading: { type: 'whole' },
  verbs: ['get', 'patch'],
  schema,
  project: projectNode,
});
