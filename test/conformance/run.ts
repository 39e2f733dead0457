// Judges generated pods twice, with our filters and with a real kube-scheduler.
import { featuresOf } from '../../src/scheduler/release.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { DEVICE_API } from '../support/devices.ts';
import { pod as plainPod } from '../support/objects.ts';
import { fitOf, viewOf } from '../support/views.ts';
import { eventually } from '../support/wait.ts';
import { CODES, compare, isAborted } from './compare.ts';
import { PROBE, startExtender } from './extender.ts';
import { generate } from './generator.ts';
import { capacityCasesOf } from './generator-capacity.ts';
import { DEVICE_GATES, deviceCasesOf, getsNoVerdict } from './generator-devices.ts';
import { API_SERVER_FLAGS, clearCluster, clearDevices, clearPods, stageFoundation, stageObjects } from './staging.ts';

const SHARE_PLACED = 0.15;
const PATIENCE = { timeout: 300_000 };

const refusalOf = ({ status }) =>
  status.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False')?.message;
export const isJudged = (pod) => Boolean(pod.spec.nodeName || refusalOf(pod));
const asProbe = (pod) => ({
  ...pod,
  metadata: { ...pod.metadata, labels: { ...pod.metadata.labels, [PROBE]: 'true' } },
});

/** With no provisioner and no volume controller, a pod whose claim waits for it would never finish binding. */
export function canBeBound(pod) {
  const { spec, status } = pod;
  // A claim that the pod owns must be there before the scheduler sees the pod, and can only be made after it.
  if (status || getsNoVerdict(pod)) return false;
  return !spec.volumes?.some(
    ({ ephemeral, persistentVolumeClaim }) => ephemeral || persistentVolumeClaim?.claimName.startsWith('waiting'),
  );
}

/** The rules of the release table with whose opposite `agrees` no longer holds. */
function rulesNeeded(view, agrees) {
  const features = featuresOf(view);
  return Object.keys(features).filter((rule) => {
    features[rule] = !features[rule];
    const needed = !agrees();
    features[rule] = !features[rule];
    return needed;
  });
}

function record(report, seed, pod, view, passed) {
  const fitNow = () => fitOf(view.get('Pod', pod.metadata.name, pod.metadata.namespace), view);
  const verdict = { passed, node: pod.spec.nodeName, message: refusalOf(pod) };
  if (isAborted(pod, verdict, view)) {
    report.aborted++;
    return;
  }
  const ours = fitNow();
  const { problem, confirmed } = compare(pod, ours, verdict, view);
  for (const rule of problem ? [] : rulesNeeded(view, () => !compare(pod, fitNow(), verdict, view).problem))
    report.rules[rule] = (report.rules[rule] ?? 0) + 1;
  for (const one of [...capacityCasesOf(pod, ours, view), ...deviceCasesOf(pod, ours)])
    report.cases[one] = (report.cases[one] ?? 0) + 1;
  report.pods++;
  report.outcomes[pod.spec.nodeName ? 'bound' : passed.length > 0 ? 'heldBack' : 'refused']++;
  const found = [...ours.blockers, ...ours.nodes.flatMap(({ blockers }) => blockers)];
  for (const code of new Set(found.map(({ code }) => code))) report.codes[code].pods++;
  for (const code of confirmed) report.codes[code].confirmed++;
  if (problem)
    report.disagreements.push({ seed, pod: pod.metadata.name, problem, message: refusalOf(pod), spec: pod.spec });
}

async function judgeCluster(
  { plane, extender, foundation, report, hasDevices },
  seed,
  { cluster, pods, ephemeralClaims, gates },
) {
  const { api } = plane;
  const placed = pods.filter(canBeBound).slice(0, Math.floor(pods.length * SHARE_PLACED));
  const staged = await stageObjects(api, [...cluster, ...pods.filter((pod) => !placed.includes(pod)).map(asProbe)]);
  const view = viewOf([...foundation, ...staged, ...(await stageObjects(api, ephemeralClaims, staged))]);
  view.serverVersion = (await api.get('/version')).gitVersion;

  // A new scheduler lists everything before it judges anything. A running one could see a pod before its node or claim.
  const scheduler = plane.startScheduler({
    configuration: extender.configuration,
    flags: gates && { 'feature-gates': gates },
  });
  const probes = `/api/v1/pods?labelSelector=${PROBE}`;
  const judged = await eventually(
    async () => {
      const all = await api.list(probes);
      return (all.every((pod) => isJudged(pod) || getsNoVerdict(pod)) || !scheduler.isRunning()) && all;
    },
    { ...PATIENCE, interval: 400 },
  );
  if (!scheduler.isRunning()) throw new Error(`kube-scheduler stopped:\n${scheduler.stderr.slice(-2000)}`);
  for (const pod of judged) record(report, seed, pod, view, extender.nodesThatPassed(pod));
  await clearPods(api, PROBE);

  // These are really bound, so each meets the cluster that the one before it left.
  for (const pod of placed) {
    // With no class it could preempt one of low priority that was bound before it, unseen by the view.
    view.add(
      'Pod',
      await api.create({ ...pod, spec: { ...pod.spec, priorityClassName: pod.spec.priorityClassName ?? 'normal' } }),
    );
    const after = await eventually(() => api.get(pod).then((now) => isJudged(now) && now), {
      ...PATIENCE,
      interval: 15,
    });
    record(report, seed, after, view, extender.nodesThatPassed(after));
    if (after.spec.nodeName) view.add('Pod', after);
    else await api.delete(after);
    for (const claim of hasDevices && after.spec.nodeName ? await api.list(`/apis/${DEVICE_API}/resourceclaims`) : [])
      view.add('ResourceClaim', claim);
  }
  await scheduler.stop();
  await clearCluster(api);
  if (hasDevices) await clearDevices(api);
}

/** Cluster N is `generate(seed + N)`, so one that disagrees can be run again by itself. */
export async function runConformance({ pods, seed, version, podsPerCluster = 100, onProgress = () => {}, ...shares }) {
  const report = {
    pods: 0,
    aborted: 0,
    clusters: 0,
    outcomes: { bound: 0, heldBack: 0, refused: 0 },
    codes: Object.fromEntries(CODES.map((code) => [code, { pods: 0, confirmed: 0 }])),
    rules: {},
    cases: {},
    disagreements: [],
  };
  const hasDevices = shares.deviceShare > 0 || shares.everyPod;
  // With the gate for device taints, the scheduler waits for an alpha API.
  const forDevices = hasDevices && { 'feature-gates': DEVICE_GATES, 'runtime-config': 'resource.k8s.io/v1alpha3=true' };
  const plane = await startControlPlane({
    version,
    scheduler: false,
    apiServerFlags: { ...API_SERVER_FLAGS, ...forDevices },
  });
  const extender = await startExtender();
  try {
    const bench = { plane, extender, report, hasDevices, foundation: await stageFoundation(plane.api) };
    const judge = async (generated) => {
      await judgeCluster(bench, seed + report.clusters, generated);
      report.clusters++;
      onProgress(report);
    };
    while (report.pods < pods) {
      await judge(generate(seed + report.clusters, { ...shares, pods: Math.min(podsPerCluster, pods - report.pods) }));
    }
    // No generated cluster is empty, so one more pod gets one that is.
    await judge({ cluster: [], pods: [plainPod('alone')], ephemeralClaims: [] });
    return report;
  } finally {
    extender.stop();
    await plane.stop();
  }
}
