import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { taintwarden } from '../support/product.ts';
import { ADMIN, CLIENTS, SIGN_IN_PROGRAMS, useSignIn } from '../support/sign-in.ts';
import { suite } from '../support/suite.ts';

const MASTERS = 'system:masters';
const EXPIRED = ['{}', '{"exp":1}', 's3cr3t'].map((part) => Buffer.from(part).toString('base64url')).join('.');

suite('signing in, beside kubectl', SIGN_IN_PROGRAMS, () => {
  const lab = useSignIn();
  const withToken = (rest?, options?) => lab.kubeconfig({ token: lab.plane.token, ...rest }, options);
  const withTokenFile = (rest?) =>
    lab.kubeconfig({ tokenFile: 'token', ...rest }, { files: { token: `${lab.plane.token}\n` } });

  async function identityInBoth(config, options?) {
    const identity = await lab.identity('taintwarden', config, options);
    expect(identity).toEqual(await lab.identity('kubectl', config, options));
    return identity;
  }

  test('with a token file, all that the kubeconfig says to act as is sent', async () => {
    const extra = { 'example.com/why (100%)': ['a', 'b'] };
    const config = withTokenFile({ as: 'zoë 李', 'as-uid': '7', 'as-groups': [MASTERS, 'x'], 'as-user-extra': extra });
    const groups = [MASTERS, 'x', 'system:authenticated'];
    expect(await identityInBoth(config)).toEqual({ ...ADMIN, as: { username: 'zoë 李', uid: '7', groups, extra } });
  });

  test('--as and --as-group each replace their own field', async () => {
    const config = withToken({ as: 'ann', 'as-groups': [MASTERS, 'x'] });
    expect((await identityInBoth(config, { args: ['--as', 'ben'] })).as).toMatchObject({ username: 'ben' });
    expect((await identityInBoth(config, { args: ['--as-group', MASTERS, '--as-group', 'y,z'] })).as).toEqual({
      username: 'ann',
      groups: [MASTERS, 'y,z', 'system:authenticated'],
    });
    expect(await lab.failure(withToken(), { args: ['--as-group', MASTERS] })).toContain('Pass --as too');
  });

  test('a refusal to impersonate is no gap in a report', async () => {
    await lab.plane.api.create({ kind: 'ServiceAccount', metadata: { name: 'lowly' } });
    const config = lab.kubeconfig({ token: await lab.plane.serviceAccountToken('default', 'lowly'), as: 'ann' });
    expect(await lab.failure(config)).toMatch(/^error: cannot sign in: .* cannot impersonate /);
  });

  test('a token file goes before a token, which serves when the file is missing', async () => {
    expect(await identityInBoth(withTokenFile({ token: 'stale' }))).toEqual(ADMIN);
    expect(await identityInBoth(withToken({ tokenFile: 'absent' }))).toEqual(ADMIN);
  });

  test.each([
    [{ token: 's3cr3t' }, /does not accept the token in /],
    [{ tokenFile: 'absent' }, /no such file.*absent/],
    [{ 'client-certificate-data': btoa('s3cr3t'), 'client-key-data': btoa('s3cr3t') }, /holds no PEM data/],
    [{ 'auth-provider': { name: 'unheard-of' } }, /"unheard-of" is unknown/],
  ])('%j is a sign-in failure', async (user, message) => {
    const stderr = await lab.failure(lab.kubeconfig(user));
    expect(stderr).toMatch(/^error: cannot sign in as "test": /);
    expect(stderr).toMatch(message);
  });

  test('KUBECONFIG may hold empty files, and files saved on Windows', async () => {
    const empties = ['', '# nothing yet\n', '---\n', 'users:\ncontexts: null\n'];
    const paths = empties.map((content, at) => lab.plane.file(`empty-${at}`, content));
    const yaml = `\ufeff${(await lab.plane.kubectl(['config', 'view', '--raw'])).replaceAll('\n', '\r\n')}`;
    for (const encoding of ['utf8', 'utf16le']) {
      const saved = lab.plane.file(encoding, Buffer.from(yaml, encoding));
      expect(await identityInBoth([...paths, '', saved].join(delimiter))).toEqual(ADMIN);
    }
  });

  test('--request-timeout takes what kubectl takes, in every command that reads a cluster', async () => {
    const silent = createServer(lab.alice, ({ url }, response) => url.startsWith('/version') && response.end('{}'));
    const cluster = { server: `https://${await lab.listen(silent)}`, 'certificate-authority': lab.alice.certFile };
    const config = withToken({}, { cluster });
    expect(await lab.failure(config, { args: ['--request-timeout=100ms'] })).toContain('no answer within 0.1s');
    for (const command of ['explain', 'snapshot', 'cleanup']) {
      const { stderr } = await taintwarden([command, '--kubeconfig', config, '--as=ann', '--request-timeout=1']);
      expect(stderr).toContain('no answer within 1s');
    }
    for (const length of ['0', '9999h'])
      expect(await identityInBoth(withToken(), { args: [`--request-timeout=${length}`] })).toEqual(ADMIN);
    expect(await lab.failure(withToken(), { args: ['--request-timeout=soon'] })).toContain('Expected a duration');
  });

  describe('OIDC', () => {
    const user = 'system:serviceaccount:default:oidc';
    const unused = new Set();
    let issuer;
    let idToken;
    let requests;

    // A service account's token is a JWT that the API server accepts. Each refresh token is good once.
    beforeAll(async () => {
      await lab.plane.api.create({ kind: 'ServiceAccount', metadata: { name: 'oidc' } });
      await lab.plane.kubectl([
        'create',
        'clusterrolebinding',
        'oidc',
        '--clusterrole=cluster-admin',
        `--user=${user}`,
      ]);
      idToken = await lab.plane.serviceAccountToken('default', 'oidc');
      const provider = createServer(lab.alice, async (request, response) => {
        const reply = (status, body) =>
          response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
        if (request.method === 'GET') return reply(200, { token_endpoint: `${issuer}/token` });
        const form = Object.fromEntries(new URLSearchParams(await text(request)));
        requests.push({ form, authorization: request.headers.authorization });
        if (form.client_secret !== 'a&b') return reply(401, { error: 'invalid_client' });
        if (!unused.delete(form.refresh_token))
          return reply(400, { error: 'invalid_grant', error_description: form.refresh_token });
        reply(200, { access_token: 'unused', id_token: idToken, refresh_token: 'rotated' });
      });
      issuer = `https://${await lab.listen(provider)}`;
    });

    function expiredLogin(refreshToken) {
      requests = [];
      unused.add('first');
      const config = {
        'idp-issuer-url': issuer,
        'idp-certificate-authority': lab.alice.certFile,
        'client-id': 'cli',
        'client-secret': 'a&b',
        'id-token': EXPIRED,
        'refresh-token': refreshToken,
      };
      return lab.kubeconfig({ 'auth-provider': { name: 'oidc', config } });
    }

    test('either client saves a refresh in the file that holds the user, and the other goes on from it', async () => {
      const outcomes = [];
      for (const [first, second] of [CLIENTS, CLIENTS.toReversed()]) {
        const holder = expiredLogin('first');
        const front = lab.plane.file('front', 'current-context: test\n');
        for (const client of [first, second])
          expect(await lab.identity(client, [front, holder].join(delimiter))).toEqual({ user });
        expect(readFileSync(front, 'utf8')).toBe('current-context: test\n');
        outcomes.push({ requests, saved: parse(readFileSync(holder, 'utf8')).users[0].user['auth-provider'].config });
      }
      expect(outcomes[1]).toEqual(outcomes[0]);
      expect(outcomes[1].saved).toMatchObject({ 'id-token': idToken, 'refresh-token': 'rotated' });
    });

    test('a refresh token that is refused, or absent, is a sign-in failure', async () => {
      expect(await lab.failure(expiredLogin('s3cr3t'))).toMatch(/cannot sign in .*\(invalid_grant\)\. Log in again/);
      expect(await lab.failure(expiredLogin(undefined))).toMatch(/cannot sign in .*no refresh-token\. Log in again/);
    });

    test('a kubeconfig that is locked is left alone, with a warning', async () => {
      const config = expiredLogin('first');
      const before = readFileSync(config, 'utf8');
      writeFileSync(`${config}.lock`, '');
      const { status, stderr } = await lab.run('taintwarden', config);
      expect([status, readFileSync(config, 'utf8')]).toEqual([0, before]);
      expect(stderr).toMatch(/^warning: cannot save the refreshed login .*config\.lock is in the way/);
    });
  });
});
