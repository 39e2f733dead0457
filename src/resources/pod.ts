import type { V1PodAffinityTerm, V1PodSpec, V1PodStatus, V1Volume } from '@kubernetes/client-node';
import { type AutoscalerArguments, autoscalerArgumentsOf } from '../api/autoscaler-arguments.ts';
import { type HostPort, hostPortsOf } from '../api/host-ports.ts';
import { type Identity, identityOf, type Owner, ownerOf } from '../api/identity.ts';
import { type Requests, requestsOf } from '../api/requests.ts';
import { schedulingSpec } from '../api/scheduling-spec.ts';
import { at, fields, listOf, required, rewritten, skippedInProtobuf, type ValueOf } from '../api/schema/fields.ts';
import { allLabels, annotations, metadata, onlyKeys, ownerReferences } from '../api/schema/metadata.ts';
import { podSpec, schedulingVolumes } from '../api/schema/pod-spec.ts';
import { quantities, text, texts, time, truth } from '../api/schema/scalars.ts';
import type { Labels } from '../api/selectors.ts';
import { shared, sharedString } from '../api/shared-values.ts';
import { DIAGNOSIS } from '../api/well-known.ts';
import { parseDuration, parseTime } from '../text/time.ts';
import { failureOf, type PodFailure, withoutForeignMessage } from './pod-failure.ts';
import { protobufResource } from './resource.ts';
import { containerState, lastContainerState, type WaitingContainer, waitingAmong } from './waiting-containers.ts';

/** A claim whose name ends as its pod's does is held as the rest of that name, so a StatefulSet has one footprint. */
type PodVolume = V1Volume & { readonly claimStem?: string };

/** What a pod means to its neighbours and to a drain. The pods of a workload share one. */
export interface Footprint extends Requests {
  readonly priority: number;
  readonly hostPorts: readonly HostPort[];
  readonly antiAffinity: readonly V1PodAffinityTerm[];
  readonly volumes: readonly PodVolume[];
  /** A DaemonSet's pod, or annotated to count as one. */
  readonly daemon: boolean;
  readonly mirror: boolean;
  readonly doNotDisrupt: boolean;
  /** Only for a pod that runs Cluster Autoscaler. */
  readonly autoscalerArguments: AutoscalerArguments | undefined;
}

interface Unscheduled {
  /** Shared between pods whose specs are equal. */
  readonly spec: V1PodSpec;
  readonly createdAt: number | undefined;
  /** The PodScheduled condition, once something has set it to False. */
  readonly refusal: { readonly reason: string; readonly message: string; readonly at: number | undefined } | undefined;
  readonly nominatedNode: string | undefined;
  /** The claims that have been made for it from templates. One with no `resourceClaimName` was not needed. */
  readonly madeClaims?: readonly ValueOf<typeof madeClaim>[];
  /** How long Cluster Autoscaler is asked to leave it alone. */
  readonly scaleUpDelay: number | undefined;
  /** Volcano's PodGroup or Kueue's Workload, where the pod names one. */
  readonly queueEntry: string | undefined;
  readonly diagnosisAnnotation: string | undefined;
}

export interface Pod extends Identity {
  readonly nodeName: string | undefined;
  readonly phase: string;
  readonly labels: Labels;
  readonly owner: Owner | undefined;
  readonly footprint: Footprint;
  readonly boundAt: number | undefined;
  // A pod that simply runs has none of the rest, and takes no memory for them.
  /** The end of the grace period, so it may lie in the future. */
  readonly deletionAt?: number;
  /** Only while it is being deleted, and has any. */
  readonly finalizers?: readonly string[];
  readonly evictedAt?: number;
  readonly waiting?: readonly WaitingContainer[];
  readonly failure?: PodFailure;
  /** Only for a daemon's pod, without which a node may be of no use, and a StatefulSet's, for which the next waits. */
  readonly unready?: boolean;
  readonly hasDiagnosisAnnotation?: boolean;
  /** Only while it has a node and is still Pending. */
  readonly startingSpec?: V1PodSpec;
  /** Only while the pod has no node. */
  readonly unscheduled?: Unscheduled;
}

export type UnscheduledPod = Pod & { readonly unscheduled: Unscheduled };

const DAEMON_ANNOTATION = 'cluster-autoscaler.kubernetes.io/daemonset-pod';
const MIRROR_ANNOTATION = 'kubernetes.io/config.mirror';
const DO_NOT_DISRUPT_ANNOTATION = 'karpenter.sh/do-not-disrupt';
const SCALE_UP_DELAY_ANNOTATION = 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay';

