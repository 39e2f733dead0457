// Two controllers, each behind its own proxy, restarted as a kubelet would restart them.
import { renameSync } from 'node:fs';
import { startProxy } from './proxy.ts';
import { CONTROLLER_FLAGS } from './time-scale.ts';

/** A kubeconfig that leads through the proxy. `writeToken` swaps its token file in one step, as a kubelet does. */
export function accessThrough(proxy, { plane, token }) {
  const name = `token-${new URL(proxy.url).port}`;
  const tokenFile = plane.file(name, token);
  return {
    config: plane.kubeconfigFor({ tokenFile }, { server: proxy.url, namespace: 'taintwarden' }),
    writeToken: (next) => renameSync(plane.file(`${name}.next`, next), tokenFile),
  };
}

export async function startReplica(warden, path, { crashes, starts, warnings }) {
  const proxy = await startProxy(warden.plane);
  const { config, writeToken } = accessThrough(proxy, warden);
  let wanted = true;

  async function launch() {
    const controller = await warden.start(CONTROLLER_FLAGS, { config, path, wait: false });
    replica.controller = controller;
    starts.push(Date.now());
    void controller.exited.then(({ status, signal }) => {
      const asked = controller.signalled && (status === 0 || signal === controller.signalled);
      if (!asked) crashes.push(`exit ${status ?? signal}: ${controller.stderr.slice(-800)}`);
      else if (controller.stderr !== '') warnings.push(controller.stderr.split('\n')[0]);
      if (wanted) return launch();
    });
  }

  const replica = {
    proxy,
    writeToken,
    leads() {
      const { stdout, isRunning } = replica.controller;
      return isRunning() && stdout.lastIndexOf('became the leader') > stdout.lastIndexOf('lost the lead');
    },
    signal(signal) {
      replica.controller.signalled = signal;
      return replica.controller.stop(signal);
    },
    async stop() {
      wanted = false;
      await replica.signal('SIGKILL');
      proxy.close();
    },
  };
  await launch();
  return replica;
}
