import { afterAll, beforeAll, expect, it } from 'vitest';
import { useAuditLog } from '../support/audit-log.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { node } from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { asYaml } from '../support/what-if-command.ts';
import { limitRange, quota, workloadOf } from '../support/workloads.ts';

const object = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const storage = { storage: '1Gi' };
const accessModes = ['ReadWriteOnce'];

const CLUSTER = [
  node('a'),
  node('b'),
  quota('share', { 'requests.cpu': '4' }),
  limitRange({ defaultRequest: { cpu: '750m' } }),
  object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'sandbox', overhead: { podFixed: { cpu: '250m' } } }),
  object('scheduling.k8s.io/v1', 'PriorityClass', 'standard', { value: 5 }),
  object('storage.k8s.io/v1', 'StorageClass', 'local', {
    metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  }),
  ...['one', 'two'].map((name) =>
    object('v1', 'PersistentVolume', name, {
      spec: {
        storageClassName: 'local',
        accessModes,
        capacity: storage,
        nfs: { server: 'files.invalid', path: `/${name}` },
      },
    }),
  ),
];

const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: { accessModes, resources: { requests: storage } } }];
const MANIFESTS = [
  workloadOf('Deployment', 'web', { replicas: 6, runtimeClassName: 'sandbox', priorityClassName: 'standard' }),
  object('v1', 'Namespace', 'data'),
  workloadOf('StatefulSet', 'db', {
    metadata: { namespace: 'data' },
    spec: { podManagementPolicy: 'Parallel', volumeClaimTemplates },
  }),
];

suite('what-if, against a real cluster', CONTROL_PLANE, () => {
  const audit = useAuditLog('admin');
  let plane;

  beforeAll(async () => {
    plane = await startControlPlane({
      controllers: ['deployment', 'replicaset', 'statefulset', 'resourcequota', 'persistentvolume-binder'],
      apiServerFlags: audit.apiServerFlags,
    });
    for (const one of CLUSTER) await plane.api.create(one);
    await eventually(async () => (await plane.api.get(quota('share'))).status.used !== undefined);
    await eventually(async () =>
      (await plane.api.list('/api/v1/persistentvolumes')).every(({ status }) => status.phase === 'Available'),
    );
  });
  afterAll(async () => {
    await plane?.stop();
  });

  const ask = async (...source) => {
    const { status, stdout, stderr } = await taintwarden(['what-if', '-', '-o', 'json', '--exit-code', ...source], {
      input: asYaml(MANIFESTS),
    });
    expect([status, stderr]).toEqual([1, '']);
    return JSON.parse(stdout).workloads;
  };
  const live = () => ['--kubeconfig', plane.kubeconfig];
  const bound = async (app) =>
    (await plane.api.list(`/api/v1/pods?labelSelector=app=${app}`)).filter(({ spec }) => spec.nodeName).length;

  it('only reads, and answers alike from a snapshot in which nothing is stuck', async () => {
    const answers = await ask(...live());
    expect(answers).toMatchObject([
      { placed: 4, cause: 'CreationRefused' },
      { placed: 2, cause: 'VolumeUnbound' },
    ]);
    const verbs = audit
      .requests()
      .filter(({ userAgent }) => userAgent.startsWith('taintwarden'))
      .map(({ verb }) => verb);
    expect([...new Set(verbs)].sort()).toEqual(['get', 'list']);
    const snapshot = plane.file('snapshot.json', (await taintwarden(['snapshot', ...live()])).stdout);
    expect(await ask('-f', snapshot)).toEqual(answers);
  });

  it('is borne out, and so is its fix, once the manifests are applied', async () => {
    const [web] = await ask(...live());
    await plane.kubectl(['apply', '-f', '-'], { input: asYaml(MANIFESTS) });
    await eventually(async () => expect([await bound('web'), await bound('db')]).toEqual([4, 2]));
    expect(await ask(...live())).toMatchObject([
      { placed: 4, replaces: 4 },
      { placed: 2, replaces: 3 },
    ]);
    expect((await plane.paste(web.fixes[0].commands[0])).status).toBe(0);
    await eventually(async () => expect(await bound('web')).toBe(6));
  });

  it('says what a user with few rights could not check', async () => {
    const rules = [{ apiGroups: [''], resources: ['nodes', 'pods'], verbs: ['list'] }];
    const rbac = (kind, fields) => plane.api.create(object('rbac.authorization.k8s.io/v1', kind, 'viewer', fields));
    await rbac('ClusterRole', { rules });
    await rbac('ClusterRoleBinding', {
      roleRef: { kind: 'ClusterRole', name: 'viewer' },
      subjects: [{ kind: 'User', name: 'viewer' }],
    });
    const args = ['what-if', '-', '-o', 'json', ...live(), '--as', 'viewer'];
    const { stdout } = await taintwarden(args, { input: asYaml(MANIFESTS.slice(0, 1)) });
    const [{ placed, unchecked }] = JSON.parse(stdout).workloads;
    expect(placed).toBe(6);
    for (const right of ['list priorityclasses', 'get runtimeclasses', 'list resourcequotas', 'list limitranges'])
      expect(unchecked.join()).toContain(`you may not ${right}`);
  });
});
