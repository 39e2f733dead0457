import { expect, test } from 'vitest';
import { pictureOf } from '../../../../src/explain/scale-up/cluster-autoscaler/picture.ts';
import { DEFAULT_POLICY } from '../../../../src/policy/schema.ts';
import { modelOf } from '../../../../src/scheduler/model-cache.ts';
import { autoscalerEvent, autoscalerPod, hardTaint, MINUTE, runningPod } from '../../../support/objects.ts';
import { NOW } from '../../../support/reports.ts';
import { viewOf } from '../../../support/views.ts';
import { answerIn, fixTexts, fullNodes, machineSet, refusal, replicas, statusOf, stuck } from './autoscaled.ts';

const ZONE = 'topology.kubernetes.io/zone';
const patchOf = ({ commands: [command] }) => JSON.parse(/-p '(.*)'$/.exec(command)[1]);
const daemon = (nodeName, cpu) =>
  runningPod(`agent-${nodeName}`, nodeName, {
    requests: { cpu },
    metadata: { ownerReferences: [{ kind: 'DaemonSet', name: 'agent', controller: true }] },
  });

test('the maximum is raised for all the waiting replicas, beside the daemons of each new node', async () => {
  const name = 'eks-web-12345678-1234-1234-1234-123456789abc';
  const nodes = fullNodes('a', 3, { labels: { 'eks.amazonaws.com/nodegroup': 'web' }, allocatable: { cpu: '9' } });
  const busy = [1, 2, 3].flatMap((n) => [
    daemon(`a-${n}`, '1'),
    runningPod(`more-${n}`, `a-${n}`, { requests: { cpu: '4' } }),
  ]);
  const answer = await answerIn([statusOf([{ name, nodes: 3, max: 3 }]), nodes, busy, replicas(28)]);
  expect(answer.scaleUp).toMatchObject({ state: 'AtLimit', group: 'eks-web', candidates: [] });
  expect(answer.fixes[0]).toMatchObject({
    text: expect.stringMatching(/eks-web to 10\. The 28 waiting pods need 7 more nodes/),
    commands: [],
  });
});

test('pods of many owners that wait alike are all counted', async () => {
  const jobs = [1, 2, 3, 4, 5].map((n) =>
    stuck({ name: `job-${n}`, metadata: { ownerReferences: [{ kind: 'Job', name: `job-${n}`, uid: `${n}` }] } }),
  );
  const answer = await answerIn([statusOf([{ name: 'a', nodes: 1, max: 1 }]), fullNodes('a', 1), jobs]);
  expect(fixTexts(answer)[0]).toContain('to 4.');
});

test('replicas that shun each other need a node each', async () => {
  const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const answer = await answerIn([
    machineSet('a', { replicas: 1, max: 1 }),
    fullNodes('a', 1),
    replicas(3, { affinity }),
  ]);
  expect(patchOf(answer.fixes[0]).map(({ op, value }) => [op, value])).toEqual([
    ['test', '1'],
    ['replace', '4'],
  ]);
});

test('replicas that spread over zones need the group of each zone raised', async () => {
  const spread = {
    maxSkew: 1,
    topologyKey: ZONE,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: 'web' } },
  };
  const zones = ['a', 'b', 'c'].map((zone) => [
    machineSet(zone, { replicas: 1, max: 1 }),
    fullNodes(zone, 1, { labels: { [ZONE]: zone } }),
  ]);
  const { fixes } = await answerIn([...zones, replicas(9, { topologySpreadConstraints: [spread] })]);
  expect(fixes[0].commands.map((command) => patchOf({ commands: [command] })[1].value)).toEqual(['3', '3', '3']);
});

test('of two full groups, the one where the workload runs is raised', async () => {
  const [{ metadata }] = replicas(1);
  const sibling = runningPod('web-old', 'small-1', { metadata: { ownerReferences: metadata.ownerReferences } });
  const status = statusOf([
    { name: 'large', nodes: 3, max: 3 },
    { name: 'small', nodes: 1, max: 1 },
  ]);
  const answer = await answerIn([status, fullNodes('large', 3), fullNodes('small', 1), sibling, replicas(1)]);
  expect(answer.scaleUp.group).toBe('small');
  expect(fixTexts(answer)[0]).toContain('small to 2');
});

