import { expect, test } from 'vitest';
import { useAuditLog } from '../support/audit-log.ts';
import { refusedWith } from '../support/diagnoses.ts';
import { useInstallation } from '../support/installation.ts';
import { HARD, node, pod } from '../support/objects.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { scenarioObjects } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { consistently, eventually } from '../support/wait.ts';
import { policyWith } from '../support/warden.ts';

const DIAGNOSIS = 'taintwarden.io/diagnosis';
const CLUSTER_ROLE = '/apis/rbac.authorization.k8s.io/v1/clusterroles/taintwarden';

suite('stuck pods in the controller', CONTROL_PLANE, () => {
  const warden = useInstallation();
  const podsPolicy = (pods = {}, rule = {}) =>
    policyWith(rule, { pods: { pendingFor: '2s', actions: ['annotate', 'alert'], ...pods } });
  const diagnosisOf = async (name) =>
    JSON.parse((await warden.plane.api.get(pod(name))).metadata.annotations?.[DIAGNOSIS] ?? 'null');
  const refused = (name) =>
    eventually(async () => (await warden.plane.api.get(pod(name))).status.conditions?.length > 0);
  const announcements = (count) =>
    eventually(async () => {
      const events = await warden.events('StuckPending');
      return events.length === count && events;
    });

  test('without the right to patch pods it still tells of them, and says once what it lacks', async () => {
    await warden.stage([
      node('small'),
      pod('big', { requests: { cpu: '9' } }),
      pod('bigger', { requests: { cpu: '10' } }),
    ]);
    await refused('bigger');
    await warden.setPolicy(podsPolicy());
    const controller = await warden.start();
    await announcements(2);
    await eventually(async () => (await controller.metric('rest_client_requests_total', { code: '403' })) >= 2);
    expect(controller.logs().filter(({ msg }) => msg.startsWith('cannot annotate pods'))).toHaveLength(1);

    const value = { apiGroups: [''], resources: ['pods'], verbs: ['patch'] };
    await warden.plane.api.patch(CLUSTER_ROLE, [{ op: 'add', path: '/rules/-', value }]);
  });

  test('one diagnosis serves a shape, follows the cluster, and is cleared when the pods bind', async () => {
    const { api } = warden.plane;
    const names = ['web-0', 'web-1', 'web-2'];
    await warden.stage([
      node('a', { allocatable: { cpu: '1' } }),
      ...names.map((name) => pod(name, { requests: { cpu: '2' }, nodeSelector: { disk: 'ssd' } })),
    ]);
    for (const name of names) await refused(name);
    await warden.setPolicy(podsPolicy());
    const controller = await warden.start();

    for (const name of names) await eventually(async () => (await diagnosisOf(name))?.cause === 'NodeAffinity');
    expect(controller.logs({ msg: 'pod diagnosed' })).toHaveLength(1);
    expect((await announcements(3))[0].message).toContain('disk=ssd');
    expect(
      await controller.metric('taintwarden_pending_pods', { pod_namespace: 'default', cause: 'NodeAffinity' }),
    ).toBe(3);
    expect(
      await controller.metric('taintwarden_workload_pending_seconds', { owner_kind: 'Pod', owner_name: 'web-0' }),
    ).toBeGreaterThan(0);

    // Another node changes the counts in the words, but not their substance.
    const writes = () =>
      Promise.all(['PATCH', 'POST'].map((method) => controller.metric('rest_client_requests_total', { method })));
    await eventually(async () => expect(await writes()).toEqual([3, 4]));
    await api.create(node('b', { allocatable: { cpu: '1' } }));
    await consistently(async () => expect(await writes()).toEqual([3, 4]), 3000);

    await api.patch(node('a'), { metadata: { labels: { disk: 'ssd' } } });
    await eventually(async () => (await diagnosisOf('web-0')).cause === 'InsufficientResource');
    await api.create(node('roomy', { labels: { disk: 'ssd' }, allocatable: { cpu: '8' } }));
    for (const name of names) await eventually(async () => (await diagnosisOf(name)) === null);
    expect(await controller.metric('taintwarden_pending_pods')).toBeUndefined();
  });

  test('links a pod to its taint, and names no node when the policy says so', async () => {
    await warden.stage(scenarioObjects('orphaned-taint'));
    await refused('solver-250');
    await warden.setPolicy(podsPolicy({}, { actions: ['alert'] }));
    const controller = await warden.start();
    await eventually(async () =>
      expect(await diagnosisOf('solver-250')).toMatchObject({
        cause: 'OrphanedTaint',
        summary: expect.stringContaining('compute-big'),
      }),
    );
    expect(await controller.metric('taintwarden_taint_blocked_pods', { node: 'compute-big', key: HARD })).toBe(2);

    await warden.setPolicy(podsPolicy({ revealNodeDetails: false }, { actions: ['alert'] }));
    await eventually(async () =>
      expect(JSON.stringify(await diagnosisOf('solver-250'))).not.toMatch(/compute-big|ToBeDeleted|mp01/),
    );
    await warden.setPolicy(podsPolicy({ podSelector: { matchLabels: { watched: 'yes' } } }, { actions: ['alert'] }));
    await eventually(async () => (await diagnosisOf('solver-250')) === null);
  });

  test("a password in a pod's env reaches no log, Event, annotation or metric", async () => {
    await warden.stage(scenarioObjects('spread-label-missing'));
    await refused('image-registry');
    await warden.setPolicy(podsPolicy());
    const controller = await warden.start(['--log-level', 'debug']);
    await eventually(async () => (await diagnosisOf('image-registry'))?.cause === 'TopologySpreadMissingLabel');
    const written = [
      await announcements(1),
      await diagnosisOf('image-registry'),
      await controller.metrics(),
      controller.stdout,
    ];
    expect(JSON.stringify(written)).not.toContain('s3cr3t');
    expect(controller.stderr).toBe('');
  });
});

