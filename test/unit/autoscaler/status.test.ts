import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAutoscalerStatus } from '../../../src/autoscaler/status.ts';

const PROBED = Date.parse('2023-11-24T04:28:19Z');

const text = (time) => `Cluster-autoscaler status at ${time}:
Cluster-wide:
  Health:      Healthy (ready=4 unready=0)
               LastProbeTime:      ${time}
  ScaleDown:   NoCandidates (candidates=0)
               LastProbeTime:      ${time}
               LastTransitionTime: 2023-11-23 01:00:00 +0000 UTC

NodeGroups:
  Name:        workers
  ScaleDown:   CandidatesPresent (candidates=1)
               LastProbeTime:      2020-01-01 00:00:00 +0000 UTC
`;

test.each([
  '2023-11-24 04:28:19.546750398 +0000 UTC',
  '2023-11-24 04:28:19.546750398 +0000 UTC m=+3347.18',
  '2023-11-24 05:28:19 +0100 CET',
])('reads the text format, for the whole cluster, with the time %s', (time) => {
  expect(parseAutoscalerStatus(text(time))).toEqual({
    hasCandidates: false,
    probedAt: PROBED,
    seenAt: PROBED,
    groups: [],
  });
});

test("Go's zero time means never", () => {
  expect(parseAutoscalerStatus(text('0001-01-01 00:00:00 +0000 UTC')).probedAt).toBeUndefined();
});

test('reads the YAML format, and sees a living autoscaler whose scale-down is off', () => {
  const yaml = (scaleDown) =>
    `clusterWide:\n  health:\n    lastProbeTime: "2023-11-24T04:28:19Z"\n  scaleDown:\n${scaleDown}\nnodeGroups:\n- scaleDown: {status: NoCandidates}\n`;
  expect(
    parseAutoscalerStatus(yaml('    status: CandidatesPresent\n    lastProbeTime: "2023-11-24T04:28:19Z"')),
  ).toEqual({ hasCandidates: true, probedAt: PROBED, seenAt: PROBED, groups: [] });
  expect(parseAutoscalerStatus(yaml('    lastProbeTime: null'))).toEqual({
    hasCandidates: undefined,
    probedAt: undefined,
    seenAt: PROBED,
    groups: [],
  });
});

test('anything else says nothing about candidates', () => {
  const saysNothing = (garbage) => parseAutoscalerStatus(garbage)?.hasCandidates === undefined;
  expect(saysNothing('Cluster-autoscaler status at 2023-11-24 04:28:19 +0000 UTC:\nInitializing')).toBe(true);
  fc.assert(fc.property(fc.string(), saysNothing), { seed: 1 });
});

test.each([
  ['an endless word', `Cluster-wide:\n ScaleDown: ${'a'.repeat(1_000_000)}`],
  [
    'an endless name',
    `clusterWide: {}\nnodeGroups: [{name: ${'a'.repeat(300_000)}, health: {nodeCounts: {registered: {}}}}]`,
  ],
  [
    'aliases that multiply',
    `${Array.from({ length: 40 }, (_, at) => `a${at}: &a${at} [${at ? `*a${at - 1}, *a${at - 1}` : 'x'}]`).join('\n')}\nclusterWide: {scaleDown: {status: *a39}}`,
  ],
])('a status with %s says nothing', (_, status) => {
  expect(parseAutoscalerStatus(status)).toEqual({ groups: [] });
});
