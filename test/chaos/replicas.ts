// Two controllers, each behind its own proxy, restarted as a kubelet would restart them.
import { renameSync } from 'node:fs';
import { REMOVED } from '../support/warden.ts';
import { steppingClock } from '../support/wrong-clock.ts';
import { isRemoval, startProxy } from './proxy.ts';
import { CONTROLLER_FLAGS } from './time-scale.ts';

/** Returns the file's path, and the function that swaps its content in one step. */
function swappable(plane, name, content) {
  const path = plane.file(name, content);
  return [path, (next) => renameSync(plane.file(`${name}.next`, next), path)];
}

/** A kubeconfig that leads through the proxy. `writeToken` swaps its token file in one step, as a kubelet does. */
export function accessThrough(proxy, { plane, token }) {
  const [tokenFile, writeToken] = swappable(plane, `token-${new URL(proxy.url).port}`, token);
  return {
    config: plane.kubeconfigFor({ tokenFile }, { server: proxy.url, namespace: 'taintwarden' }),
    writeToken,
  };
}

export async function startReplica(warden, path, { crashes, starts, warnings, sentAt }) {
  const proxy = await startProxy(warden.plane);
  const { config, writeToken } = accessThrough(proxy, warden);
  const [clockFile, writeClock] = swappable(warden.plane, `clock-${new URL(proxy.url).port}`, '0');
  const nodeFlags = steppingClock(clockFile);
  let wanted = true;
  // It only looks, and so matches nothing.
  proxy.intercept((call) => {
    if (isRemoval(call)) sentAt.set(`${call.path} ${JSON.parse(call.body).metadata.annotations[REMOVED]}`, Date.now());
    return false;
  });

  async function launch() {
    const controller = await warden.start(CONTROLLER_FLAGS, { config, path, nodeFlags, wait: false });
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
    setClockError: (error) => writeClock(String(error)),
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
