// The cluster's ordinary days: quiet, busy, and with an API server that restarts.
import { randomUUID } from 'node:crypto';
import { sleep } from '../support/wait.ts';
import { PODS_PER_NODE } from './cluster.ts';
import { cpuSeconds, untilLeading, whileRunning } from './contenders.ts';

export const CHANGES_PER_SECOND = 200;
const HISTORY = '/api/v1/namespaces/taintwarden/configmaps/taintwarden-history';
const PAGE_SIZE = 500;
const SCRAPE_INTERVAL = 30_000;
const SETTLING = 15_000;
/** A kubelet with nothing new to say posts its status this often. */
const STATUS_REPORT_SECONDS = 300;

/** Calls `act` at a steady rate, catching up if it falls behind. */
async function atRate(perSecond, seconds, act) {
  const startedAt = performance.now();
  for (let count = 0; count < perSecond * seconds; count++) {
    const early = startedAt + (count * 1000) / perSecond - performance.now();
    if (early > 0) await sleep(early);
    await act(count);
  }
}

/** The controller's share of one core while `during` runs and Prometheus would be scraping it. */
async function coreShare(controller, during) {
  const [startedAt, used] = [performance.now(), cpuSeconds(controller)];
  const scraping = setInterval(() => controller.metrics().catch(() => {}), SCRAPE_INTERVAL);
  await during();
  clearInterval(scraping);
  const seconds = (performance.now() - startedAt) / 1000;
  return { seconds, percent: (100 * (cpuSeconds(controller) - used)) / seconds };
}

export async function writesOf(controller) {
  // PUT is left out for the Lease. The history goes with it, so `quiet` looks at that itself.
  const counts = ['POST', 'PATCH'].map((method) => controller.metric('rest_client_requests_total', { method }));
  return (await Promise.all(counts)).reduce((sum, count = 0) => sum + count, 0);
}

export async function quiet({ plane, etcd, nodes, stencils }, controller, { seconds, reporting }) {
  // V8 gives back the first sync's garbage some seconds after it.
  await sleep(Math.max(controller.lines.find(({ msg }) => msg === 'synced').time + SETTLING - Date.now(), 0));
  const historyVersion = async () => (await plane.api.get(HISTORY)).metadata.resourceVersion;
  const [before, history] = [await writesOf(controller), await historyVersion()];
  const report = (count) => etcd.write(stencils.heartbeat(nodes[count % nodes.length]));
  const reports = () => atRate(reporting ? nodes.length / STATUS_REPORT_SECONDS : 0, seconds, report);
  const { percent } = await coreShare(controller, () => Promise.all([reports(), sleep(seconds * 1000)]));
  return { percent, writes: (await writesOf(controller)) - before + Number(history !== (await historyVersion())) };
}

/** Replaces pods all over the cluster. Each takes four changes, and every one of them alters the controller's record. */
function* replacements({ pods }) {
  for (let count = 0; ; count++) {
    const pod = pods[(count * (PODS_PER_NODE * 100 + 1)) % pods.length];
    const { sort, values } = pod;
    const last = sort.terminating(values);
    yield* [last, { key: last.key }];
    const renamed = pod.keepsName ? {} : { suffix: `r${(count % 36 ** 4).toString(36).padStart(4, '0')}` };
    pod.values = { ...values, ...renamed, uid: randomUUID() };
    yield* [sort.starting(pod.values), sort.running(pod.values)];
  }
}

export async function churn(cluster, controller, seconds) {
  const changes = replacements(cluster);
  const change = () => cluster.etcd.write(changes.next().value);
  const share = await coreShare(controller, () => atRate(CHANGES_PER_SECOND, seconds, change));
  return { percent: share.percent, perSecond: (CHANGES_PER_SECOND * seconds) / share.seconds };
}

/** A restarted API server has no history, so whoever missed a change while it was down must list again. */
export async function relist({ plane, etcd, pods, nodes, stencils, startApiServer }, controller) {
  const series = /^apiserver_longrunning_requests\{.*resource="pods".*verb="WATCH".*\} (\d+)$/m;
  const watchers = async () => Number(series.exec(await plane.api.get('/metrics'))?.[1]);
  const reads = () => controller.metric('rest_client_requests_total', { method: 'GET', code: 200 });
  const schedulers = plane.scheduler?.isRunning() ? 1 : 0;
  const [watchersBefore, readsBefore] = [await watchers(), await reads()];
  // Its own relist would double its memory, and that of a 24 GiB machine would run out.
  await plane.scheduler?.stop();
  await plane.stopApiServer();
  await etcd.writeAll([pods[0].sort.running(pods[0].values), stencils.node(nodes[0])]);
  await startApiServer();
  let settled = 0;
  // A watch that is about to be refused shows for a moment too.
  const watchingAgain = async () => {
    settled = (await watchers()) === watchersBefore - schedulers ? settled + 1 : 0;
    return settled >= 2;
  };
  await whileRunning(controller, watchingAgain, { interval: 2000 });
  await untilLeading(controller);
  const pages = (await reads()) - readsBefore;
  if (pages < pods.length / PAGE_SIZE) throw new Error(`the controller made ${pages} reads, so it did not list again`);
  return { reads: pages };
}