const QUEUE_ENTRY_ANNOTATIONS = ['scheduling.k8s.io/group-name', 'kueue.x-k8s.io/workload'];

const CONDITIONS = ['PodScheduled', 'DisruptionTarget', 'PodResizePending', 'Ready'];

const condition = fields({
  type: at(1, required(text)),
  status: at(2, required(truth)),
  reason: at(5, text),
  lastTransitionTime: at(4, time),
  message: at(6, text),
});

/** A readiness gate's controller may write anything in that message. */
const keptCondition = rewritten(condition, (one) =>
  one.type === 'Ready' ? { type: one.type, status: one.status } : one,
);

const actualResources = fields({ requests: at(2, quantities), limits: skippedInProtobuf(quantities) });

const containerStatus = fields({
  name: at(1, text),
  state: at(2, containerState),
  lastState: at(3, lastContainerState),
  resources: at(11, actualResources),
  allocatedResources: at(10, quantities),
});

const madeClaim = fields({ name: at(1, text), resourceClaimName: at(2, text) });

const status = fields({
  phase: at(1, text),
  conditions: at(
    2,
    listOf(keptCondition, ({ type }) => CONDITIONS.includes(type)),
  ),
  message: at(3, text),
  reason: at(4, text),
  startTime: at(7, time),
  nominatedNodeName: at(11, text),
  resourceClaimStatuses: at(15, listOf(madeClaim)),
  initContainerStatuses: at(10, listOf(containerStatus)),
  containerStatuses: at(8, listOf(containerStatus)),
  resources: at(20, actualResources),
  allocatedResources: at(19, quantities),
});

const isRead = onlyKeys(
  DAEMON_ANNOTATION,
  MIRROR_ANNOTATION,
  DO_NOT_DISRUPT_ANNOTATION,
  SCALE_UP_DELAY_ANNOTATION,
  ...QUEUE_ENTRY_ANNOTATIONS,
  DIAGNOSIS,
);

const schema = fields({
  metadata: metadata({
    labels: allLabels,
    annotations: annotations(isRead),
    ownerReferences,
    finalizers: at(14, texts),
  }),
  spec: at(2, required(podSpec)),
  status: at(3, rewritten(status, withoutForeignMessage)),
});

type PodObject = Partial<ValueOf<typeof schema>>;

/** A sidecar may be named after the autoscaler too. */
function autoscalerArgumentsIn({ containers }: V1PodSpec): AutoscalerArguments | undefined {
  const found = containers.flatMap((container) => autoscalerArgumentsOf(container) ?? []);
  return found.length > 0 ? Object.assign({}, ...found) : undefined;
}

const ordinalOf = (podName: string): string => podName.slice(podName.lastIndexOf('-') + 1);

