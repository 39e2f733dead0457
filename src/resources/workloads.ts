import type { V1PodSpec } from '@kubernetes/client-node';
import { type ApiObject, type Identity, type Owner, ownerOf } from '../api/identity.ts';
import { parseAmount } from '../api/quantity.ts';
import { schedulingSpec } from '../api/scheduling-spec.ts';
import { at, type Field, fields, listOf, type Numbering, type Shape, type ValueOf } from '../api/schema/fields.ts';
import { allLabels, annotations, metadata, onlyKeys, ownerReferences } from '../api/schema/metadata.ts';
import { podSpec } from '../api/schema/pod-spec.ts';
import type { Decoder } from '../api/schema/protobuf.ts';
import { integer, integerOrText, quantities, text, time } from '../api/schema/scalars.ts';
import type { Labels } from '../api/selectors.ts';
import { shared } from '../api/shared-values.ts';
import { latest, parseTime } from '../text/time.ts';
import { COUNTS, type Demand, demandOf, type WorkloadKind } from './demand.ts';
import type { BuiltInApi, Resource } from './resource.ts';

/** How a StatefulSet names and orders its pods, and the claims that it makes for each. */
interface Series {
  readonly first: number;
  readonly isOrdered: boolean;
  readonly claims: readonly { readonly name: string; readonly className: string | undefined; readonly bytes: number }[];
}

export interface Workload extends Identity {
  readonly owner: Owner | undefined;
  readonly generation: number | undefined;
  readonly createdAt: number | undefined;
  readonly deleting: boolean;
  /** Neither these nor `podLabels` hold those that a Job derives from its own name and UID. */
  readonly labels: Labels;
  readonly podLabels: Labels;
  readonly template: V1PodSpec | undefined;
  readonly replicas: number | undefined;
  readonly demand: Demand;
  /** A Deployment's strategy lets it stop an old pod before it starts a new one. */
  readonly stopsFirst: boolean;
  /** The label that a StatefulSet or a DaemonSet puts on the pods of its present template. */
  readonly revision: { readonly label: string; readonly value: string } | undefined;
  /** Equal for a Deployment and its newest ReplicaSet. */
  readonly rollout: string | undefined;
  readonly series: Series | undefined;
  /** When a CronJob last began or completed a Job. */
  readonly lastRunAt: number | undefined;
}

export type DaemonSet = Workload;

const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';
const ROLLOUT = 'deployment.kubernetes.io/revision';
const OF_ONE_JOB = /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/;

const meta = metadata({
  labels: allLabels,
  ownerReferences,
  generation: at(7, integer),
  annotations: annotations(onlyKeys(TEMPLATE_GENERATION, ROLLOUT)),
});
const template = fields({ metadata: at(1, fields({ labels: allLabels })), spec: at(2, podSpec) });
const strategy = fields({ type: at(1, text), rollingUpdate: at(2, fields({ maxSurge: at(2, integerOrText) })) });
const claimTemplate = fields({
  metadata: at(1, fields({ name: at(1, text) })),
  spec: at(2, fields({ storageClassName: at(5, text), resources: at(2, fields({ requests: at(2, quantities) })) })),
});
const withTemplate = { template: at(3, template) };
const ofDeployment = { ...withTemplate, strategy: at(4, strategy) };
const ofStatefulSet = {
  ...withTemplate,
  volumeClaimTemplates: at(4, listOf(claimTemplate)),
  podManagementPolicy: at(6, text),
  ordinals: at(11, fields({ start: at(1, integer) })),
};
const ofJob = { template: at(6, template) };
const ofCronJob = { jobTemplate: at(5, fields({ spec: at(2, fields(ofJob)) })) };
const runs = { lastScheduleTime: at(4, time), lastSuccessfulTime: at(5, time) };
const revisions = { observedGeneration: at(1, integer), updateRevision: at(7, text) };

type Read<S extends Shape> = ValueOf<ReturnType<typeof fields<S>>>;

type Spec = Read<typeof ofDeployment & typeof ofStatefulSet & typeof ofCronJob> & { readonly replicas?: number };

/** Each kind has some of these fields. */
type WorkloadObject = Parameters<typeof demandOf>[1] & {
  readonly metadata: ValueOf<typeof meta> & ApiObject['metadata'];
  readonly spec?: Spec;
  readonly status?: Read<typeof revisions & typeof runs>;
};

