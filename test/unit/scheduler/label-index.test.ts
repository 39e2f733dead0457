import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesSelector } from '../../../src/api/selectors.ts';
import { LabelIndex } from '../../../src/scheduler/label-index.ts';
import { searchFor } from '../../../src/scheduler/node-info.ts';

const key = fc.constantFrom('app', 'tier');
const value = fc.constantFrom('', 'web', 'db', 'é');
const labels = fc.dictionary(key, value);
const requirement = fc.record({
  key,
  operator: fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist'),
  values: fc.array(value, { maxLength: 2 }),
});
const selector = fc.record({ matchLabels: labels, matchExpressions: fc.array(requirement, { maxLength: 2 }) });

it('finds just the pods that a look at each would', () => {
  const agrees = (pods, selector) => {
    expect(searchFor(selector)({ candidates: (search) => search(new LabelIndex(pods)) }) ?? []).toEqual(
      pods.filter((pod) => matchesSelector(selector, pod.labels)),
    );
  };
  fc.assert(fc.property(fc.array(fc.record({ labels })), selector, agrees), { seed: 1, numRuns: 1000 });
});
