import PQueue from 'p-queue';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { isFreshRead, isNodeWrite, isRemoval, isWatchOf, startProxy } from '../chaos/proxy.ts';
import { accessThrough } from '../chaos/replicas.ts';
import { useInstallation } from '../support/installation.ts';
import { HOUR, hardTaint, node, pod } from '../support/objects.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { consistently, eventually, sleep } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const range = (length, make) => Array.from({ length }, (_, index) => make(index));

suite('nothing starves a removal', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const { freed, logged } = warden;
  let proxy;
  beforeEach(async () => {
    proxy = await startProxy(warden.plane);
  });
  afterEach(() => proxy.close());
  const start = () => warden.start(['--watch-timeout=10m'], accessThrough(proxy, warden));

  /** An admission policy on the nodes labelled `locked`. Returns the function that takes it away. */
  async function refuseUnless(expression) {
    const { api } = warden.plane;
    const metadata = { name: 'locked' };
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['nodes'], operations: ['UPDATE'] }];
    const matchConstraints = { resourceRules, objectSelector: { matchLabels: { locked: 'true' } } };
    const objects = [
      [
        'ValidatingAdmissionPolicy',
        { matchConstraints, validations: [{ expression, message: 'a change freeze is on' }] },
      ],
      ['ValidatingAdmissionPolicyBinding', { policyName: 'locked', validationActions: ['Deny'] }],
    ].map(([kind, spec]) => ({ apiVersion: ADMISSION, kind, metadata, spec }));
    for (const object of objects) await api.create(object);
    const probe = () => api.patch('/api/v1/nodes/locked-0?dryRun=All', { spec: { taints: null } });
    await eventually(() => expect(probe()).rejects.toThrow('a change freeze is on'));
    return async () => {
      for (const object of objects) await api.delete(object);
      await eventually(probe);
    };
  }

  test('a removal that is due passes the orphans that only have an annotation to be written', async () => {
    const crowd = range(120, (index) => orphan(`crowd-${index}`));
    await Promise.all([...crowd, orphan('oldest', { taintedAt: Date.now() - 9 * HOUR })].map(warden.stage));
    await warden.setPolicy(policyWith({}, { limits: { removals: 1, brake: { percent: 100 } } }));
    const isAnnotation = (call) => isNodeWrite(call) && !isRemoval(call);
    const annotations = proxy.intercept(isAnnotation, (call) => sleep(100).then(call.pass));
    await start();
    await freed('oldest');
    expect(annotations.hits).toBeLessThan(80);
  });

  test.each([
    ['every write', 'false'],
    ['the removal', 'object.spec.?taints == oldObject.spec.?taints'],
  ])('ten nodes on which %s is refused give back their places and their fences, and say why', async (_, expression) => {
    const locked = range(10, (index) => `locked-${index}`);
    const older = { labels: { locked: 'true' }, taintedAt: Date.now() - 9 * HOUR };
    await warden.stage([...locked.flatMap((name) => orphan(name, older)), ...orphan('last')]);
    const allow = await refuseUnless(expression);
    await warden.setPolicy(policyWith({}, { limits: { brake: { percent: 100 } } }));
    const controller = await start();

    await freed('last');
    await eventually(
      async () => (await controller.metric('taintwarden_removal_held', { reason: 'WriteFailed' })) === 10,
    );
    await eventually(async () => expect(await Promise.all(locked.map(warden.isFenced))).not.toContain(true));
    await eventually(async () => {
      const told = (await warden.events('RemovalHeld')).filter(({ message }) =>
        message.includes('a change freeze is on'),
      );
      expect(new Set(told.map(({ involvedObject }) => involvedObject.name))).toEqual(new Set(locked));
    });
    await allow();
    await eventually(() => controller.logs({ msg: 'taint removed' }).length === 10);
  });

  test('a node whose removal keeps meeting a server error gives way too', async () => {
    proxy.intercept(
      (call) => isRemoval(call) && call.path.endsWith('/failing'),
      (call) => call.reply(500),
    );
    await warden.stage([...orphan('failing', { taintedAt: Date.now() - 9 * HOUR }), ...orphan('next')]);
    await warden.setPolicy(policyWith({}, { limits: { removals: 1 } }));
    await start();
    await freed('next');
    await eventually(async () => !(await warden.isFenced('failing')));
  });

  test('a fenced node that is deleted behind a frozen watch is asked for once, and its place is freed', async () => {
    await warden.stage([...orphan('gone', { taintedAt: Date.now() - 9 * HOUR }), ...orphan('next')]);
    await warden.setPolicy(policyWith({ confirmFor: '3s' }, { limits: { removals: 1 } }));
    const controller = await start();
    await logged(controller, { node: 'gone', msg: 'fenced the node; the wait before removal starts now' });
    const thaw = proxy.freeze(isWatchOf('nodes'));
    await warden.plane.api.delete(node('gone'));
    const notFound = () => controller.metric('rest_client_requests_total', { code: '404' });
    await eventually(async () => (await notFound()) > 0);
    await consistently(async () => expect(await notFound()).toBe(1), 2000);
    await eventually(() => warden.isFenced('next'));
    thaw();
    await freed('next');
  });

  test('a flood of pods that share no shape is still being diagnosed when the orphan has gone', async () => {
    const flood = range(1500, (index) => pod(`job-${index}`, { requests: { cpu: `${1000 + index}m` } }));
    const draining = range(200, (index) => node(`draining-${index}`, { taints: [hardTaint(Date.now())] }));
    await warden.stage(orphan('needed'));
    await new PQueue({ concurrency: 16 }).addAll(
      [...draining, ...flood].map((one) => () => warden.plane.api.create(one)),
    );
    await warden.setPolicy(policyWith({ confirmFor: '0' }, { pods: { pendingFor: '0' } }));
    // The removal has its reads and its write still to make when the first pod has been diagnosed.
    let controller;
    const amidFlood = (call) =>
      eventually(() => controller.stdout.includes('pod diagnosed'), { interval: 5 }).then(call.pass);
    const held = proxy.intercept(isFreshRead, amidFlood, 1);
    controller = await start();
    await eventually(() => controller.logs({ msg: 'pod diagnosed' }).length >= flood.length, { interval: 500 });
    await logged(controller, { msg: 'taint removed' });
    const messages = controller.logs().map(({ msg }) => msg);
    const diagnosedFirst = messages
      .slice(0, messages.indexOf('taint removed'))
      .filter((msg) => msg === 'pod diagnosed');
    expect(held.hits).toBe(1);
    expect(diagnosedFirst.length).toBeLessThan(flood.length / 2);
  });
});
