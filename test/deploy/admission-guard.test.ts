import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect, objectPath } from '../support/api.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { hardTaint, node, pod, softTaint } from '../support/objects.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { NO_SCALE_DOWN as DISABLED, FENCE as MARKER } from '../support/warden.ts';
import { overlay } from './rendering.ts';

const FENCED = { [DISABLED]: 'true', [MARKER]: 'x' };
const [hard, soft, gpu] = [hardTaint(1e12), softTaint(1e12), { key: 'gpu', effect: 'NoSchedule' }];
const mirror = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule', timeAdded: '2026-01-01T00:00:00Z' };
const annotate = (annotations) => ({ metadata: { annotations } });
const taint = (taints) => ({ spec: { taints } });
const GARDENERS = { ...FENCED, [`${DISABLED}-by-mcm`]: 'true' };
const OWNER = { apiVersion: 'v1', kind: 'Node', name: 'other', uid: '1' };

suite('the admission guard', CONTROL_PLANE, () => {
  let plane;
  let warden;
  let made = 0;

  async function attempt(build, before, patch, client = warden) {
    return client.patch(await plane.api.create(build(`object-${made++}`, before)), patch);
  }
  const forbidden = (message) => ({ status: 403, message: expect.stringContaining(message) });

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false, controllers: ['validatingadmissionpolicy-status-controller'] });
    // In another namespace, to show that the guard follows the install.
    const folder = overlay({ namespace: 'ops', components: ['pod-annotations', 'admission-guard'] });
    await plane.kubectl(['apply', '-k', folder]);
    const token = await plane.serviceAccountToken('ops', 'taintwarden');
    warden = connect({ port: plane.port, ca: readFileSync(plane.caFile), token });
    for (const object of [node('probe'), pod('probe')]) {
      await plane.api.create(object);
      const probe = () => warden.patch(`${objectPath(object)}?dryRun=All`, { metadata: { labels: { a: 'b' } } });
      await eventually(() => expect(probe()).rejects.toThrow('taintwarden may'));
    }
  });

  afterAll(async () => {
    warden?.close();
    await plane?.stop();
  });

  test.each(['nodes', 'pods', 'configmaps'])("passes the API server's type check for %s", async (resource) => {
    const path = `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/taintwarden-${resource}`;
    const { typeChecking } = await eventually(async () => {
      const { status } = await plane.api.get(path);
      return status.typeChecking !== undefined && status;
    });
    expect(typeChecking).toEqual({});
  });

  test.each([
    [
      'a whole removal',
      { taints: [hard, gpu, soft, mirror], unschedulable: true, annotations: { ...FENCED, other: 'x' } },
      {
        ...annotate({ [DISABLED]: null, [MARKER]: null, 'taintwarden.io/removed': '[]' }),
        spec: { taints: [gpu, mirror], unschedulable: null },
      },
    ],
    ['removing the last taint', { taints: [soft] }, taint(null)],
    ['a verdict on a bare node', {}, annotate({ 'taintwarden.io/verdict': 'x', 'taintwarden.io/activity': 'x' })],
    ['a verdict on a cordoned node', { unschedulable: true }, annotate({ 'taintwarden.io/verdict': 'x' })],
    ['a verdict on a fenced node', { annotations: FENCED }, annotate({ 'taintwarden.io/verdict': 'x' })],
    ['setting the fence', { taints: [hard] }, annotate(FENCED)],
    ['lifting the fence', { annotations: FENCED }, annotate({ [DISABLED]: null, [MARKER]: null })],
    ['lifting a marker left alone', { annotations: { [MARKER]: 'x' } }, annotate({ [MARKER]: null })],
    ['lifting an overruled marker', { annotations: { ...FENCED, [DISABLED]: 'false' } }, annotate({ [MARKER]: null })],
    ["lifting its marker beside Gardener's", { annotations: GARDENERS }, annotate({ [MARKER]: null })],
    ["a removal beside a user's own fence", { taints: [hard], annotations: { [DISABLED]: 'true' } }, taint(null)],
  ])('allows %s', async (_, before, patch) => {
    await expect(attempt(node, before, patch)).resolves.toMatchObject({ kind: 'Node' });
  });

  test.each([
    ['adding a taint', {}, taint([{ key: 'evict', effect: 'NoExecute' }]), 'add or change a taint'],
    ["adding the autoscaler's taint", {}, taint([hard]), 'add or change a taint'],
    ["changing a taint's effect", { taints: [hard] }, taint([{ ...hard, effect: 'NoExecute' }]), 'change a taint'],
    ['removing another taint', { taints: [hard, gpu] }, taint(null), 'remove only'],
    ["removing the cordon's mirror", { taints: [mirror] }, taint(null), 'remove only'],
    ['a cordon', {}, { spec: { unschedulable: true } }, 'cordon'],
    ['a label', {}, { metadata: { labels: { pool: 'x' } } }, 'nothing on a node but'],
    ['a finalizer', {}, { metadata: { finalizers: ['example.com/x'] } }, 'nothing on a node but'],
    ['an owner', {}, { metadata: { ownerReferences: [OWNER] } }, 'nothing on a node but'],
    ['a provider ID', {}, { spec: { providerID: 'x' } }, 'nothing on a node but'],
    ['a pod CIDR', {}, { spec: { podCIDR: '10.1.0.0/24' } }, 'nothing on a node but'],
    ['adding an annotation', {}, annotate({ other: 'x' }), 'its own annotations'],
    ['changing an annotation', { annotations: { other: 'x' } }, annotate({ other: 'y' }), 'its own annotations'],
    ['lifting the hold', { annotations: { 'taintwarden.io/hold': '' } }, annotate(null), 'never the hold'],
    ['a fence with no marker', {}, annotate({ [DISABLED]: 'true' }), 'fence marker'],
    ['a fence of another value', {}, annotate({ ...FENCED, [DISABLED]: 'false' }), 'fence marker'],
    ["overwriting a user's value", { annotations: { [DISABLED]: 'false' } }, annotate(FENCED), 'fence marker'],
    ["lifting a user's fence", { annotations: { [DISABLED]: 'true' } }, annotate(null), 'fence marker'],
    ["claiming a user's fence", { annotations: { [DISABLED]: 'true' } }, annotate(FENCED), 'fence marker'],
    [
      "lifting Gardener's fence",
      { annotations: GARDENERS },
      annotate({ [DISABLED]: null, [MARKER]: null }),
      'fence marker',
    ],
    ['abandoning its fence', { annotations: FENCED }, annotate({ [MARKER]: null }), 'fence marker'],
  ])('denies %s', async (_, before, patch, message) => {
    await expect(attempt(node, before, patch)).rejects.toMatchObject(forbidden(message));
  });

  test('allows lifting its marker alone, and no more, once someone else has written the fence', async () => {
    const claimed = await attempt(node, {}, annotate(FENCED));
    for (const value of [null, 'true'])
      await plane.api.patch(claimed, annotate({ [DISABLED]: value }), { manager: 'kubectl' });
    const both = annotate({ [DISABLED]: null, [MARKER]: null });
    await expect(warden.patch(claimed, both)).rejects.toMatchObject(forbidden('fence marker'));
    const { metadata } = await warden.patch(claimed, annotate({ [MARKER]: null }));
    expect(metadata.annotations).toEqual({ [DISABLED]: 'true' });
  });

  test("allows writing and clearing a pod's diagnosis", async () => {
    const written = await attempt(pod, { requests: { cpu: '1' } }, annotate({ 'taintwarden.io/diagnosis': 'x' }));
    const cleared = await warden.patch(written, annotate({ 'taintwarden.io/diagnosis': null }));
    expect(cleared.metadata.annotations).toBeUndefined();
  });

  test.each([
    ['its image', [{ op: 'replace', path: '/spec/containers/0/image', value: 'example.invalid/other' }]],
    ['its tolerations', [{ op: 'add', path: '/spec/tolerations/-', value: { operator: 'Exists' } }]],
    ['its labels', { metadata: { labels: { app: 'x' } } }],
    ['its owner', { metadata: { ownerReferences: [OWNER] } }],
    ['another annotation', annotate({ added: 'x' })],
    ['the removal of an annotation', annotate({ other: null })],
  ])('on a pod, denies %s', async (_, patch) => {
    await expect(attempt(pod, { annotations: { other: 'x' } }, patch)).rejects.toMatchObject(forbidden('on a pod'));
  });

  test('allows writing the history, and nothing else in its ConfigMap or the policy', async () => {
    const path = '/api/v1/namespaces/ops/configmaps/taintwarden-history';
    const put = async (change, to = path) => {
      const object = await plane.api.get(to);
      return warden.send('PUT', `${to}?dryRun=All`, {
        ...object,
        ...change,
        metadata: { ...object.metadata, ...change.metadata },
      });
    };
    const changes = [
      { data: { 'policy.yaml': '' } },
      { immutable: true },
      { metadata: { finalizers: ['example.com/x'] } },
    ];
    for (const change of changes)
      await eventually(() => expect(put(change)).rejects.toMatchObject(forbidden('but the key history.json')));
    await expect(put({ data: { 'history.json': '{}' } })).resolves.toMatchObject({ kind: 'ConfigMap' });
    await expect(put({}, path.replace('history', 'policy'))).rejects.toMatchObject(forbidden('cannot update'));
  });

  test('leaves other users alone', async () => {
    const changed = await attempt(node, {}, { spec: { taints: [hard], unschedulable: true } }, plane.api);
    expect(changed.spec.taints).toEqual([hard]);
  });
});
