import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startControlPlane } from '../support/control-plane.ts';
import { hardTaint, node, pod } from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';

describe('taintwarden decode', () => {
  it('answers in sentences, and says that the counts overlap', async () => {
    const { status, stdout } = await taintwarden([
      'decode',
      '0/40 nodes are available: 31 Insufficient memory, 40 MatchNodeSelector.',
    ]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^None of the 40 nodes can take the pod\.\n {2}- 31 of the 40 nodes were ruled out/);
    expect(stdout).toContain('The counts overlap: they add up to 71 for 40 nodes');
  });

  it('reads standard input, and prints JSON', async () => {
    const { stdout } = await taintwarden(['decode', '-', '-o', 'json'], { input: 'Insufficient cpu\n' });
    expect(JSON.parse(stdout)).toMatchObject({
      total: null,
      reasons: [{ code: 'InsufficientResource', count: null, detail: 'cpu', text: expect.any(String) }],
      others: [],
    });
  });

  it("points from the autoscaler's taint to the command that judges it", async () => {
    const message = '0/1 nodes are available: 1 node(s) had untolerated taint {ToBeDeletedByClusterAutoscaler: 17}.';
    expect((await taintwarden(['decode', message])).stdout).toContain('`taintwarden taints`');
  });

  it.each([[[]], [['']], [[' ']], [['-']]])('refuses empty input, given %j', async (args) => {
    expect(await taintwarden(['decode', ...args], { input: '\n' })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error: .*no message to decode.*\n$/),
    });
  });

  it.each(['text', 'json'])('prints no control character as %s', async (format) => {
    const { stdout } = await taintwarden(['decode', '-o', format, '0/1 nodes are available: 1 \u001b[2J\u009b']);
    expect(stdout).toContain('\\u001b[2J\\u009b');
  });
});

suite("taintwarden decode, on the real scheduler's words", CONTROL_PLANE, () => {
  let plane;
  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false });
    const labels = { pool: 'web' };
    const objects = [
      node('cordoned', { labels, unschedulable: true }),
      node('tainted', { labels, taints: [hardTaint(0)] }),
      node('elsewhere'),
      node('small', { labels }),
      pod('large', { nodeSelector: labels, requests: { cpu: '9', memory: '99Gi' } }),
      pod('no-claim', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'absent' } }] }),
      pod('gated', { schedulingGates: [{ name: 'example.com/wait' }] }),
    ];
    for (const object of objects) await plane.api.create(object);
    plane.startScheduler();
  });
  afterAll(() => plane?.stop());

  async function decodeFrom(args) {
    return eventually(async () => {
      const { stdout } = await taintwarden(['decode', '-', '-o', 'json'], { input: await plane.kubectl(args) });
      const message = JSON.parse(stdout);
      return message.author === 'scheduler' && message;
    });
  }

  it.each(['describe pod large', 'get pod large -o yaml', 'get pod large -o json', 'events --for pod/large'])(
    'reads the output of kubectl %s',
    async (command) => {
      const message = await decodeFrom(command.split(' '));
      expect(message).toMatchObject({
        total: 4,
        countsOverlap: true,
        firstFailureOnly: true,
        preemption: { outcome: 'futile' },
      });
      expect(message.reasons.map(({ code, count }) => `${count} ${code}`).sort()).toEqual([
        '1 InsufficientResource',
        '1 InsufficientResource',
        '1 NodeAffinity',
        '1 NodeUnschedulable',
        '1 UntoleratedTaint',
      ]);
    },
  );

  it.each([
    ['no-claim', { code: 'VolumeMissing', detail: 'absent' }],
    ['gated', { code: 'SchedulingGated' }],
  ])('reads why the pod %s was tried on no node', async (name, reason) => {
    expect((await decodeFrom(['get', 'pod', name, '-o', 'yaml'])).reasons).toMatchObject([reason]);
  });
});
