import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { runController } from '../../src/controller/controller.ts';
import { systemClock } from '../../src/kube/clock.ts';
import { findConnection } from '../../src/kube/connection.ts';
import { createLogger } from '../../src/telemetry/logger.ts';
import { useInstallation } from '../support/installation.ts';
import { hardTaint, node } from '../support/objects.ts';
import { freePort } from '../support/processes.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/taintwarden/leases/taintwarden';

suite('how the process ends', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const holder = async () => (await warden.plane.api.get(LEASE)).spec.holderIdentity;
  const causeLogLine = (name) => warden.plane.api.create(node(name, { taints: [hardTaint(Date.now())] }));
  async function startFencing() {
    await warden.stage(orphan('fenced'));
    await warden.setPolicy(policyWith({ confirmFor: '1h' }));
    const controller = await warden.start(['--leader-elect']);
    await eventually(() => warden.isFenced('fenced'));
    return controller;
  }

  test('when its log is closed, it lifts its fence, gives up the lease and fails', async () => {
    const controller = await startFencing();
    controller.child.stdout.destroy();
    await causeLogLine('news');
    expect(await controller.exited).toEqual({ status: 2, signal: null });
    expect(controller.stderr).toMatch(/^error: stopped, because the log cannot be written: .*EPIPE\n$/);
    expect([await warden.isFenced('fenced'), await holder()]).toEqual([false, '']);
  });

  test('when its log is full, it goes on working, and obeys SIGTERM', async () => {
    const controller = await startFencing();
    controller.child.stdout.pause();
    // Their verdicts are far more than a pipe and its reader's buffer hold.
    const names = Array.from({ length: 900 }, (_, index) => `${'n'.repeat(50)}-${index}`);
    await Promise.all(names.map(causeLogLine));
    await eventually(async () => (await controller.metric('taintwarden_taints', { verdict: 'live' })) === names.length);
    await eventually(async () => (await controller.metric('workqueue_depth', { name: 'nodes' })) === 0);
    controller.child.kill('SIGTERM');
    await eventually(() => controller.child.exitCode === 0);
    expect([await warden.isFenced('fenced'), await holder()]).toEqual([false, '']);
    controller.child.stdout.resume();
    await controller.exited;
    expect(controller.stdout).not.toContain('"stopped"');
  });

  test('a throw closes its probes and gives up the lease', async () => {
    const logger = createLogger('info', new PassThrough().resume());
    logger.warn = () => {
      throw new Error('a fault of our own');
    };
    const listen = { host: '127.0.0.1', port: await freePort() };
    const settings = {
      connection: findConnection({ kubeconfig: warden.kubeconfig }, {}),
      listen,
      watchLifetime: 60_000,
      leaderElect: true,
      lease: {
        namespace: 'taintwarden',
        name: 'taintwarden',
        leaseDuration: 15_000,
        renewDeadline: 10_000,
        retryPeriod: 2000,
      },
      alertmanager: { urls: [] },
    };
    // Its first warning is the new leader's, that there is no status.
    await expect(runController(settings, systemClock, logger, new AbortController().signal)).rejects.toThrow('our own');
    expect(await holder()).toBe('');
    await expect(fetch(`http://127.0.0.1:${listen.port}/healthz`)).rejects.toThrow();
  });
});
