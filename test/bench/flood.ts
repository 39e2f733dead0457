// A flood of Pending pods that all fall due at one moment, while orphaned taints come to the end of their wait.

import { objectPath } from '../support/api.ts';
import { hardTaint } from '../support/objects.ts';
import { eventually, sleep } from '../support/wait.ts';
import { entryOf } from './cluster.ts';
import { CONFIRM_FOR, cpuSeconds, PENDING_FOR, PROVEN_AFTER, whileRunning } from './contenders.ts';
import { reading, resample, schedulerTime } from './scheduler-time.ts';
import { writesOf } from './steady.ts';
import { copiesOf, createdAt, PODS_PER_WORKLOAD, stuckWorkloads, TROUBLES } from './stuck-pods.ts';

export const FLOODS = {
  workloads: { troubles: TROUBLES.slice(0, 4) },
  jobs: { troubles: TROUBLES.slice(0, 4), ownJob: true },
  requests: { troubles: TROUBLES, ownJob: true, ownRequest: true },
};

const NODES_PER_ORPHAN = 50;
const BETWEEN_ORPHANS = 300;
/** Before the pods fall due, there is time to write them all and then to sample the scheduler's rate. */
const WRITING_PER_POD = 4;
const SAMPLING = 10_000;
const MAX_LOOKS = 20;

const until = (time) => sleep(Math.max(time - Date.now(), 0));
const floodsOn = new WeakMap();

/** Other nodes for each flood, since a taint that comes back after a removal is treated differently. */
function nextOrphans(cluster) {
  const turn = floodsOn.get(cluster) ?? 0;
  floodsOn.set(cluster, turn + 1);
  return cluster.nodes.filter(({ index }) => index % NODES_PER_ORPHAN === turn % NODES_PER_ORPHAN);
}

async function orphanNodes(api, nodes, from) {
  for (const [index, { node }] of nodes.entries()) {
    await until(from + index * BETWEEN_ORPHANS);
    await api.patch(`/api/v1/nodes/${node}`, { spec: { taints: [hardTaint(Date.now())] } });
  }
}

/** How many pods have a diagnosis by the log, and when the last of them got it. */
function progressOf(lines, podsOf) {
  const left = new Map(podsOf);
  const seen = new Set();
  const progress = { diagnosed: 0, at: undefined };
  for (const { msg, pod, pods, time } of lines) {
    if (msg !== 'pod diagnosed' || seen.has(pod)) continue;
    seen.add(pod);
    const owner = pod.replace(/\d+$/, '');
    const count = Math.min(pods, left.get(owner) ?? 0);
    if (count === 0) continue;
    left.set(owner, left.get(owner) - count);
    Object.assign(progress, { diagnosed: progress.diagnosed + count, at: time });
  }
  return progress;
}

/** The time from the end of each wait to the removal, for the taints that are gone. */
function removalDelays(lines, orphans) {
  const timesOf = (start) =>
    new Map(
      lines
        .filter(({ msg }) => msg.startsWith(start))
        .reverse()
        .map(({ node, time }) => [node, time]),
    );
  const [fenced, removed] = [timesOf('fenced the node'), timesOf('taint removed')];
  return orphans
    .filter(({ node }) => removed.has(node))
    .map(({ node }) => removed.get(node) - fenced.get(node) - CONFIRM_FOR);
}

/** A pod whose refusal the scheduler has just reworded is left out until it is diagnosed again, so this looks more than once. */
async function countedPods(controller, expected) {
  for (let look = 1; ; look++) {
    const counted = await controller.metric('taintwarden_pending_pods');
    if (counted >= expected || look === MAX_LOOKS) return counted;
    await sleep(1000);
  }
}

async function drain({ etcd, stencils }, { controller, scheduler }, keys, orphans) {
  await etcd.writeEach([...keys.map((key) => ({ key })), ...orphans.map(stencils.node)]);
  await whileRunning(scheduler, async () => (await scheduler.pendingPods()) === 0, { timeout: 120_000 });
  const forgotten = async () => !controller.isRunning() || !(await controller.metric('taintwarden_pending_pods'));
  await eventually(forgotten, { interval: 1000 });
}

