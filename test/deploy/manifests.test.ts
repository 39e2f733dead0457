import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { derivedFiles } from '../../scripts/derived-files.ts';
import { DEFAULT_POLICY, policySchema } from '../../src/policy/schema.ts';
import { HARD } from '../support/objects.ts';
import { suite } from '../support/suite.ts';
import {
  CHART,
  containerOf,
  helm,
  kustomize,
  ofKind,
  overlay,
  readProject,
  renderChart,
  rightsIn,
  shippedRules,
} from './rendering.ts';

const COMPONENTS = ['monitoring', 'pod-annotations', 'admission-guard'];
const MONITORING = { serviceMonitor: { enabled: true }, prometheusRule: { enabled: true } };
const HELM_LABEL = /^(helm\.sh\/chart|app\.kubernetes\.io\/(instance|version|managed-by))$/;

/** By kind and name, without what must differ: Helm's labels, the spelling of the policy, and the guard's user. */
function comparable(objects) {
  const text = JSON.stringify(objects, (key, value) => {
    if (HELM_LABEL.test(key) || key === 'matchConditions') return undefined;
    return key === 'policy.yaml' ? parse(value) : value;
  });
  return Object.fromEntries(
    JSON.parse(text)
      .filter(({ kind }) => kind !== 'Namespace')
      .map((object) => [`${object.kind}/${object.metadata.name}`, object]),
  );
}

describe('files made by npm run generate', () => {
  test.each(Object.entries(derivedFiles()))('%s is up to date', (path, content) => {
    expect(readProject(path)).toBe(content);
  });
});

