import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { findConnection } from '../../src/kube/connection.ts';
import { shellCommand } from '../../src/text/shell.ts';
import { start } from '../support/processes.ts';
import { bundle, startController } from '../support/product.ts';
import { ADMIN, CLIENTS, SIGN_IN_PROGRAMS, useSignIn } from '../support/sign-in.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

const V1 = 'client.authentication.k8s.io/v1';
const WHOAMI = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
/** Both the script and the program that it waits for ignore the polite signals. */
const HANG = `trap '' TERM INT; sleep 300 & echo $$ $! > pids.new; mv pids.new pids; wait`;

const answer = (status, apiVersion = V1) =>
  shellCommand('printf', '%s', JSON.stringify({ apiVersion, kind: 'ExecCredential', status }));
const firstThen = (first, later) => `if [ $(wc -l < runs) -eq 1 ]; then ${first}; else ${later}; fi`;
const beside = (config, name) => readFileSync(join(dirname(config), name), 'utf8').trim();
const runsOf = (config) =>
  beside(config, 'runs')
    .split('\n')
    .map((line) => JSON.parse(line));
const hungPids = (config) => eventually(() => beside(config, 'pids').split(' '));

async function expectEnded(pids) {
  const isAlive = (pid) =>
    existsSync(`/proc/${pid}`) && !/^State:\s*Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  for (const pid of pids) await eventually(() => !isAlive(pid), { timeout: 20_000 });
}

