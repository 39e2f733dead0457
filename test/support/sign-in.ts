// A real API server whose audit log tells who each client was to it, and both clients to run against it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { startControlPlane } from './control-plane.ts';
import { output, removeScratch, run, scratchFolder } from './processes.ts';
import { bundle } from './product.ts';
import { CONTROL_PLANE, program } from './programs.ts';

export const SIGN_IN_PROGRAMS = [...CONTROL_PLANE, 'openssl'];
export const CLIENTS = ['kubectl', 'taintwarden'];
export const ADMIN = { user: 'admin' };

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [
    { level: 'Metadata', verbs: ['list'], resources: [{ resources: ['nodes'] }], omitStages: ['RequestReceived'] },
  ],
};
const NETWORK_SETTINGS = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];
const UNSET = Object.fromEntries(
  NETWORK_SETTINGS.flatMap((name) => [name, name.toLowerCase()]).map((name) => [name, undefined]),
);

/** Self-signed, and good for a client or for a server on loopback. */
export async function certificate(folder, name) {
  const [certFile, keyFile] = ['crt', 'key'].map((ending) => join(folder, `${name}.${ending}`));
  const kind = ['-x509', '-nodes', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256'];
  const names = ['-subj', `/O=system:masters/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1'];
  await output('openssl', ['req', ...kind, ...names, '-out', certFile, '-keyout', keyFile]);
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}

export function useSignIn() {
  const servers = [];
  const lab = {
    /** A kubeconfig in a folder of its own, beside `files`. */
    kubeconfig(user, { cluster = {}, files = {} } = {}) {
      const folder = join(lab.folder, randomUUID());
      mkdirSync(folder);
      const config = JSON.parse(readFileSync(lab.plane.kubeconfig, 'utf8'));
      config.users[0].user = user;
      Object.assign(config.clusters[0].cluster, cluster);
      for (const [name, content] of Object.entries({ config: JSON.stringify(config), ...files }))
        writeFileSync(join(folder, name), content, { mode: 0o700 });
      return join(folder, 'config');
    },

    /** Each lists the nodes. */
    commandOf: (client) =>
      client === 'kubectl'
        ? [program('kubectl'), 'get', 'nodes', '--cache-dir', join(lab.folder, randomUUID())]
        : [process.execPath, bundle(), 'taints'],

    run(client, config, { args = [], env = {} } = {}) {
      const [command, ...rest] = lab.commandOf(client);
      return run(command, [...rest, ...args], { env: { ...UNSET, KUBECONFIG: config, ...env } });
    },

    /** Runs the client, which must succeed, and returns who the server took it for. */
    async identity(client, config, options?) {
      const calls = () =>
        readFileSync(join(lab.folder, 'audit.log'), 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
          .filter(({ userAgent, responseStatus }) => userAgent.startsWith(client) && responseStatus.code === 200);
      const before = calls().length;
      const { status, stderr } = await lab.run(client, config, options);
      expect(status, `${client}: ${stderr}`).toBe(0);
      await expect.poll(() => calls().length, { timeout: 60_000 }).toBeGreaterThan(before);
      const { user, impersonatedUser } = calls().at(-1);
      return { user: user.username, as: impersonatedUser };
    },

    /** Both must fail. Returns our message. */
    async failure(config, options?) {
      expect((await lab.run('kubectl', config, options)).status).toBe(1);
      const { status, stdout, stderr } = await lab.run('taintwarden', config, options);
      expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
      expect(stderr).not.toMatch(/s3cr3t|\n\s+at /);
      return stderr;
    },

    /** Returns HOST:PORT. The server lasts as long as the suite. */
    async listen(server) {
      servers.push(server.on('connection', (socket) => socket.on('error', () => {})));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return `127.0.0.1:${server.address().port}`;
    },
  };

  beforeAll(async () => {
    lab.folder = scratchFolder();
    lab.alice = await certificate(lab.folder, 'alice');
    lab.bob = await certificate(lab.folder, 'bob');
    writeFileSync(join(lab.folder, 'clients.crt'), lab.alice.cert + lab.bob.cert);
    writeFileSync(join(lab.folder, 'audit.json'), JSON.stringify(AUDIT_POLICY));
    const apiServerFlags = {
      'client-ca-file': join(lab.folder, 'clients.crt'),
      'audit-policy-file': join(lab.folder, 'audit.json'),
      'audit-log-path': join(lab.folder, 'audit.log'),
    };
    lab.plane = await startControlPlane({ scheduler: false, apiServerFlags });
  });
  afterAll(async () => {
    for (const server of servers) server.close();
    await lab.plane?.stop();
    removeScratch(lab.folder);
  });
  return lab;
}
