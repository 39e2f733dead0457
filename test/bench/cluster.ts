// A large cluster. The API server stores one specimen of each sort, and copies of those bytes go straight into etcd.

import { createHash, randomUUID } from 'node:crypto';
import { groupBy } from '../../src/api/group-by.ts';
import { collectionPath, objectPath } from '../support/api.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { OPENSHIFT_V1BETA1, serve } from '../support/group-apis.ts';
import { iso } from '../support/objects.ts';
import { eventually } from '../support/wait.ts';
import { install } from '../support/warden.ts';
import { auditReads } from './audit.ts';
import { deviceObjects } from './devices.ts';
import { connectEtcd } from './etcd.ts';
import { daemonSets, MACHINE_NAMESPACE, machineName, machineObjects, statusOf } from './node-groups.ts';
import * as specimens from './specimens.ts';

const { BLANKS, apartFrom } = specimens;
export const PODS_PER_NODE = 30;
const NODES_PER_NAMESPACE = 100;
const DAEMON_SETS = 4;
const PODS_PER_EVENT = 10;
/** Half of the other pods are in workloads of 5, a quarter in those of 30 and a quarter in those of 250. */
const WORKLOAD_SIZES = [250, ...Array(8).fill(30), ...Array(100).fill(5)];
/** Smaller ones, of which the same pods make 20,000. */
const MANY_WORKLOAD_SIZES = [250, ...Array(4).fill(30), ...Array(180).fill(5), ...Array(25).fill(3)];
const STATEFUL_SHARE = 0.6;
/** A prime, so that a workload's pods land on different nodes. */
const STRIDE = 7919;
const AUTOSCALER_LOOP = 10_000;
export const PATIENT = { timeout: 900_000, interval: 250 };

export const digits = (number, width) => String(number).padStart(width, '0');
const digest = (text) => createHash('sha256').update(text).digest('hex');
export const nodeName = (index) => BLANKS.node.replace('qwqwq', digits(index, 5));
export const appName = (index) => `app-${digits(index, 5)}`;
export const place = (index) => ({ node: nodeName(index), zone: `eu-west-1${'abc'[index % 3]}` });

export function etcdKey({ kind, metadata }) {
  const plural = kind === 'Node' ? 'minions' : collectionPath({ kind }).split('/').at(-1);
  return ['/registry', plural, metadata.namespace, metadata.name].filter(Boolean).join('/');
}

/** Returns a function that fills the blanks of some text. Values keep their blank's length, as protobuf needs. */
export function filler(text, blanks) {
  const names = new Map(Object.entries(blanks).map(([name, blank]) => [blank, name]));
  const parts = text.split(new RegExp(`(${[...names.keys()].join('|')})`));
  return (values) => parts.map((part, index) => (index % 2 ? (values[names.get(part)] ?? part) : part)).join('');
}

export const entryOf = (object) => ({ key: etcdKey(object), value: Buffer.from(JSON.stringify(object)) });

/** The Deployments and StatefulSets of the running pods, each with all its replicas. */
async function ownersOf(api, pods, { daemon, stateful }) {
  const stencilFor = async (kind) => {
    const made = await api.send(
      'POST',
      `${collectionPath(specimens.workload(kind))}?dryRun=All`,
      specimens.workload(kind),
    );
    return filler(JSON.stringify({ ...made, metadata: { ...made.metadata, uid: BLANKS.ownerUid } }), BLANKS);
  };
  const [deployment, statefulSet] = [await stencilFor('Deployment'), await stencilFor('StatefulSet')];
  const replicas = groupBy(
    pods.filter(({ sort }) => sort !== daemon),
    ({ values }) => values.app,
  );
  return Array.from(replicas.values(), ([{ sort, values }, ...others]) => {
    const object = JSON.parse((sort === stateful ? statefulSet : deployment)(values));
    const count = others.length + 1;
    return entryOf({
      ...object,
      spec: { ...object.spec, replicas: count },
      status: { replicas: count, readyReplicas: count },
    });
  });
}