suite('kustomize and the chart', ['kustomize', 'helm'], () => {
  test.each([
    ['the base', {}, {}],
    ['the OpenShift overlay', { on: 'overlays/openshift' }, { ...MONITORING, openshift: true }],
    [
      'the base with every component',
      {
        components: COMPONENTS,
        configMapGenerator: [
          {
            name: 'taintwarden-policy',
            namespace: 'taintwarden',
            behavior: 'merge',
            literals: [
              `policy.yaml=${readProject('config/policy.yaml').replace('actions: [alert]', 'actions: [annotate]')}`,
            ],
          },
        ],
      },
      { ...MONITORING, admissionGuard: { enabled: true }, policy: { pods: { actions: ['annotate'] } } },
    ],
  ])('the chart gives the same objects as %s', async (_, kustomization, values) => {
    expect(comparable(await renderChart(values))).toEqual(comparable(await kustomize(overlay(kustomization))));
  });

  test('the shipped policy is the default one', async () => {
    const { data } = (await kustomize(overlay())).find(({ metadata }) => metadata.name === 'taintwarden-policy');
    expect(policySchema.parse(parse(data['policy.yaml']))).toEqual(DEFAULT_POLICY);
  });

  test('nothing grants Secrets, a subresource, a deletion, a wildcard, or ConfigMaps and Leases at large', async () => {
    const rights = rightsIn(await kustomize(overlay({ components: COMPONENTS })));
    expect(rights.filter((right) => /secrets|\*| (nodes|pods)\//.test(right))).toEqual([]);
    expect(rights.filter((right) => !/ (get|list|watch) /.test(right) || /configmaps|leases/.test(right))).toEqual([
      'ClusterRole create events',
      'ClusterRole list configmaps/cluster-autoscaler-status',
      'ClusterRole list leases.coordination.k8s.io/cluster-autoscaler',
      'ClusterRole patch events',
      'ClusterRole patch nodes',
      'ClusterRole patch pods',
      'ClusterRole watch configmaps/cluster-autoscaler-status',
      'ClusterRole watch leases.coordination.k8s.io/cluster-autoscaler',
      'Role create leases.coordination.k8s.io',
      'Role get configmaps/taintwarden-history',
      'Role get leases.coordination.k8s.io/taintwarden',
      'Role list configmaps/taintwarden-policy',
      'Role update configmaps/taintwarden-history',
      'Role update leases.coordination.k8s.io/taintwarden',
      'Role watch configmaps/taintwarden-policy',
    ]);
  });

  test('an overlay can set the image and the namespace', async () => {
    const images = [{ name: 'taintwarden', newName: 'registry.example/tw', newTag: 'v9' }];
    const objects = await kustomize(overlay({ components: COMPONENTS, namespace: 'ops', images }));
    expect(containerOf(ofKind(objects, 'Deployment')).image).toBe('registry.example/tw:v9');
    expect(ofKind(objects, 'Namespace').metadata.name).toBe('ops');
    expect(JSON.stringify(objects)).not.toContain('"namespace":"taintwarden"');
  });
});

suite('the chart', ['helm'], () => {
  test('passes helm lint', async () => {
    expect(await helm(['lint', '--strict', CHART])).toContain('0 chart(s) failed');
  });

  test.each([
    ['the default policy', {}, ['nodes']],
    ['a dry run', { dryRun: true, pods: { actions: ['annotate'] } }, []],
    ['alerts alone', { taints: [{ key: HARD, actions: ['alert'] }, { key: 'other' }] }, []],
    ['no taint rules', { taints: [] }, []],
    ['the built-in taint rules', { taints: null }, ['nodes']],
    ['a rule with default actions', { taints: [{ key: HARD }] }, ['nodes']],
    ['annotations alone', { taints: [{ key: 'other', actions: ['annotate'] }] }, ['nodes']],
    ['pod annotations', { pods: { actions: ['annotate'] } }, ['nodes', 'pods']],
  ])('grants only the patches needed for %s', async (_, policy, resources) => {
    const patches = rightsIn(await renderChart({ policy })).filter((right) => /patch (nodes|pods)/.test(right));
    expect(patches).toEqual(resources.map((resource) => `ClusterRole patch ${resource}`));
  });

  test('without the optional rights, grants just what it did before them', async () => {
    const released = { kind: 'ClusterRole', ...parse(readProject('test/fixtures/released-rights.yaml')) };
    const granted = async (values) => rightsIn([ofKind(await renderChart(values), 'ClusterRole')]);
    expect(await granted({ rbac: { optional: false } })).toEqual(rightsIn([released]));
    expect(JSON.stringify(await renderChart({ rbac: { optional: false } }))).not.toContain('-history');
    // An upgrade with --reuse-values has no value for it.
    expect(await granted({ rbac: { optional: null } })).toContain('ClusterRole watch nodepools.karpenter.sh');
  });

  test("follows the policy's name for the autoscaler's status, and needs no Lease of its own without an election", async () => {
    const objects = await renderChart({
      replicaCount: 1,
      leaderElection: { enabled: false },
      policy: { autoscaler: { statusConfigMap: 'ca-status' } },
    });
    expect(rightsIn(objects).filter((right) => /ClusterRole.*configmaps|leases/.test(right))).toEqual([
      'ClusterRole list configmaps/ca-status',
      'ClusterRole list leases.coordination.k8s.io/cluster-autoscaler',
      'ClusterRole watch configmaps/ca-status',
      'ClusterRole watch leases.coordination.k8s.io/cluster-autoscaler',
    ]);
    expect(ofKind(objects, 'Deployment').spec.strategy.type).toBe('Recreate');
  });

  test.each([
    [{ replicas: 3 }, /replicas/],
    [{ policy: { dryrun: true } }, /dryrun/],
    [{ policy: { pods: { pendingFor: 'soon' } } }, /pendingFor/],
    [{ alertmanager: { urls: ['alertmanager:9093'] } }, /alertmanager.urls/],
    [{ leaderElection: { enabled: false } }, /more than one replica needs leaderElection.enabled/],
    [{ serviceAccount: { create: false } }, /serviceAccount.name is needed/],
    [{ policy: { taints: [{ key: 'other', actions: ['remove'] }] } }, /"remove" is only for the autoscaler's two/],
  ])('refuses %j', async (values, message) => {
    await expect(renderChart(values)).rejects.toThrow(message);
  });

  test('refuses the guard before Kubernetes 1.30', async () => {
    await expect(renderChart({ admissionGuard: { enabled: true } }, ['--kube-version', '1.29.4'])).rejects.toThrow(
      /needs Kubernetes 1.30/,
    );
  });

  test('recognises OpenShift', async () => {
    const deployment = ofKind(await renderChart({}, ['--api-versions', 'security.openshift.io/v1']), 'Deployment');
    expect(deployment.spec.template.spec.securityContext).not.toHaveProperty('runAsUser');
    expect(containerOf(deployment).args).toContain('--leader-elect-lease-duration=137s');
  });

  const INFRA = { key: 'node-role.kubernetes.io/infra', operator: 'Exists', effect: 'NoSchedule' };
  const CONTROL_PLANE_KEYS = ['control-plane', 'master'].map((role) => `node-role.kubernetes.io/${role}`);
  const EVERYWHERE = [HARD, ...CONTROL_PLANE_KEYS, 'CriticalAddonsOnly'];
  test.each([
    [{}, EVERYWHERE],
    [{ openshift: true }, [HARD, 'CriticalAddonsOnly']],
    [{ openshift: true, tolerations: [INFRA] }, [INFRA.key]],
    [{ openshift: true, tolerations: EVERYWHERE.map((key) => ({ key, operator: 'Exists' })) }, EVERYWHERE],
    [{ tolerations: [] }, undefined],
    [{ tolerations: null }, undefined],
  ])('with %j, the controller and the cleanup Job tolerate %j', async (values, keys) => {
    const objects = await renderChart(values, []);
    for (const kind of ['Deployment', 'Job'])
      expect(ofKind(objects, kind).spec.template.spec.tolerations?.map(({ key }) => key)).toEqual(keys);
  });

  test('passes on the image, the Alertmanagers and their files', async () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    const objects = await renderChart({
      image: { repository: 'registry.example/tw', digest },
      alertmanager: { urls: ['https://a.example', 'https://b.example'], caFile: '/am/ca.crt', tokenFile: '/am/token' },
    });
    const { image, args } = containerOf(ofKind(objects, 'Deployment'));
    expect(image).toBe(`registry.example/tw@${digest}`);
    expect(args.filter((arg) => arg.includes('alertmanager'))).toEqual([
      '--alertmanager-url=https://a.example',
      '--alertmanager-url=https://b.example',
      '--alertmanager-ca-file=/am/ca.crt',
      '--alertmanager-token-file=/am/token',
    ]);
  });

  test('leaves out, labels and links alerts', async () => {
    const prometheusRule = {
      enabled: true,
      disabled: ['TaintwardenOrphanedTaint'],
      alertLabels: { team: 'nodes' },
      runbookUrl: 'https://docs.example/runbooks',
    };
    const { spec } = ofKind(await renderChart({ prometheusRule }), 'PrometheusRule');
    const rules = spec.groups.flatMap((group) => group.rules);
    expect(rules).toHaveLength(shippedRules().length - 1);
    expect(rules[0]).toMatchObject({
      labels: { severity: 'critical', team: 'nodes' },
      annotations: { runbook_url: 'https://docs.example/runbooks#taintwardenorphanedtaintblockspods' },
    });
  });

  test('carries the dashboard', async () => {
    const objects = await renderChart({ dashboard: { enabled: true } });
    const { data } = objects.find(({ metadata }) => metadata.labels.grafana_dashboard === '1');
    expect(data['taintwarden.json']).toBe(readProject('config/grafana-dashboard.json'));
  });
});
