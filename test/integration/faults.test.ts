import { buffer, json } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { isFencing, isFreshRead, isNodeWrite, isRemoval, isWatchOf, startProxy } from '../chaos/proxy.ts';
import { accessThrough } from '../chaos/replicas.ts';
import { useInstallation } from '../support/installation.ts';
import { autoscalerEvent, HARD, HOUR, iso, MINUTE, node, pod, runningPod } from '../support/objects.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { NO_SCALE_DOWN, orphan, policyWith } from '../support/warden.ts';

const ACTIVITY = 'taintwarden.io/activity';
const isListOf = (resource) => (call) => call.method === 'GET' && !call.watch && call.path.endsWith(`/${resource}`);

suite('one fault at a time', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  let proxy;
  let access;
  beforeEach(async () => {
    proxy = await startProxy(warden.plane);
    access = accessThrough(proxy, warden);
  });
  afterEach(() => proxy.close());

  async function start(objects, policy = policyWith()) {
    await warden.stage(objects);
    await warden.setPolicy(policy);
    // No freeze is noticed within a test, unless the test cuts the connection.
    return warden.start(['--watch-timeout=10m'], { config: access.config });
  }
  const { freed, logged } = warden;
  const reconnect = (resource) => eventually(() => proxy.cut(isWatchOf(resource)) > 0);

  /** Runs `act` just before the first call that matches goes through. */
  const justBefore = (matches, act) => proxy.intercept(matches, (call) => act().then(call.pass), 1);
  const oneRemoval = (rule?) => policyWith(rule, { limits: { removals: 1 } });

  test('the fresh read finds an event that a frozen watch hides', async () => {
    justBefore(isFencing, async () => {
      proxy.freeze(isWatchOf('events'));
      await warden.plane.api.create(autoscalerEvent(await warden.getNode('reused')));
    });
    const controller = await start(orphan('reused'));
    await logged(controller, { msg: 'lifted the fence' });
    expect(controller.logs({ reason: 'RecentActivity' })).toHaveLength(1);
    expect(await warden.hasHardTaint('reused')).toBe(true);
  });

  test('the fresh read misses a pod whose eviction a frozen watch hides, and waits to hear why', async () => {
    let thaw;
    justBefore(isFencing, async () => {
      thaw = proxy.freeze(isWatchOf('pods'));
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'evicted' } };
      const path = '/api/v1/namespaces/default/pods/evicted/eviction';
      await warden.plane.api.send('POST', path, { ...eviction, deleteOptions: { gracePeriodSeconds: 0 } });
    });
    const controller = await start([...orphan('reused'), runningPod('evicted', 'reused')]);
    expect((await logged(controller, { msg: 'work failed; retrying' })).error).toContain('default/evicted has left');
    thaw();
    await logged(controller, { msg: 'lifted the fence' });
    expect(await warden.hasHardTaint('reused')).toBe(true);
  });

  test('a fence that a frozen watch never showed is lifted all the same', async () => {
    justBefore(isFencing, async () => proxy.freeze(isWatchOf('nodes')));
    const controller = await start(orphan('fenced'), policyWith({ confirmFor: '1h' }));
    await eventually(() => warden.isFenced('fenced'));
    await warden.setPolicy(policyWith({}, { dryRun: true, taints: [] }));
    await logged(controller, { msg: 'lifted the fence' });
    expect(await warden.annotations('fenced')).not.toHaveProperty([NO_SCALE_DOWN]);
  });

  test("a frozen watch does not lower the last leader's mark", async () => {
    const controller = await start(orphan('reused'), policyWith({}, { dryRun: true }));
    await logged(controller, { msg: 'taint judged' });
    proxy.freeze(isWatchOf('nodes'));
    const { metadata, spec } = await warden.getNode('reused');
    const lastActivity = { at: iso(Date.now() - MINUTE), type: 'event', subject: 'ScaleDown' };
    const mark = { nodeUid: metadata.uid, taintValue: spec.taints[0].value, firstSeen: iso(Date.now() - HOUR) };
    await warden.annotate('reused', { [ACTIVITY]: JSON.stringify({ ...mark, lastActivity, deleteAccepted: false }) });
    await warden.setPolicy(policyWith());
    await logged(controller, { reason: 'RecentActivity' });
    expect(JSON.parse((await warden.annotations('reused'))[ACTIVITY]).lastActivity).toEqual(lastActivity);
  });

  test("a frozen watch does not hide the last leader's removals from the budget", async () => {
    const unfenced = orphan('next', { annotations: { [NO_SCALE_DOWN]: 'true' } });
    const controller = await start([...unfenced, node('freed')], { ...oneRemoval(), dryRun: true });
    await logged(controller, { msg: 'taint judged' });
    const record = { key: HARD, value: '1', effect: 'NoSchedule', at: iso(Date.now()), reason: '', uncordoned: false };
    await warden.setPolicy(oneRemoval({ confirmFor: '1h' }));
    await eventually(async () => ACTIVITY in (await warden.annotations('next')));
    proxy.freeze(isWatchOf('nodes'));
    await warden.annotate('freed', { 'taintwarden.io/removed': JSON.stringify([record]) });
    await warden.setPolicy(oneRemoval());
    await eventually(
      async () => controller.logs({ held: 'Budget' }).length > 0 || !(await warden.hasHardTaint('next')),
    );
    expect(await warden.hasHardTaint('next')).toBe(true);
  });

  test.each([
    ['ends early', 'application/vnd.kubernetes.protobuf', -100, 'cut short'],
    ['comes in JSON', 'application/json', undefined, "not in Kubernetes' protobuf"],
  ])('a cached list of pods that %s gives way to pages, with no outage', async (_, accept, end, problem) => {
    const versions = [];
    const isWholeList = (call) => isListOf('pods')(call) && !isFreshRead(call);
    proxy.intercept(isWholeList, async (call) => {
      if (versions.push(call.query.get('resourceVersion')) > 1) return call.pass();
      call.headers.accept = accept;
      call.replyRaw(accept, (await buffer(await call.send())).subarray(0, end));
    });
    const controller = await start([...orphan('a'), ...orphan('b')], policyWith({ confirmFor: '1h' }));
    expect(await logged(controller, { msg: 'synced' })).toMatchObject({ pods: 2 });
    expect(controller.logs({ msg: 'cannot list from the cache; listing in pages' })[0].error).toContain(problem);
    expect(controller.logs({ msg: 'watch is down; retrying' })).toEqual([]);

    proxy.intercept(isWatchOf('pods'), (call) => call.reply(410), 1);
    await reconnect('pods');
    await eventually(() => expect(versions).toEqual(['0', null, null]));
  });

  test('410 on a watch, and then on a continue token, ends in a whole list', async () => {
    const controller = await start([...orphan('gone'), node('first')], policyWith({ confirmFor: '1h' }));
    await logged(controller, { node: 'gone', verdict: 'orphaned' });
    proxy.freeze(isWatchOf('nodes'));
    await warden.plane.api.delete(node('gone'));
    await warden.stage(orphan('missed'));
    const firstOfTwoPages = async (call) => {
      call.headers.accept = 'application/json';
      const { items, ...list } = await json(await call.send());
      call.reply(200, { ...list, metadata: { ...list.metadata, continue: 'expired' }, items: items.slice(0, 1) });
    };
    const gone = (call) => call.reply(410);
    const rules = [
      proxy.intercept(isWatchOf('nodes'), gone, 1),
      proxy.intercept(({ query }) => query.get('continue') === 'expired', gone, 1),
      proxy.intercept(isListOf('nodes'), firstOfTwoPages, 1),
    ];
    await reconnect('nodes');
    await logged(controller, { node: 'missed', verdict: 'orphaned' });
    expect(rules.map(({ hits }) => hits)).toEqual([1, 1, 1]);
    await eventually(async () => !(await controller.metrics()).includes('node="gone"'));
  });

  test.each([
    ['a watch', isWatchOf('pods')],
    ['a write', isNodeWrite],
  ])('%s that is told to retry after 2 s waits that long', async (_, matches) => {
    const times = [];
    const refuseOnce = (call) =>
      times.push(Date.now()) === 1 ? call.reply(429, undefined, { 'retry-after': '2' }) : call.pass();
    proxy.intercept(matches, refuseOnce, 2);
    await start(orphan('patient'));
    await freed('patient');
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(1990);
  });

  test('a removal whose reply is lost is told once, and spends the budget', async () => {
    proxy.intercept(isRemoval, (call) => call.send().then(call.cut), 1);
    const controller = await start(
      [...orphan('a', { taintedAt: Date.now() - 2 * HOUR }), ...orphan('b')],
      oneRemoval(),
    );
    await logged(controller, { msg: 'taint removed', node: 'a' });
    await logged(controller, { node: 'b', held: 'Budget' });
    expect(await controller.metric('taintwarden_removals_total', { result: 'removed' })).toBe(1);
    expect([await warden.hasHardTaint('b'), await warden.isFenced('b')]).toEqual([true, false]);
  });

  test('a removal whose reply is lost stays counted if the node is then replaced', async () => {
    const replaceNode = async (call) => {
      await call.send();
      await warden.plane.api.delete(node('a'));
      await warden.stage([orphan('a')[0]]);
      await eventually(async () => controller.logs({ msg: 'node deleted after a removal' }).length > 0);
      call.cut();
    };
    proxy.intercept(isRemoval, replaceNode, 1);
    const controller = await start(orphan('a'), oneRemoval());
    await eventually(
      async () =>
        controller.logs({ held: 'Budget' }).length > 0 || controller.logs({ msg: 'taint removed' }).length > 0,
    );
    expect(await warden.hasHardTaint('a')).toBe(true);
  });

  test('a rotated tokenFile is used from the next request', async () => {
    const token = await warden.plane.serviceAccountToken('taintwarden', 'taintwarden');
    const controller = await start([]);
    await logged(controller, { msg: 'synced' });
    access.writeToken(token);
    const isStale = ({ headers }) => headers.authorization !== `Bearer ${token}`;
    proxy.intercept(isStale, (call) => call.reply(401));
    proxy.cut();
    await warden.stage(orphan('later'));
    await freed('later');
  });

  test('one malformed object of each kind stops nothing else', async () => {
    const malformed = { metadata: { name: 'malformed' }, involvedObject: { kind: 'ConfigMap' }, spec: { taints: 7 } };
    const spoil = async (call) => {
      call.headers.accept = 'application/json';
      const list = await json(await call.send());
      call.reply(200, { ...list, items: [{}, malformed, ...list.items] });
    };
    const spoilt = ['nodes', 'pods', 'events'];
    proxy.intercept((call) => spoilt.some((resource) => isListOf(resource)(call)) && !isFreshRead(call), spoil);
    const annotations = { [ACTIVITY]: '{"nodeUid":', 'taintwarden.io/removed': '[null]', 'taintwarden.io/fence': '' };
    const controller = await start([...orphan('sound'), ...orphan('scribbled', { annotations }), pod('waiting')]);
    await Promise.all(['sound', 'scribbled'].map(freed));
    const skipped = controller.logs({ msg: 'skipped a malformed object' }).map(({ resource }) => resource);
    expect(new Set(skipped)).toEqual(new Set([...spoilt, 'FailedCreate events']));
  });
});
