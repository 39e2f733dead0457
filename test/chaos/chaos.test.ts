import { expect, test } from 'vitest';
import { bundle } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { bundleWithout } from './mutants.ts';
import { runChaos } from './run.ts';
import { SETUPS } from './setups.ts';

const SHORT_DAY = { seed: 1, taints: 100 };
const PATIENT = { timeout: 600_000 };
const MUST_HAPPEN = [
  'live attempts on a new taint',
  'live attempts on an old taint',
  'drains that waited for a pod',
  'evictions retried for long',
  'machines held by a long hook',
  'attempts kept off by a fence',
  'hard taints removed',
];

suite('a short bad day', CONTROL_PLANE, () => {
  test.each(Object.keys(SETUPS))('every check holds beside a %s autoscaler', PATIENT, async (setup) => {
    const { failures, kinds, faults, seen } = await runChaos({ ...SHORT_DAY, setup, bundle: bundle() });
    expect(Object.entries(failures).filter(([, problems]) => problems.length > 0)).toEqual([]);
    expect(Object.values(kinds)).not.toContain(0);
    expect(Object.values(faults).filter((count) => count > 0).length).toBeGreaterThanOrEqual(3);
    for (const name of MUST_HAPPEN) expect(seen[name], name).toBeGreaterThan(0);
  });

  test.each(['fence', 'activity'])('the same day removes a live taint without the %s guard', PATIENT, async (guard) => {
    const mutant = await bundleWithout([guard]);
    const { failures } = await runChaos({ ...SHORT_DAY, setup: 'self-hosted', bundle: mutant, patience: 0 });
    expect(failures['no live taint is removed']).not.toEqual([]);
  });
});