/** One Pending pod for each node of the cluster. `report` gets the result, and then the cluster is left as it was. */
export async function flood(cluster, contenders, shape, { patience, pauseScheduler }, report) {
  const { plane, etcd, nodes, warden, audit } = cluster;
  const { controller, scheduler } = contenders;
  const workloads = await stuckWorkloads(cluster, Math.ceil(nodes.length / PODS_PER_WORKLOAD), shape);
  const [pods, owners, podsOf] = [[], [], new Map()];
  for (const copy of copiesOf(workloads, PODS_PER_WORKLOAD, shape)) {
    const { generateName } = copy.pod.metadata;
    podsOf.set(generateName, (podsOf.get(generateName) ?? 0) + 1);
    pods.push(copy.pod);
    owners.push(...copy.owners);
  }
  const orphans = nextOrphans(cluster);
  const keys = [];
  function* entries(objects, time) {
    for (const object of objects) {
      const entry = entryOf(createdAt(object, time));
      keys.unshift(entry.key);
      yield entry;
    }
  }

  try {
    await etcd.writeEach(entries(owners, Date.now() - PENDING_FOR));
    const [readsSince, firstLine, cpuAtStart] = [audit.mark(), controller.lines.length, cpuSeconds(controller)];
    const first = await reading(scheduler);
    const dueAt = 1000 * Math.ceil((first.at + WRITING_PER_POD * pods.length + SAMPLING) / 1000);
    const lines = () => controller.lines.slice(firstLine);
    const orphaning = orphanNodes(plane.api, orphans, dueAt - CONFIRM_FOR - PROVEN_AFTER);
    orphaning.catch(() => {});
    await etcd.writeEach(entries(pods, dueAt - PENDING_FOR));
    await whileRunning(controller, () => plane.api.get(`${objectPath(pods.at(-1))}?resourceVersion=0`));
    const secondsToWrite = (Date.now() - first.at) / 1000;
    const wasInTime = Date.now() < dueAt;
    const sampled = await schedulerTime(scheduler, pods.length, first, dueAt - 1000);
    await until(dueAt - 500);
    if (pauseScheduler) scheduler.child.kill('SIGSTOP');
    const [writesBefore, cpuWhenDue] = [await writesOf(controller), cpuSeconds(controller)];

    await orphaning;
    const isOver = () =>
      Date.now() > dueAt + patience * 1000 ||
      (progressOf(lines(), podsOf).diagnosed === pods.length &&
        removalDelays(lines(), orphans).length === orphans.length);
    await whileRunning(controller, isOver, { interval: 1000, timeout: Number.POSITIVE_INFINITY });
    const [seconds, cpuAtEnd, log] = [(Date.now() - dueAt) / 1000, cpuSeconds(controller), lines()];
    const { diagnosed, at } = progressOf(log, podsOf);
    const counted = await countedPods(controller, diagnosed);
    const [reads, writes] = [await readsSince(), (await writesOf(controller)) - writesBefore];
    const writesPerSecond = (1000 * writes) / (Date.now() - dueAt);
    if (pauseScheduler) scheduler.child.kill('SIGCONT');
    const theirs = sampled.seconds ? sampled : await resample(scheduler, pods.length);
    const stillTainted = (await Promise.all(orphans.map(({ node }) => warden.hasHardTaint(node)))).filter(
      Boolean,
    ).length;
    await report({
      pods: pods.length,
      owners: podsOf.size,
      secondsToWrite,
      wasInTime,
      theirs,
      seconds,
      diagnosed,
      counted,
      diagnosedAfter: (at - dueAt) / 1000,
      diagnoses: log.filter(({ durationMs, pod, time }) => pod && durationMs !== undefined && time >= dueAt),
      cpu: { before: cpuWhenDue - cpuAtStart, after: cpuAtEnd - cpuWhenDue },
      reads,
      orphans: orphans.length,
      stillTainted,
      removals: removalDelays(log, orphans),
      errors: log.filter(({ level }) => level === 'error'),
      writesPerSecond,
      series: (await controller.metrics()).split('\n').filter((line) => /^\w/.test(line)).length,
    });
  } finally {
    if (pauseScheduler) scheduler.child.kill('SIGCONT');
    await drain(cluster, contenders, keys, orphans);
  }
}
