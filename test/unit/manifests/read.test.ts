import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';

import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { LAYOUTS } from '../../../src/manifests/known-fields.ts';
import { readManifests } from '../../../src/manifests/read.ts';
import { InputError } from '../../../src/text/input-error.ts';
import { scratchFolder } from '../../support/processes.ts';
import { asYaml } from '../../support/what-if-command.ts';
import { workloadOf } from '../../support/workloads.ts';

const api = await import('@kubernetes/client-node');
const SHOP = readFileSync(new URL('shop.yaml', import.meta.url), 'utf8');
const OBJECTS = parseAllDocuments(SHOP).map((one) => one.toJS());

const read = (content, paths = ['-']) => readManifests(paths, Readable.from([Buffer.from(content)]));
const gistOf = async (content, paths?) => {
  const { workloads, objects } = await read(content, paths);
  return [...objects, ...workloads].map(({ origin: _, record: __, ...rest }) =>
    JSON.stringify(rest).replaceAll('"0.5"', '0.5'),
  );
};

function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

describe('the same manifests', () => {
  const list = { apiVersion: 'v1', items: OBJECTS, kind: 'List' };
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'rules' },
    data: { a: '{{ $labels.pod }}' },
  };
  test.each([
    ['as a JSON List', JSON.stringify(list, null, 2)],
    ['as a YAML List', asYaml([list])],
    ['as a JSON array', JSON.stringify(OBJECTS)],
    ['as JSON objects, one after another', OBJECTS.map((one) => JSON.stringify(one)).join('\n')],
    [
      'with the items of a typed list',
      asYaml([
        OBJECTS[0],
        {
          apiVersion: 'apps/v1',
          kind: 'DeploymentList',
          items: [{ ...OBJECTS[1], kind: undefined, apiVersion: undefined }],
        },
        OBJECTS[2],
      ]),
    ],
    [
      'from Helm',
      `Pulled: example.invalid/shop:1\nDigest: sha256:00\n---\n# Source: a.yaml\n---\n${SHOP}---\n{}\n---\n${asYaml([configMap])}`,
    ],
    ['from PowerShell', Buffer.from(`\ufeff${SHOP.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['with a label twice, as charts write it', SHOP.replace(/^ +app: web\n/gm, '$&$&')],
    ['joined without ---', SHOP.replaceAll('---\n', '')],
  ])('%s', async (_, content) => {
    expect(await gistOf(content)).toEqual(await gistOf(SHOP));
  });

  test('in a folder, whatever its layout', async () => {
    const folder = folderOf({
      'namespaces/shop/apps/all.yaml': SHOP,
      'values.yaml': 'replicas: 2',
      'NOTES.txt': '{{',
      '.git/x.yaml': '[',
    });
    expect(await gistOf('', [folder])).toEqual(await gistOf(SHOP));
    expect((await read('', [folder])).notes).toEqual([expect.stringMatching(/^Skipped 1 file .*values\.yaml/)]);
  });
});

test.each([
  ['resources:', 'resource:', 'containers[0].resource is not a field; did you mean resources?'],
  ['replicas:', 'replica:', 'spec.replica is not a field; did you mean replicas?'],
  ['nodeSelector:', 'node_selector:', 'did you mean nodeSelector?'],
  ['  completions: 1000', '  nodeSelector: {a: b}', 'nodeSelector belongs under spec.template.spec'],
  ['              cpu: 1500m', '            cpu: 1500m', "it belongs under a container's requests or limits"],
  ['parallelism:', 'replicas:', 'spec.replicas is not a field; this kind has none'],
  ['memory: 1.5Gi', 'memroy: 1.5Gi', 'should be under the name of a resource'],
  ['memory: 1.5Gi', 'memory: 1.5GB', 'should be a quantity'],
  ['memory: 1.5Gi', 'memory: 3Gi', 'requests 3Gi of memory, which is above its limit of 2Gi'],
  ['cpu: 0.5', 'nvidia.com/gpu: 1', 'needs a limit of nvidia.com/gpu'],
  ['effect: NoSchedule', 'effect: noschedule', 'should be NoSchedule, PreferNoSchedule or NoExecute'],
  ['replicas: 12', 'replicas: -1', 'should be from 0'],
  ['replicas: 12', 'replicas: 12\n  replicas: 2', 'duplicated mapping key'],
  ['namespace: shop', 'namespace: shop.', 'should be a name'],
  ['kind: Deployment', 'kind: Deploymnet', 'did you mean Deployment?'],
  ['kind: Deployment', 'kind: Ｄｅｐｌｏｙｍｅｎｔ', 'did you mean Deployment?'],
  ['apps/v1', 'extensions/v1beta1', 'write apps/v1'],
  ['        app: web\n    spec', '        app: api\n    spec', 'spec.selector does not match'],
  ['replicas: 12', 'replicas: {{ .Values.replicas }}', 'has not been rendered'],
  ['  replicas: 12', '  {{- if .Values.big }}\n  replicas: 12\n  {{- end }}', 'has not been rendered'],
  ['name: web', 'name: "{{ .Release.Name }}"', 'has not been rendered'],
  ['disk: ssd', `disk: \${DISK}`, 'has not been rendered'],
])('%j written as %j is refused', async (right, wrong, message) => {
  const error = await read(SHOP.replace(right, wrong)).catch((thrown) => thrown);
  expect(error.message).toMatch(/^standard input:\d+: /);
  expect(error.message).toContain(message);
});

test.each(['Deploy', 'DeploymentConfig'])('a %s among other workloads is named as not tried', async (kind) => {
  const { workloads, custom } = await read(SHOP.replace('kind: Deployment', `kind: ${kind}`));
  expect(workloads.length).toBeGreaterThan(0);
  expect(custom).toMatchObject([{ kind, name: 'web', makesPods: true }]);
});

test('no slip in a key or in the indentation of a block changes the workloads silently', async () => {
  const [lines, clean] = [SHOP.split('\n'), await gistOf(SHOP)];
  const indentOf = (line) => line.search(/\S|$/);
  const slips = lines.flatMap((line, at) => {
    const end = lines.findIndex((other, index) => index > at && indentOf(other) <= indentOf(line));
    const moved = (count, shift) =>
      lines.map((one, index) =>
        index >= at && index < at + count ? ' '.repeat(Math.max(indentOf(one) + shift, 0)) + one.trimStart() : one,
      );
    // The keys of labels are anyone's to choose.
    const typos = /(app|disk|fast):/.test(line) ? [] : [line.replace(/\w:/, ':'), line.replace(/(\w)(\w):/, '$2$1:')];
    return [
      ...typos.map((typo) => lines.with(at, typo)),
      ...[-4, -2, 2, 4].flatMap((shift) => [moved(1, shift), moved(end - at, shift)]),
    ];
  });
  const silent = [];
  for (const text of new Set(slips.map((slip) => slip.join('\n')))) {
    const result = await gistOf(text).catch((error) => (error instanceof InputError ? clean : error));
    const isTold = async () => (await read(text)).notes.length > 0;
    if (String(result) !== String(clean) && !(await isTold()))
      silent.push(text.split('\n').filter((line, at) => line !== lines[at]));
  }
  expect(slips.length).toBeGreaterThan(500);
  expect(silent).toEqual([]);
});

test('every field that the API has is known, where fields are checked', () => {
  const differences = [];
  const compare = (layout, type) => {
    const fields = api[type.replace(/^Array<(.*)>$/, '$1')].attributeTypeMap;
    for (const { baseName, type: inner } of fields) {
      if (!layout.fields.has(baseName)) differences.push(`${type}.${baseName}`);
      else if (layout.fields.get(baseName)) compare(layout.fields.get(baseName), inner);
    }
  };
  for (const [kind, layout] of Object.entries(LAYOUTS))
    compare(layout, `V${kind.startsWith('Horizontal') ? 2 : 1}${kind}`);
  expect(differences).toEqual([]);
});

test('a field that a later release may have added is named, and stops nothing', async () => {
  const { notes, workloads } = await read(asYaml([workloadOf('Deployment', 'web', { workloadRef: { name: 'a' } })]));
  expect([workloads.length, notes]).toEqual([1, [expect.stringContaining('spec.template.spec.workloadRef')]]);
});

test("custom resources and Helm's tests are named", async () => {
  const custom = (kind, spec) => ({ apiVersion: 'example.com/v1', kind, metadata: { name: 'a' }, spec });
  const hook = (name) => workloadOf('Job', name, { metadata: { annotations: { 'helm.sh/hook': name } } });
  const manifest = await read(
    asYaml([custom('Job', { replicas: 2 }), custom('Route', {}), hook('test'), hook('pre-install')]),
  );
  expect(manifest.custom.map(({ kind, makesPods }) => [kind, makesPods])).toEqual([
    ['Job', true],
    ['Route', false],
  ]);
  expect(manifest.workloads.map(({ name }) => name)).toEqual(['pre-install']);
  expect(manifest.notes).toEqual([expect.stringContaining('Job test is left out')]);
  await expect(read(asYaml([custom('Rollout', { replicas: 2 })]))).rejects.toThrow('knows the pods of Rollout a');
});

test('what is not a manifest yet is refused with the way to one', async () => {
  await expect(read('')).rejects.toThrow('did the command that makes it fail?');
  await expect(read('', ['no-such.yaml'])).rejects.toThrow('no-such.yaml: there is no such file or folder');
  await expect(read('', [folderOf({ 'Chart.yaml': '', 'templates/a.yaml': SHOP })])).rejects.toThrow('helm template');
  await expect(read('', [folderOf({ 'kustomization.yaml': '', 'a.yaml': SHOP })])).rejects.toThrow('kustomize build');
});

test.each([
  ['Deployment', { spec: { selector: undefined } }, 'no spec.selector'],
  ['Deployment', { restartPolicy: 'Never' }, 'must be Always'],
  ['CronJob', { restartPolicy: undefined }, 'must be Never or OnFailure'],
])('a %s that the API server would refuse is tried, with a note: %j', async (kind, fault, words) => {
  const notesOn = async (options) => (await read(JSON.stringify(workloadOf(kind, 'web', options)))).notes;
  expect(await notesOn(fault)).toEqual([expect.stringContaining(words)]);
  expect(await notesOn({})).toEqual([]);
});