function revisionOf({ metadata, status }: WorkloadObject): Workload['revision'] {
  const templateGeneration = metadata.annotations?.[TEMPLATE_GENERATION];
  if (templateGeneration) return { label: 'pod-template-generation', value: templateGeneration };
  return status?.updateRevision && status.observedGeneration === metadata.generation
    ? { label: 'controller-revision-hash', value: status.updateRevision }
    : undefined;
}

function stopsFirst({ type, rollingUpdate }: ValueOf<typeof strategy> = {}): boolean {
  return type === 'Recreate' || Number.parseInt(String(rollingUpdate?.maxSurge), 10) === 0;
}

function seriesOf({ ordinals, podManagementPolicy, volumeClaimTemplates = [] }: Spec): Series {
  const claims = volumeClaimTemplates.map(({ metadata, spec }) => ({
    name: metadata?.name ?? '',
    className: spec?.storageClassName || undefined,
    bytes: parseAmount('storage', spec?.resources?.requests?.storage ?? 0),
  }));
  return { first: ordinals?.start ?? 0, isOrdered: podManagementPolicy !== 'Parallel', claims };
}

/** Without those, thousands of Jobs share one copy. */
function commonLabels(labels: Labels = {}): Labels {
  return shared(Object.fromEntries(Object.entries(labels).filter(([key]) => !OF_ONE_JOB.test(key))));
}

function projectWorkload(kind: WorkloadKind, workload: WorkloadObject, identity: Identity): Workload {
  const { metadata, spec = {}, status = {} } = workload;
  const pod = (spec.jobTemplate?.spec ?? spec).template;
  return {
    ...identity,
    owner: ownerOf(workload),
    generation: metadata.generation,
    createdAt: parseTime(metadata.creationTimestamp),
    deleting: Boolean(metadata.deletionTimestamp),
    labels: commonLabels(metadata.labels),
    podLabels: commonLabels(pod?.metadata?.labels),
    template: pod?.spec && schedulingSpec(pod.spec),
    replicas: spec.replicas,
    demand: demandOf(kind, workload),
    stopsFirst: stopsFirst(spec.strategy),
    revision: revisionOf(workload),
    rollout: metadata.annotations?.[ROLLOUT],
    series: kind === 'StatefulSet' ? seriesOf(spec) : undefined,
    lastRunAt: latest(parseTime(status.lastScheduleTime), parseTime(status.lastSuccessfulTime)),
  };
}

type Numbered = Readonly<Record<string, Field<unknown, Decoder> & Numbering>>;
type Declaration = Resource<Field, unknown, Workload, BuiltInApi>;

/** `spec` and `status` are the fields that it has besides its counts. */
function workload(kind: WorkloadKind, group: string, spec: Numbered, status: Numbered = {}): Declaration {
  const schema = fields({
    metadata: meta,
    spec: at(2, fields<Numbered>({ ...COUNTS[kind].spec, ...spec })),
    status: at(3, fields<Numbered>({ ...COUNTS[kind].status, ...status })),
  });
  return {
    api: { group, version: 'v1' },
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
    reading: { type: 'on-demand', by: 'get' },
    schema,
    // All kinds share the projection, and each must show it no field that a snapshot would leave out.
    project: (object, identity) => projectWorkload(kind, schema.redact(object) as WorkloadObject, identity),
  };
}

/** To find those that lack pods. None of them is kept. */
const FOLLOWED = { optionalVerbs: ['list', 'watch'] } as const;

export const WORKLOADS = {
  ReplicaSet: workload('ReplicaSet', 'apps', withTemplate),
  Deployment: { ...workload('Deployment', 'apps', ofDeployment), ...FOLLOWED },
  StatefulSet: { ...workload('StatefulSet', 'apps', ofStatefulSet, revisions), ...FOLLOWED },
  // They are few, and each bears on every node that is added.
  DaemonSet: {
    ...workload('DaemonSet', 'apps', { template: at(2, template) }),
    reading: { type: 'whole', optional: true },
    verbs: ['get'],
  },
  Job: { ...workload('Job', 'batch', ofJob), ...FOLLOWED },
  CronJob: workload('CronJob', 'batch', ofCronJob, runs),
  ReplicationController: workload('ReplicationController', '', withTemplate),
} satisfies Record<WorkloadKind, Declaration>;
