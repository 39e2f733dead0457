import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readPolicyFile } from '../../../src/policy/file.ts';
import { parsePolicy } from '../../../src/policy/parse.ts';
import { scratchFolder } from '../../support/processes.ts';

const POLICY = 'kind: Policy\ndryRun: true\npods:\n  pendingFor: 7m\n';
const WRONG = POLICY.replace('7m', 'soon');
const folder = scratchFolder();

const wrapped = (policy) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: policy\ndata:\n  policy.yaml: |\n${policy.replace(/^(?=.)/gm, '    ')}`;
const asJson = (policy) => JSON.stringify({ kind: 'ConfigMap', data: { 'policy.yaml': policy } }, undefined, 2);

function read(content) {
  writeFileSync(join(folder, 'p.yaml'), content);
  return readPolicyFile(join(folder, 'p.yaml'));
}

describe.each([
  ['with a byte order mark', (text) => `\ufeff${text}`, ':4'],
  ['from PowerShell', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'), ':4'],
  ['copied from a terminal', (text) => `ops@host:~$ cat policy.yaml\n${text}ops@host:~$ `, ':5'],
  ['in its ConfigMap', wrapped, ':10'],
  ['in its ConfigMap, under a prompt', (text) => `$ kubectl get cm policy -o yaml\n${wrapped(text)}`, ':11'],
  ['in a manifest of several objects', (text) => `kind: Namespace\n---\n${wrapped(text)}---\nkind: Service\n`, ':12'],
  ['in a List', (text) => `kind: List\nitems:\n-\n${wrapped(text).replace(/^(?=.)/gm, '  ')}`, ':13'],
  ['in a ConfigMap as JSON', asJson, ':4: line 4 of policy.yaml'],
])('a policy %s', (_, save, where) => {
  test('is the clean one', async () => {
    expect(await read(save(POLICY))).toEqual(parsePolicy(POLICY, 'clean'));
    expect((await read(save(POLICY))).policy.pods.pendingFor).toBe(420_000);
  });

  test('has its mistakes at their lines in the file', async () => {
    expect((await read(save(WRONG))).problems).toEqual([expect.stringContaining(`p.yaml${where}: pods.pendingFor: `)]);
  });
});

test.each([
  ['a ConfigMap without the key', 'kind: ConfigMap\ndata: {other: x}\n', 'p:1: this ConfigMap has no text under data.'],
  ['a ConfigMap with an empty policy', wrapped(''), 'p:6: the policy is empty'],
  ['two ConfigMaps', `${wrapped(POLICY)}---\n${wrapped(POLICY)}`, 'p:17: a second ConfigMap'],
  ['a prompt alone', '$ cat policy.yaml\n', 'p: the policy is empty'],
  ['a line from a diff', 'kind: Policy\n+ dryRun: true\n', 'p:2: + dryRun: unknown field'],
])('%s does not select the defaults', (_, text, problem) => {
  expect(parsePolicy(text, 'p').problems).toEqual([expect.stringContaining(problem)]);
});
