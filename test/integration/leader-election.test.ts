import { once } from 'node:events';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { systemClock } from '../../src/kube/clock.ts';
import { findConnection } from '../../src/kube/connection.ts';
import { LeaderElection } from '../../src/kube/leader-election.ts';
import { startProxy } from '../chaos/proxy.ts';
import { useInstallation } from '../support/installation.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases';
const LEASE = `${LEASES}/taintwarden`;
// Nothing runs out by itself, however busy the machine is. A test moves a candidate's clock instead.
const TIMES = { leaseDuration: 600_000, renewDeadline: 400_000, retryPeriod: 50 };

suite('leader election', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const running = [];
  let proxy;
  beforeEach(async () => {
    proxy = await startProxy(warden.plane);
  });
  afterEach(async () => {
    await Promise.all(running.splice(0).map((one) => one.stop()));
    proxy.close();
  });
  const spec = async () => (await warden.plane.api.get(LEASE)).spec;
  const heldBy = (holderIdentity, rest = {}) => ({ holderIdentity, leaseDurationSeconds: 600, ...rest });

  function candidate(identity, { server = warden.plane.url, windDown = async () => {} } = {}) {
    const kubeconfig = warden.plane.kubeconfigFor({ token: warden.token }, { server });
    const stopping = new AbortController();
    const self = {
      terms: [],
      calls: 0,
      skipped: 0,
      leads: (count = 1) => eventually(() => self.terms[count - 1] ?? false),
      /** Returns once it has made a whole attempt since the call. */
      async hasTried() {
        const before = self.calls;
        await eventually(() => self.calls >= before + 5);
      },
      async stop() {
        stopping.abort();
        await ended;
        client.close();
      },
    };
    const onAnswer = () => self.calls++;
    const client = new KubeClient(findConnection({ kubeconfig }, {}), { userAgent: 'test', onAnswer });
    const clock = { ...systemClock, elapsed: () => systemClock.elapsed() + self.skipped };
    const lease = { namespace: 'taintwarden', name: 'taintwarden', identity, ...TIMES };
    const lead = async (term) => {
      const ending = AbortSignal.any([term.signal, stopping.signal]);
      self.terms.push(term);
      if (!ending.aborted) await once(ending, 'abort');
      await windDown();
    };
    const election = new LeaderElection({ client, clock, logger: pino({ enabled: false }), ...lease });
    const ended = election.run(lead, stopping.signal);
    running.push(self);
    return self;
  }

  test('a term ends with its leader, so that nothing that it left running writes without the lease', async () => {
    const one = candidate('a');
    const term = await one.leads();
    term.assertHeld();
    await one.stop();
    expect(term.signal.aborted).toBe(true);
    expect(() => term.assertHeld()).toThrow();
  });

  test('of candidates that start together one leads, and renews its lease in one unbroken term', async () => {
    const all = ['a', 'b', 'c'].map((identity) => candidate(identity));
    const first = await eventually(spec);
    await Promise.all(all.map((one) => one.hasTried()));
    const { renewTime, ...later } = await spec();
    expect(all.map(({ terms }) => terms.length)).toEqual(
      ['a', 'b', 'c'].map((id) => Number(id === later.holderIdentity)),
    );
    expect(later).toEqual(heldBy(first.holderIdentity, { acquireTime: first.acquireTime, leaseTransitions: 0 }));
    expect(renewTime > first.renewTime).toBe(true);
  });

  test('a leader that is stopping keeps the lease until its work has ended, and then hands it over', async () => {
    const finished = new AbortController();
    const leader = candidate('a', { windDown: () => once(finished.signal, 'abort') });
    const term = await leader.leads();
    const standby = candidate('b');
    const stopped = leader.stop();
    await Promise.all([leader.hasTried(), standby.hasTried()]);
    expect([standby.terms, term.signal.aborted]).toEqual([[], false]);
    finished.abort();
    await Promise.all([stopped, standby.leads()]);
    expect(await spec()).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
  });

  test.each([
    ['is no longer renewed', async () => {}],
    ['has been deleted', () => warden.plane.api.send('DELETE', LEASE)],
  ])("another's lease that %s is taken only after its duration on our own clock", async (_, change) => {
    const old = heldBy('other', { renewTime: '2020-01-01T00:00:00.000000Z' });
    await warden.plane.api.send('POST', LEASES, { metadata: { name: 'taintwarden' }, spec: old });
    const standby = candidate('b');
    await standby.hasTried();
    await change();
    standby.skipped = TIMES.renewDeadline;
    await standby.hasTried();
    expect(standby.terms).toEqual([]);
    standby.skipped = TIMES.leaseDuration;
    await standby.leads();
    expect((await spec()).holderIdentity).toBe('b');
  });

  test('a leader whose lease is taken ends its term, and leaves the lease to its new holder', async () => {
    const leader = candidate('a');
    const term = await leader.leads();
    await warden.plane.api.patch(LEASE, { spec: heldBy('other') });
    await eventually(() => term.signal.aborted);
    expect(term.assertHeld).toThrow();
    await leader.stop();
    expect([leader.terms.length, (await spec()).holderIdentity]).toEqual([1, 'other']);
  });

  test('a leader that wakes past its deadline may not write, even before a timer has fired', async () => {
    const leader = candidate('a');
    const term = await leader.leads();
    expect(term.assertHeld).not.toThrow();
    leader.skipped = TIMES.renewDeadline;
    expect(term.assertHeld).toThrow();
    expect(term.signal.aborted).toBe(true);
    expect((await leader.leads(2)).assertHeld).not.toThrow();
  });

  test('a renewal needs no read, and a lease that someone has labelled or deleted is still renewed', async () => {
    const leader = candidate('a', { server: proxy.url });
    const term = await leader.leads();
    const reads = proxy.intercept(
      ({ method }) => method === 'GET',
      (call) => call.pass(),
    );
    await leader.hasTried();
    expect(reads.hits).toBe(0);
    await warden.plane.api.patch(LEASE, { metadata: { labels: { team: 'nodes' } } });
    await leader.hasTried();
    expect([reads.hits, (await warden.plane.api.get(LEASE)).metadata.labels]).toEqual([1, { team: 'nodes' }]);
    await warden.plane.api.send('DELETE', LEASE);
    await leader.hasTried();
    expect([term.signal.aborted, (await spec()).holderIdentity]).toEqual([false, 'a']);
  });

  test.each([500, 429])(
    'renewals that fail with %i end the term only at its deadline, and the next success begins a new one',
    async (status) => {
      const leader = candidate('a', { server: proxy.url });
      const term = await leader.leads();
      const outage = proxy.intercept(
        ({ resource }) => resource === 'leases',
        (call) => call.reply(status, undefined, { 'retry-after': '60' }),
      );
      await leader.hasTried();
      expect(term.signal.aborted).toBe(false);
      leader.skipped = TIMES.renewDeadline;
      await eventually(() => term.signal.aborted);
      outage.end();
      expect((await leader.leads(2)).signal.aborted).toBe(false);
    },
  );
});
