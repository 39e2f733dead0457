import fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findConnection } from '../../../src/kube/connection.ts';
import { saveTokens } from '../../../src/kube/sign-in/save-tokens.ts';
import { removeScratch, scratchFolder } from '../../support/processes.ts';

const folder = scratchFolder();
const file = join(folder, 'config');
afterAll(() => removeScratch(folder));

const TOKENS = { 'id-token': 'eyJhbGciOiJub25lIn0.new', 'refresh-token': '1//new' };
const SAVED = ['id-token: eyJhbGciOiJub25lIn0.new', 'refresh-token: "1//new"'];
const QUOTED = ['id-token: "eyJhbGciOiJub25lIn0.new"', SAVED[1]];
const yaml = (...fields) => `# Zoë's
users:
- name: other
  user: {auth-provider: {config: {id-token: old, refresh-token: old}}}
- name: me   # mine
  user:
    auth-provider:
      config:
        ${fields.join('\n        ')}
      name: oidc
`;

async function saved(content) {
  fs.writeFileSync(file, content);
  await saveTokens({ name: 'me', file }, TOKENS);
  return fs.readFileSync(file);
}

test.each([
  ['as it is', (text) => Buffer.from(text)],
  ['with a BOM and CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
  ['in UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['in UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('only the tokens change in a file saved %s', async (_, encode) => {
  expect(await saved(encode(yaml('id-token: old', 'refresh-token: old')))).toEqual(encode(yaml(...SAVED)));
  expect(await saved(encode(yaml('refresh-token: old')))).toEqual(encode(yaml(...QUOTED)));
});

test('a value may be empty or folded, and the file may be JSON', async () => {
  expect(String(await saved(yaml('id-token:', 'refresh-token: >-', '  old')))).toBe(yaml(...SAVED));
  const json = (config) =>
    JSON.stringify({ users: [{ name: 'me', user: { 'auth-provider': { config } } }] }, null, '\t');
  expect(String(await saved(json({ 'refresh-token': 'old' })))).toBe(json(TOKENS));
});

test('an edit that would not read back is not made', async () => {
  const repeated = yaml('id-token: old', 'refresh-token: old', 'refresh-token: repeated');
  await expect(saved(repeated)).rejects.toThrow('cannot be edited safely');
  expect(fs.readFileSync(file, 'utf8')).toBe(repeated);
});

test('a link stays a link, the mode stays, and nothing is left behind', async () => {
  const link = join(folder, 'link');
  fs.writeFileSync(file, yaml('id-token: old', 'refresh-token: old'));
  fs.chmodSync(file, 0o640);
  fs.symlinkSync(file, link);
  await saveTokens({ name: 'me', file: link }, TOKENS);
  expect([fs.readlinkSync(link), fs.statSync(file).mode & 0o777]).toEqual([file, 0o640]);
  expect(fs.readFileSync(file, 'utf8')).toBe(yaml(...SAVED));
  expect(fs.readdirSync(folder).sort()).toEqual(['config', 'link']);
});

test('a login that another program has saved since we started is used', async () => {
  const rest = `clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: c, context: {cluster: c, user: me}}]`;
  fs.writeFileSync(file, yaml('id-token: expired') + rest);
  const connection = findConnection({ kubeconfig: file, context: 'c' }, {});
  const token = `e30.${Buffer.from('{"exp":99999999999}').toString('base64url')}.x`;
  fs.writeFileSync(file, yaml(`id-token: ${token}`) + rest);
  expect((await connection.credentials()).headers).toEqual({ Authorization: `Bearer ${token}` });
});
