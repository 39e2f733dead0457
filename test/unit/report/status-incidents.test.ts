import { describe, expect, test } from 'vitest';
import { labelOf, pageGroupsOf } from '../../../src/report/render/status/page-nodes.ts';
import { statusReport } from '../../../src/report/status/status.ts';
import { modelOf } from '../../../src/scheduler/model-cache.ts';
import { explain } from '../../support/explain-command.ts';
import { autoscalerEvent, autoscalerStatus, HOUR, iso, MINUTE, runningPod, softTaint } from '../../support/objects.ts';
import { contextOf } from '../../support/reports.ts';
import { NOW, poolOf, stuckJob, taintedAgo, troubledCluster } from '../../support/troubled-cluster.ts';

const run = (objects, args = []) => explain(objects.flat(), ['--now', iso(NOW), ...args], { command: 'status' });
const screenOn = async (...objects) => (await run(objects)).out.replace(/\s+/g, ' ');
const reportOn = async (...objects) => JSON.parse((await run(objects, ['-o', 'json'])).out);

const web = (count, optionsFor?, used = () => 1) => poolOf('web', count, used, optionsFor);
const groupOf = (count, options = {}) =>
  autoscalerStatus('CandidatesPresent', NOW, {
    groups: [{ name: 'web', registered: count, target: count, max: count, ...options }],
  });

function waiting(name, nodeName, state, { phase = 'Pending', lastState } = {}) {
  const { status, ...rest } = runningPod(name, nodeName, { since: NOW - HOUR });
  const containerStatuses = [{ name: 'main', state: { waiting: state }, lastState }];
  return { ...rest, status: { ...status, phase, containerStatuses } };
}

const downFor = (age, ...taints) => ({
  ready: false,
  taints: [{ key: 'node.kubernetes.io/not-ready', effect: 'NoExecute', timeAdded: iso(NOW - age) }, ...taints],
});

describe('nodes that are not Ready', () => {
  test('lead the status, with the zone that they share', async () => {
    const report = await reportOn(web(6, (index) => (index % 3 === 2 ? downFor(18 * MINUTE) : {})));
    expect(report).toMatchObject({ summary: '2 of 6 nodes are not Ready.', stuck: true });
    expect(report.closedNodes).toMatchObject([
      {
        type: 'not-ready',
        nodes: ['web-03', 'web-06'],
        ageSeconds: 18 * 60,
        summary: expect.stringContaining('zone-2'),
      },
    ]);
  });

  test('blame no zone if they are in several, or are few of its nodes', async () => {
    expect(await screenOn(web(3, () => downFor(HOUR)))).not.toContain('zone');
    expect(await screenOn(web(15, (index) => ([0, 3].includes(index) ? downFor(HOUR) : {})))).not.toContain('zone');
  });

  test('are only counted while they may be rebooting, starting or going', async () => {
    const nodes = web(
      3,
      (index) => [downFor(MINUTE), downFor(6 * MINUTE), downFor(6 * MINUTE, ...taintedAgo(8 * MINUTE).taints)][index],
    );
    nodes[2].metadata.creationTimestamp = iso(NOW - 6 * MINUTE);
    expect((await reportOn(nodes)).closedNodes.filter(({ type }) => type === 'not-ready')).toEqual([]);
    expect(await screenOn(nodes)).toContain('3 nodes are not Ready');
  });

  test('are one reason for all the pods that they hold', async () => {
    const pods = ['web-01', 'web-02'].map((name) => waiting(`at-${name}`, name, { reason: 'ContainerCreating' }));
    const { rootCauses } = await reportOn(
      web(2, () => downFor(HOUR)),
      pods,
    );
    expect(rootCauses).toMatchObject([{ cause: 'NodeNotReady', pods: 2, nodes: ['web-01', 'web-02'] }]);
  });
});

describe('several orphans', () => {
  const cluster = (optionsFor = () => ({})) => [
    ...web(3, (index) => ({ ...taintedAgo(5 * HOUR), ...optionsFor(index) })),
    groupOf(3),
  ];
  const job = (count) => stuckJob('a', count, { requests: { cpu: '7' } });

  test('are removed by one fix', async () => {
    const [{ fix, alternative }] = (await reportOn(cluster(), job(3))).rootCauses;
    expect(fix).toMatchObject({ places: 3, of: 3, text: expect.stringContaining('web-01, web-02 and web-03') });
    expect(fix.commands.join().match(/(?<=patch node )\S+/g)).toEqual(['web-01', 'web-02', 'web-03']);
    expect(alternative).toBeNull();
  });

  test.each([
    ['live', taintedAgo(2 * MINUTE)],
    ['on hold', { annotations: { 'taintwarden.io/hold': 'true' } }],
  ])('leave out a taint that is %s', async (_, options) => {
    const [{ fix }] = (
      await reportOn(
        cluster((index) => (index === 1 ? options : {})),
        job(3),
      )
    ).rootCauses;
    expect(fix.places).toBe(2);
    expect(JSON.stringify(fix)).not.toContain('web-02');
  });

  test('are given no count of pods but that of their root cause', async () => {
    const screen = await screenOn(cluster(), job(3));
    expect(screen).toMatch(/keeps pods Pending.* 3 pods without a node/);
  });

  test('are no fix for all if they are too few, and the fix that is follows', async () => {
    const jobs = [job(3), stuckJob('b', 2, { requests: { cpu: '7' } })];
    expect(await screenOn(cluster(), ...jobs)).toMatch(
      / Fix: Remove .* 3 of the 5 .* Or: Raise the maximum of web to 8/,
    );
  });

  test('are counted without the soft taints, which close nothing', async () => {
    const nodes = web(
      3,
      (index) => (index ? { taints: [softTaint(NOW - 30 * HOUR)] } : taintedAgo(5 * HOUR)),
      () => 0.5,
    );
    const { summary, closedNodes } = await reportOn(nodes, autoscalerStatus('NoCandidates', NOW));
    expect(closedNodes).toHaveLength(2);
    expect(summary).toBe('1 node has an orphaned taint, with 7 cpu and 31Gi of memory idle.');
  });
});

