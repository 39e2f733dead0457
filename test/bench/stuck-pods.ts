// Pods that no node can take, and their owners, as the API server would store them.
import { randomUUID } from 'node:crypto';
import { collectionPath } from '../support/api.ts';
import { iso } from '../support/objects.ts';
import { eventually } from '../support/wait.ts';
import { appName, digits, filler, PATIENT, workloadValues } from './cluster.ts';
import { apartFrom, BLANKS, pod, ZONE } from './specimens.ts';

export const PODS_PER_WORKLOAD = 50;
const MEBIBYTE = 2 ** 20;
const required = (terms) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
const inZone = (zone) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }],
});

/** Why a workload is stuck. Each also spreads over zones, and keeps its own pods off one another's nodes. */
export const TROUBLES = [
  { cpu: '15' },
  { nodeSelector: { 'example.com/pool': 'genral' } },
  { avoids: { ...apartFrom(appName(0)), namespaceSelector: {} } },
  { mebibytes: 128 * 1024 },
  { affinity: { podAffinity: required([apartFrom('cache')]) } },
  { spreadsOver: 'example.com/rack' },
  { devices: { 'nvidia.com/gpu': '1' } },
  { cpu: '15', affinity: { nodeAffinity: required(inZone('eu-west-1a')) } },
];

/** Names are not used twice, so that no flood finds the events of an earlier one. */
let nextApp = 50_000;

function stuckPod(trouble, owner, values) {
  const { avoids, affinity, devices, spreadsOver = ZONE, mebibytes = 256, ...rest } = trouble;
  const specimen = pod({
    ...rest,
    owner,
    memory: `${mebibytes}Mi`,
    nodeName: undefined,
    affinity: { ...affinity, podAntiAffinity: required([apartFrom(BLANKS.app), ...(avoids ? [avoids] : [])]) },
    topologySpreadConstraints: [
      { ...apartFrom(BLANKS.app, spreadsOver), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' },
    ],
  });
  for (const amounts of Object.values(specimen.spec.containers[0].resources)) Object.assign(amounts, devices);
  return JSON.parse(filler(JSON.stringify(specimen), BLANKS)(values));
}

const dryRun = (api, object) =>
  api.send('POST', `${collectionPath(object)}?dryRun=All&fieldManager=kube-controller-manager`, object);

async function deploymentOf(api, first) {
  const { namespace, labels, ownerReferences } = first.metadata;
  const [reference] = ownerReferences;
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: first.spec } };
  const make = (kind, metadata) =>
    dryRun(api, { apiVersion: 'apps/v1', kind, metadata: { namespace, ...metadata }, spec });
  const deployment = await make('Deployment', { name: labels['app.kubernetes.io/name'] });
  const { name, uid } = deployment.metadata;
  const owners = [{ ...reference, kind: 'Deployment', name, uid }];
  const replicaSet = await make('ReplicaSet', { name: reference.name, ownerReferences: owners });
  reference.uid = replicaSet.metadata.uid;
  // Its pods exist, and its controller would have counted them.
  return [{ ...deployment, status: { replicas: deployment.spec.replicas } }, replicaSet];
}

async function jobOf(api, { metadata, spec }) {
  const {
    namespace,
    ownerReferences: [reference],
  } = metadata;
  // The API server adds the labels that name the Job.
  const labels = Object.fromEntries(Object.entries(metadata.labels).filter(([key]) => key.startsWith('app.')));
  const template = { metadata: { labels }, spec };
  const job = await dryRun(api, {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { namespace, name: reference.name },
    spec: { template },
  });
  const text = JSON.stringify({ ...job, status: { active: 1, ready: 0, startTime: iso(Date.now()) } });
  return [JSON.parse(text.replaceAll(job.metadata.uid, reference.uid))];
}

/** The scheduler takes a second to refuse a pod, so it is asked once for each trouble. */
const refusals = new Map();

async function refusalOf(api, trouble, specimen) {
  if (refusals.has(trouble)) return refusals.get(trouble);
  await api.create({ ...specimen, metadata: { ...specimen.metadata, uid: undefined } });
  const refused = async () => {
    const { status } = await api.get(specimen);
    return status.conditions?.[0]?.reason === 'Unschedulable' && status;
  };
  refusals.set(
    trouble,
    await eventually(refused, { ...PATIENT, timeout: 120_000 }).finally(() => api.delete(specimen)),
  );
  return refusals.get(trouble);
}

/** One pod of each workload, with its owners. Nothing is stored yet. */
export async function stuckWorkloads({ plane: { api }, namespaces }, count, { troubles, ownJob, refused = true }) {
  const workloads = [];
  for (let index = 0; index < count; index++) {
    const trouble = troubles[index % troubles.length];
    const values = workloadValues(nextApp++, namespaces);
    const first = stuckPod(trouble, ownJob ? 'Job' : 'ReplicaSet', values);
    const owners = await (ownJob ? jobOf : deploymentOf)(api, first);
    const specimen = await dryRun(api, first);
    if (refused) specimen.status = await refusalOf(api, trouble, specimen);
    workloads.push({ specimen, owners, values, bytes: (trouble.mebibytes ?? 256) * MEBIBYTE });
  }
  return workloads;
}

/** Yields `{ pod, owners }`, the workloads in turn. Owners come with the first pod that has them. */
export function* copiesOf(workloads, count, { ownJob, ownRequest }) {
  for (let serial = 0; serial < workloads.length * count; serial++) {
    const { specimen, owners, values, bytes } = workloads[serial % workloads.length];
    const ordinal = Math.floor(serial / workloads.length);
    let text = JSON.stringify({ pod: specimen, owners: ownJob || ordinal === 0 ? owners : [] });
    if (ownJob) text = text.replaceAll(values.hash, digits(serial, 10)).replaceAll(values.ownerUid, randomUUID());
    if (ownRequest) text = text.replace(/"memory":"\w+"/g, `"memory":"${bytes / 1024 + serial + 1}Ki"`);
    const copy = JSON.parse(text);
    const { metadata } = copy.pod;
    Object.assign(metadata, { name: metadata.generateName + digits(ordinal, 5), uid: randomUUID() });
    yield copy;
  }
}

/** A pod's age is written into it, so that it falls due when the benchmark chooses. */
export function createdAt(object, time) {
  return { ...object, metadata: { ...object.metadata, creationTimestamp: iso(time) } };
}
