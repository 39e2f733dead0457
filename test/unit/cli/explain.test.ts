import { PassThrough, Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { workload } from '../../support/diagnoses.ts';
import { explain, run } from '../../support/explain-command.ts';
import { node, pod, runningPod } from '../../support/objects.ts';

const big = (name, options = {}) => pod(name, { requests: { cpu: '2', memory: '6Gi' }, ...options });
const full = (name, options?) => [node(name, options), runningPod(`on-${name}`, name, { requests: { cpu: '3' } })];

test('5,000 nodes take one screen, and --all-nodes lists each', async () => {
  const nodes = Array.from({ length: 5000 }, (_, index) =>
    full(`ip-10-0-${index}.eu-west-1.compute.internal`, {
      unschedulable: index % 97 === 0,
      allocatable: { memory: index % 3 === 0 ? '4Gi' : '16Gi', pods: index % 7 === 0 ? '1' : '110' },
      taints: index % 11 === 0 ? [{ key: `team-${index % 13}`, effect: 'NoSchedule' }] : undefined,
    }),
  ).flat();
  const { out } = await explain([...nodes, big('web')], ['--now', '2026-03-01T12:00:00Z']);
  expect(out.split('\n').length).toBeLessThan(36);
  expect(out).toContain('--all-nodes');
  const all = await explain([...nodes, big('web')], ['--all-nodes']);
  expect(new Set(all.out.match(/ip-10-0-\d+/g)).size).toBe(5000);
});

test("a workload's pods are told once for each reason, and JSON has every pod", async () => {
  const agent = { apiVersion: 'apps/v1', ...workload('DaemonSet', 'agent', big('template')) };
  const pinned = (name) => {
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    return big(`agent-${name}`, { metadata: agent.owns, affinity });
  };
  const items = [...full('a'), ...full('b'), node('c', { unschedulable: true }), agent, ...['a', 'b', 'c'].map(pinned)];
  const { out } = await explain(items);
  expect(out.match(/^default\/.*/gm)).toEqual([
    'default/agent-a and agent-b: InsufficientResource',
    'default/agent-c: NodeUnschedulable',
  ]);
  expect(out).toContain('the details are those of agent-a');
  expect(out).toContain('3 pods without a node: 2 InsufficientResource, 1 NodeUnschedulable.');
  const { pods } = JSON.parse((await explain(items, ['-o', 'json'])).out);
  expect(pods.map(({ name }) => name)).toEqual(['agent-a', 'agent-b', 'agent-c']);
});

test('pods that share a diagnosis each get a change with their own name', async () => {
  const report = JSON.parse((await explain([...full('a'), big('one'), big('two')], ['-o', 'json'])).out);
  expect(report).toMatchObject({ apiVersion: 'taintwarden.io/v1alpha1', kind: 'PendingReport' });
  expect(report.pods[1]).toMatchObject({
    namespace: 'default',
    name: 'two',
    blockers: [],
    fits: [],
    nodes: [{ name: 'a', blockers: [{ code: 'InsufficientResource', detail: 'cpu', text: expect.any(String) }] }],
  });
  expect(report.pods.map(({ fixes }) => fixes.flatMap(({ changes }) => changes.map(({ name }) => name)))).toEqual([
    ['one'],
    ['two'],
  ]);
});

test('--no-nodes leaves out nodes and fits, and nothing else', async () => {
  const items = [...full('a'), big('web'), pod('small')];
  const args = ['-o', 'json', '--now', '2026-03-01T12:00:00Z'];
  const whole = JSON.parse((await explain(items, args)).out);
  expect(whole.pods.map(({ nodes, fits }) => [nodes.length, fits])).toEqual([
    [1, ['a']],
    [1, []],
  ]);
  expect(JSON.parse((await explain(items, [...args, '--no-nodes'])).out)).toEqual({
    ...whole,
    pods: whole.pods.map(({ nodes, fits, ...rest }) => rest),
  });
});

test('JSON is not written ahead of a stalled reader', async () => {
  const items = [...full('a'), ...Array.from({ length: 20 }, (_, index) => big(`web-${index}`))];
  const [chunks, queued] = [[], []];
  const stdout = new Writable({
    highWaterMark: 1,
    async write(chunk, _, done) {
      // A writer that did not wait would queue all the rest before the event loop turned.
      await setImmediate();
      chunks.push(chunk);
      queued.push(this.writableLength - chunk.length);
      done();
    },
  });
  await run(items, ['-o', 'json'], stdout, new PassThrough());
  expect(JSON.parse(Buffer.concat(chunks)).pods).toHaveLength(20);
  expect(chunks.length).toBeGreaterThan(20);
  expect(Math.max(...queued)).toBe(0);
});

test('--exit-code gives 1 only when a pod is stuck', async () => {
  expect((await explain([...full('a'), big('web')], ['--exit-code'])).status).toBe(1);
  expect((await explain([...full('a'), big('web')])).status).toBe(0);
  expect((await explain([node('a'), big('web')], ['--exit-code'])).status).toBe(0);
  expect(JSON.parse((await explain(full('a'), ['-o', 'json'])).out).pods).toEqual([]);
});

test('a pod in another namespace is pointed out', async () => {
  const items = [node('a'), big('web', { namespace: 'shop' })];
  expect(await explain(items, ['web', '-n', 'default'])).toMatchObject({
    status: 2,
    error: expect.stringMatching(/^error: .*"web".* default.* shop\/web/),
  });
  expect((await explain(items, ['-n', 'default'])).out).toMatch(/-A .*\b1 pod\b/);
});

test("a workload's manifest is said not to be tried", async () => {
  const manifest = { apiVersion: 'apps/v1', ...workload('Deployment', 'new', big('template')) };
  expect((await explain([node('a'), pod('web'), manifest])).out).not.toContain('Only Pods are tried');
  const { out } = await explain([node('a'), pod('web'), { ...manifest, metadata: { name: 'new' } }]);
  expect(out).toContain('Deployment new');
});

test("a dump's gap is told once in text, and stays under unchecked in JSON", async () => {
  const items = [node('a'), big('web')];
  expect((await explain(items)).out.match(/upper bound/g)).toHaveLength(1);
  const { pods } = JSON.parse((await explain(items, ['-o', 'json'])).out);
  expect(pods[0].unchecked.join()).toContain('upper bound');
});

test('there is colour only on a terminal, and never an escape from the cluster', async () => {
  const items = [node('a'), pod('web', { nodeSelector: { disk: '\u001b]0;title\u0007' } })];
  expect((await explain(items)).out).not.toContain('\u001b');
  const { out } = await explain(items, [], { isTTY: true });
  expect(out).toContain('\u001b[1m');
  expect(out).not.toContain('\u001b]');
});

test('the text ends by counting the pods that have a node and do not run', async () => {
  const waiting = (name, phase, reason, namespace = 'default') => {
    const { status, ...rest } = runningPod(name, 'a', { namespace });
    const containerStatuses = [{ name: 'main', state: { waiting: { reason } } }];
    return { ...rest, status: { ...status, phase, containerStatuses } };
  };
  const items = [
    ...full('a'),
    waiting('crash', 'Running', 'CrashLoopBackOff', 'shop'),
    waiting('pull-1', 'Pending', 'ErrImagePull'),
    waiting('pull-2', 'Pending', 'ImagePullBackOff'),
    waiting('over', 'Failed', 'PodInitializing'),
  ];
  const ending = async (...args) => (await explain(...args)).out.split('\n\n').at(-1).replace(/\s+/g, ' ');
  const all = /^3 pods have a node .*: 2 ImagePullBackOff, 1 CrashLoopBackOff\. .*taintwarden explain default\/pull-1/;
  expect(await ending(items, ['-A'])).toMatch(all);
  expect(await ending([...items, big('web')], ['-A'])).toMatch(all);
  expect(await ending(items, ['-n', 'shop'])).toMatch(/^1 pod has a node .*taintwarden explain shop\/crash/);
  expect(await ending([...items, big('web')], ['web'])).not.toContain('not running');
  const { status, out } = await explain(items, ['-A', '-o', 'json', '--exit-code']);
  expect([status, out.includes('BackOff')]).toEqual([0, false]);
});
