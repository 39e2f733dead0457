import { expect, test } from 'vitest';
import { autoscalerPod } from '../../../support/objects.ts';
import { quota, workloadOf } from '../../../support/workloads.ts';
import { machine, nodePool } from '../karpenter/cluster.ts';
import { fullNodes, machineSet, statusOf } from '../scale-up/autoscaled.ts';
import { commandsIn, deployment, tryAll, tryOne } from './cluster.ts';

/** Three nodes of 4 cpu, each with 1 free. */
const group = (max) => [
  fullNodes('web', 3),
  machineSet('web', { replicas: 3, max }),
  statusOf([{ name: 'MachineSet/machines/web', nodes: 3, max }]),
];

test('counts the nodes that a group would add, and has nothing to mend while its maximum allows them', async () => {
  const answer = await tryOne(group(5), [deployment('web', 11, '1')]);
  expect(answer).toMatchObject({ placed: 3, newNodes: [{ group: 'web', count: 2 }], scaleUp: { state: 'Coming' } });
  expect(answer.summary).toContain('from 3 to 5 nodes, within its maximum of 5');
  expect(answer.fixes.filter(({ aim }) => aim !== 'change-intent')).toEqual([]);
});

test('gives the maximum that all the workloads need together', async () => {
  const answers = await tryAll(group(5), [deployment('web', 9, '1'), deployment('api', 6, '1')]);
  expect(answers.map(({ newNodes }) => newNodes)).toEqual([[{ group: 'web', count: 2 }], [{ group: 'web', count: 1 }]]);
  for (const answer of answers) {
    expect(answer.scaleUp.state).toBe('AtLimit');
    expect(answer.fixes[0].text).toContain('Raise the maximum of web to 6.');
    expect(commandsIn(answer)[0]).toContain('"value":"6"');
  }
});

test('counts a new DaemonSet on the new nodes too', async () => {
  const [web] = await tryAll(group(9), [
    deployment('web', 12, '1'),
    workloadOf('DaemonSet', 'agent', { requests: { cpu: '1' } }),
  ]);
  expect([web.placed, web.newNodes]).toEqual([0, [{ group: 'web', count: 4 }]]);
});

test("heeds the autoscaler's limit on the whole cluster", async () => {
  const answer = await tryOne([group(9), autoscalerPod(['--max-nodes-total=4'])], [deployment('web', 11, '1')]);
  expect([answer.scaleUp.state, answer.fixes[0].text]).toEqual([
    'AtLimit',
    expect.stringContaining('limit to 5 nodes'),
  ]);
});

test('adds none for pods that no group takes, or that a quota refuses', async () => {
  expect(await tryOne(group(9), [deployment('web', 2, '8')])).toMatchObject({
    newNodes: [],
    scaleUp: { state: 'NoGroupFits' },
  });
  const capped = await tryOne(
    [group(9), quota('q', { pods: '10' }, { used: { pods: '3' } })],
    [deployment('web', 40, '1')],
  );
  expect([capped.newNodes, capped.summary]).toEqual([
    [{ group: 'web', count: 1 }],
    expect.stringContaining('lets in only 7 of the 40'),
  ]);
});

test("estimates Karpenter's nodes, against its pool's limits", async () => {
  const pool = (cpu) => [
    nodePool('spot', { limits: { cpu }, status: { resources: { cpu: '4' } } }),
    machine('spot-1', 'spot'),
  ];
  const manifests = [deployment('web', 8, '1'), deployment('api', 4, '1')];
  expect(await tryOne(pool('16'), manifests)).toMatchObject({
    newNodes: [{ group: 'spot', count: 2 }],
    scaleUp: { state: 'Coming' },
  });
  for (const { scaleUp, fixes } of await tryAll(pool('12'), manifests))
    expect([scaleUp.state, fixes[0].text]).toEqual(['AtLimit', expect.stringContaining('NodePool spot to cpu: 16')]);
});
