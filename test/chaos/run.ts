// One bad day: stories and faults side by side, then calm, then the audit.
import { diceFor } from '../conformance/generator-dice.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { OPENSHIFT, serveMachines } from '../support/machines.ts';
import { eventually, sleep } from '../support/wait.ts';
import { install } from '../support/warden.ts';
import { audit, hasFence, isUnfreed, nodeHistory } from './audit.ts';
import { autoscalerOf } from './autoscaler.ts';
import { clusterOf } from './cluster.ts';
import { faultGroups } from './faults.ts';
import { startReplica } from './replicas.ts';
import { SETUPS } from './setups.ts';
import { ORDINARY, storiesOf } from './stories.ts';
import { budgetFor, chaosPolicy, EVENT_LIFE, LONG_HOOK } from './time-scale.ts';

function tally(names = []) {
  const counts = Object.fromEntries(names.map((name) => [name, 0]));
  const count = (name) => {
    counts[name] = (counts[name] ?? 0) + 1;
  };
  return [counts, count];
}

/** Every name once in a seeded order, again and again, so that none is left to luck. */
function* dealt(names, dice) {
  for (;;) yield* dice.some(names, names.length, names.length);
}

async function inflict({ faults, deck, rest, delay }, count, isOver) {
  const pause = async (length) => {
    for (const until = Date.now() + length; Date.now() < until && !isOver(); ) await sleep(100);
  };
  await pause(delay);
  if (isOver()) return;
  for (const name of dealt(Object.keys(faults), deck)) {
    // A fault that waits for a certain step gets a second chance to meet it.
    if ((await faults[name]()) || (!isOver() && (await faults[name]()))) count(name);
    await pause(rest);
    if (isOver()) return;
  }
}

/** Returns when nothing is left to do, or nothing has been done for `patience`. */
async function settle(cluster, patience, onProgress) {
  let fewest = Number.POSITIVE_INFINITY;
  for (
    let deadline = Date.now() + patience;
    fewest > 0 && Date.now() < deadline;
    await sleep(Math.max(2000, Math.min(fewest * 10, 10_000)))
  ) {
    const nodes = await cluster.insist((api) => api.list('/api/v1/nodes'));
    const left = nodes.filter(isUnfreed).length + nodes.filter(hasFence).length;
    if (Math.ceil(left / 100) < Math.ceil(fewest / 100)) onProgress(`${left} taints and fences to go`);
    if (left < fewest) [fewest, deadline] = [left, Date.now() + patience];
  }
}

async function badDay(world, { seed, taints, rate, patience, onProgress }) {
  const { cluster, replicas, setup } = world;
  const [seen, see] = tally();
  const autoscaler = autoscalerOf(cluster, setup, see);
  await cluster.create(ORDINARY);
  await autoscaler.start();
  await eventually(() => replicas.some((replica) => replica.leads()));

  let over = false;
  const groups = faultGroups(world, (name) => diceFor(`${seed}/${name}`));
  const [faults, countFault] = tally(groups.flatMap((group) => Object.keys(group.faults)));
  const calm = Promise.all(groups.map((group) => inflict(group, countFault, () => over)));
  const stories = storiesOf(world, autoscaler, calm);
  const [kinds, countKind] = tally(Object.keys(stories));
  const told = [];
  const storyOf = new Map();
  for (const kind of dealt(Object.keys(stories), diceFor(seed))) {
    // No story starts while the API server is down, or they would all start together afterwards.
    if (told.length % 10 === 0)
      await autoscaler.groups.report(told.length % 40 === 0 ? 'CandidatesPresent' : 'NoCandidates');
    const name = `node-${told.length}`;
    const pool = `pool-${Object.keys(stories).indexOf(kind)}`;
    storyOf.set(name, kind);
    told.push(stories[kind]({ name, pool, dice: diceFor(`${seed}/${name}`) }));
    countKind(kind);
    if (told.length % 100 === 0) onProgress(`${told.length} of ${taints} nodes`);
    if (told.length === taints) break;
    await sleep(1000 / rate);
  }
  // The faults go on through the longest stories.
  await sleep(LONG_HOOK - EVENT_LIFE);
  over = true;
  const [calmAt] = await Promise.all([calm.then(Date.now), ...told]);
  onProgress('the faults have ended');
  await autoscaler.groups.report('NoCandidates');
  await settle(cluster, patience, onProgress);
  return { faults, kinds, seen, see, calmAt, storyOf, attempts: autoscaler.attempts };
}

/** `bundle` is the program to run. The default `patience` outlasts the controller's longest back-off. */
export async function runChaos({ seed, taints, rate = 5, setup, bundle, patience = 90_000, onProgress = () => {} }) {
  const plane = await startControlPlane({
    scheduler: false,
    apiServerFlags: { 'event-ttl': `${EVENT_LIFE}ms`, 'watch-cache-sizes': 'nodes#0', 'etcd-compaction-interval': 0 },
  });
  const replicas = [];
  try {
    const warden = await install(plane);
    await serveMachines(plane.api, OPENSHIFT);
    const budget = budgetFor(rate);
    await warden.setPolicy(chaosPolicy(budget));
    const since = (await plane.api.get('/api/v1/nodes')).metadata.resourceVersion;
    const lives = { crashes: [], starts: [], warnings: [], sentAt: new Map() };
    while (replicas.length < 2) replicas.push(await startReplica(warden, bundle, lives));
    const world = { warden, replicas, budget, setup: SETUPS[setup], cluster: clusterOf(plane) };
    const { see, calmAt, attempts, storyOf, ...counts } = await badDay(world, {
      seed,
      taints,
      rate,
      patience,
      onProgress,
    });
    const history = await nodeHistory(plane, since);
    const failures = audit({ history, attempts, storyOf, calmAt, budget, ...lives }, see);
    return { ...counts, failures, warnings: lives.warnings };
  } finally {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await plane.stop();
  }
}
