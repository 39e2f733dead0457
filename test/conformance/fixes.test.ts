import { expect, test } from 'vitest';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { runFixes } from './fixes.ts';

suite('fixes for generated pods', CONTROL_PLANE, () => {
  test('the real scheduler binds the pod after each offered patch', async () => {
    const { failures, fixes, remedies } = await runFixes({ pods: 60, seed: 1 });
    expect(failures).toEqual([]);
    expect(fixes).toBeGreaterThanOrEqual(60);
    expect(Object.keys(remedies).length).toBeGreaterThanOrEqual(5);
  });
});
