import { expect, test } from 'vitest';
import { useInstallation } from '../support/installation.ts';
import { node } from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { consistently, eventually } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';

const ELECTION = [
  '--leader-elect',
  '--leader-elect-lease-duration=6s',
  '--leader-elect-renew-deadline=4s',
  '--leader-elect-retry-period=500ms',
];
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases/taintwarden';
const CLUSTER_ROLE = '/apis/rbac.authorization.k8s.io/v1/clusterroles/taintwarden';

suite('replicas and outages', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const leads = async (controller) => (await controller.metric('leader_election_master_status')) === 1;
  const { freed } = warden;

  test('of two replicas only one writes, and the other takes over when it dies', async () => {
    await warden.setPolicy(policyWith());
    const leader = await warden.start(ELECTION);
    await eventually(() => leads(leader));
    const standby = await warden.start(ELECTION);
    await warden.stage(orphan('first'));
    await freed('first');
    expect(await standby.metrics()).not.toMatch(/method="(PATCH|PUT|POST)"|^taintwarden_taints/m);

    await leader.stop('SIGKILL');
    await warden.stage(orphan('second'));
    await freed('second');
    expect(await leads(standby)).toBe(true);
  });

  test('on SIGTERM the leader lifts its fence, and then gives up the lease', async () => {
    await warden.setPolicy(policyWith({ confirmFor: '1h' }));
    await warden.stage(orphan('fenced'));
    const leader = await warden.start(ELECTION);
    await eventually(() => warden.isFenced('fenced'));
    expect((await leader.stop('SIGTERM')).status).toBe(0);
    expect(
      leader
        .logs()
        .slice(-3)
        .map(({ msg }) => msg),
    ).toEqual(['lifted the fence', 'gave up the lease', 'stopped']);
    expect((await warden.plane.api.get(LEASE)).spec.holderIdentity).toBe('');
  });

  test('a leader that was paused past its lease writes nothing when it wakes', async () => {
    await warden.setPolicy(policyWith({ confirmFor: '5s' }));
    await warden.stage(orphan('due'));
    const leader = await warden.start(ELECTION);
    await eventually(() => warden.isFenced('due'));
    leader.child.kill('SIGSTOP');
    await warden.plane.api.patch(LEASE, { spec: { holderIdentity: 'another', leaseDurationSeconds: 3600 } });
    await consistently(async () => expect(await warden.hasHardTaint('due')).toBe(true), 6000);

    leader.child.kill('SIGCONT');
    await eventually(() => leader.logs({ msg: 'lost the lead; stopped writing' }).length === 1);
    await consistently(async () => expect(await warden.hasHardTaint('due')).toBe(true), 2000);
    expect(leader.isRunning()).toBe(true);
  });

  test('survives a restart of the API server, and removes nothing while it cannot watch events', async () => {
    const { plane } = warden;
    await warden.setPolicy(policyWith({ confirmFor: '2s' }));
    await warden.stage([node('vanishes')]);
    const controller = await warden.start(ELECTION);
    await eventually(() => leads(controller));
    const { rules } = await plane.api.get(CLUSTER_ROLE);
    const withoutWatch = (rule) =>
      rule.resources.includes('events') ? { ...rule, verbs: ['list', 'create', 'patch'] } : rule;
    await plane.api.patch(CLUSTER_ROLE, { rules: rules.map(withoutWatch) });

    await plane.stopApiServer();
    await eventually(
      async () => (await controller.metric('taintwarden_informer_synced')) === 0 && !(await leads(controller)),
    );
    expect((await controller.fetch('/healthz')).status).toBe(200);
    await plane.startApiServer();
    await warden.stage(orphan('waits'));

    const synced = (resource) => controller.metric('taintwarden_informer_synced', { resource });
    await eventually(async () => (await synced('nodes')) === 1 && (await synced('pods')) === 1);
    await eventually(
      async () => (await controller.metric('taintwarden_taint_age_seconds', { reason: 'EvidenceUnavailable' })) > 0,
    );
    await consistently(
      async () => expect([await warden.hasHardTaint('waits'), await warden.isFenced('waits')]).toEqual([true, false]),
      4000,
    );

    await plane.api.patch(CLUSTER_ROLE, { rules });
    await freed('waits');
  });

  test("without the right to the autoscaler's Lease it works, and reports no fault", async ({ onTestFinished }) => {
    const { api } = warden.plane;
    const { rules } = await api.get(CLUSTER_ROLE);
    onTestFinished(() => api.patch(CLUSTER_ROLE, { rules }));
    await api.patch(CLUSTER_ROLE, { rules: rules.filter(({ resources }) => !resources.includes('leases')) });
    await warden.setPolicy(policyWith());
    await warden.stage(orphan('n'));
    const controller = await warden.start();
    await freed('n');
    expect(controller.logs({ resource: 'leases' })).toMatchObject([{ level: 'info' }]);
    expect(await controller.metrics()).not.toMatch(/^taintwarden_informer_synced.* 0$/m);
  });

  test('with no cluster in reach, run is alive but not ready, and a command says why', async () => {
    const config = warden.plane.kubeconfigFor({ token: 'wrong' });
    const controller = await warden.start([], { config, wait: false });
    await eventually(async () => (await controller.fetch('/healthz')).ok);
    expect((await controller.fetch('/readyz')).status).toBe(503);
    expect((await controller.stop('SIGTERM')).status).toBe(0);

    expect(await taintwarden(['taints', '--kubeconfig', config])).toMatchObject({
      status: 2,
      stderr: `error: cannot sign in as "test": ${warden.plane.url} does not accept the token in ${config} (HTTP 401). It may have expired, or be for another cluster: log in again, or get a new kubeconfig\n`,
    });
    expect(await taintwarden(['taints'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no cluster is configured'),
    });
  });
});
