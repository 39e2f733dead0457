// The first release is here only as the files that it shipped and wrote, which test/fixtures/README.md describes.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { isNodeWrite, startProxy } from '../chaos/proxy.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { iso } from '../support/objects.ts';
import { scratchFolder } from '../support/processes.ts';
import { startController, taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { deleteAll, stage } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { FENCE, NO_SCALE_DOWN, REMOVED } from '../support/warden.ts';
import { CHART, containerOf, helm, inProject, readProject } from './rendering.ts';

const released = (name) => inProject(`test/fixtures/released/${name}`);
const readReleased = (name) => readProject(`test/fixtures/released/${name}`);

/** A chart with the released defaults, which gives just the objects that the released one gave. */
function releasedChart() {
  const folder = scratchFolder();
  for (const name of ['values.yaml', 'manifest.yaml']) cpSync(released(name), join(folder, name));
  writeFileSync(join(folder, 'Chart.yaml'), '{apiVersion: v2, name: taintwarden, version: 0.1.0}');
  mkdirSync(join(folder, 'templates'));
  writeFileSync(join(folder, 'templates/all.yaml'), '{{ .Files.Get "manifest.yaml" }}');
  return folder;
}

/** The snapshot's nodes and pods, as if it had just been taken. Its annotations change only in their times and UIDs. */
async function restage(api) {
  const text = readReleased('snapshot.json');
  const seconds = Math.floor((Date.now() - Date.parse(JSON.parse(text).taintwarden.takenAt)) / 1000) - 1;
  const moved = text
    .replace(/\d{4}-\d\d-\d\dT[\d:]{8}/g, (time) => iso(Date.parse(`${time}Z`) + seconds * 1000).slice(0, -1))
    .replace(/(?<=")\d{10}(?=\\?")/g, (unixTime) => String(Number(unixTime) + seconds));
  for (const object of JSON.parse(moved).items.filter(({ kind }) => kind === 'Node' || kind === 'Pod')) {
    const { name, namespace, labels, uid, annotations = {} } = object.metadata;
    for (const container of object.spec.containers ?? []) container.image = 'example.invalid/app';
    const [stored] = await stage(api, [{ ...object, metadata: { name, namespace, labels } }]);
    const own = JSON.parse(JSON.stringify(annotations).replaceAll(uid, stored.metadata.uid));
    await api.patch(stored, { metadata: { annotations: own } }, { manager: 'taintwarden' });
  }
}

suite('an upgrade from the first release, in the middle of a removal', [...CONTROL_PLANE, 'helm'], () => {
  let plane;
  const release = (verb, ...args) => helm([verb, 'tw', ...args, '--namespace=ops', `--kubeconfig=${plane.kubeconfig}`]);
  const ownValues = `--values=${released('own-values.yaml')}`;
  const getNode = (name) => plane.api.get(`/api/v1/nodes/${name}`);
  const diagnosis = async () =>
    (await plane.api.get('/api/v1/namespaces/default/pods/too-big')).metadata.annotations['taintwarden.io/diagnosis'];

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false });
  });
  beforeEach(async () => {
    await release('install', releasedChart(), '--create-namespace', ownValues);
    await restage(plane.api);
  });
  afterEach(async () => {
    await release('uninstall', '--no-hooks');
    for (const path of ['/api/v1/pods', '/api/v1/nodes', '/apis/coordination.k8s.io/v1/namespaces/ops/leases'])
      await deleteAll(plane.api, path);
  });
  afterAll(() => plane?.stop());

  /** Today's controller, with the Deployment's arguments and rights. `writes` are its patches of the fenced node. */
  async function startReplica() {
    const proxy = await startProxy(plane);
    const writes = [];
    proxy.intercept(
      (call) => isNodeWrite(call) && call.path.endsWith('/fenced'),
      (call) => writes.push(JSON.parse(call.body)) && call.pass(),
    );
    const deployment = await plane.api.get('/apis/apps/v1/namespaces/ops/deployments/tw-taintwarden');
    const [, ...args] = containerOf(deployment).args.map((arg) => arg.replace('$(POD_NAMESPACE)', 'ops'));
    const token = await plane.serviceAccountToken('ops', 'tw-taintwarden');
    const controller = await startController(
      plane.kubeconfigFor({ token }, { server: proxy.url, namespace: 'ops' }),
      args,
    );
    onTestFinished(() => controller.stop().then(proxy.close));
    return { controller, writes };
  }

  test.each([
    ['the released rights and guard', undefined],
    ['helm upgrade with the same values', ownValues],
    ['helm upgrade --reuse-values', '--reuse-values'],
  ])('keeps the fence, the evidence and the budget under %s', async (_, flag) => {
    if (flag) await release('upgrade', CHART, flag);
    const before = await diagnosis();
    const { controller, writes } = await startReplica();
    await eventually(() => controller.logs({ msg: 'taint removed', node: 'fenced' }).length > 0);

    // The fence was taken over and waited out anew, and came down only with the taint.
    const fencing = writes.map(({ spec, metadata: { annotations } }) => [annotations[NO_SCALE_DOWN], Boolean(spec)]);
    expect([fencing[0], fencing.at(-1)]).toEqual([
      ['true', false],
      [null, true],
    ]);
    expect(fencing.filter(([value, removes]) => value === null && !removes)).toEqual([]);
    expect(Object.keys((await getNode('fenced')).metadata.annotations)).toEqual([REMOVED]);

    // No Event is left, so these rest on the annotations alone.
    const judged = (node) => controller.logs({ msg: 'taint judged', node }).at(-1);
    expect(judged('reused')).toMatchObject({ verdict: 'live', reason: 'RecentActivity' });
    expect(judged('deleted')).toMatchObject({ verdict: 'live', reason: 'DeleteAccepted' });
    expect(judged('next')).toMatchObject({ verdict: 'orphaned', held: 'Budget' });

    await eventually(() => controller.logs({ msg: 'pod diagnosed' }).length > 0);
    expect(JSON.parse(await diagnosis()).cause).toBe(JSON.parse(before).cause);
    expect(controller.logs({ level: 'error' })).toEqual([]);
    if (flag) expect(await controller.metrics()).not.toContain('code="403"');
  });

  test('cleanup lifts the released fence', async () => {
    expect((await getNode('fenced')).metadata.annotations).toHaveProperty([FENCE]);
    expect(await taintwarden(['cleanup', '--kubeconfig', plane.kubeconfig])).toMatchObject({ status: 0 });
    const { annotations } = (await getNode('fenced')).metadata;
    expect([FENCE, NO_SCALE_DOWN].filter((key) => key in annotations)).toEqual([]);
  });
});

describe('files of the first release', () => {
  /** Sentences may get better. Every other field must still be there, with the same value. */
  const anyWording = (_, value) => (typeof value === 'string' && value.includes(' ') ? expect.any(String) : value);

  test('its policy is still valid', async () => {
    expect(await taintwarden(['check-policy', released('policy.yaml')])).toMatchObject({ status: 0, stderr: '' });
  });

  test.each(['taints', 'explain'])('%s finds in its snapshot what it found then', async (command) => {
    const { stdout } = await taintwarden([command, '-f', released('snapshot.json'), '-o', 'json']);
    expect(JSON.parse(stdout)).toMatchObject(JSON.parse(readReleased(`${command}.json`), anyWording));
  });
});
