import { expect, test } from 'vitest';
import { isFencing, isWatchOf, startProxy } from '../chaos/proxy.ts';
import { accessThrough } from '../chaos/replicas.ts';
import { useInstallation } from '../support/installation.ts';
import {
  autoscalerEvent,
  autoscalerPod,
  autoscalerStatus,
  HOUR,
  hardTaint,
  iso,
  MINUTE,
  node,
  runningPod,
} from '../support/objects.ts';
import { run } from '../support/processes.ts';
import { bundle, taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { deleteAll } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { FENCE, NO_SCALE_DOWN, orphan, policyWith } from '../support/warden.ts';
import { wrongClock } from '../support/wrong-clock.ts';

const SKEW = 40 * MINUTE;
const HOLD = 'taintwarden.io/hold';
const ACTIVITY = 'taintwarden.io/activity';

suite('what keeps a live taint from passing for an orphan', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const { freed, logged } = warden;
  async function start(objects, options?) {
    await warden.stage(objects);
    await warden.setPolicy(policyWith());
    return warden.start([], options);
  }
  async function reasons(...args) {
    const { stdout } = await taintwarden(['taints', '-o', 'json', ...args]);
    return Object.fromEntries(JSON.parse(stdout).taints.map(({ node, reason }) => [node, reason]));
  }
  /** As the command finds them in the cluster, and in a snapshot of it. */
  async function expectReasons(expected) {
    const cluster = ['--kubeconfig', warden.plane.kubeconfig];
    const snapshot = warden.plane.file('snapshot.json', (await taintwarden(['snapshot', ...cluster])).stdout);
    expect([await reasons(...cluster), await reasons('-f', snapshot)]).toEqual([expected, expected]);
  }

  test("with the autoscaler's clock 40 min slow, a new taint and a new event are still new, after a restart too", async () => {
    const { api } = warden.plane;
    await warden.stage([node('new'), runningPod('app', 'new'), ...orphan('reused', { annotations: { [HOLD]: '' } })]);
    const first = await start([]);
    await logged(first, { node: 'reused', held: 'Hold' });
    await api.patch(node('new'), { spec: { taints: [hardTaint(Date.now() - SKEW)] } });
    await api.create(autoscalerEvent(await warden.getNode('reused'), { time: Date.now() - SKEW }));
    expect((await logged(first, { node: 'new', reason: 'TooYoung' })).summary).toMatch(/Its value says .* 40m/);
    await eventually(async () => (await warden.annotations('new'))[ACTIVITY].includes('arrivedAt'));
    await eventually(async () => (await warden.annotations('reused'))[ACTIVITY].includes('lastActivity'));
    await first.stop('SIGKILL');

    // No replica sees this one arrive.
    const [unseen] = await warden.stage(orphan('unseen', { taintedAt: Date.now() - SKEW }));
    await api.create(autoscalerEvent(unseen, { time: Date.now() - SKEW }), { manager: 'cluster-autoscaler' });
    await warden.annotate('reused', { [HOLD]: null });
    await start(orphan('control'));
    await freed('control');
    await expectReasons({ new: 'TooYoung', reused: 'RecentActivity', unseen: 'RecentActivity' });
  });

  test("with our clock 40 min fast, the API server's is used, and the difference is told", async () => {
    const nodeFlags = wrongClock(SKEW);
    const controller = await start([...orphan('new', { taintedAt: Date.now() }), ...orphan('control')], { nodeFlags });
    await freed('control');
    expect(controller.logs({ msg: 'taint judged', node: 'new' })).toMatchObject([{ reason: 'TooYoung' }]);
    expect(await controller.metric('taintwarden_clock_skew_seconds')).toBeCloseTo(SKEW / 1000, -1);
    expect(controller.logs({ level: 'warn' }).filter(({ skewSeconds }) => skewSeconds)).toHaveLength(1);

    const command = ['taints', '-o', 'json', '--kubeconfig', warden.plane.kubeconfig];
    expect(JSON.parse((await run(process.execPath, [...nodeFlags, bundle(), ...command])).stdout)).toMatchObject({
      taints: [{ reason: 'TooYoung' }],
      notes: [expect.stringContaining('fast')],
    });
  });

  test('a delete that is accepted under a hold is still known after the event, the process and the hold have gone', async () => {
    const first = await start(orphan('held', { annotations: { [HOLD]: '' } }));
    const message = 'node removed by cluster autoscaler';
    await warden.plane.api.create(autoscalerEvent(await warden.getNode('held'), { message }));
    await eventually(async () => JSON.parse((await warden.annotations('held'))[ACTIVITY]).deleteAccepted);
    await deleteAll(warden.plane.api, '/api/v1/events');
    await first.stop('SIGKILL');
    await warden.annotate('held', { [HOLD]: null });
    const second = await start(orphan('control'));
    await freed('control');
    expect(second.logs({ msg: 'taint judged', node: 'held' })).toMatchObject([{ reason: 'DeleteAccepted' }]);
  });

  test('a finished pod that a finalizer holds voids the proof until it goes, and one that has merely finished does not', async () => {
    const { api } = warden.plane;
    const finished = (name, host, metadata?) => ({
      ...runningPod(name, host, { metadata }),
      status: { phase: 'Succeeded' },
    });
    const held = finished('held', 'waits', { finalizers: ['example.com/cleanup'] });
    await warden.stage([held, finished('done', 'control')]);
    await api.delete(held);
    const controller = await start([...orphan('waits'), ...orphan('control')]);
    await freed('control');
    expect(controller.logs({ msg: 'taint judged', node: 'waits' })).toMatchObject([
      { verdict: 'unknown', summary: expect.stringContaining('default/held') },
    ]);
    await expectReasons({ waits: 'NoProof' });
    await api.patch(held, { metadata: { finalizers: null } });
    await freed('waits');
  });

  test("the autoscaler's status and flags are found in its own namespace, and each holds a node until it changes", async () => {
    const { api } = warden.plane;
    const status = (target) =>
      autoscalerStatus('NoCandidates', Date.now(), {
        namespace: 'own',
        groups: [{ name: 'web', registered: 1, target }],
      });
    const slow = autoscalerPod(['--namespace=own', '--max-graceful-termination-sec=3600'], { namespace: 'own' });
    await api.create({ kind: 'Namespace', metadata: { name: 'own' } });
    const lingering = orphan('lingering', { labels: { pool: 'web' }, taintedAt: Date.now() - 9 * HOUR });
    const controller = await start([status(0), slow, ...lingering, ...orphan('draining')]);
    await logged(controller, { node: 'lingering', reason: 'GroupShrinking' });
    await expectReasons({ lingering: 'GroupShrinking', draining: 'TooYoung' });
    expect(controller.logs({ msg: 'looked for the autoscaler' })).toMatchObject([
      { level: 'info', status: 'own/cluster-autoscaler-status', pod: 'own/cluster-autoscaler' },
    ]);

    await api.replace(status(1));
    await freed('lingering');
    expect(await warden.hasHardTaint('draining')).toBe(true);
    await api.delete(slow);
    await freed('draining');
    await api.delete(status(1));
    await logged(controller, { msg: 'looked for the autoscaler', level: 'warn', status: null });
  });

  test('the fresh read finds a shrinking group that a frozen watch hides', async ({ onTestFinished }) => {
    const proxy = await startProxy(warden.plane);
    const status = autoscalerStatus('NoCandidates', Date.now(), {
      groups: [{ name: 'web', registered: 1, target: 0 }],
    });
    onTestFinished(() => warden.plane.api.delete(status).finally(proxy.close));
    const shrink = async (call) => {
      proxy.freeze(isWatchOf('configmaps'));
      await warden.plane.api.create(status);
      await call.pass();
    };
    proxy.intercept(isFencing, shrink, 1);
    const controller = await start(orphan('n', { labels: { pool: 'web' } }), accessThrough(proxy, warden));
    await logged(controller, { node: 'n', reason: 'GroupShrinking' });
    expect(await warden.hasHardTaint('n')).toBe(true);
  });

  test('with no proof, a new process keeps the node fenced for five times confirmFor', async () => {
    const started = Date.now();
    await start([node('empty', { taints: [hardTaint(Date.now() - 9 * HOUR)] })]);
    await eventually(() => warden.isFenced('empty'));
    await freed('empty');
    const [{ at }] = JSON.parse((await warden.annotations('empty'))['taintwarden.io/removed']);
    expect(Date.parse(at) - started).toBeGreaterThanOrEqual(5000);
  });

  test('hours in which no replica ran do not count as watching', async () => {
    const taint = hardTaint(Date.now() - 48 * HOUR);
    const names = { watched: 0, unwatched: 5 * HOUR };
    for (const [name, gap] of Object.entries(names)) {
      const [{ metadata }] = await warden.stage([node(name, { taints: [taint] })]);
      const watched = { since: iso(Date.now() - 24 * HOUR), until: iso(Date.now() - gap) };
      const mark = { nodeUid: metadata.uid, taintValue: taint.value, firstSeen: watched.since, deleteAccepted: false };
      await warden.annotate(name, { [ACTIVITY]: JSON.stringify({ ...mark, watched }) });
    }
    await warden.setPolicy(policyWith({ unprovenAfter: '6h' }));
    await warden.start();
    await freed('watched');
    await expectReasons({ unwatched: 'NotWatchedLongEnough' });
  });

  test('scale-down stays off once Gardener has claimed it beside our fence', async () => {
    await warden.stage(orphan('rolling'));
    await warden.setPolicy(policyWith({ confirmFor: '3s' }));
    await warden.start();
    await eventually(() => warden.isFenced('rolling'));
    await warden.annotate('rolling', { [NO_SCALE_DOWN]: 'true', [`${NO_SCALE_DOWN}-by-mcm`]: 'true' });
    await freed('rolling');
    const annotations = await warden.annotations('rolling');
    expect([annotations[FENCE], annotations[NO_SCALE_DOWN]]).toEqual([undefined, 'true']);
  });
});
