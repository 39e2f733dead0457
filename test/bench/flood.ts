// A flood of Pending pods that all fall due at one moment, while orphaned taints come to the end of their wait.
import { randomUUID } from 'node:crypto';
import { collectionPath } from '../support/api.ts';
import { HARD, hardTaint, iso } from '../support/objects.ts';
import { eventually, sleep } from '../support/wait.ts';
import { appName, etcdKey, filler, PATIENT, workloadValues } from './cluster.ts';
import { CONFIRM_FOR, PENDING_FOR, PROVEN_AFTER, whileRunning } from './contenders.ts';
import { apartFrom, BLANKS, pod, ZONE } from './specimens.ts';
import { writesOf } from './steady.ts';

const PODS_PER_WORKLOAD = 50;
const FIRST_APP = 90_000;
const NODES_PER_ORPHAN = 50;
const BETWEEN_ORPHANS = 300;

/** Why a workload is stuck. Each also spreads over zones, and keeps its own pods off one another's nodes. */
const TROUBLES = [
  { cpu: '15' },
  { nodeSelector: { 'example.com/pool': 'genral' } },
  { avoids: { ...apartFrom(appName(0)), namespaceSelector: {} } },
  { memory: '128Gi' },
];

function stuckPod(index, namespaces) {
  const { avoids, ...trouble } = TROUBLES[index % TROUBLES.length];
  const terms = [apartFrom(BLANKS.app), ...(avoids ? [avoids] : [])];
  const specimen = pod({
    ...trouble,
    nodeName: undefined,
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
    topologySpreadConstraints: [{ ...apartFrom(BLANKS.app, ZONE), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  });
  return JSON.parse(filler(JSON.stringify(specimen), BLANKS)(workloadValues(FIRST_APP + index, namespaces)));
}

/** Makes the pod's Deployment and ReplicaSet, and returns the pod as the API server would store it. */
async function withOwners(api, first) {
  const { namespace, labels, ownerReferences } = first.metadata;
  const [reference] = ownerReferences;
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: first.spec } };
  const create = (kind, metadata) =>
    api.create({ apiVersion: 'apps/v1', kind, metadata: { namespace, ...metadata }, spec });
  const { name, uid } = (await create('Deployment', { name: labels['app.kubernetes.io/name'] })).metadata;
  const owners = [{ ...reference, kind: 'Deployment', name, uid }];
  reference.uid = (await create('ReplicaSet', { name: reference.name, ownerReferences: owners })).metadata.uid;
  return api.send('POST', `${collectionPath(first)}?dryRun=All&fieldManager=kube-controller-manager`, first);
}

async function refusalOf(api, specimen) {
  await api.create({ ...specimen, metadata: { ...specimen.metadata, uid: undefined } });
  const refused = async () => {
    const { status } = await api.get(specimen);
    return status.conditions?.[0]?.reason === 'Unschedulable' && status;
  };
  const status = await eventually(refused, PATIENT);
  await api.delete(specimen);
  return status;
}

/** One pod of each workload. The scheduler takes a second to refuse one, so it is asked once for each trouble. */
async function refusedPods(api, workloads, namespaces) {
  const specimens = [];
  for (let index = 0; index < workloads; index++) {
    const specimen = await withOwners(api, stuckPod(index, namespaces));
    const status = specimens[index % TROUBLES.length]?.status ?? (await refusalOf(api, specimen));
    specimens.push({ ...specimen, status });
  }
  return specimens;
}

function* copiesOf(specimens, createdAt) {
  for (let ordinal = 0; ordinal < PODS_PER_WORKLOAD; ordinal++) {
    for (const specimen of specimens) {
      const name = `${specimen.metadata.generateName}${ordinal}`;
      const own = { name, uid: randomUUID(), creationTimestamp: iso(createdAt), resourceVersion: undefined };
      const copy = { ...specimen, metadata: { ...specimen.metadata, ...own } };
      yield { key: etcdKey(copy), value: Buffer.from(JSON.stringify(copy)) };
    }
  }
}

async function orphanNodes(api, names, from) {
  for (const [index, name] of names.entries()) {
    await sleep(Math.max(from + index * BETWEEN_ORPHANS - Date.now(), 0));
    await api.patch(`/api/v1/nodes/${name}`, { spec: { taints: [hardTaint(Date.now())] } });
  }
}

const timeOf = ({ time }) => Date.parse(time);

function removalDelays(controller, names) {
  return names.map((node) => {
    const fenced = controller.logs({ node }).find(({ msg }) => msg.startsWith('fenced the node'));
    return timeOf(controller.logs({ node, msg: 'taint removed' })[0]) - timeOf(fenced) - CONFIRM_FOR;
  });
}

/** One Pending pod for each node of the cluster. */
export async function flood({ plane, etcd, nodes, namespaces, warden }, controller, { pauseScheduler }) {
  const { api, scheduler } = plane;
  const specimens = await refusedPods(api, Math.ceil(nodes.length / PODS_PER_WORKLOAD), namespaces);
  if (pauseScheduler) scheduler.child.kill('SIGSTOP');
  const pods = specimens.length * PODS_PER_WORKLOAD;
  const orphans = nodes.filter(({ index }) => index % NODES_PER_ORPHAN === 0).map(({ node }) => node);
  const createdAt = Date.parse(iso(Date.now()));
  const dueAt = createdAt + PENDING_FOR;
  for (const copy of copiesOf(specimens, createdAt)) await etcd.write(copy);
  const writesBefore = await writesOf(controller);

  await orphanNodes(api, orphans, dueAt - CONFIRM_FOR - PROVEN_AFTER);
  const removed = () => controller.logs({ msg: 'taint removed' }).length >= orphans.length;
  await whileRunning(controller, removed, { interval: 1000 });
  const counted = async () => (await controller.metric('taintwarden_pending_pods')) === pods;
  await whileRunning(controller, counted, { interval: 1000 });
  const seconds = (Date.now() - dueAt) / 1000;
  for (const name of orphans) if (await warden.hasHardTaint(name)) throw new Error(`${name} still has ${HARD}`);

  const diagnoses = controller.logs().filter((line) => line.durationMs !== undefined && timeOf(line) >= dueAt);
  const firstOf = ({ metadata }) => diagnoses.find((line) => line.pod.startsWith(metadata.generateName));
  return {
    pods,
    workloads: specimens.length,
    causes: [...new Set(diagnoses.map(({ cause }) => cause))].sort(),
    diagnosedAfter: (Math.max(...specimens.map(firstOf).map(timeOf)) - dueAt) / 1000,
    diagnoses: diagnoses.map(({ durationMs }) => durationMs),
    removals: removalDelays(controller, orphans),
    writesPerSecond: ((await writesOf(controller)) - writesBefore) / seconds,
    series: (await controller.metrics()).split('\n').filter((line) => /^\w/.test(line)).length,
  };
}
