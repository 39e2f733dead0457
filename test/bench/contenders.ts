// Starts kube-scheduler and the controller, and reads from Linux what each has used.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { connect } from '../support/api.ts';
import { heapFlags } from '../support/heap-flags.ts';
import { freePort } from '../support/processes.ts';
import { program, projectRoot } from '../support/programs.ts';
import { eventually, sleep } from '../support/wait.ts';
import { applyManifests, policyWith } from '../support/warden.ts';
import { PATIENT } from './cluster.ts';

export const LIMIT_MIB = 256;
export const PENDING_FOR = 60_000;
// A taint is no older than its arrival, so an orphan can be had only by waiting.
export const PROVEN_AFTER = 1000;
export const CONFIRM_FOR = 5000;
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases';
const TIME_TO_START = 300_000;
const TIME_TO_STOP = 30_000;
const TICKS_PER_SECOND = 100;

export function peakMiB({ pid }) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export function cpuSeconds({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

function whyStopped({ stderr, child }) {
  if (/heap out of memory|heap limit/.test(stderr)) return 'the heap ran out';
  return `a program under test stopped (${child.signalCode ?? child.exitCode}): ${stderr.slice(-2000)}`;
}

/** Like `eventually`, but a program that has died ends the wait. */
export async function whileRunning(handle, check, options = {}) {
  const result = await eventually(() => !handle.isRunning() || check(), { ...PATIENT, ...options });
  if (!handle.isRunning()) throw new Error(whyStopped(handle));
  return result;
}

async function timed(launch, isReady) {
  const startedAt = performance.now();
  const handle = await launch();
  await whileRunning(handle, () => isReady(handle), { timeout: TIME_TO_START }).catch(async (error) => {
    if (!handle.isRunning()) throw error;
    await handle.stop();
    throw new Error(`a program under test was not ready after ${TIME_TO_START / 1000} s`);
  });
  const seconds = (performance.now() - startedAt) / 1000;
  return Object.assign(handle, { ready: { seconds, cpu: cpuSeconds(handle), mebibytes: peakMiB(handle) } });
}

export async function startScheduler({ plane }) {
  const port = await freePort();
  const probe = connect({ port, ca: readFileSync(plane.caFile), token: '' });
  const flags = {
    'secure-port': port,
    'tls-cert-file': plane.caFile,
    'tls-private-key-file': plane.caFile.replace(/crt$/, 'key'),
    'authorization-always-allow-paths': '/readyz,/metrics',
  };
  // Its own defaults, in place of the tests' hurried ones.
  const configuration = { clientConnection: { kubeconfig: plane.kubeconfig }, podMaxBackoffSeconds: 10 };
  const scheduler = await timed(
    () => plane.startScheduler({ configuration, flags }),
    () => probe.get('/readyz'),
  );
  async function sum(series) {
    const lines = (await probe.get('/metrics')).split('\n').filter((line) => series.test(line));
    return lines.reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  }
  scheduler.exited.then(probe.close);
  return Object.assign(scheduler, {
    refusals: () => sum(/^scheduler_schedule_attempts_total\{.*result="unschedulable"/),
    pendingPods: () => sum(/^scheduler_pending_pods\{/),
    podsToTry: () => sum(/^scheduler_pending_pods\{queue="(active|backoff)"/),
  });
}

function allocatorSettings() {
  const settings = readFileSync(join(projectRoot, 'Dockerfile'), 'utf8').matchAll(/\b(MALLOC_\w+)=(\d+)/g);
  return Object.fromEntries(Array.from(settings, ([, name, value]) => [name, value]));
}

/** Parses each line once, into `lines`. `logs()` would parse them all at each call, while the controller needs the cores. */
function followLog(controller) {
  const lines = [];
  createInterface({ input: controller.child.stdout }).on('line', (text) => {
    // A flag such as --trace-gc prints lines of its own.
    if (!text.startsWith('{') || !text.endsWith('}')) return;
    const line = JSON.parse(text);
    lines.push({ ...line, time: Date.parse(line.time) });
  });
  return Object.assign(controller, { lines });
}

/** The bundle, with the image's Node and heap flags, and the Deployment's arguments and rights. */
export async function startWarden(cluster, { path, nodeFlags, cgroup }) {
  const { warden, plane, nodes, pods } = cluster;
  // The rights may have changed since the cluster was seeded.
  await applyManifests(plane);
  const rest = { pods: { pendingFor: `${PENDING_FOR}ms` }, limits: { removals: 1000 } };
  await warden.setPolicy(policyWith({ provenAfter: `${PROVEN_AFTER}ms`, confirmFor: `${CONFIRM_FOR}ms` }, rest));
  // That of a controller which died would have to run out first.
  await plane.api.send('DELETE', LEASES);
  const image = { node: program('node'), nodeFlags: [...heapFlags(LIMIT_MIB), ...nodeFlags], env: allocatorSettings() };
  const confine = (started) => {
    if (cgroup) writeFileSync(join(cgroup, 'cgroup.procs'), `${started.pid}`);
    return started;
  };
  const controller = await timed(
    () =>
      warden
        .start(['--leader-elect', '--log-level', 'debug'], { ...image, path, wait: false })
        .then(confine)
        .then(followLog),
    async (started) => (await started.fetch('/readyz')).ok,
  );
  try {
    await untilLeading(controller);
    const synced = await whileRunning(controller, () => controller.lines.find(({ msg }) => msg === 'synced') ?? false);
    if (synced.nodes !== nodes.length || synced.pods !== pods.length)
      throw new Error(`the controller synced ${synced.nodes} nodes and ${synced.pods} pods`);
    return controller;
  } catch (error) {
    await controller.stop();
    throw error;
  }
}

/** Gently, since Node writes a profile only as it exits. */
export async function stopWarden(controller) {
  await Promise.race([controller.stop('SIGTERM'), sleep(TIME_TO_STOP, undefined, { ref: false })]);
  await controller.stop();
}

export function untilLeading(controller) {
  const leads = async () => (await controller.metric('leader_election_master_status')) === 1;
  return whileRunning(controller, leads, { timeout: TIME_TO_START });
}

export async function longestStall(controller) {
  return 1000 * (await whileRunning(controller, () => controller.metric('nodejs_eventloop_lag_max_seconds')));
}
