import { expect, test } from 'vitest';
import { proxyFromEnvironment } from '../../../src/kube/proxy.ts';

test.each([
  ['example.test', 'example.test', 'direct'],
  ['api.example.test', 'other.test , EXAMPLE.test', 'direct'],
  ['badexample.test', 'example.test', 'proxied'],
  ['example.test', '.example.test', 'proxied'],
  ['example.test', '*.example.test', 'proxied'],
  ['a.b.example.test', '*.example.test', 'direct'],
  ['example.test', 'example.test:443', 'direct'],
  ['example.test:6443', 'example.test:443', 'proxied'],
  ['bücher.test', 'bücher.test', 'direct'],
  ['example.test.', ',:443,10.0.0.0/8', 'proxied'],
  ['10.1.2.3', '10.0.0.0/8', 'direct'],
  ['10.1.2.3', '10.0.0.0/33,10.*,.3,10.1.2.30', 'proxied'],
  ['[fd00::1]', 'fd00::/8', 'direct'],
  ['[fd00::1]', 'fd00:0::1', 'direct'],
  ['[fd00::1]:6443', '[fd00::1]:6443', 'direct'],
  ['[fd00::1]', '[fd00::1]:6443', 'proxied'],
  ['localhost', '', 'direct'],
  ['127.8.8.8', '', 'direct'],
  ['[::1]', '', 'direct'],
])('%s under NO_PROXY=%s is %s', (host, rules, way) => {
  const proxy = proxyFromEnvironment(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy.test:3128', no_proxy: rules });
  expect(proxy?.href).toBe(way === 'proxied' ? 'http://proxy.test:3128/' : undefined);
});

test('a proxy that cannot be used is refused, and not quoted', () => {
  expect(() => proxyFromEnvironment(new URL('https://a.test'), { HTTPS_PROXY: 'ftp://a:s3cr3t@b.test' })).toThrow(
    /^HTTPS_PROXY must be a URL (?!.*s3cr3t)/,
  );
});
