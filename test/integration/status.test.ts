import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startControlPlane } from '../support/control-plane.ts';
import { HOUR, node, pod } from '../support/objects.ts';
import { scratchFolder } from '../support/processes.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { install, orphan, policyWith } from '../support/warden.ts';

suite('status against a real cluster', CONTROL_PLANE, () => {
  let plane;
  let warden;
  beforeAll(async () => {
    plane = await startControlPlane();
    warden = await install(plane);
  });
  afterEach(() => warden.reset());
  afterAll(() => plane?.stop());

  const ask = async (...args) => (await taintwarden([...args, '--kubeconfig', plane.kubeconfig])).stdout;
  const status = async (...args) => JSON.parse(await ask('status', '-o', 'json', ...args));

  test('follows an incident from the orphan to its removal, and a snapshot says the same', async () => {
    const [, , stuck] = await warden.stage([...orphan('idle'), pod('waiting', { requests: { cpu: '3' } })]);
    await eventually(async () => (await plane.api.get(stuck)).status.conditions?.length > 0);
    const before = await status();
    expect(before).toMatchObject({
      closedNodes: [{ type: 'orphaned', nodes: ['idle'], idle: { cpu: '4' }, blockedPods: 1 }],
      rootCauses: [{ cause: 'OrphanedTaint', workloads: [{ kind: 'Pod', name: 'waiting' }] }],
      controller: { state: 'NotFound' },
      policy: { source: 'installed' },
    });
    const saved = join(scratchFolder(), 'snapshot.json');
    writeFileSync(saved, await ask('snapshot'));
    expect((await status('-f', saved)).summary).toBe(before.summary);

    await warden.setPolicy(policyWith());
    await warden.start(['--leader-elect']);
    await eventually(async () => (await plane.api.get(stuck)).spec.nodeName === 'idle');
    expect(await status()).toMatchObject({ summary: 'Nothing is stuck.', controller: { state: 'Running' } });
    expect(await ask('status')).toMatch(/idle: removed ToBeDeleted.*Undo: .*kubectl patch node idle/s);
  });

  test('says that nobody leads when the Lease has long expired', async () => {
    await warden.stage([node('a')]);
    const renewTime = new Date(Date.now() - HOUR).toISOString().replace('Z', '000Z');
    await plane.api.create({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: 'taintwarden', namespace: 'taintwarden' },
      spec: { holderIdentity: 'gone_1', leaseDurationSeconds: 15, renewTime },
    });
    expect((await status()).controller).toMatchObject({
      state: 'Down',
      summary: expect.stringContaining('Nobody leads'),
    });
  });
});
