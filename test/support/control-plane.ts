// A throw-away real control plane on loopback. Nodes need no kubelet: the real scheduler binds pods to them.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { connect } from './api.ts';
import { freePort, output, removeScratch, run, scratchFolder, start } from './processes.ts';
import { program } from './programs.ts';
import { eventually } from './wait.ts';

export const asFlags = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);

/** `controllers` names those of kube-controller-manager to run. The `…Flags` options add to or replace flags. */
export async function startControlPlane({
  version,
  scheduler = true,
  controllers = [],
  apiServerFlags = {},
  apiServerEnv = {},
  etcdFlags = {},
} = {}) {
  const folder = scratchFolder();
  const file = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const started = [];
  const launch = (name, flags) => {
    started.push(start(program(name, version), asFlags(flags), { env: name === 'kube-apiserver' ? apiServerEnv : {} }));
    return started.at(-1);
  };

  const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = file('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const caFile = join(folder, 'certs', 'apiserver.crt');

  const plane = {
    folder,
    port,
    url: `https://127.0.0.1:${port}`,
    etcdUrl,
    caFile,
    token,
    /** Writes a file that lasts as long as the control plane, and returns its path. */
    file,

    startEtcd() {
      plane.etcd = launch('etcd', {
        'data-dir': join(folder, 'etcd'),
        'listen-client-urls': etcdUrl,
        'advertise-client-urls': etcdUrl,
        'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
        'unsafe-no-fsync': true,
        ...etcdFlags,
      });
    },

    async startApiServer() {
      plane.apiServer = launch('kube-apiserver', {
        'etcd-servers': etcdUrl,
        'cert-dir': join(folder, 'certs'),
        'bind-address': '127.0.0.1',
        'advertise-address': '127.0.0.1',
        'secure-port': port,
        'endpoint-reconciler-type': 'none',
        'token-auth-file': file('tokens.csv', `${token},admin,admin,system:masters\n`),
        'authorization-mode': 'RBAC',
        'service-cluster-ip-range': '10.0.0.0/24',
        'service-account-key-file': signingKey,
        'service-account-signing-key-file': signingKey,
        'service-account-issuer': 'https://kubernetes.default.svc',
        'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
        'allow-privileged': true,
        ...apiServerFlags,
      });
      const ready = async () => {
        if (!plane.apiServer.isRunning()) return;
        plane.api?.close();
        plane.api = connect({ port, ca: readFileSync(caFile), token });
        await plane.api.get('/readyz');
        await plane.api.get('/api/v1/namespaces/default');
      };
      await eventually(ready, { timeout: 600_000, interval: 250 });
      if (!plane.etcd.isRunning()) throw new Error(`etcd stopped:\n${plane.etcd.stderr.slice(-2000)}`);
      if (!plane.apiServer.isRunning())
        throw new Error(`kube-apiserver stopped:\n${plane.apiServer.stderr.slice(-2000)}`);
    },

    stopApiServer: () => plane.apiServer.stop(),

    /** `configuration` adds to the KubeSchedulerConfiguration. */
    startScheduler({ configuration = {}, flags = {} } = {}) {
      const settings = {
        apiVersion: 'kubescheduler.config.k8s.io/v1',
        kind: 'KubeSchedulerConfiguration',
        leaderElection: { leaderElect: false },
        clientConnection: { kubeconfig: plane.kubeconfig, qps: 1000, burst: 1000 },
        podMaxBackoffSeconds: 2,
        ...configuration,
      };
      const config = file('scheduler.json', JSON.stringify(settings));
      plane.scheduler = launch('kube-scheduler', { config, 'bind-address': '127.0.0.1', 'secure-port': 0, ...flags });
      return plane.scheduler;
    },

    startControllers(names, flags = {}) {
      return launch('kube-controller-manager', {
        kubeconfig: plane.kubeconfig,
        controllers: names.join(','),
        'leader-elect': false,
        'secure-port': 0,
        // No kubelet sends heartbeats, and the nodes must stay Ready all the same.
        'node-monitor-grace-period': '24h',
        'node-startup-grace-period': '24h',
        ...flags,
      });
    },

    /** `user` is a kubeconfig's user entry, such as `{ token }`. */
    kubeconfigFor(user, { server = plane.url, namespace } = {}) {
      const config = {
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [{ name: 'test', cluster: { server, 'certificate-authority': caFile } }],
        users: [{ name: 'test', user }],
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
        'current-context': 'test',
      };
      return file(`kubeconfig-${randomUUID()}`, JSON.stringify(config));
    },

    async serviceAccountToken(namespace, name) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
      return (await plane.api.send('POST', path, { spec: { expirationSeconds: 86_400 } })).status.token;
    },

    kubectl(args, options?) {
      const own = ['--kubeconfig', plane.kubeconfig, '--cache-dir', join(folder, 'kubectl')];
      return output(program('kubectl', version), [...own, ...args], options);
    },

    /** Runs a suggested kubectl command in a shell, as a person would, and returns `{ status, stdout, stderr }`. */
    paste(command) {
      const PATH = [dirname(program('kubectl', version)), process.env.PATH].join(delimiter);
      return run('sh', ['-c', command], { env: { KUBECONFIG: plane.kubeconfig, HOME: folder, PATH } });
    },

    async stop() {
      plane.api?.close();
      await Promise.all(started.map((handle) => handle.stop()));
      removeScratch(folder);
    },
  };

  plane.kubeconfig = plane.kubeconfigFor({ token });
  plane.startEtcd();
  await plane.startApiServer();
  if (scheduler) plane.startScheduler();
  if (controllers.length > 0) plane.startControllers(controllers);
  return plane;
}