test('a live taint in the way always comes with its warning, and a group at its maximum with a fix', async () => {
  const name = 'a-pool-with-the-long-name-that-clouds-give';
  const nodes = poolOf(
    name,
    1,
    () => 1,
    () => taintedAgo(4 * MINUTE),
  );
  const marked = autoscalerEvent(nodes[0], { time: NOW - 4 * MINUTE });
  const screen = await screenOn(nodes, marked, groupOf(1, { name }), stuckJob('a', 1, { requests: { cpu: '4' } }));
  expect(screen).toMatch(/so leave the taint on\. Fix: Let the scale-down of \S+ end/);
});

test('a pod whose node is on its way is not listed as stuck', async () => {
  const job = stuckJob('a', 1, { requests: { cpu: '4' } });
  const asked = autoscalerEvent(job[1], {
    reason: 'TriggeredScaleUp',
    message: 'pod triggered scale-up: [{web 1->2 (max: 3)}]',
    time: NOW - MINUTE,
  });
  const screen = await screenOn(
    web(1, undefined, () => 8),
    groupOf(1, { target: 2, arriving: 1, max: 3 }),
    job,
    asked,
  );
  expect(screen).toMatch(/New nodes on their way shop\/a: .*, for 40m A new node is on its way/);
  expect(screen).not.toContain('Stuck workloads');
});

describe('pods that have a node', () => {
  test('a registry that refuses is one reason, between tries too, and its answer is shown', async () => {
    const message = `Failed to pull image: ${'failed to resolve reference: '.repeat(8)}403 Forbidden`;
    const pods = ['ErrImagePull', 'ImagePullBackOff'].map((reason) => waiting(reason, 'web-01', { reason, message }));
    expect((await reportOn(web(1), pods)).rootCauses).toMatchObject([{ pods: 2, ageSeconds: 3600, nodes: [] }]);
    expect(await screenOn(web(1), pods)).toContain('403 Forbidden');
  });

  test.each([
    ['OOMKilled', 'Give container main more memory'],
    ['Error', 'Read the log of its last run'],
  ])('a crash loop that ends in %s is told to: %s', async (reason, fix) => {
    const lastState = { terminated: { reason } };
    const looping = waiting('a', 'web-01', { reason: 'CrashLoopBackOff' }, { phase: 'Running', lastState });
    expect(await screenOn(web(1), looping)).toContain(`Fix: ${fix}`);
  });
});

test('stuck workloads get the screen before groups and notes do', async () => {
  const screen = await screenOn(troubledCluster());
  expect(screen).toMatch(/shop\/checkout.*research\/train.*research\/solver.*shop\/backup.*Node groups/);
});

test('workloads that the screen has no room for are named', async () => {
  const jobs = Array.from({ length: 12 }, (_, index) =>
    stuckJob(`job-${index}`, 1, { nodeSelector: { a: `${index}` } }),
  );
  expect(await screenOn(web(1), ...jobs)).toMatch(/\+ \d more pods, for \d reasons, in shop\/job-\d+, /);
});

test.each([
  ['aks-user-33334444-vmss00000a', '…-vmss00000a'],
  ['ip-10-0-1-20.eu-west-1.compute.internal', 'ip-10-0-1-20'],
  ['10.0.1.20', '10.0.1.20'],
])('the map tells %s from its neighbours as %s', (name, label) => {
  expect(labelOf({ name })).toBe(label);
});

test('the map tells a soft orphan, which closes nothing, from a hard one', () => {
  const nodes = web(2, (index) => (index === 0 ? taintedAgo(5 * HOUR) : { taints: [softTaint(NOW - 9 * HOUR)] }));
  const context = contextOf([...nodes, autoscalerStatus('NoCandidates', NOW)], { now: NOW });
  const model = modelOf(context.view);
  const report = statusReport(context, model, { rootCauses: [], lease: undefined, isWhole: true });
  const states = pageGroupsOf(report, context, model).flatMap(({ nodes }) => nodes.map(({ state }) => state));
  expect(states).toEqual(['orphaned', 'soft-orphaned']);
});

test('a dump with no pods is told so, and is pointed to a snapshot alone', async () => {
  const screen = await screenOn(web(1).filter(({ kind }) => kind === 'Node'));
  expect(screen).toMatch(/no pods, so every node looks empty.*taintwarden snapshot > cluster\.json`\./);
  expect(screen).not.toContain('kubectl get');
});
