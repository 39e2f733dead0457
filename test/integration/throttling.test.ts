import { afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { isFencing, isFreshRead, isRemoval, isWatchOf, startProxy } from '../chaos/proxy.ts';
import { accessThrough } from '../chaos/replicas.ts';
import { useInstallation } from '../support/installation.ts';
import { machine, namesMachine, OPENSHIFT, serveMachines } from '../support/machines.ts';
import { autoscalerEvent, HOUR, runningPod } from '../support/objects.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';

const tooMany = (call) => call.reply(429);

/** Of each kind of call, so that no test rests on luck. The chaos run draws them at random. */
function threeInTen() {
  const counts = new Map();
  return ({ method, resource, watch }) => {
    const kind = `${method} ${resource} ${watch}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [3, 4, 8].includes(counts.get(kind) % 10);
  };
}

suite('an API server that answers 429', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const { freed, logged } = warden;
  const teams = Array.from({ length: 12 }, (_, index) => `team-${index}`);
  let proxy;
  beforeAll(async () => {
    await serveMachines(warden.plane.api, OPENSHIFT);
    await warden.plane.api.create(machine('a'));
    await warden.stage(teams.map((name) => ({ kind: 'Namespace', metadata: { name } })));
  });
  beforeEach(async () => {
    proxy = await startProxy(warden.plane);
  });
  afterEach(() => proxy.close());

  async function start(objects, confirmFor, flags) {
    await warden.stage(objects);
    await warden.setPolicy(policyWith({ confirmFor }));
    return warden.start(flags, { config: accessThrough(proxy, warden).config });
  }

  test.each([
    ['without Retry-After', {}],
    ['with Retry-After', { 'retry-after': '1' }],
  ])('to three calls in ten, %s, ends no term and stops no removal', async (_, headers) => {
    const refusals = proxy.intercept(threeInTen(), (call) => call.reply(429, undefined, headers));
    // Each namespace is one more read before the removal. A wait spans several watches, and many renewals.
    const crowd = teams.map((namespace) => runningPod('web', 'b', { namespace, since: Date.now() - 2 * HOUR }));
    const objects = [...orphan('a', { annotations: namesMachine('a') }), ...orphan('b'), ...crowd];
    const flags = ['--leader-elect', '--leader-elect-renew-deadline=5s', '--leader-elect-retry-period=1s'];
    const controller = await start(objects, '6s', [...flags, '--watch-timeout=3s']);
    await Promise.all(['a', 'b'].map(freed));
    expect(controller.logs({ msg: 'lost the lead; stopped writing' })).toEqual([]);
    expect(controller.logs({ msg: 'lifted the fence' })).toEqual([]);
    expect(refusals.hits).toBeGreaterThan(20);
  });

  test('to a watch is no outage at first, and is one when it lasts', async () => {
    const controller = await start(orphan('a'), '1h', ['--watch-timeout=1s']);
    await eventually(() => warden.isFenced('a'));
    const passing = proxy.intercept(isWatchOf('pods'), (call) => (passing.hits < 3 ? tooMany(call) : call.pass()), 3);
    await eventually(() => passing.hits === 3);
    expect(controller.logs({ msg: 'watch is down; retrying' })).toEqual([]);

    proxy.intercept(isWatchOf('pods'), tooMany);
    await logged(controller, { node: 'a', reason: 'EvidenceUnavailable' });
    await logged(controller, { msg: 'lifted the fence' });
  });

  test.each([
    ['the removal', isRemoval, {}],
    ['the last read of the node', ({ method, path }) => method === 'GET' && path.endsWith('/nodes/reused'), {}],
    ['a read of the evidence, for long,', isFreshRead, { 'retry-after': '11' }],
  ])('to %s has all the evidence read again', async (_, matches, headers) => {
    const pickAndRefuse = async (call) => {
      await warden.plane.api.create(autoscalerEvent(await warden.getNode('reused')));
      call.reply(429, undefined, headers);
    };
    const blind = (call) => {
      proxy.freeze(isWatchOf('events'));
      proxy.intercept(matches, pickAndRefuse, 1);
      return call.pass();
    };
    proxy.intercept(isFencing, blind, 1);
    const controller = await start(orphan('reused'), '1s', ['--watch-timeout=10m']);
    await logged(controller, { reason: 'RecentActivity' });
    expect(await warden.hasHardTaint('reused')).toBe(true);
  });
});
