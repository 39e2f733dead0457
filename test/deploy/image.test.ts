import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GenericContainer, Wait } from 'testcontainers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startControlPlane } from '../support/control-plane.ts';
import { heapFlags } from '../support/heap-flags.ts';
import { imageNodeToolset } from '../support/image-node.ts';
import { freePort, output, scratchFolder } from '../support/processes.ts';
import { CONTROL_PLANE, findProgram, install, program } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { install as installBase, policyWith } from '../support/warden.ts';
import { IMAGE, startContainerEngine } from './containers.ts';
import { expectFreed, plantOrphan } from './incident.ts';
import { containerOf, inProject, kustomize, ofKind } from './rendering.ts';

const ENGINE = ['buildah', 'podman', 'runc'];
const ARBITRARY_UID = '1000680000';

if (ENGINE.every((name) => findProgram(name))) install(imageNodeToolset);

/** What the kubelet mounts into a pod. */
function serviceAccountFolder({ plane, token }) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  const files = { token, namespace: 'taintwarden', 'ca.crt': readFileSync(plane.caFile) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

suite('the image', [...ENGINE, 'node', 'kustomize', ...CONTROL_PLANE], () => {
  let engine;
  const evaluate = async (flags, script) =>
    JSON.parse(
      await engine.podman('run', '--rm', '--network=none', '--entrypoint=node', ...flags, IMAGE, '-p', script),
    );

  beforeAll(async () => {
    engine = await startContainerEngine();
    await engine.build();
  }, 600_000);

  afterAll(() => engine?.stop());

  test('adds only the bundle to its base, and runs as a numeric user other than root', async () => {
    expect(await evaluate([], 'JSON.stringify([fs.readdirSync("/app"), fs.existsSync("/build")])')).toEqual([
      ['taintwarden.mjs'],
      false,
    ]);
    const [{ Config }] = JSON.parse(await engine.podman('image', 'inspect', IMAGE));
    expect(Config.User).toBe('65532:65532');
  });

  test.each([256, 1024])('under a limit of %i MiB, has the heap that heapFlags gives a benchmark', async (limit) => {
    const script = 'v8.getHeapStatistics().heap_size_limit';
    const outside = JSON.parse(await output(program('node'), [...heapFlags(limit), '-p', script]));
    expect(await evaluate([`--memory=${limit}m`], script)).toBe(outside);
  });

  test('removes an orphan with a read-only root, any UID and in-cluster credentials, and stops cleanly', async () => {
    const plane = await startControlPlane({ scheduler: false });
    onTestFinished(plane.stop);
    const warden = await installBase(plane);
    await warden.setPolicy(policyWith());
    await plantOrphan(warden, 'orphan');

    const { args } = containerOf(ofKind(await kustomize(inProject('manifests/base')), 'Deployment'));
    const address = `127.0.0.1:${await freePort()}`;
    const credentials = serviceAccountFolder(warden);
    const definition = new GenericContainer(IMAGE)
      .withCommand([...args.map((arg) => arg.replace('$(POD_NAMESPACE)', 'taintwarden')), `--listen=${address}`])
      .withEnvironment({ KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(plane.port) })
      .withBindMounts([{ source: credentials, target: '/var/run/secrets/kubernetes.io/serviceaccount', mode: 'ro' }])
      .withUser(`${ARBITRARY_UID}:0`)
      .withDroppedCapabilities('ALL')
      .withResourcesQuota({ memory: 0.25 })
      .withNetworkMode('host')
      .withWaitStrategy(Wait.forLogMessage('became the leader'));
    // testcontainers has no setter for this one.
    definition.hostConfig.ReadonlyRootfs = true;
    const container = await definition.start();

    await expectFreed(warden, 'orphan');
    await eventually(async () => (await fetch(`http://${address}/readyz`)).ok);

    await container.stop({ timeout: 30_000, remove: false });
    const [{ State, HostConfig, Config }] = JSON.parse(await engine.podman('inspect', container.getId()));
    expect([HostConfig.ReadonlyRootfs, Config.User, State.ExitCode]).toEqual([true, `${ARBITRARY_UID}:0`, 0]);
    const lease = await plane.api.get('/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases/taintwarden');
    expect(lease.spec.holderIdentity).toBe('');
  });
});
