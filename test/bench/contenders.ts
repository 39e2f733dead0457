// Starts kube-scheduler and the controller, and reads from Linux what each has used.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../support/api.ts';
import { heapFlags } from '../support/heap-flags.ts';
import { freePort } from '../support/processes.ts';
import { program, projectRoot } from '../support/programs.ts';
import { eventually } from '../support/wait.ts';
import { policyWith } from '../support/warden.ts';
import { PATIENT } from './cluster.ts';

export const LIMIT_MIB = 256;
export const PENDING_FOR = 30_000;
// A taint is no older than its arrival, so an orphan can be had only by waiting.
export const PROVEN_AFTER = 1000;
export const CONFIRM_FOR = 5000;
const TICKS_PER_SECOND = 100;

export function peakMiB({ pid }) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export function cpuSeconds({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** Like `eventually`, but a program that has died ends the wait. */
export async function whileRunning(handle, check, options = {}) {
  const result = await eventually(() => !handle.isRunning() || check(), { ...PATIENT, ...options });
  if (!handle.isRunning()) throw new Error(`a program under test stopped:\n${handle.stderr.slice(-2000)}`);
  return result;
}

async function timed(launch, isReady) {
  const startedAt = performance.now();
  const handle = await launch();
  await whileRunning(handle, () => isReady(handle));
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
  };
  // Its own defaults, in place of the tests' hurried ones.
  const configuration = { clientConnection: { kubeconfig: plane.kubeconfig }, podMaxBackoffSeconds: 10 };
  const scheduler = await timed(
    () => plane.startScheduler({ configuration, flags }),
    () => probe.get('/readyz'),
  );
  probe.close();
  return scheduler;
}

function allocatorSettings() {
  const settings = readFileSync(join(projectRoot, 'Dockerfile'), 'utf8').matchAll(/\b(MALLOC_\w+)=(\d+)/g);
  return Object.fromEntries(Array.from(settings, ([, name, value]) => [name, value]));
}

/** The shipped bundle, with the image's Node and heap flags, and the Deployment's arguments and rights. */
export async function startWarden({ warden }, options = {}) {
  const rest = { pods: { pendingFor: `${PENDING_FOR}ms` }, limits: { removals: 1000 } };
  await warden.setPolicy(policyWith({ provenAfter: `${PROVEN_AFTER}ms`, confirmFor: `${CONFIRM_FOR}ms` }, rest));
  const image = { node: program('node'), nodeFlags: heapFlags(LIMIT_MIB), env: allocatorSettings(), wait: false };
  return timed(
    () => warden.start(['--leader-elect', '--log-level', 'debug'], { ...image, ...options }),
    async (controller) => (await controller.fetch('/readyz')).ok,
  );
}

export function untilLeading(controller) {
  return whileRunning(controller, async () => (await controller.metric('leader_election_master_status')) === 1);
}
