import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ADMIN, CLIENTS, SIGN_IN_PROGRAMS, useSignIn } from '../support/sign-in.ts';
import { suite } from '../support/suite.ts';

/** Go does not count it as loopback, so it is proxied. The kernel does, so a direct connection stays here. */
const HOST = '0.0.0.0';

suite('proxies and trust, beside kubectl', SIGN_IN_PROGRAMS, () => {
  const lab = useSignIn();
  const proxies = {};
  let seen = [];
  const withCluster = (cluster) => lab.kubeconfig({ token: lab.plane.token }, { cluster });
  const remote = (rest?) =>
    withCluster({ server: `https://${HOST}:${lab.plane.port}`, 'tls-server-name': 'kubernetes', ...rest });

  /** Whatever was asked for, it leads to our API server. */
  function relay(socket, greeting) {
    const upstream = net.connect(lab.plane.port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => upstream.destroy()).write(greeting);
    socket.pipe(upstream).pipe(socket);
  }

  const tunnelling = (name, server) =>
    server.on('connect', ({ url, headers }, socket) => {
      const login = atob(headers['proxy-authorization']?.slice('Basic '.length) ?? '');
      seen.push(`${name} ${url} ${login}`.trim());
      if (login.includes('s3cr3t')) socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      else relay(socket, 'HTTP/1.1 200 OK\r\n\r\n');
    });

  async function socks(socket) {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    const host = request[3] === 1 ? request.subarray(4, 8).join('.') : request.subarray(5, -2);
    seen.push(`socks ${host}:${request.readUInt16BE(request.length - 2)}`);
    relay(socket, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
  }

  async function forward({ url, headers }, response) {
    const { host, pathname, search } = new URL(url);
    seen.push(`plain ${host} ${headers.authorization} ${headers['impersonate-user']}`);
    const body = await lab.plane.api.get(pathname + search).catch(({ status }) => ({ code: status }));
    response.writeHead(body.code ?? 200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }

  beforeAll(async () => {
    proxies.http = await lab.listen(tunnelling('http', http.createServer(forward)));
    proxies.https = await lab.listen(tunnelling('https', https.createServer(lab.alice)));
    proxies.socks = await lab.listen(net.createServer(socks));
  });

  describe.each(CLIENTS)('%s', (client) => {
    const via = (name, rest = '') => [`${name} ${HOST}:${lab.plane.port}${rest}`];

    async function proxiesUsed(config, env) {
      seen = [];
      expect(await lab.run(client, config, { env })).toMatchObject({ status: 0 });
      return [...new Set(seen)];
    }

    test('follows HTTPS_PROXY, in its several forms', async () => {
      const withLogin = { HTTPS_PROXY: `http://ann:p%40ss@${proxies.http}`, https_proxy: proxies.https };
      expect(await proxiesUsed(remote(), withLogin)).toEqual(via('http', ' ann:p@ss'));
      expect(await proxiesUsed(remote(), { https_proxy: proxies.http })).toEqual(via('http'));
      expect(await proxiesUsed(remote(), { HTTPS_PROXY: `socks5://${proxies.socks}` })).toEqual(via('socks'));
      expect(await proxiesUsed(remote(), { HTTP_PROXY: proxies.http })).toEqual([]);
    });

    test('leaves it to the proxy to look up a name', async () => {
      const guard = lab.plane.file('no-lookup.cjs', "require('dns').lookup = () => process.exit(9);");
      const config = remote({ server: 'https://cluster.invalid' });
      for (const [name, scheme] of Object.entries({ http: 'http', socks: 'socks5' })) {
        const env = { HTTPS_PROXY: `${scheme}://${proxies[name]}`, NODE_OPTIONS: `--require=${guard}` };
        expect(await proxiesUsed(config, env)).toEqual([`${name} cluster.invalid:443`]);
      }
    });

    test('goes direct to loopback, and to what NO_PROXY names', async () => {
      const env = (NO_PROXY?) => ({ HTTPS_PROXY: proxies.http, NO_PROXY });
      expect(await proxiesUsed(withCluster({}), env())).toEqual([]);
      for (const rules of ['*', 'a.invalid, 0.0.0.0/8', `${HOST}:${lab.plane.port}`])
        expect(await proxiesUsed(remote(), env(rules))).toEqual([]);
      expect(await proxiesUsed(remote(), env(`${HOST}:1,10.0.0.0/8,.0,localhost`))).toEqual(via('http'));
    });

    test('puts proxy-url first, even for loopback', async () => {
      const env = { HTTPS_PROXY: `socks5://${proxies.socks}`, NO_PROXY: '*' };
      const config = withCluster({ 'proxy-url': `http://${proxies.http}` });
      expect(await proxiesUsed(config, env)).toEqual([`http 127.0.0.1:${lab.plane.port}`]);
    });

    test('reaches a proxy over TLS', async () => {
      const config = withCluster({ 'certificate-authority': undefined, 'proxy-url': `https://${proxies.https}` });
      const env = { SSL_CERT_FILE: lab.alice.certFile, SSL_CERT_DIR: dirname(lab.plane.caFile) };
      expect(await proxiesUsed(config, env)).toEqual([`https 127.0.0.1:${lab.plane.port}`]);
    });

    test('sends plain HTTP to HTTP_PROXY, with whom to act as and without the token', async () => {
      const server = `${HOST}:${lab.plane.port}`;
      const config = lab.kubeconfig({ token: 's3cr3t', as: 'ann' }, { cluster: { server: `http://${server}` } });
      expect(await proxiesUsed(config, { HTTP_PROXY: proxies.http })).toEqual([`plain ${server} undefined ann`]);
    });

    test('trusts SSL_CERT_FILE and SSL_CERT_DIR where the kubeconfig names no authority', async () => {
      const config = withCluster({ 'certificate-authority': undefined });
      const folders = [join(lab.folder, 'absent'), dirname(lab.plane.caFile)].join(delimiter);
      for (const env of [{ SSL_CERT_FILE: lab.plane.caFile }, { SSL_CERT_DIR: folders }])
        expect(await lab.identity(client, config, { env })).toEqual(ADMIN);
    });

    test('checks nothing under insecure-skip-tls-verify', async () => {
      const unchecked = { 'certificate-authority': undefined, 'insecure-skip-tls-verify': true };
      expect(await proxiesUsed(remote(unchecked), { HTTPS_PROXY: proxies.http })).toEqual(via('http'));
    });
  });

  test('a certificate from another authority, or for another name, is refused', async () => {
    const trusting = { env: { SSL_CERT_FILE: lab.plane.caFile } };
    const proxied = { env: { HTTPS_PROXY: proxies.http } };
    expect(await lab.failure(withCluster({ 'certificate-authority': undefined }))).toContain('self-signed');
    expect(await lab.failure(withCluster({ 'certificate-authority': lab.bob.certFile }), trusting)).toContain(
      'self-signed',
    );
    expect(await lab.failure(withCluster({ 'tls-server-name': 'other.invalid' }))).toContain('does not match');
    expect(await lab.failure(remote({ 'tls-server-name': undefined }), proxied)).toContain('does not match');
  });

  test("a proxy's refusal or silence is told as the proxy's, without its password", async () => {
    expect(await lab.failure(remote(), { env: { HTTPS_PROXY: `http://ann:s3cr3t@${proxies.http}` } })).toContain(
      `through the proxy http://${proxies.http}: the proxy answered 403 Forbidden`,
    );
    const env = { HTTPS_PROXY: await lab.listen(net.createServer((socket) => socket.resume())) };
    const { stderr } = await lab.run('taintwarden', remote(), { env, args: ['--request-timeout=200ms'] });
    expect(stderr).toMatch(/through the proxy .*: no answer within 0\.2s\n$/);
  });
});
