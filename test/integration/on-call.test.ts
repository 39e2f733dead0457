import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startProxy } from '../chaos/proxy.ts';
import { accessThrough } from '../chaos/replicas.ts';
import { useInstallation } from '../support/installation.ts';
import {
  autoscalerEvent,
  autoscalerStatus,
  HARD,
  HOUR,
  hardTaint,
  MINUTE,
  node,
  pod,
  softTaint,
} from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE, projectRoot } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';

const INSTALLED = 'taintwarden/taintwarden-policy';
const LABELS = { 'app.kubernetes.io/name': 'taintwarden' };
const DEPLOYMENT = parse(readFileSync(join(projectRoot, 'manifests/base/deployment.yaml'), 'utf8'));
const RBAC = 'rbac.authorization.k8s.io';
const unproven = (name) => node(name, { taints: [hardTaint(Date.now() - 9 * HOUR)] });

suite('what the person on call is told', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const report = async (...args) => JSON.parse((await taintwarden(['taints', '-o', 'json', ...args])).stdout);
  const asAdmin = () => ['--kubeconfig', warden.plane.kubeconfig];
  /** As the shipped Deployment makes it, with these flags. */
  function controllerPod(namespace, ...flags) {
    const { securityContext, containers } = DEPLOYMENT.spec.template.spec;
    const container = { ...containers[0], args: ['run', ...flags] };
    return pod('controller', { namespace, labels: LABELS, securityContext, containers: [container] });
  }
  const policyMap = (namespace, name, policy) => ({
    kind: 'ConfigMap',
    metadata: { name, namespace, labels: LABELS },
    data: { 'policy.yaml': JSON.stringify(policy) },
  });

  test('the installed policy decides: for an admin, in the pod, and in a snapshot of either format', async () => {
    await warden.stage([unproven('n')]);
    await warden.setPolicy(policyWith({ unprovenAfter: 'never' }));
    const saved = async (format) =>
      warden.plane.file(`saved.${format}`, (await taintwarden(['snapshot', '-o', format, ...asAdmin()])).stdout);
    for (const source of [
      asAdmin(),
      ['--kubeconfig', warden.kubeconfig],
      ['-f', await saved('json')],
      ['-f', await saved('yaml')],
    ]) {
      expect(await report(...source)).toMatchObject({
        taints: [{ verdict: 'unknown', reason: 'NoProof', commands: [] }],
        policy: { source: 'installed', name: INSTALLED },
      });
    }
    for (const command of ['taints', 'explain'])
      expect((await taintwarden([command, ...asAdmin()])).stdout).toContain(INSTALLED);
    const given = warden.plane.file('given.yaml', 'dryRun: false');
    for (const source of [asAdmin(), ['-f', await saved('json')]])
      expect(await report(...source, '--policy', given)).toMatchObject({
        taints: [{ verdict: 'orphaned' }],
        policy: { source: 'file' },
      });
  });

  test.each([
    ['the policy', policyWith({}, { dryRun: true }), []],
    [
      "the controller's flag",
      policyWith(),
      [controllerPod('taintwarden', '--policy-configmap=$(POD_NAMESPACE)/taintwarden-policy', '--dry-run')],
    ],
  ])('no removal is promised in a dry run set by %s', async (_, policy, objects) => {
    await warden.stage([...orphan('n'), ...objects]);
    await warden.setPolicy(policy);
    expect(await report(...asAdmin())).toMatchObject({
      taints: [{ next: expect.stringContaining('dry run') }],
      policy: { dryRun: true },
    });
  });

  test('a broken policy, or one in a file, is said not to be the one that is judged by', async () => {
    await warden.setPolicy('taints: [{key: 7');
    const defaultsFor = (text) => ({ source: 'defaults', summary: expect.stringContaining(text) });
    expect((await report(...asAdmin())).policy).toMatchObject(defaultsFor(`${INSTALLED}, is not valid`));
    await warden.stage([controllerPod('taintwarden', '--policy', '/etc/policy.yaml')]);
    expect((await report(...asAdmin())).policy).toMatchObject(defaultsFor('reads its policy from a file'));
  });

  test('an install in another namespace is known by its ClusterRoleBinding, and unsafe timers only there', async ({
    onTestFinished,
  }) => {
    const { api } = warden.plane;
    const leftover = await api.get(`/api/v1/namespaces/taintwarden/configmaps/taintwarden-policy`);
    const elsewhere = policyMap('default', 'ops-policy', policyWith({ unprovenAfter: '1s' }));
    const binding = {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'ops', labels: LABELS },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'taintwarden' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'ops' }],
    };
    onTestFinished(() => Promise.all([elsewhere, binding].map(api.delete)));
    const odd = controllerPod('kube-public', '--policy-configmap=t/a,b');
    await warden.stage([elsewhere, odd, controllerPod('default', '--policy-configmap=default/ops-policy')]);
    await api.delete(leftover);
    expect((await report(...asAdmin())).policy).toMatchObject({
      source: 'defaults',
      summary: expect.stringContaining('default/ops-policy is not known to be the installed one'),
    });
    await warden.stage([{ ...leftover, metadata: { ...leftover.metadata, resourceVersion: undefined } }, binding]);
    expect((await report(...asAdmin())).policy).toMatchObject({ source: 'installed', name: 'default/ops-policy' });
  });

  test("a chart's own name for the policy is found, and a tenant's look-alike does not displace it", async ({
    onTestFinished,
  }) => {
    const real = policyMap('taintwarden', 'ops-taintwarden-policy', policyWith({ unprovenAfter: 'never' }));
    const planted = policyMap('default', 'taintwarden-policy', policyWith({ unprovenAfter: '1s' }));
    onTestFinished(() => Promise.all([real, planted].map(warden.plane.api.delete)));
    await warden.stage([
      planted,
      controllerPod('default', '--policy-configmap', 'default/taintwarden-policy'),
      real,
      controllerPod('taintwarden', '--policy-configmap=$(POD_NAMESPACE)/ops-taintwarden-policy'),
    ]);
    expect((await report(...asAdmin())).policy).toMatchObject({
      name: 'taintwarden/ops-taintwarden-policy',
      summary: expect.stringContaining('default/taintwarden-policy'),
    });
  });

  test("the pod reads the autoscaler's status, and a user with few rights finds it by its events", async ({
    onTestFinished,
  }) => {
    const { api } = warden.plane;
    const status = autoscalerStatus('NoCandidates', Date.now(), { namespace: 'kube-public' });
    onTestFinished(() => api.delete(status));
    const rules = [
      { apiGroups: [''], resources: ['nodes', 'pods', 'events'], verbs: ['list'] },
      { apiGroups: [''], resources: ['configmaps'], resourceNames: [status.metadata.name], verbs: ['get'] },
    ];
    const metadata = { name: 'viewer' };
    await warden.stage([
      { kind: 'ServiceAccount', metadata: { ...metadata } },
      { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', ...metadata },
        subjects: [{ kind: 'ServiceAccount', namespace: 'default', ...metadata }],
      },
      node('n', { taints: [softTaint(Date.now() - HOUR)] }),
      status,
      autoscalerEvent(status),
    ]);
    await warden.setPolicy(policyWith());
    const viewer = warden.plane.kubeconfigFor({ token: await warden.plane.serviceAccountToken('default', 'viewer') });
    const found = {
      taints: [{ reason: 'NoCandidates' }],
      autoscaler: { status: 'kube-public/cluster-autoscaler-status' },
    };
    expect(await report('--kubeconfig', warden.kubeconfig)).toMatchObject(found);
    await eventually(async () =>
      expect(await report('--kubeconfig', viewer)).toMatchObject({
        ...found,
        policy: { source: 'defaults', summary: expect.stringContaining(`${INSTALLED} may not be read`) },
      }),
    );
  });

  test.each([
    ['with a time', hardTaint(Date.now() - 9 * HOUR)],
    ['with no value', { key: HARD, effect: 'NoSchedule', timeAdded: '2020-01-01T00:00:00Z' }],
  ])('the command to remove a taint %s by hand fails on a newer taint, and frees its own', async (_, taint) => {
    const { api } = warden.plane;
    const other = { key: 'dedicated', effect: 'NoSchedule' };
    await warden.stage([node('n', { taints: [other, taint], unschedulable: true })]);
    await warden.setPolicy(policyWith());
    const [{ commands }] = (await report(...asAdmin())).taints;
    const paste = async () => (await warden.plane.paste(commands.join(' && '))).status;

    const { spec } = await api.patch(node('n'), { spec: { taints: [other, hardTaint(Date.now())] } });
    expect([await paste(), (await warden.getNode('n')).spec]).toEqual([1, spec]);
    await api.patch(node('n'), { spec: { taints: [other, taint] } });
    expect([await paste(), (await warden.getNode('n')).spec]).toEqual([0, { taints: [other] }]);
  });

  test('Events about a problem that stands are recorded again before they expire', async ({ onTestFinished }) => {
    const proxy = await startProxy(warden.plane);
    onTestFinished(proxy.close);
    await warden.stage([
      ...orphan('held', { annotations: { 'taintwarden.io/hold': '' } }),
      pod('stuck', { requests: { cpu: '99' } }),
    ]);
    await warden.setPolicy(policyWith({}, { pods: { pendingFor: '0' } }));
    await warden.start(['--watch-timeout=1s'], accessThrough(proxy, warden));
    const lastTold = (reason) =>
      eventually(async () => {
        const events = await warden.events(reason);
        return events.length > 0 && Math.max(...events.map(({ lastTimestamp }) => Date.parse(lastTimestamp)));
      });
    const reasons = ['RemovalHeld', 'OrphanedTaintDetected', 'StuckPending'];
    await Promise.all(reasons.map(lastTold));
    proxy.clockAhead = 45 * MINUTE;
    for (const reason of reasons) await eventually(async () => (await lastTold(reason)) > Date.now() + 40 * MINUTE);
  });
});