suite('a cluster whose scheduler is down', CONTROL_PLANE, () => {
  const audit = useAuditLog('system:serviceaccount:taintwarden:taintwarden');
  const warden = useInstallation({ scheduler: false, apiServerFlags: audit.apiServerFlags });

  test('a refusal in other words is diagnosed again, with no further read', async () => {
    const refusal = (reason) => refusedWith(`0/1 nodes are available: 1 ${reason}.`);
    await warden.stage([
      node('empty'),
      pod('waiting', { status: refusal('node(s) did not have enough free storage') }),
    ]);
    await warden.setPolicy(policyWith({}, { pods: { pendingFor: '1s' } }));
    const controller = await warden.start();
    const isCountedAs = (cause) => async () => (await controller.metric('taintwarden_pending_pods', { cause })) === 1;
    // Meanwhile it asks why its own Deployment has no pod, which is in another namespace.
    const reads = () =>
      audit
        .requests()
        .filter(({ verb, objectRef }) => ['get', 'list'].includes(verb) && objectRef?.namespace === 'default')
        .map(({ objectRef }) => objectRef.resource);
    await eventually(isCountedAs('VolumeCapacity'));
    const readsBefore = reads();
    expect(readsBefore).toEqual(expect.arrayContaining(['events', 'limitranges']));

    await warden.plane.api.setStatus(pod('waiting'), refusal('cannot allocate all claims'));
    await eventually(isCountedAs('ResourceClaim'));
    expect(reads()).toEqual(readsBefore);
  });

  test('a pod that fits is reported as unattended, with no change to prompt it', async () => {
    await warden.setPolicy(policyWith({}, { pods: { pendingFor: '1s' } }));
    const controller = await warden.start();
    await warden.stage([node('empty'), pod('waiting')]);
    await eventually(async () => (await controller.metric('taintwarden_pending_pods', { cause: 'NoScheduler' })) === 1);
  });
});
