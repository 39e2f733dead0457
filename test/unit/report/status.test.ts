import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { inlineMarkdown } from '../../../src/text/markdown.ts';
import { printable } from '../../../src/text/printable.ts';
import { explain } from '../../support/explain-command.ts';
import { autoscalerStatus, HOUR, iso, MINUTE, node, pod, runningPod, softTaint } from '../../support/objects.ts';
import { NOW, poolOf, stuckJob, taintedAgo, troubledCluster } from '../../support/troubled-cluster.ts';
import { workloadOf } from '../../support/workloads.ts';

const status = (objects, args = [], options = {}) =>
  explain(objects, ['--now', iso(NOW), ...args], { command: 'status', ...options });

async function reportOn(...objects) {
  const { out, status: exitStatus } = await status(objects.flat(), ['-o', 'json', '--exit-code']);
  return { ...JSON.parse(out), exitStatus };
}

const groupsAt = (time, ...groups) => autoscalerStatus('NoCandidates', time, { groups });

test('tells the worst first: what taints idle, root causes by their pods, and groups that fail', async () => {
  const report = await reportOn(troubledCluster());
  expect(report).toMatchObject({ kind: 'StatusReport', stuck: true, exitStatus: 1, nodes: 100 });
  expect(report.closedNodes).toMatchObject([
    { type: 'orphaned', nodes: ['batch-04', 'batch-18'], ageSeconds: 26 * 3600, idle: { cpu: '14', memory: '60Gi' } },
  ]);
  expect(report.rootCauses.map(({ pods, workloads }) => [pods, ...workloads.map(({ name }) => name)])).toEqual([
    [31, 'checkout', 'search', 'mailer'],
    [3, 'train'],
    [2, 'solver'],
    [1, 'backup'],
  ]);
  expect(report.groups.map(({ name, state, waitingPods }) => [name, state, waitingPods])).toEqual([
    ['gpu', 'Failing', 3],
    ['web', 'AtLimit', 31],
    ['batch', 'AtLimit', 2],
  ]);
});

test('one fix places the pods of all the workloads that share it', async () => {
  const cluster = [poolOf('web', 2, () => 8), groupsAt(NOW, { name: 'web', registered: 2, target: 2, max: 2 })];
  const jobs = [stuckJob('a', 4, { requests: { cpu: '4' } }), stuckJob('b', 3, { requests: { cpu: '8' } })];
  const [{ fix }, other] = (await reportOn(...cluster, ...jobs)).rootCauses;
  expect(other).toBeUndefined();
  expect(fix).toMatchObject({ forAll: true, places: 7, of: 7, text: expect.stringContaining('maximum of web to 7') });
});

test('an edit that each workload needs is not offered as one for all', async () => {
  const jobs = ['a', 'b'].map((name) => stuckJob(name, 1, { nodeSelector: { disk: 'sdd' } }));
  const { rootCauses } = await reportOn(
    poolOf('web', 1, () => 1),
    ...jobs,
  );
  expect(rootCauses).toMatchObject([{ pods: 2, fix: { forAll: false, aim: 'correct-slip' } }]);
});

test('counts idle devices, and nothing for a soft taint', async () => {
  const gpus = poolOf(
    'gpu',
    1,
    () => 1,
    () => ({ ...taintedAgo(5 * HOUR), allocatable: { 'nvidia.com/gpu': '8' } }),
  );
  const soft = poolOf(
    'web',
    1,
    () => 1,
    () => ({ taints: [softTaint(NOW - 9 * HOUR)] }),
  );
  const { closedNodes } = await reportOn(gpus, soft, groupsAt(NOW));
  expect(closedNodes.map(({ idle }) => idle)).toEqual([{ cpu: '7', memory: '30Gi', 'nvidia.com/gpu': '8' }, {}]);
});

test('a pod that has a node is stuck only once it has had time to start', async () => {
  const pulling = (name, since) => {
    const { status, ...rest } = runningPod(name, 'web-01', { since });
    const containerStatuses = [{ name: 'main', state: { waiting: { reason: 'ImagePullBackOff' } } }];
    return { ...rest, status: { ...status, phase: 'Pending', containerStatuses } };
  };
  const { rootCauses } = await reportOn(
    poolOf('web', 1, () => 1),
    pulling('old', NOW - HOUR),
    pulling('new', NOW - MINUTE),
  );
  expect(rootCauses).toMatchObject([{ stage: 'starting', cause: 'ImagePullBackOff', workloads: [{ name: 'old' }] }]);
});

test('says that nothing is stuck only of what it has seen', async () => {
  const whole = ['shop', 'kube-system'].map((namespace) => [
    workloadOf('Deployment', 'idle', { replicas: 0, metadata: { namespace } }),
    runningPod('agent', 'a', { namespace }),
  ]);
  expect(await reportOn(node('a'), ...whole)).toMatchObject({ summary: 'Nothing is stuck.', exitStatus: 0 });
  expect((await reportOn(node('a'))).summary).toBe('Nothing is stuck in what could be read.');
});

