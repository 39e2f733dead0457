import { expect, test } from 'vitest';
import { bundle } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { runChaos } from './run.ts';

suite('a short bad day', CONTROL_PLANE, () => {
  test('every check holds, over every kind of taint', { timeout: 600_000 }, async () => {
    const { failures, kinds, faults, seen } = await runChaos({ seed: 1, taints: 85, bundle: bundle() });
    expect(Object.entries(failures).filter(([, problems]) => problems.length > 0)).toEqual([]);
    expect(Object.values(kinds)).not.toContain(0);
    expect(Object.values(faults).filter((count) => count > 0).length).toBeGreaterThanOrEqual(3);
    for (const name of ['live attempts on a new taint', 'live attempts on an old taint', 'hard taints removed'])
      expect(seen[name], name).toBeGreaterThan(0);
  });
});