suite('exec plugins, beside kubectl', [...SIGN_IN_PROGRAMS, 'script'], () => {
  const lab = useSignIn();
  const good = (rest?) => answer({ token: lab.plane.token, ...rest });

  /** The plugin notes each run, and then does `script`. Its path is relative, and we run elsewhere. */
  function withPlugin(script, exec = {}, { user, cluster } = {}) {
    const plugin = `#!/bin/sh\ncd "$(dirname "$0")"\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" | grep . >> runs\n${script}\n`;
    const settings = { apiVersion: V1, command: './plugin', interactiveMode: 'IfAvailable', ...exec };
    return lab.kubeconfig({ exec: settings, ...user }, { cluster, files: { plugin } });
  }

  async function withClient(config, signInLimit, work) {
    const connection = findConnection({ kubeconfig: config }, { PATH: process.env.PATH }, signInLimit);
    const client = new KubeClient(connection, { userAgent: 'test' });
    const whoami = async (options?) => (await client.create(WHOAMI, {}, options)).status.userInfo.username;
    await work(whoami).finally(() => client.close());
  }

  // Begun here, so that the wait passes beside the other tests.
  let slowLogins;
  beforeAll(() => {
    slowLogins = Promise.all(CLIENTS.map((client) => lab.run(client, withPlugin(`sleep 17; ${good()}`))));
  });

  test('it runs once, with its arguments and environment, and is told what kubectl tells it', async () => {
    const env = [{ name: 'OWN', value: 'own' }];
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a', depth: 2 } }];
    const cluster = { 'tls-server-name': 'kubernetes', 'disable-compression': true, extensions };
    for (const provideClusterInfo of [true, false]) {
      const script = `echo "$1|$OWN|$INHERITED" > seen; ${good()}`;
      const configs = CLIENTS.map(() => withPlugin(script, { args: ['a b'], env, provideClusterInfo }, { cluster }));
      for (const [at, client] of CLIENTS.entries()) {
        expect(await lab.identity(client, configs[at], { env: { OWN: 'outer', INHERITED: 'kept' } })).toEqual(ADMIN);
        expect(beside(configs[at], 'seen')).toBe('a b|own|kept');
      }
      expect(runsOf(configs[1])).toEqual([runsOf(configs[0]).at(-1)]);
    }
  });

  describe.each(CLIENTS)('%s', (client) => {
    test('runs it again after a 401', async () => {
      const config = withPlugin(firstThen(answer({ token: 'revoked' }), good()));
      expect(await lab.identity(client, config)).toEqual(ADMIN);
      expect(runsOf(config)).toHaveLength(2);
    });

    test('takes a certificate from it, in v1beta1 too', async () => {
      const status = { clientCertificateData: lab.alice.cert, clientKeyData: lab.alice.key };
      const config = withPlugin(answer(status, `${V1}beta1`), { apiVersion: `${V1}beta1`, interactiveMode: undefined });
      expect(await lab.identity(client, config)).toEqual({ user: 'alice' });
    });

    test('does not run it for a user who has a token or a certificate', async () => {
      const pair = { 'client-certificate': lab.bob.certFile, 'client-key': lab.bob.keyFile };
      for (const [user, name] of [
        [{ token: lab.plane.token }, 'admin'],
        [pair, 'bob'],
      ]) {
        const config = withPlugin('exit 1', {}, { user });
        expect(await lab.identity(client, config)).toEqual({ user: name });
        expect(existsSync(join(dirname(config), 'runs'))).toBe(false);
      }
    });

    test.each([
      ['IfAvailable', true],
      ['Always', true],
      ['Never', false],
    ])('on a terminal, shows its prompt, and under %s lets it read: %s', async (interactiveMode, interactive) => {
      const config = withPlugin(`echo Code? >&2; read code; echo "$code" > typed; ${good()}`, { interactiveMode });
      const command = shellCommand(...lab.commandOf(client), '--kubeconfig', config);
      const terminal = start('script', ['-qec', command, '/dev/null']);
      await eventually(() => terminal.stdout.includes('Code?'));
      terminal.child.stdin.write('1234\n');
      expect((await terminal.exited).status).toBe(0);
      expect([runsOf(config).at(-1).spec, beside(config, 'typed')]).toEqual([
        { interactive },
        interactive ? '1234' : '',
      ]);
    });
  });

  test.each([
    [
      'is missing',
      '',
      { command: 'no-such-plugin', installHint: 'Ask Ann.' },
      /not installed, or not on PATH\nAsk Ann\.\n$/,
    ],
    ['fails', 'echo Session over >&2; exit 3', { args: ['s3cr3t'] }, /^Session over\nerror: .* exit status 3\. /],
    ['prints noise', 'echo "{s3cr3t"', {}, /printed something other than an ExecCredential/],
    ['prints nothing', '', {}, /printed no ExecCredential/],
    ['gives no token', answer({}), {}, /neither a token nor a certificate/],
    ['gives half a pair', answer({ clientKeyData: 's3cr3t' }), {}, /a key but no certificate/],
    ['gives a damaged pair', answer({ clientKeyData: 's3cr3t', clientCertificateData: 'x' }), {}, /damaged/],
    ['gives two lines', answer({ token: 's3cr3t\nx' }), {}, /line break/],
    ['is always rejected', answer({ token: 's3cr3t' }), {}, /does not accept the credentials from .*\(HTTP 401\)/],
    ['answers in another version', answer({ token: 's3cr3t' }, `${V1}beta1`), {}, /answered in \S+v1beta1, but/],
    ['has a withdrawn version', '', { apiVersion: `${V1}alpha1` }, /apiVersion .* must be/],
    ['needs a terminal', '', { interactiveMode: 'Always' }, /needs a terminal/],
  ])('one that %s is a sign-in failure', async (_, script, exec, message) => {
    const stderr = await lab.failure(withPlugin(script, exec));
    expect(stderr).toMatch(/^error: cannot sign in as "test": /m);
    expect(stderr).toMatch(message);
  });

  test('a login may take longer than a request may', async () => {
    expect(await slowLogins).toMatchObject([{ status: 0 }, { status: 0, stderr: '' }]);
  });

  test('credentials are kept until they expire, and a new certificate gets a new connection', async () => {
    const as = ({ cert, key }, expirationTimestamp) =>
      answer({ clientCertificateData: cert, clientKeyData: key, expirationTimestamp });
    const config = withPlugin(firstThen(as(lab.alice, '2020-01-01T00:00:00Z'), as(lab.bob, '2999-01-01T00:00:00Z')));
    await withClient(config, undefined, async (whoami) => {
      expect([await whoami(), await whoami(), await whoami()]).toEqual(['alice', 'bob', 'bob']);
    });
    expect(runsOf(config)).toHaveLength(2);
  });

  test('unattended, a call keeps its time limit, and a hung plugin is ended and run again', async () => {
    const config = withPlugin(firstThen(HANG, good()));
    await withClient(config, 3000, async (whoami) => {
      const [hasty, patient] = await Promise.allSettled([whoami({ timeout: 1 }), whoami()]);
      expect(hasty.reason.message).toMatch(/^cannot sign in as "test": still waiting for the credentials from/);
      expect(patient.reason.message).toMatch(/^cannot sign in as "test": the plugin .* gave no answer within 3s$/);
      await expectEnded(await hungPids(config));
      expect(await whoami()).toBe('admin');
    });
  });

  test.each(['SIGTERM', 'SIGINT'])('a hung plugin and its child end with us on %s', async (signal) => {
    const [forCommand, forController] = [withPlugin(HANG), withPlugin(HANG)];
    const command = start(process.execPath, [bundle(), 'taints', '--kubeconfig', forCommand]);
    const controller = await startController(forController, [], { wait: false });
    const pids = [...(await hungPids(forCommand)), ...(await hungPids(forController))];
    expect(await Promise.all([command.stop(signal), controller.stop(signal)])).toMatchObject([
      { signal },
      { status: 0 },
    ]);
    expect(command.stderr).toBe('');
    await expectEnded(pids);
  });

  test('the controller logs a failed sign-in, and tries again', async () => {
    const controller = await startController(withPlugin(firstThen('exit 1', good())), ['--dry-run']);
    await controller.stop();
    expect(controller.logs({ level: 'warn' })[0].error).toMatch(/^cannot sign in as "test": .* exit status 1/);
  });

  test('the token command of an old auth-provider, which kubectl has dropped, still works', async () => {
    const script = lab.plane.file('token-command', `echo '{"credential": {"token": "${lab.plane.token}"}}'`);
    const refresh = { 'cmd-path': '/bin/sh', 'cmd-args': script, 'token-key': '{.credential.token}' };
    const expired = { 'access-token': 'old', expiry: '2020-01-01T00:00:00Z', ...refresh };
    for (const config of [{ 'access-token': lab.plane.token }, expired])
      expect(await lab.identity('taintwarden', lab.kubeconfig({ 'auth-provider': { name: 'gcp', config } }))).toEqual(
        ADMIN,
      );
  });
});
