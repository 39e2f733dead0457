// The parts of the benchmark, in the order in which they run, and their targets.
import { entryOf } from './cluster.ts';
import { judgePipe, judgeScaling } from './command-line.ts';
import { LIMIT_MIB, longestStall, PENDING_FOR, peakMiB, whileRunning } from './contenders.ts';
import { FLOODS, flood } from './flood.ts';
import { judgeFlood } from './flood-targets.ts';
import { figure } from './scoreboard.ts';
import { CHANGES_PER_SECOND, churn, quiet, relist } from './steady.ts';
import { copiesOf, createdAt, stuckWorkloads, TROUBLES } from './stuck-pods.ts';

const MAX_STALL = 250;
const ORDINARY = { population: 'mixed' };
const WITH_SCHEDULER = { population: 'mixed', scheduler: true };
const FULL = { population: 'full', scheduler: true };
const SHARE_OF_MEMORY = 20;
const SHARE_OF_TIME = 0.75;

/** Both figures are the worst since the controller started. */
async function judgeWorst({ board, controller }, name) {
  const stall = await longestStall(controller);
  const peak = peakMiB(controller);
  board.judge(`${name}: longest stall so far`, figure(stall, ' ms'), `${MAX_STALL} ms`, stall <= MAX_STALL);
  board.judge(`${name}: peak RSS so far`, figure(peak, ' MiB'), `under ${LIMIT_MIB} MiB`, peak < LIMIT_MIB);
}

/** Some pods are diagnosed too, since the first diagnosis builds the scheduler's model. */
async function memory({ board, cluster, controller, options }, name) {
  const synced = peakMiB(controller);
  const workloads = await stuckWorkloads(cluster, TROUBLES.length, { troubles: TROUBLES, refused: false });
  const objects = [...copiesOf(workloads, 1, {})].flatMap(({ pod, owners }) => [...owners, pod]);
  const entries = objects.map((object) => entryOf(createdAt(object, Date.now() - PENDING_FOR)));
  try {
    for (const entry of entries) await cluster.etcd.write(entry);
    const diagnosed = () =>
      new Set(controller.lines.filter(({ msg }) => msg === 'pod diagnosed').map(({ pod }) => pod));
    await whileRunning(controller, () => diagnosed().size === workloads.length, { timeout: options.patience * 1000 });
    const [stall, peak] = [await longestStall(controller), peakMiB(controller)];
    const volumes = cluster.pods.filter(({ keepsName }) => keepsName).length;
    board.note(name, `${cluster.pods.length} pods, ${volumes} with a volume; ${figure(synced, ' MiB')} once synced`);
    board.judge(`${name}: peak RSS`, figure(peak, ' MiB'), `under ${LIMIT_MIB} MiB`, peak < LIMIT_MIB);
    board.note(`${name}: longest stall`, figure(stall, ' ms'));
  } finally {
    await cluster.etcd.writeEach(entries.map(({ key }) => ({ key })));
  }
}

function judgeShareOfMemory({ board, controller }, name, theirs) {
  const ours = peakMiB(controller);
  const text = `${figure(ours, ' MiB')}, 1/${figure(theirs / ours, '', 1)} of the scheduler's ${figure(theirs, ' MiB')}`;
  board.judge(
    `${name}: RSS beside the scheduler`,
    text,
    `at most 1/${SHARE_OF_MEMORY}`,
    ours <= theirs / SHARE_OF_MEMORY,
  );
}

async function sync(context, name) {
  const { board, controller, scheduler, tenth } = context;
  const slowdown = controller.ready.seconds / scheduler.ready.seconds;
  board.judge(
    `${name}: time to ready`,
    `${figure(slowdown, '', 2)} times the scheduler's`,
    `at most ${SHARE_OF_TIME}`,
    slowdown <= SHARE_OF_TIME,
  );
  if (tenth.ready) {
    const [time, size] = ['seconds', 'mebibytes'].map((unit) => controller.ready[unit] / tenth.ready[unit]);
    const text = `${figure(time, '', 1)} times as long, ${figure(size, '', 1)} times the memory`;
    board.judge(`${name}: ten times the size`, text, 'at most 10', Math.max(time, size) <= 10);
  }
  judgeShareOfMemory(context, name, scheduler.ready.mebibytes);
  await judgeWorst(context, name);
}

const quietPart =
  (reporting) =>
  async ({ board, cluster, controller, options }, name) => {
    const { percent, writes } = await quiet(cluster, controller, { seconds: options.quietSeconds, reporting });
    const text = `${figure(percent, '%', 2)} of a core, ${writes} writes`;
    board.judge(
      `${name}: ${reporting ? 'kubelets report' : 'nothing changes'}`,
      text,
      '1%, no write but the Lease',
      percent <= 1 && writes === 0,
    );
  };

async function churnPart(context, name) {
  const { board, cluster, controller, options } = context;
  const { percent, perSecond } = await churn(cluster, controller, options.churnSeconds);
  const text = `${figure(perSecond)} changes a second for ${options.churnSeconds} s, ${figure(percent, '%', 1)} of a core`;
  board.judge(name, text, `${CHANGES_PER_SECOND} a second`, Math.round(perSecond) >= CHANGES_PER_SECOND);
  await judgeWorst(context, name);
}

async function relistPart(context, name) {
  const { board, cluster, controller, scheduler } = context;
  const theirs = peakMiB(scheduler);
  board.note(name, `${(await relist(cluster, controller)).reads} reads`);
  judgeShareOfMemory(context, name, theirs);
  await judgeWorst(context, name);
}

function floodPart(context, name) {
  const { board, cluster, options } = context;
  const shape = FLOODS[name.replace('full-', '')];
  return flood(cluster, context, shape, options, (result) => {
    judgeFlood(board, name, shape, result);
    return judgeWorst(context, name);
  });
}

/** `needs` is the cluster that a part runs on. One that is `extra` runs only when it is asked for. */
export const PARTS = {
  scaling: { run: ({ board, launch }) => judgeScaling(board, launch.path) },
  pipe: { run: ({ board, launch }) => judgePipe(board, launch.path) },
  'job-pods': { needs: { population: 'jobs' }, run: memory },
  'stateful-pods': { needs: { population: 'stateful' }, run: memory },
  growth: {
    needs: { ...ORDINARY, share: 0.1 },
    extra: true,
    run: ({ tenth, controller }) => Object.assign(tenth, { ready: controller.ready }),
  },
  sync: { needs: WITH_SCHEDULER, run: sync },
  quiet: { needs: ORDINARY, run: quietPart(true) },
  still: { needs: ORDINARY, extra: true, run: quietPart(false) },
  workloads: { needs: WITH_SCHEDULER, run: floodPart },
  jobs: { needs: WITH_SCHEDULER, run: floodPart },
  requests: { needs: WITH_SCHEDULER, run: floodPart },
  churn: { needs: ORDINARY, extra: true, run: churnPart },
  relist: { needs: WITH_SCHEDULER, extra: true, run: relistPart },
  'full-sync': { needs: FULL, run: sync },
  'full-quiet': { needs: FULL, run: quietPart(true) },
  'full-workloads': { needs: FULL, run: floodPart },
  'full-jobs': { needs: FULL, run: floodPart },
  'full-requests': { needs: FULL, run: floodPart },
};
