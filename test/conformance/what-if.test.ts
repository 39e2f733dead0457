import { expect, it } from 'vitest';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { runWhatIfs } from './what-if.ts';

suite('what-if, beside real controllers and a real kube-scheduler', CONTROL_PLANE, () => {
  it('places as many replicas as are bound, which wrong rules do not', async () => {
    const { disagreements, shares, mutants } = await runWhatIfs({ workloads: 20, seed: 8001 });
    expect(disagreements).toEqual([]);
    expect(Object.keys(shares).sort()).toEqual(['all', 'none', 'some']);
    expect(Object.values(mutants).filter((count) => count > 0).length).toBeGreaterThanOrEqual(3);
  });
});
