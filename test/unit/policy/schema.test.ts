import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parsePolicy } from '../../../src/policy/parse.ts';
import { DEFAULT_POLICY, policyAsText, policyJsonSchema } from '../../../src/policy/schema.ts';
import { HARD, HOUR, MINUTE, SOFT } from '../../support/objects.ts';

const shipped = (name) => readFileSync(new URL(`../../../config/${name}`, import.meta.url), 'utf8');
const rule = (fields) => `kind: Policy\ntaints:\n  - key: ${HARD}\n    ${fields}\n`;

test('the shipped policy is the default one, and the shipped schema is up to date', () => {
  expect(parsePolicy(shipped('policy.yaml'), 'p')).toEqual({ ok: true, policy: DEFAULT_POLICY, warnings: [] });
  expect(JSON.parse(shipped('policy.schema.json'))).toEqual(policyJsonSchema());
});

test("a given list replaces the default one, and only the autoscaler's keys default to removal", () => {
  const { policy } = parsePolicy(
    JSON.stringify({
      taints: [
        { key: SOFT, unprovenAfter: '1d1h30m' },
        { key: 'example.com/x', unprovenAfter: 'never' },
      ],
    }),
    'p',
  );
  expect(policy.taints).toMatchObject([
    { actions: ['remove', 'annotate', 'alert'], provenAfter: 30 * MINUTE, unprovenAfter: 25.5 * HOUR },
    { actions: ['alert'], confirmFor: 3 * MINUTE, unprovenAfter: Number.POSITIVE_INFINITY, uncordon: 'owned' },
  ]);
});

test.each([
  [rule('provenAfter: 30'), 'p:4: taints[0].provenAfter: found 30; expected a duration with a unit'],
  [rule('provenAfter: 0s'), 'p:4: taints[0].provenAfter: found "0s"; expected a duration above zero'],
  [rule('uncordon: all'), 'p:4: taints[0].uncordon: found "all"; expected owned or any'],
  [rule('confirmfor: 3m'), 'p:4: taints[0].confirmfor: unknown field; the fields here are key, actions, nodeSelector,'],
  [
    rule('nodeSelector: {pool: a}'),
    'p:4: taints[0].nodeSelector.pool: unknown field; the fields here are matchLabels and',
  ],
  [rule('nodeSelector: {matchExpressions: [{key: a, operator: In}]}'), 'values: missing; expected at least one value'],
  [
    'taints:\n  - key: karpenter.sh/disrupted\n    actions:\n      - alert\n      - remove\n',
    'p:5: taints[0].actions[1]: found "remove"',
  ],
  ['taints:\n  - actions: [alert]\n', 'p:2: taints[0].key: missing'],
  ['limits:\n  brake: {percent: 150}\n', 'p:2: limits.brake.percent: found 150; expected a number from 0 to 100'],
  ['dryRun: true\ndryRun: false\n', 'p:2: not valid YAML'],
  ['# only a comment\n', 'p: the policy is empty'],
])('refuses %j', (text, problem) => {
  expect(parsePolicy(text, 'p')).toEqual({ ok: false, problems: [expect.stringContaining(problem)] });
});

test.each([
  [rule('provenAfter: 14m'), 'p:4: taints[0].provenAfter: 14m is below 15m'],
  ['taints:\n  - key: ToBeDeletedByClusterAutoscalar\n', `did you mean ${HARD}?`],
  [rule('unprovenAfter: 45m'), 'lifecycle hook'],
  [`${rule('actions: [alert]')}  - key: ${HARD}\n`, 'p:5: taints[1].key: this rule never applies'],
])('accepts %j with a warning', (text, warning) => {
  expect(parsePolicy(text, 'p')).toMatchObject({ ok: true, warnings: [expect.stringContaining(warning)] });
});

test('a policy that is written out, as in a snapshot, reads back the same', () => {
  const text =
    'taints: [{key: ToBeDeletedByClusterAutoscaler, unprovenAfter: never, confirmFor: "0"}]\nlimits: {window: 1d}';
  const { policy } = parsePolicy(text, 'p');
  expect(parsePolicy(policyAsText(policy), 'p').policy).toEqual(policy);
});