test('a MachineAutoscaler is patched in place of the annotation that it would put back', async () => {
  const spec = { minReplicas: 1, maxReplicas: 1, scaleTargetRef: { kind: 'MachineSet', name: 'a' } };
  const manager = { kind: 'MachineAutoscaler', metadata: { name: 'range', namespace: 'machines' }, spec };
  const { fixes } = await answerIn([
    machineSet('a', { replicas: 1, min: 1, max: 1 }),
    manager,
    fullNodes('a', 1),
    stuck(),
  ]);
  expect(fixes[0].commands[0]).toMatch(
    /^kubectl patch machineautoscalers\.autoscaling\.openshift\.io range -n machines /,
  );
  expect(patchOf(fixes[0])).toEqual([
    { op: 'test', path: '/spec/maxReplicas', value: 1 },
    { op: 'replace', path: '/spec/maxReplicas', value: 2 },
  ]);
});

test("another pool's maximum is not this pod's business", async () => {
  const status = statusOf([
    { name: 'a', nodes: 1, max: 1 },
    { name: 'b', nodes: 1 },
  ]);
  const objects = [status, fullNodes('a', 1), fullNodes('b', 1), stuck({ nodeSelector: { pool: 'b' }, cpu: '9' })];
  const answer = await answerIn([...objects, refusal('1 max node group size reached, 1 Insufficient cpu')]);
  expect(answer.scaleUp).toMatchObject({ state: 'NoGroupFits', group: 'b' });
});

test('a node with a scale-down taint is said to count towards the maximum', async () => {
  const nodes = fullNodes('a', 2);
  nodes[2].spec.taints = [hardTaint(NOW - MINUTE)];
  const answer = await answerIn([
    statusOf([{ name: 'a', nodes: 2, max: 2 }]),
    nodes,
    stuck(),
    refusal('1 max node group size reached'),
  ]);
  expect(answer.scaleUp).toMatchObject({ state: 'AtLimit', text: expect.stringContaining('a-2 still counts') });
});

test.each([
  [{ maxNodesTotal: 2 }, '/spec/resourceLimits/maxNodesTotal', 4],
  [{ cores: { max: 11 } }, '/spec/resourceLimits/cores/max', 16],
  [{ memory: { max: 47 } }, '/spec/resourceLimits/memory/max', 64],
])('the limit %j of the whole cluster counts nodes outside the groups too', async (resourceLimits, path, value) => {
  const limits = { kind: 'ClusterAutoscaler', metadata: { name: 'default' }, spec: { resourceLimits } };
  const answer = await answerIn([
    limits,
    machineSet('a', { replicas: 1 }),
    fullNodes('a', 1),
    fullNodes('fixed', 1),
    replicas(3),
  ]);
  expect(answer.scaleUp).toMatchObject({ state: 'AtLimit', reason: 'ClusterLimit', candidates: [] });
  expect(patchOf(answer.fixes[0])[1]).toEqual({ op: 'replace', path, value });
});

test('a limit that one more node only reaches is no obstacle', async () => {
  const objects = [
    autoscalerPod(['--cores-total=0:8']),
    statusOf([{ name: 'a', nodes: 1 }]),
    fullNodes('a', 1),
    stuck(),
  ];
  expect((await answerIn(objects)).scaleUp.candidates).toEqual(['a']);
});

test("a raise that the cluster's limit would undo raises both", async () => {
  const objects = [
    autoscalerPod(['--max-nodes-total', '2']),
    statusOf([{ name: 'a', nodes: 1, max: 1 }]),
    fullNodes('a', 1),
  ];
  expect(fixTexts(await answerIn([...objects, replicas(4)]))[0]).toMatch(
    /of a to 3.* 3 nodes \(its flag --max-nodes-total\)/,
  );
});

test("where its flags cannot be seen, the autoscaler's own word shows the cluster's limit", async () => {
  const objects = [
    statusOf([{ name: 'a', nodes: 1 }]),
    fullNodes('a', 1),
    stuck(),
    refusal('1 max cluster cpu limit reached'),
  ];
  expect((await answerIn(objects)).scaleUp).toMatchObject({ reason: 'ClusterLimit', group: 'a', candidates: [] });
});

