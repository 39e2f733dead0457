import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAutoscalerStatus } from '../../../src/autoscaler/status.ts';

const PROBED = Date.parse('2023-11-24T04:28:19Z');
const NO_GROUPS = { countedGroups: [], allGroups: [], isHalted: false };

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
    ...NO_GROUPS,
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
  ).toEqual({ hasCandidates: true, probedAt: PROBED, seenAt: PROBED, ...NO_GROUPS });
  expect(parseAutoscalerStatus(yaml('    lastProbeTime: null'))).toEqual({
    hasCandidates: undefined,
    probedAt: undefined,
    seenAt: PROBED,
    ...NO_GROUPS,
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
  expect(parseAutoscalerStatus(status)).toEqual(NO_GROUPS);
});

test('the text format gives the sizes and the state of each group', () => {
  const group = (name, health, scaleUp) => `
  Name:        ${name}
  Health:      ${health} (ready=1 unready=0 (resourceUnready=0) registered=1 longUnregistered=2 cloudProviderTarget=3 (minSize=1, maxSize=9))
               LastProbeTime:      2023-11-24 05:00:00 +0000 UTC
               LastTransitionTime: 2023-11-23 01:00:00 +0000 UTC
  ScaleUp:     ${scaleUp} (ready=1 cloudProviderTarget=3)
               LastProbeTime:      2023-11-24 05:00:00 +0000 UTC
               LastTransitionTime: 2023-11-24 04:28:19 +0000 UTC m=+2.3
`;
  const status = `Cluster-wide:\nNodeGroups:${group('a', 'Healthy', 'Backoff')}${group('b', 'Unhealthy', 'NoActivity')}`;
  expect(parseAutoscalerStatus(status).countedGroups).toMatchObject([
    { name: 'a', target: 3, registered: 1, min: 1, max: 9, overdue: 2, scaleUp: 'Backoff', scaleUpSince: PROBED },
    { name: 'b', scaleUp: 'Unhealthy' },
  ]);
});

test('a group without counts is known, and says nothing of deletions; an odd size hides no group', () => {
  const counted = '{name: b, health: {maxSize: many, nodeCounts: {registered: {total: 2}}}, scaleUp: {backoffInfo: 7}}';
  const status = parseAutoscalerStatus(`clusterWide: {}\nnodeGroups: [{name: a, health: {maxSize: 3}}, ${counted}]`);
  expect(status.allGroups).toMatchObject([{ name: 'a', max: 3 }, { name: 'b' }]);
  expect(status.countedGroups).toMatchObject([{ name: 'b', registered: 2 }]);
});

test('takes the groups over from the last status only if nothing but their probe times has changed', () => {
  const yaml = (second, target, message = 'no capacity') => `clusterWide:
  health: {lastProbeTime: "2023-11-24T04:28:${second}Z"}
nodeGroups:
- name: workers
  health:
    cloudProviderTarget: ${target}
    lastProbeTime: "2023-11-24T04:28:${second}Z"
  scaleUp:
    backoffInfo:
      errorMessage: |-
        ${message}

        clusterWide: see above
time: "2023-11-24T04:28:${second}Z"
`;
  const [first, again, shrunk, reworded] = [yaml(19, 3), yaml(29, 3), yaml(29, 2), yaml(29, 2, 'no quota')].map(
    parseAutoscalerStatus,
  );
  expect([first.seenAt, again.seenAt]).toEqual([PROBED, PROBED + 10_000]);
  expect(again.allGroups).toBe(first.allGroups);
  expect([first, shrunk].map(({ allGroups }) => allGroups[0].target)).toEqual([3, 2]);
  expect(reworded.allGroups[0].error.message).toMatch(/^no quota\s+clusterWide: see above$/);
  expect(parseAutoscalerStatus(yaml(29, 2).replaceAll(/^/gm, '  ')).allGroups).toEqual(shrunk.allGroups);
});
