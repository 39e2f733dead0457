// One cluster: the autoscaler and the controller side by side, its cases all at once, and then the audit.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clusterOf } from '../chaos/cluster.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { MINUTE, SECOND } from '../support/objects.ts';
import { sleep } from '../support/wait.ts';
import { install } from '../support/warden.ts';
import { audit, fenced, recordTaints, unfreed } from './audit.ts';
import { CASES } from './cases.ts';
import { serveClusterApi, startCloud } from './cloud.ts';
import { controllersOf } from './controllers.ts';
import { PRIORITIES } from './fleet.ts';
import { startKubelets } from './kubelets.ts';
import { mirrorsOf } from './mirror.ts';
import { startAutoscaler } from './program.ts';
import { RESTART_CASES } from './restart-cases.ts';
import { EVENT_LIFE, scaledPolicy } from './time-scale.ts';

export const ALL_CASES = { ...CASES, ...RESTART_CASES };

/** From the last taint or the kill. It outlasts every timer, and the 5 minutes for which a status is fresh. */
const PATIENCE = 7 * MINUTE;

async function settle(world) {
  const deadline = Math.max(world.autoscaler.killedAt ?? 0, ...world.taints.map(({ setAt }) => setAt)) + PATIENCE;
  const isBusy = () =>
    [...unfreed(world), ...fenced(world)].length > 0 ||
    [...world.cloud.deletions.values()].some(({ goneAt }) => !goneAt);
  while (isBusy() && Date.now() < deadline) await sleep(SECOND);
}

function saveLogs(folder, { autoscaler, controllers, cloud }, taints) {
  const truth = {
    taints,
    attempts: autoscaler.attempts,
    killedAt: autoscaler.killedAt,
    deletions: [...cloud.deletions],
  };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'autoscaler.log'), autoscaler.process.stderr);
  writeFileSync(join(folder, 'controller.log'), controllers.processes.map(({ stdout }) => stdout).join(''));
  writeFileSync(join(folder, 'truth.json'), JSON.stringify(truth, null, 2));
}

async function prepare(plane, setup) {
  const warden = await install(plane);
  await warden.setPolicy(scaledPolicy(setup));
  await serveClusterApi(plane.api);
  for (const [name, value] of Object.entries(PRIORITIES))
    await plane.api.create({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value });
  return warden;
}

export async function runSetup(setup, { release, version, bundle, logs, onProgress }) {
  const plane = await startControlPlane({
    version,
    controllers: ['disruption', 'nodelifecycle'],
    apiServerFlags: { 'event-ttl': `${EVENT_LIFE}ms` },
  });
  const mirrors = mirrorsOf(plane.api);
  const cluster = clusterOf(plane);
  const world = { cluster, members: [], notes: new Set() };
  try {
    world.controllers = controllersOf(await prepare(plane, setup), bundle);
    Object.assign(world, await recordTaints(mirrors));
    world.pods = await startKubelets(cluster, mirrors);
    world.cloud = await startCloud(cluster, mirrors, world.pods);
    world.autoscaler = await startAutoscaler(plane, release, setup);
    await world.controllers.start();
    onProgress('started');

    const outcomes = await Promise.allSettled(setup.cases.map((name) => ALL_CASES[name](world)));
    const notExercised = outcomes.flatMap(({ reason }, index) =>
      reason ? `${setup.cases[index]}: ${reason.message}` : [],
    );
    onProgress(`the cases are over, with ${unfreed(world).length} nodes to free`);
    await settle(world);
    const report = audit(world, [...notExercised, ...mirrors.errors]);
    if (logs) saveLogs(logs, world, report.taints);
    return { ...report, notes: [...world.notes], release: world.autoscaler.version() };
  } finally {
    mirrors.stop();
    await Promise.all([world.controllers?.stop(), world.autoscaler?.kill()]);
    await plane.stop();
  }
}
