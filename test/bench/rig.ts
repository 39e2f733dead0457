// Starts what a part needs, and keeps it for the next. Only one cluster is up at a time, since two would not fit.
import { PODS_PER_NODE, startCluster } from './cluster.ts';
import { startScheduler, startWarden, stopWarden } from './contenders.ts';
import { figure } from './scoreboard.ts';

/** With `keep`, a cluster that gives way to another keeps its data. */
export function createRig({ keep }) {
  const clusters = new Map();
  let [upKey, scheduler, controller] = [];

  async function stopController() {
    if (controller) await stopWarden(controller);
    controller = undefined;
  }

  async function putAway() {
    await stopController();
    const cluster = clusters.get(upKey);
    if (!keep) clusters.delete(upKey);
    upKey = scheduler = undefined;
    await (keep ? cluster?.suspend() : cluster?.stop());
  }

  async function bringUp({ nodes, population }, { note }) {
    const key = `${nodes} ${population}`;
    if (key === upKey) return clusters.get(key);
    await putAway();
    const known = clusters.get(key);
    note(`${known ? 'Resuming' : 'Seeding'} a cluster`, `${nodes} nodes, ${nodes * PODS_PER_NODE} pods, ${population}`);
    if (known) await known.resume();
    else clusters.set(key, await startCluster(nodes, population));
    upKey = key;
    note('', `the API server is ready, with ${clusters.get(key).owners} Deployments and StatefulSets`);
    return clusters.get(key);
  }

  async function announce({ note }, name, starting) {
    const started = await starting;
    const { seconds, cpu, mebibytes } = started.ready;
    note(name, `ready in ${figure(seconds, ' s', 1)}, ${figure(cpu, ' s', 1)} of CPU, ${figure(mebibytes, ' MiB')}`);
    return started;
  }

  return {
    isUp: ({ nodes, population }) => upKey === `${nodes} ${population}`,
    stopController,

    async provide(needs, { board, launch }) {
      const cluster = await bringUp(needs, board);
      if (needs.scheduler && !scheduler?.isRunning())
        scheduler = await announce(board, 'kube-scheduler', startScheduler(cluster));
      if (!controller?.isRunning()) controller = await announce(board, 'taintwarden', startWarden(cluster, launch));
      return { cluster, scheduler, controller };
    },

    async stop() {
      await stopController();
      await Promise.all([...clusters.values()].map((cluster) => cluster.stop()));
    },
  };
}