test('tells of an autoscaler and a controller that are down', async () => {
  const ours = pod('taintwarden-abc', {
    namespace: 'taintwarden',
    labels: { 'app.kubernetes.io/name': 'taintwarden' },
  });
  const report = await reportOn(
    poolOf('web', 1, () => 1),
    groupsAt(NOW - HOUR),
    ours,
  );
  expect(report.autoscaler).toMatchObject({ state: 'Down', summary: expect.stringContaining('1h ago') });
  expect(report.controller).toMatchObject({ state: 'Down', summary: expect.stringContaining('Pending') });
});

test('refuses to print the page on a terminal', async () => {
  expect(await status([node('a')], ['-o', 'html'], { isTTY: true })).toMatchObject({ status: 2, out: '' });
});

const heightOf = (text, columns) =>
  text
    .trimEnd()
    .split('\n')
    .reduce((sum, { length }) => sum + Math.max(1, Math.ceil(length / columns)), 0);

test('stays within 50 lines for 5,000 nodes and 5,000 Pending pods', { timeout: 120_000 }, async () => {
  const jobs = Array.from({ length: 100 }, (_, index) =>
    stuckJob(`job-${index}`, 50, { nodeSelector: { team: `team-${index}` } }),
  );
  const { out } = await status([...troubledCluster(50), ...jobs.flat()]);
  expect(out).toMatch(/5,037 pods are stuck, for\s+104 reasons/);
  expect(out).toContain('5,000 nodes');
  expect(heightOf(out, 100)).toBeLessThanOrEqual(50);
});

test.each([60, 80, 100])('stays within 50 lines of %i columns, with the longest names', async (columns) => {
  const long = (index) => `${index}`.padEnd(240, 'x');
  const failing = Array.from({ length: 30 }, (_, index) => ({
    name: long(index),
    registered: 0,
    target: 0,
    max: 1,
    error: 'no '.repeat(400),
  }));
  const objects = [
    ...Array.from({ length: 30 }, (_, index) =>
      poolOf(
        long(index),
        1,
        () => 1,
        () => taintedAgo((index + 1) * 20 * MINUTE),
      ),
    ),
    ...Array.from({ length: 30 }, (_, index) => stuckJob(long(index), 1, { nodeSelector: { a: `${index}` } })),
    groupsAt(NOW, ...failing),
  ];
  const { out } = await status(objects.flat(), [], { columns });
  expect(out).toMatch(/Taints and closed nodes.*Stuck workloads.*Node groups.*Policy/s);
  expect(heightOf(out, columns)).toBeLessThanOrEqual(50);
});

describe('Markdown', () => {
  const markdown = new MarkdownIt({ html: true, linkify: true });
  const HOSTILE = [
    '[a](http://b.example)',
    '![a](b)',
    '<img src=x>',
    '@here',
    '#12',
    ':fire:',
    'www.example.com',
    '`',
    '``a',
    '**',
    '_a_',
    '~~',
    '\\',
    '&amp;',
    '|',
    '1.',
    '-',
    '>',
    '#',
    '\n\n',
    '```',
    'a@b.example',
    '(',
    ')',
    '.',
  ];

  test('keeps any text as text', () =>
    fc.assert(
      fc.property(fc.array(fc.oneof(fc.constantFrom(...HOSTILE, ' ', ' '), fc.string()), { minLength: 1 }), (parts) => {
        const text = `${parts.join('')} end`;
        const tokens = markdown.parse(inlineMarkdown(text), {});
        expect(tokens.map(({ type }) => type)).toEqual(['paragraph_open', 'inline', 'paragraph_close']);
        const { children } = tokens[1];
        expect(
          children.filter(({ type, content }) => type !== 'code_inline' && (type !== 'text' || /[@#]/.test(content))),
        ).toEqual([]);
        expect(children.map(({ content }) => content).join('')).toBe(printable(text).trim().replace(/\s+/g, ' '));
      }),
      { seed: 1, numRuns: 2000 },
    ));

  test('has the findings of the screen, and no markup from the cluster', async () => {
    const group = { name: 'web', registered: 1, target: 1, max: 2, error: HOSTILE.join(' ') };
    const objects = [
      ...poolOf('web', 1, () => 8),
      groupsAt(NOW, group),
      ...stuckJob('a', 1, { requests: { cpu: '2' } }),
    ];
    const html = markdown.render((await status(objects, ['-o', 'markdown'])).out);
    expect(html).toContain('shop/a: 1 pod without a node');
    expect(html).toContain('&lt;img');
    expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(['p', 'strong', 'h3', 'ul', 'li', 'code']));
  });
});