export function claimNameOf(podName: string, volume: PodVolume): string | undefined {
  if (volume.claimStem !== undefined) return volume.claimStem + ordinalOf(podName);
  return volume.ephemeral ? `${podName}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
}

function podVolumes(podName: string, { nodeName, volumes }: V1PodSpec): PodVolume[] {
  return schedulingVolumes(volumes).map((volume) => {
    const [claimName, ordinal] = [volume.persistentVolumeClaim?.claimName, ordinalOf(podName)];
    if (!nodeName || !claimName?.endsWith(ordinal)) return volume;
    return { name: volume.name, claimStem: claimName.slice(0, claimName.length - ordinal.length) };
  });
}

function footprintOf(pod: PodObject, spec: V1PodSpec, owner: Owner | undefined): Footprint {
  const annotations = pod.metadata?.annotations ?? {};
  const { requests, specRequests } = requestsOf(spec, pod.status as V1PodStatus);
  return shared({
    requests,
    specRequests,
    priority: spec.priority ?? 0,
    hostPorts: hostPortsOf(spec),
    antiAffinity: spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    volumes: podVolumes(pod.metadata?.name ?? '', spec),
    daemon: owner?.kind === 'DaemonSet' || annotations[DAEMON_ANNOTATION] === 'true',
    mirror: annotations[MIRROR_ANNOTATION] !== undefined,
    doNotDisrupt: annotations[DO_NOT_DISRUPT_ANNOTATION] === 'true',
    autoscalerArguments: autoscalerArgumentsIn(spec),
  });
}

function unscheduledOf(pod: PodObject, spec: V1PodSpec, scheduled: ValueOf<typeof condition> | undefined): Unscheduled {
  return {
    spec: schedulingSpec(spec),
    createdAt: parseTime(pod.metadata?.creationTimestamp),
    refusal:
      scheduled?.status === 'False'
        ? {
            reason: sharedString(scheduled.reason ?? ''),
            message: sharedString(scheduled.message ?? ''),
            at: parseTime(scheduled.lastTransitionTime),
          }
        : undefined,
    nominatedNode: pod.status?.nominatedNodeName || undefined,
    ...(pod.status?.resourceClaimStatuses && { madeClaims: pod.status.resourceClaimStatuses }),
    scaleUpDelay: parseDuration(pod.metadata?.annotations?.[SCALE_UP_DELAY_ANNOTATION] ?? ''),
    queueEntry: QUEUE_ENTRY_ANNOTATIONS.map((key) => pod.metadata?.annotations?.[key]).find(Boolean),
    diagnosisAnnotation: sharedString(pod.metadata?.annotations?.[DIAGNOSIS]),
  };
}

function isUnready({ status }: PodObject): boolean {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status !== 'True') ?? false;
}

/** A copy without spare room, in which a value that is one of `known` is that very string. */
function compactLabels(labels: Labels, known: readonly string[]): Labels {
  const copy = JSON.parse(JSON.stringify(labels));
  for (const key in copy) copy[key] = known.find((text) => text === copy[key]) ?? sharedString(copy[key]);
  return copy;
}

export function projectPod(pod: PodObject): Pod {
  const { metadata = {}, spec = { containers: [] }, status = {} } = pod;
  const { name, namespace, uid } = identityOf(pod);
  const scheduled = status.conditions?.find(({ type }) => type === 'PodScheduled');
  const disruption = status.conditions?.find(({ type, status }) => type === 'DisruptionTarget' && status === 'True');
  const [owner, labels = {}] = [ownerOf(pod), metadata.labels];
  // To share a value costs more than the value, where no other pod has it.
  const hasOwnLabels = spec.nodeName && (owner?.kind === 'Job' || owner?.kind === 'StatefulSet');
  const record = {
    name,
    namespace,
    uid,
    nodeName: sharedString(spec.nodeName || undefined),
    phase: sharedString(status.phase ?? 'Pending'),
    labels: hasOwnLabels
      ? compactLabels(labels, owner.kind === 'Job' ? [owner.name, owner.uid] : [name])
      : shared(labels),
    owner: hasOwnLabels && owner.kind === 'Job' ? owner : shared(owner),
    footprint: footprintOf(pod, spec, owner),
    boundAt:
      (scheduled?.status === 'True' ? parseTime(scheduled.lastTransitionTime) : undefined) ??
      parseTime(status.startTime),
  };
  const unusual = {
    deletionAt: parseTime(metadata.deletionTimestamp),
    finalizers: metadata.deletionTimestamp && metadata.finalizers?.length ? shared(metadata.finalizers) : undefined,
    evictedAt: disruption?.reason === 'EvictionByEvictionAPI' ? parseTime(disruption.lastTransitionTime) : undefined,
    waiting: waitingAmong([...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]),
    failure: failureOf(status),
    unready: ((record.footprint.daemon || owner?.kind === 'StatefulSet') && isUnready(pod)) || undefined,
    hasDiagnosisAnnotation: metadata.annotations?.[DIAGNOSIS] !== undefined || undefined,
    startingSpec: spec.nodeName && record.phase === 'Pending' ? schedulingSpec(spec) : undefined,
    unscheduled: spec.nodeName ? undefined : unscheduledOf(pod, spec, scheduled),
  };
  return Object.values(unusual).some((value) => value !== undefined) ? Object.assign(record, unusual) : record;
}

/** The pod as it would be if it were made again from another spec. */
export function withSpec(pod: UnscheduledPod, spec: V1PodSpec): UnscheduledPod {
  const footprint = footprintOf({ metadata: { name: pod.name } }, spec, pod.owner);
  return { ...pod, footprint, unscheduled: { ...pod.unscheduled, spec } };
}

export function isFinished(pod: Pod): boolean {
  return pod.phase === 'Succeeded' || pod.phase === 'Failed';
}

/** It matters to neither the scheduler nor a drain. */
export function isSpent(pod: Pod): boolean {
  return isFinished(pod) && pod.deletionAt === undefined;
}

/** The scheduler skips a pod that is being deleted, so that one is not waiting for a node. */
export function awaitsNode(pod: Pod): pod is UnscheduledPod {
  return pod.unscheduled !== undefined && pod.deletionAt === undefined && !isFinished(pod);
}

export const POD = protobufResource({
  api: { group: '', version: 'v1' },
  plural: 'pods',
  namespaced: true,
  reading: {
    type: 'whole',
    fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed',
    // A drain waits for a finished pod that is being deleted, and no selector can pick those out.
    watchesAll: true,
  },
  schema,
  project: projectPod,
});
