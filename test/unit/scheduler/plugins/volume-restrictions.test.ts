import { expect, it } from 'vitest';
import { node, pod, runningPod } from '../../../support/objects.ts';
import { boundClaim, judge, mounting, volume } from '../fitting.ts';

const inline = (source) => ({ volumes: [{ name: 'disk', ...source }] });

it.each([
  [{ gcePersistentDisk: { pdName: 'd' } }, ['b']],
  [{ gcePersistentDisk: { pdName: 'd', readOnly: true } }, ['a', 'b']],
  [{ awsElasticBlockStore: { volumeID: 'vol-1', readOnly: true } }, ['b']],
  [{ iscsi: { iqn: 'iqn.d' } }, ['b']],
  [{ rbd: { monitors: ['m'], image: 'd' } }, ['b']],
  [{ rbd: { image: 'd' } }, ['a', 'b']],
])('with %j mounted on a, a second pod fits %j', (source, fits) => {
  expect(judge(inline(source), [node('a'), node('b'), runningPod('holder', 'a', inline(source))]).fits).toEqual(fits);
});

it('a ReadWriteOncePod claim in use blocks every node, and one of that name elsewhere none', () => {
  const cluster = [node('a'), node('b'), volume('data'), boundClaim('data', { accessModes: ['ReadWriteOncePod'] })];
  const holder = (namespace) => runningPod('holder', 'a', { namespace, ...mounting('data') });
  expect(judge(mounting('data'), [...cluster, holder('default')]).on.b).toMatchObject([
    { code: 'VolumeConflict', claim: 'data', holder: { name: 'holder' } },
  ]);
  expect(judge(mounting('data'), [...cluster, holder('other')]).fits).toEqual(['a', 'b']);
});

it("a nominated pod's ReadWriteOncePod claim counts only for a pod that also has an inline disk", () => {
  const nominated = pod('nominated', { ...mounting('data'), status: { nominatedNodeName: 'a' } });
  const cluster = [
    node('a'),
    node('b'),
    volume('data'),
    boundClaim('data', { accessModes: ['ReadWriteOncePod'] }),
    nominated,
  ];
  const volumes = [...mounting('data').volumes, ...inline({ iscsi: { iqn: 'iqn.d' } }).volumes];
  expect(judge(mounting('data'), cluster).fits).toEqual(['a', 'b']);
  expect(judge({ volumes }, cluster).fits).toEqual(['b']);
});