test('without a status, the refusal alone shows a maximum', async () => {
  const answer = await answerIn([fullNodes('a', 1), stuck(), refusal('1 max node group size reached')]);
  expect(answer.scaleUp).toMatchObject({ state: 'AtLimit', group: null });
});

test('a full group whose nodes cannot be told is suspected only if some such node would do', async () => {
  const status = statusOf([
    { name: 'asg-1', nodes: 1, max: 1 },
    { name: 'asg-2', nodes: 1, max: 1 },
  ]);
  const stateFor = async (cpu) =>
    (await answerIn([status, fullNodes('a', 2), stuck({ cpu }), refusal('2 max node group size reached')])).scaleUp
      .state;
  expect([await stateFor('2'), await stateFor('9')]).toEqual(['AtLimit', 'NoGroupFits']);
});

test('in a cluster with no nodes, a maximum of 0 is raised for all the replicas', async () => {
  const answer = await answerIn([
    statusOf([{ name: 'MachineSet/machines/a', max: 0 }]),
    machineSet('a', { max: 0 }),
    replicas(3),
  ]);
  expect(fixTexts(answer)[0]).toContain('to 3.');
});

test('an event on the status gives the limit on nodes, until it is old or a group has grown since', async () => {
  const status = statusOf([{ name: 'a', nodes: 2 }]);
  const event = (reason, age) =>
    autoscalerEvent(status, { reason, message: 'Max total nodes in cluster reached: 2', time: NOW - age * MINUTE });
  const answerTo = (...events) => answerIn([status, fullNodes('a', 2), replicas(4), events]);
  const answer = await answerTo(event('MaxNodesTotalReached', 2));
  expect(answer.scaleUp.reason).toBe('ClusterLimit');
  expect(fixTexts(answer)[0]).toContain('to 4 nodes (its flag --max-nodes-total)');
  expect((await answerTo(event('MaxNodesTotalReached', 30))).scaleUp.reason).toBe('Unanswered');
  expect((await answerTo(event('MaxNodesTotalReached', 2), event('ScaledUpGroup', 1))).scaleUp.reason).toBe(
    'Unanswered',
  );
});

test('a picture that was drawn ahead shows that limit once the event has come, though no node has changed', () => {
  const status = statusOf([{ name: 'a', nodes: 2 }]);
  const view = viewOf([status, ...fullNodes('a', 2)].flat());
  const ground = { view, model: modelOf(view), policy: DEFAULT_POLICY };
  const limitsAt = (now) => pictureOf({ ...ground, now }).settings.limits.map(({ max }) => max);
  expect(limitsAt(NOW)).toEqual([]);
  const message = 'Max total nodes in cluster reached: 2';
  view.add('Event', autoscalerEvent(status, { reason: 'MaxNodesTotalReached', message, time: NOW }));
  expect(limitsAt(NOW + MINUTE)).toEqual([2]);
});

test.each([
  ['max total nodes in cluster reached', 'its flag --max-nodes-total'],
  ['max cluster cpu, memory limit reached', 'its flags --cores-total and --memory-total'],
  ['exceeded quota: "team-a", resources: cpu', 'the quota team-a'],
])('the refusal "%s" shows what to raise', async (reason, setting) => {
  const answer = await answerIn([
    statusOf([{ name: 'a', nodes: 1 }]),
    fullNodes('a', 1),
    stuck(),
    refusal(`1 ${reason}`),
  ]);
  expect(fixTexts(answer)[0]).toContain(`(${setting}). The pod needs 1 more node.`);
});

test('a node that only its DaemonSets make too small calls for a larger one, or for smaller DaemonSets', async () => {
  const answer = await answerIn([
    statusOf([{ name: 'a', nodes: 1 }]),
    fullNodes('a', 1),
    daemon('a-1', '800m'),
    stuck({ cpu: '3500m' }),
  ]);
  expect(fixTexts(answer).slice(0, 2)).toEqual([
    expect.stringMatching(/larger machine type .* 4300m of cpu/),
    expect.stringMatching(/DaemonSets .* 300m of cpu less/),
  ]);
});
