// Asks `what-if` about generated workloads, then applies each, and counts the pods that a real kube-scheduler binds.
import { isDeepStrictEqual } from 'node:util';
import { collectionPath } from '../support/api.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { eventually } from '../support/wait.ts';
import { runWhatIf } from '../support/what-if-command.ts';
import { generateTrials, TRIAL } from './generator-workloads.ts';
import { isJudged } from './run.ts';
import { API_SERVER_FLAGS, clearCluster, clearPods, stageFoundation, stageObjects } from './staging.ts';

const PER_CLUSTER = 20;
const PATIENCE = { timeout: 120_000, interval: 50 };
const CONTROLLERS = ['deployment', 'replicaset', 'statefulset', 'daemonset', 'job', 'resourcequota'];

const inPod =
  (change) =>
  ({ workload }) => {
    const copy = structuredClone(workload);
    change(copy.spec.template.spec);
    return [copy];
  };
const without = (...fields) =>
  inPod((spec) => {
    for (const field of fields) delete spec[field];
  });
const emptied = (kind, spec) => (trial) => [
  trial.workload,
  ...trial.guards.filter((guard) => guard.kind === kind).map((guard) => ({ ...guard, spec })),
];

/** Wrong rules, as changes to what we are shown. Each must disagree with the scheduler on some workload. */
const MUTANTS = {
  'a limit is no request': inPod(({ containers }) => {
    for (const { resources } of containers) if (resources?.limits?.cpu) delete resources.limits;
  }),
  'replicas do not see each other': inPod((spec) => {
    delete spec.topologySpreadConstraints;
    delete spec.affinity.podAntiAffinity;
  }),
  'init containers take no room': without('initContainers'),
  'a RuntimeClass adds nothing': without('runtimeClassName'),
  "the host's network takes no port": without('hostNetwork'),
  'a quota refuses nothing': emptied('ResourceQuota', { hard: {} }),
  'a LimitRange does nothing': emptied('LimitRange', { limits: [] }),
  'the old pods stay': ({ workload, earlier }) => [
    earlier ? { ...workload, metadata: { ...workload.metadata, name: 'another' } } : workload,
  ],
};

async function askUs({ kubeconfig }, manifests) {
  const { out, error } = await runWhatIf(manifests, ['-', '--kubeconfig', kubeconfig, '-o', 'json']);
  return error ? { summary: error } : JSON.parse(out).workloads[0];
}

const podsOf = (api, { metadata }) => api.list(`/api/v1/pods?labelSelector=${TRIAL}=${metadata.name}`);

/** By the real controller's own count. Undefined until it has looked. */
function wantedBy({ kind, spec, status, metadata }) {
  if (kind === 'Job') return Math.min(spec.parallelism, spec.completions ?? Number.POSITIVE_INFINITY);
  if (kind !== 'DaemonSet') return spec.replicas;
  return status.observedGeneration === metadata.generation ? status.desiredNumberScheduled : undefined;
}

/** Waits until the controller has made all the pods that it may, and the scheduler has judged each. */
function outcomeOf(api, workload, oldPods = []) {
  const { name, namespace } = workload.metadata;
  const isOld = ({ metadata }) => oldPods.some((old) => old.metadata.uid === metadata.uid);
  let before: number;
  return eventually(async () => {
    const events = await api.list(`/api/v1/namespaces/${namespace}/events?fieldSelector=reason=FailedCreate`);
    const isRefused = events.some(({ involvedObject }) => `${involvedObject.name}-`.startsWith(`${name}-`));
    const [wanted, pods] = [wantedBy(await api.get(workload)), await podsOf(api, workload)];
    // A kubelet would do this.
    await Promise.all(
      pods
        .filter(({ metadata }) => metadata.deletionTimestamp)
        .map((pod) => api.delete({ ...pod, kind: 'Pod' }).catch(() => {})),
    );
    // The rest of a batch may still be on its way when the first refusal is recorded.
    const isWhole = pods.length === wanted || (isRefused && pods.length === before);
    before = isRefused ? pods.length : undefined;
    const bound = pods.filter(({ spec }) => spec.nodeName).length;
    return isWhole && !pods.some(isOld) && pods.every(isJudged) && { wanted, bound, isRefused };
  }, PATIENCE);
}

async function remove(api, { workload, guards }) {
  await Promise.all([workload, ...guards].map((object) => api.delete(object)));
  const sets = `${collectionPath({ ...workload, apiVersion: 'apps/v1', kind: 'ReplicaSet' })}`;
  let quiet = 0;
  // A controller that has not yet seen the deletion makes its pods again.
  await eventually(async () => {
    const left = [...(await api.list(sets)), ...(await podsOf(api, workload))];
    if (left.length > 0) await api.send('DELETE', sets).then(() => clearPods(api, TRIAL));
    quiet = left.length > 0 ? 0 : quiet + 1;
    return quiet > 2;
  }, PATIENCE);
}

async function judgeTrial({ plane, report }, trial, seed) {
  const { api } = plane;
  const { workload, guards, earlier } = trial;
  await stageObjects(api, guards);
  for (const guard of guards.filter(({ kind }) => kind === 'ResourceQuota'))
    await eventually(async () => (await api.get(guard)).status.used, PATIENCE);
  if (earlier) await api.create(earlier).then(() => outcomeOf(api, earlier));
  const oldPods = await podsOf(api, workload);

  const ours = await askUs(plane, [workload]);
  const wrong = [];
  for (const [name, mutate] of Object.entries(MUTANTS)) {
    const manifests = mutate(trial);
    if (!isDeepStrictEqual(manifests, [workload])) wrong.push([name, await askUs(plane, manifests)]);
  }
  await (earlier ? api.replace(workload) : api.create(workload));
  const real = await outcomeOf(api, workload, oldPods);
  await remove(api, trial);

  const count = (table, key) => Object.assign(table, { [key]: (table[key] ?? 0) + 1 });
  if (ours.placed !== real.bound || ours.wanted !== real.wanted)
    report.disagreements.push({ seed, real, ours: ours.summary, ...trial });
  for (const [name, { placed }] of wrong) if (placed !== undefined && placed !== real.bound) report.mutants[name]++;
  report.workloads++;
  report.bound += real.bound;
  count(report.kinds, earlier ? 'Deployment that exists' : workload.kind);
  count(report.causes, ours.cause);
  count(report.shares, real.bound === real.wanted ? 'all' : real.bound > 0 ? 'some' : 'none');
}

export async function runWhatIfs({ workloads, seed }) {
  const mutants = Object.fromEntries(Object.keys(MUTANTS).map((name) => [name, 0]));
  const report = { workloads: 0, bound: 0, clusters: 0, kinds: {}, causes: {}, shares: {}, mutants, disagreements: [] };
  const plane = await startControlPlane({ scheduler: false, apiServerFlags: API_SERVER_FLAGS });
  try {
    plane.startControllers(CONTROLLERS, { 'kube-api-qps': 1000, 'kube-api-burst': 1000 });
    await stageFoundation(plane.api);
    while (report.workloads < workloads) {
      const own = seed + report.clusters++;
      const { cluster, trials } = generateTrials(own, PER_CLUSTER);
      await stageObjects(plane.api, cluster);
      const scheduler = plane.startScheduler();
      for (const trial of trials.slice(0, workloads - report.workloads))
        await judgeTrial({ plane, report }, trial, own);
      await scheduler.stop();
      await clearCluster(plane.api);
    }
    return report;
  } finally {
    await plane.stop();
  }
}