async function stencilOf({ api }, etcd, { status, ...object }, { terminating = false } = {}) {
  let stored = await api.create(object, { manager: 'kube-controller-manager' });
  if (status) stored = await api.patch(`${objectPath(object)}/status`, { status }, { manager: 'kubelet' });
  if (terminating) await api.send('DELETE', objectPath(object), { gracePeriodSeconds: 30 });
  const blanks = { ...BLANKS, uid: stored.metadata.uid };
  const key = filler(etcdKey(object), blanks);
  const value = filler((await etcd.read(etcdKey(object))).toString('latin1'), blanks);
  await etcd.write({ key: etcdKey(object) });
  return (values) => ({ key: key(values), value: Buffer.from(value({ uid: randomUUID(), ...values }), 'latin1') });
}

async function makeStencils(plane, etcd, hasMachine) {
  const make = (object, options?) => stencilOf(plane, etcd, object, options);
  const pod = async (options) => {
    const object = specimens.pod(options);
    const running = { ...object, status: specimens.podStatus(object, true) };
    return {
      starting: await make({ ...object, status: specimens.podStatus(object, false) }),
      running: await make(running),
      terminating: await make(running, { terminating: true }),
    };
  };
  const [replicas, jobs] = [[], []];
  for (let sort = 0; sort < 20; sort++) {
    const apart = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apartFrom(BLANKS.app)] } };
    const size = { cpu: `${100 + 20 * sort}m`, memory: `${256 + 64 * sort}Mi` };
    replicas.push(await pod({ ...size, sidecar: sort % 4 === 1, affinity: sort % 10 === 3 ? apart : undefined }));
    jobs.push(await pod({ ...size, sidecar: sort % 4 === 1, owner: 'Job' }));
  }
  const node = specimens.node({ hasMachine });
  const beat = iso(Date.now());
  const conditions = node.status.conditions.map((condition) => ({ ...condition, lastHeartbeatTime: beat }));
  const stencils = {
    replicas,
    jobs,
    daemon: await pod({ owner: 'DaemonSet' }),
    stateful: await pod({ owner: 'StatefulSet', cpu: '500m', memory: '2Gi' }),
    node: await make(node),
    heartbeat: await make({ ...node, status: { ...node.status, conditions } }),
    event: await make(specimens.event()),
  };
  for (const [name, object] of Object.entries(specimens.storage())) stencils[name] = await make(object);
  return stencils;
}

export function workloadValues(index, namespaces) {
  const namespace = namespaces[index % namespaces.length];
  return { namespace, app: appName(index), hash: digest(appName(index)).slice(0, 10), ownerUid: randomUUID() };
}

function mixed(index, { daemon, stateful, replicas }) {
  if (index < DAEMON_SETS) return daemon;
  return index % 17 === 0 ? stateful : replicas[index % replicas.length];
}

/** Which sort of pod a workload has. */
const POPULATIONS = {
  mixed,
  full: mixed,
  jobs: (index, { jobs }) => jobs[index % jobs.length],
  stateful(index, { daemon, stateful, replicas }, isInShare) {
    if (index < DAEMON_SETS) return daemon;
    return isInShare ? stateful : replicas[index % replicas.length];
  },
};

/** Each pod as its stencils and the values of their blanks. */
function planPods(population, nodes, namespaces, stencils) {
  const pods = [];
  const total = nodes * PODS_PER_NODE;
  const sizes = population === 'full' ? MANY_WORKLOAD_SIZES : WORKLOAD_SIZES;
  const firstStateful = population === 'stateful' ? total - Math.round(total * STATEFUL_SHARE) : 0;
  for (let index = 0; pods.length < total; index++) {
    const sort = POPULATIONS[population](index, stencils, pods.length >= firstStateful);
    const size = sort === stencils.daemon ? nodes : Math.min(sizes[index % sizes.length], nodes);
    const end = Math.min(pods.length + size, pods.length < firstStateful ? firstStateful : total);
    const workload = workloadValues(index, namespaces);
    for (let ordinal = 0; pods.length < end; ordinal++) {
      const containerId = digest(`${pods.length}`);
      const own = { uid: randomUUID(), suffix: digits(ordinal, 5), containerId };
      const job = population === 'jobs' && { hash: containerId.slice(0, 10), ownerUid: randomUUID() };
      pods.push({
        sort,
        keepsName: sort === stencils.stateful,
        values: { ...workload, ...own, ...job, ...place((pods.length * STRIDE) % nodes) },
      });
    }
  }
  return pods;
}

