// Holds the direction of imports that docs/architecture.md describes. The linter forbids cycles between files.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/programs.ts';

const RECORDS = ['text', 'api', 'resources', 'cluster'];
const DECISIONS = [...RECORDS, 'policy', 'scheduler', 'autoscaler', 'groups', 'taints', 'messages', 'explain'];
const MAY_IMPORT = {
  text: [],
  api: ['text'],
  resources: ['text', 'api'],
  cluster: RECORDS,
  policy: RECORDS,
  scheduler: RECORDS,
  autoscaler: [...RECORDS, 'policy'],
  groups: [...RECORDS, 'policy', 'scheduler', 'autoscaler'],
  taints: [...RECORDS, 'policy', 'autoscaler'],
  messages: [...RECORDS, 'scheduler'],
  explain: DECISIONS,
  report: DECISIONS,
  page: ['report'],
  kube: ['text', 'api'],
  telemetry: ['text', 'kube'],
  live: [...DECISIONS, 'kube'],
  dump: [...DECISIONS, 'kube', 'live'],
  manifests: [...DECISIONS, 'dump'],
  controller: [...DECISIONS, 'report', 'kube', 'telemetry', 'live', 'version.ts'],
  cli: [...DECISIONS, 'report', 'kube', 'telemetry', 'live', 'dump', 'manifests', 'controller', 'version.ts'],
  'main.ts': ['cli', 'kube'],
  'version.ts': [],
};

const source = join(projectRoot, 'src');
const layerOf = (file) => file.split(sep)[0];
const files = readdirSync(source, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => ({ file, text: readFileSync(join(source, file), 'utf8') }));

test('imports point downward', () => {
  const imports = files.flatMap(({ file, text }) =>
    [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, path]) => [
      file,
      relative(source, join(source, dirname(file), path)),
    ]),
  );
  expect(imports.length).toBeGreaterThan(files.length);
  expect(
    imports.filter(([from, to]) => layerOf(from) !== layerOf(to) && !MAY_IMPORT[layerOf(from)].includes(layerOf(to))),
  ).toEqual([]);
});

test('decisions read no clock, file or network', () => {
  const pure = files.filter(
    ({ file }) => [...DECISIONS, 'report'].includes(layerOf(file)) && !['text', 'policy'].includes(layerOf(file)),
  );
  const impure = /Date\.now\(|new Date\(\)|Math\.random\(|\bprocess\.\w|from 'node:(?!crypto|util|zlib)/;
  expect(pure.filter(({ text }) => impure.test(text)).map(({ file }) => file)).toEqual([]);
});
