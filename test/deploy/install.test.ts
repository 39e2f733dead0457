// No kubelet runs here, so the tests start each pod's command themselves, with its ServiceAccount's token.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { useInstallation } from '../support/installation.ts';
import { HARD, hardTaint, iso, node } from '../support/objects.ts';
import { startController, taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { deleteAll, scenarioObjects } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { policyWith } from '../support/warden.ts';
import { expectFreed, fenceOn, plantOrphan, podFor } from './incident.ts';
import { CHART, containerOf, helm, inProject, overlay } from './rendering.ts';

const QUICK = policyWith({}, { pods: { pendingFor: '0s' } });
const ANNOTATING = policyWith({}, { pods: { pendingFor: '0s', actions: ['annotate', 'alert'] } });

/** The Prometheus Operator's kinds, without their schemas. */
const operatorKind = (kind) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.monitoring.coreos.com` },
  spec: {
    group: 'monitoring.coreos.com',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

suite('an install', [...CONTROL_PLANE, 'helm'], () => {
  const warden = useInstallation();
  let plane;
  let api;

  beforeAll(async () => {
    ({ plane } = warden);
    ({ api } = plane);
    // The base is already in, which shows that it needs neither.
    for (const kind of ['ServiceMonitor', 'PrometheusRule']) await api.create(operatorKind(kind));
    await eventually(() => plane.kubectl(['get', 'servicemonitors,prometheusrules']));
  });

  const release = (verb, args, values?) =>
    helm([verb, 'tw', ...args, '--namespace=ops', `--kubeconfig=${plane.kubeconfig}`], values);

  async function commandOf(workload) {
    const { namespace } = workload.metadata;
    const token = await plane.serviceAccountToken(namespace, workload.spec.template.spec.serviceAccountName);
    const [verb, ...args] = containerOf(workload).args.map((arg) => arg.replace('$(POD_NAMESPACE)', namespace));
    return { verb, args, kubeconfig: plane.kubeconfigFor({ token }, { namespace }) };
  }

  /** The API server checks a pod made from the template against the namespace's Pod Security level. */
  async function expectAdmitted({ metadata: { namespace }, spec: { template } }) {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await api.patch(`/api/v1/namespaces/${namespace}`, { metadata: { labels } });
    await api.send('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, { ...template, metadata: { name: 'x' } });
  }

  async function startReplica(namespace, name) {
    const deployment = await api.get(`/apis/apps/v1/namespaces/${namespace}/deployments/${name}`);
    await expectAdmitted(deployment);
    // A replica that was killed would hold it until it ran out.
    await deleteAll(api, `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`);
    const { verb, args, kubeconfig } = await commandOf(deployment);
    expect(verb).toBe('run');
    const controller = await startController(kubeconfig, args);
    onTestFinished(() => controller.stop());
    return controller;
  }

  async function expectToWork(controller) {
    const [orphan] = await plantOrphan(warden, 'orphan');
    await api.patch(orphan, { spec: { unschedulable: true } }, { manager: 'cluster-autoscaler' });
    const blocked = await api.create(podFor('blocked', 'orphan'));
    // Its explanation needs the rights to a pod's owners.
    const staged = await warden.stage(scenarioObjects('injected-architecture'));
    const owners = staged.filter(({ kind }) => kind !== 'Node' && kind !== 'Pod');
    onTestFinished(() => Promise.all(owners.map(api.delete)));

    await expectFreed(warden, 'orphan');
    await eventually(async () => expect((await api.get(blocked)).spec.nodeName).toBe('orphan'));
    await eventually(
      async () => (await controller.metric('taintwarden_pending_pods', { cause: 'InjectedAffinity' })) > 0,
    );
    for (const reason of ['OrphanedTaintRemoved', 'StuckPending']) {
      await eventually(async () => (await warden.events(reason)).length > 0);
    }
    expect(await controller.metrics()).not.toMatch(/code="403"|^taintwarden_informer_synced\S* 0/m);
  }

  async function expectGuarded(namespace, name) {
    await api.create(node('probe'));
    const as = `--as=system:serviceaccount:${namespace}:${name}`;
    const attempt = () => plane.kubectl(['label', 'node', 'probe', 'a=b', '--dry-run=server', as]);
    await eventually(() => expect(attempt()).rejects.toThrow('taintwarden may change nothing on a node but'));
  }

  const expectDiagnosisWritten = () =>
    eventually(async () =>
      (await api.list('/api/v1/pods')).some(({ metadata }) => metadata.annotations?.['taintwarden.io/diagnosis']),
    );

  async function startRemoval() {
    await plantOrphan(warden, 'orphan');
    await eventually(async () => expect(await fenceOn(warden, 'orphan')).toHaveLength(2));
  }

  async function runCleanupJob() {
    const job = await eventually(() => api.get('/apis/batch/v1/namespaces/ops/jobs/tw-taintwarden-cleanup'));
    await expectAdmitted(job);
    const { verb, args, kubeconfig } = await commandOf(job);
    expect(await taintwarden([verb, ...args, '--kubeconfig', kubeconfig])).toMatchObject({ status: 0 });
    const now = iso(Date.now());
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    await api.setStatus(job, { conditions, succeeded: 1, startTime: now, completionTime: now });
  }

  test('of the base needs no CRD, starts when every worker is tainted, and works with its rights', async () => {
    const tainted = { labels: { 'kubernetes.io/os': 'linux' }, taints: [hardTaint(Date.now())] };
    for (const name of ['tainted-1', 'tainted-2']) await api.create(node(name, tainted));
    const controllers = plane.startControllers(['deployment', 'replicaset']);
    await eventually(async () => {
      const pods = await api.list('/api/v1/namespaces/taintwarden/pods');
      expect(pods.map(({ spec }) => spec.nodeName?.split('-')[0])).toEqual(['tainted', 'tainted']);
    });
    await controllers.stop();

    await warden.setPolicy(QUICK);
    await expectToWork(await startReplica('taintwarden', 'taintwarden'));
  });

  test('of the OpenShift overlay works with its rights, under the guard and with pod annotations', async () => {
    const folder = overlay({ on: 'overlays/openshift', components: ['pod-annotations', 'admission-guard'] });
    await plane.kubectl(['apply', '--warnings-as-errors', '-k', folder]);
    await warden.setPolicy(ANNOTATING);
    await expectGuarded('taintwarden', 'taintwarden');
    await expectToWork(await startReplica('taintwarden', 'taintwarden'));
    await expectDiagnosisWritten();
    const lease = await api.get('/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases/taintwarden');
    expect(lease.spec.leaseDurationSeconds).toBe(137);
  });

  test('of the chart works with its rights, with everything turned on, and can clear up after itself', async () => {
    const on = { enabled: true };
    const values = { serviceMonitor: on, prometheusRule: on, dashboard: on, admissionGuard: on };
    await release('install', [CHART, '--create-namespace'], {
      ...values,
      policy: ANNOTATING,
      cleanup: { annotations: true },
    });
    await expectGuarded('ops', 'tw-taintwarden');
    const controller = await startReplica('ops', 'tw-taintwarden');
    await expectToWork(controller);
    await expectDiagnosisWritten();

    await controller.stop();
    await Promise.all([release('uninstall', []), runCleanupJob()]);
    const objects = [...(await api.list('/api/v1/nodes')), ...(await api.list('/api/v1/pods'))];
    expect(JSON.stringify(objects.map(({ metadata }) => metadata.annotations))).not.toContain('taintwarden.io/');
  });

  test('of the chart leaves no fence and no rights when it is uninstalled during a removal', async () => {
    await release('install', [CHART, '--create-namespace']);
    const controller = await startReplica('ops', 'tw-taintwarden');
    await startRemoval();
    await controller.stop('SIGKILL');

    await Promise.all([release('uninstall', []), runCleanupJob()]);
    expect(await fenceOn(warden, 'orphan')).toEqual([]);
    expect(await warden.taintKeys('orphan')).toHaveLength(2);
    expect(await plane.kubectl(['get', 'clusterroles,clusterrolebindings,priorityclasses'])).not.toContain(
      'tw-taintwarden',
    );
  });

  test('of the chart leaves no fence when an upgrade to a dry run takes its right to patch nodes', async () => {
    await release('install', [CHART, '--create-namespace']);
    const old = await startReplica('ops', 'tw-taintwarden');
    await startRemoval();
    await old.stop('SIGKILL');

    await Promise.all([release('upgrade', [CHART], { policy: { ...QUICK, dryRun: true } }), runCleanupJob()]);
    expect(await fenceOn(warden, 'orphan')).toEqual([]);

    const controller = await startReplica('ops', 'tw-taintwarden');
    await eventually(
      async () => (await controller.metric('taintwarden_removals_total', { key: HARD, result: 'dry_run' })) > 0,
    );
    const dryRuns = async () =>
      JSON.parse((await taintwarden(['taints', '-o', 'json', '--kubeconfig', plane.kubeconfig])).stdout).history
        .dryRuns;
    await eventually(async () => expect(await dryRuns()).toMatchObject([{ node: 'orphan' }]));
    expect(await controller.metrics()).not.toContain('code="403"');

    await controller.stop();
    await release('upgrade', [CHART], { policy: { ...QUICK, dryRun: true }, commonLabels: { team: 'a' } });
    expect(await dryRuns()).toMatchObject([{ node: 'orphan', outcome: 'StillTainted' }]);
  });

  test('of the base leaves no fence when it is uninstalled in the documented order', async () => {
    await plane.kubectl(['apply', '-k', inProject('manifests/base')]);
    const controller = await startReplica('taintwarden', 'taintwarden');
    await startRemoval();
    await controller.stop('SIGTERM');
    await plane.kubectl(['delete', '--wait=false', '-k', inProject('manifests/base')]);
    expect(await fenceOn(warden, 'orphan')).toEqual([]);
  });
});
