import { expect, test } from 'vitest';
import { HOUR, hardTaint, node } from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';

const recording = (name) => ['taints', '-f', new URL(`../fixtures/recordings/${name}.json`, import.meta.url).pathname];
const fromNodes = (items, ...args) =>
  taintwarden(['taints', '-f', '-', ...args], { input: JSON.stringify({ apiVersion: 'v1', items, kind: 'List' }) });
const oldTaint = (name) => node(name, { taints: [hardTaint(Date.now() - 9 * HOUR)] });

test('--exit-code is 1 for an orphan or a leftover cordon, and 0 for a live drain', async () => {
  const status = async (...args) => (await taintwarden([...args, '--exit-code'])).status;
  expect(await status(...recording('live-drain'))).toBe(0);
  expect(await status(...recording('orphan-untainted-still-cordoned'))).toBe(1);
  expect(await status(...recording('orphan-killed-mid-drain'), '--now', '2026-12-25T09:40:00Z')).toBe(1);
});

test('a time past the end of the dump is called an assumption', async () => {
  const { stdout } = await taintwarden([...recording('live-drain-pdb'), '--now', '2026-12-26T00:00:00Z']);
  expect(stdout).toMatch(/The dump ends 15h1m before --now, so this assumes that nothing has happened since/);
});

test('with nodes alone, the impact is not known, and the checks come before the removal', async () => {
  const { stdout } = await fromNodes([oldTaint('n')]);
  expect(stdout).toContain('Impact: Not known');
  expect(stdout).toMatch(/kubectl get events.*kubectl get pods.*kubectl patch node n /s);
});

test('many taints are told in brief, and a node that is not there is an error', async () => {
  const nodes = Array.from({ length: 500 }, (_, index) => oldTaint(`n${index}`));
  expect((await fromNodes(nodes)).stdout).toContain('on 497 more nodes');
  expect(await fromNodes(nodes, 'absent')).toMatchObject({
    status: 2,
    stderr: 'error: there is no node named "absent"\n',
  });
});
