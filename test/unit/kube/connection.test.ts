import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findConnection } from '../../../src/kube/connection.ts';
import { removeScratch, scratchFolder } from '../../support/processes.ts';

const folder = scratchFolder();
afterAll(() => removeScratch(folder));

function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const kubeconfig = (name, port, user = { token: name }) =>
  file(
    `${name}-${port}`,
    JSON.stringify({
      clusters: [{ name, cluster: { server: `https://127.0.0.1:${port}` } }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name, namespace: `${name}-team` } }],
      'current-context': name,
    }),
  );

test('KUBECONFIG merges as in kubectl: missing files are skipped, and the first entry of a name wins', () => {
  const env = {
    KUBECONFIG: [join(folder, 'absent'), kubeconfig('a', 1), kubeconfig('a', 2), kubeconfig('b', 3)].join(delimiter),
  };
  expect(findConnection({}, env)).toMatchObject({ server: { port: '1' }, namespace: 'a-team' });
  expect(findConnection({ context: 'b' }, env).server.port).toBe('3');
  expect(findConnection({ kubeconfig: kubeconfig('c', 4) }, env).server.port).toBe('4');
  expect(() => findConnection({ context: 'z' }, env)).toThrow(/no context "z"\. Pass --context with a or b$/);
});

test('a token file is read for every request', async () => {
  const connection = findConnection({ kubeconfig: kubeconfig('a', 5, { tokenFile: 'token' }) }, {});
  for (const token of ['first', 'rotated']) {
    file('token', `${token}\n`);
    expect((await connection.credentials()).headers).toEqual({ Authorization: `Bearer ${token}` });
  }
});

test('finding nothing is an error, and a broken kubeconfig is not quoted', () => {
  expect(() => findConnection({}, { KUBECONFIG: join(folder, 'absent') })).toThrow('no cluster is configured');
  const broken = file('broken', 'users:\n- user: {token: s3cr3t\n');
  expect(() => findConnection({ kubeconfig: broken }, {})).toThrow(/^cannot read the kubeconfig (?!.*s3cr3t)/s);
});

test('empty files count as none, so a pod falls back on its own credentials', () => {
  const env = { KUBECONFIG: file('empty', '') };
  expect(() => findConnection({}, env)).toThrow(/^no cluster is configured: there is no context in \S+empty\. /);
  expect(findConnection({}, { ...env, KUBERNETES_SERVICE_HOST: '::1' }).server.href).toBe('https://[::1]/');
});

test.each([
  ['s3cr3t', 'the content must be a mapping'],
  ['users: s3cr3t', 'users must be a list'],
  ['users: [{user: {password: *s3cr3t}}]', 'a value that starts with * needs quotes'],
])('the fault in %j is named, and its value is not', (content, cause) => {
  const path = file('faulty', content);
  expect(() => findConnection({ kubeconfig: path }, {})).toThrow(
    expect.objectContaining({ message: `cannot read the kubeconfig ${path}: ${cause}` }),
  );
});

test('whom to act as is never dropped for being malformed', () => {
  const config = kubeconfig('a', 6, { token: 'a', as: 'ann', 'as-groups': 'viewers' });
  expect(() => findConnection({ kubeconfig: config }, {})).toThrow('in "a", as-groups must be a list');
});