function* entries({ nodes, pods, stencils }) {
  for (const values of nodes) yield* [stencils.node(values), stencils.csiNode(place(values.index))];
  for (const [index, { sort, values }] of pods.entries()) {
    yield sort.running(values);
    const others = { ...values, uid: randomUUID(), volume: `pvc-${randomUUID()}` };
    if (index % PODS_PER_EVENT === 0) yield stencils.event(others);
    if (sort === stencils.stateful) yield* [stencils.claim, stencils.volume, stencils.attachment].map((s) => s(others));
  }
}

function machineEntry(object) {
  const { kind, metadata } = object;
  const key = `/registry/machine.openshift.io/${kind.toLowerCase()}s/${metadata.namespace}/${metadata.name}`;
  return { key, value: Buffer.from(JSON.stringify(object)) };
}

/** Returns the timer that writes the status again, as each loop of an autoscaler does. */
async function addGroups({ api }, nodes, namespaces) {
  await serve(api, OPENSHIFT_V1BETA1, 'MachineSet', 'Machine');
  await api.create({ kind: 'Namespace', metadata: { name: MACHINE_NAMESPACE } });
  const workloads = Array.from({ length: DAEMON_SETS }, (_, index) => workloadValues(index, namespaces));
  for (const object of [...daemonSets(workloads), statusOf(nodes, Date.now())]) await api.create(object);
  // The API server is down at times.
  return setInterval(() => api.replace(statusOf(nodes, Date.now())).catch(() => {}), AUTOSCALER_LOOP);
}

export async function startCluster(size, population = 'mixed') {
  const audit = auditReads();
  // The other populations are only listed once, and without its cache the API server starts sooner.
  const cached = POPULATIONS[population] === mixed;
  const isFull = population === 'full';
  const plane = await startControlPlane({
    scheduler: false,
    etcdFlags: { 'quota-backend-bytes': 8 * 2 ** 30 },
    apiServerFlags: { ...audit.flags, 'watch-cache': cached },
    // Its garbage would otherwise leave the scheduler too little of a 24 GiB machine. Below that, it may save the CPU.
    apiServerEnv: { GOMEMLIMIT: '10GiB', GOGC: '300' },
  });
  const warden = await install(plane);
  const etcd = connectEtcd(plane.etcdUrl);
  const namespaces = Array.from({ length: Math.ceil(size / NODES_PER_NAMESPACE) }, (_, at) => `team-${digits(at, 3)}`);
  for (const name of [BLANKS.namespace, ...namespaces])
    await plane.api.create({ kind: 'Namespace', metadata: { name } });
  const stencils = await makeStencils(plane, etcd, isFull);
  const statusTimer = isFull ? await addGroups(plane, size, namespaces) : undefined;
  const nodes = Array.from({ length: size }, (_, index) => ({
    index,
    uid: randomUUID(),
    machine: machineName(index, size),
    ...place(index),
  }));
  const pods = planPods(population, size, namespaces, stencils);
  const owners = isFull ? await ownersOf(plane.api, pods, stencils) : [];
  await plane.stopApiServer();
  await etcd.writeAll(entries({ nodes, pods, stencils }));
  if (isFull)
    await etcd.writeAll([...machineObjects(nodes).map(machineEntry), ...deviceObjects(nodes, pods).map(entryOf)]);
  await etcd.writeAll(owners);

  async function startApiServer() {
    await plane.startApiServer();
    // Until its cache is full, the API server would make whoever starts first wait.
    const fromCache = () => plane.api.get('/api/v1/pods?resourceVersion=0&fieldSelector=spec.nodeName=x');
    if (cached) await eventually(fromCache, PATIENT);
  }
  await startApiServer();

  /** Gives back all its memory, and keeps its data. */
  async function suspend() {
    etcd.close();
    await Promise.all([plane.scheduler?.stop(), plane.stopApiServer()]);
    await plane.etcd.stop('SIGTERM');
  }

  async function resume() {
    plane.startEtcd();
    await eventually(async () => (await fetch(`${plane.etcdUrl}/health`)).ok, PATIENT);
    await startApiServer();
  }

  async function stop() {
    clearInterval(statusTimer);
    etcd.close();
    await plane.stop();
  }
  return {
    plane,
    warden,
    etcd,
    audit,
    stencils,
    namespaces,
    nodes,
    pods,
    owners: owners.length,
    startApiServer,
    suspend,
    resume,
    stop,
  };
}
