import { expect, test } from 'vitest';
import { groupSamples, scaleUpSamples } from '../../../src/controller/supply-samples.ts';

const many = (make) => Array.from({ length: 600 }, (_, index) => make(`g${index}`, index));
const distinct = (samples, label) => new Set(samples.map(([labels]) => labels[label]));

test('past the cap, waiting pods lose their group and are still counted', () => {
  const samples = scaleUpSamples({ scaleUps: () => many((group) => ({ state: 'AtLimit', group, pods: 2 })) });
  expect(distinct(samples, 'group').size).toBe(501);
  expect(samples.reduce((sum, [, pods]) => sum + pods, 0)).toBe(1200);
});

test('past the cap, a group that pods wait for keeps its series, and a bound that is not known has none', () => {
  const samples = groupSamples({
    scaleUps: () => [{ group: 'g0' }],
    nodeGroups: () => many((name, current) => ({ name, size: { current, target: current, min: 0 } })),
  });
  expect(distinct(samples, 'group').size).toBe(500);
  expect(samples.filter(([{ group }]) => group === 'g0').map(([{ bound }]) => bound)).toEqual([
    'current',
    'target',
    'min',
  ]);
});
