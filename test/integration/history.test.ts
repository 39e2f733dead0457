import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bounded, encodeHistory } from '../../src/taints/history.ts';
import { startProxy } from '../chaos/proxy.ts';
import { accessThrough } from '../chaos/replicas.ts';
import { useInstallation } from '../support/installation.ts';
import { autoscalerEvent, HARD, HOUR, hardTaint, SOFT, softTaint } from '../support/objects.ts';
import { scratchFolder } from '../support/processes.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { consistently, eventually } from '../support/wait.ts';
import { applyManifests, HISTORY_PATH, orphan, policyWith } from '../support/warden.ts';

const ROLE = '/apis/rbac.authorization.k8s.io/v1/namespaces/taintwarden/roles/taintwarden';
const CANNOT_KEEP = { msg: 'cannot keep the record of history; removals go on without it' };

suite('history', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const admin = () => ['--kubeconfig', warden.plane.kubeconfig];
  const text = async (...args) => (await taintwarden(['taints', ...args, ...admin()])).stdout.replace(/\s+/g, ' ');
  const history = async (args = admin(), options?) =>
    JSON.parse((await taintwarden(['taints', '-o', 'json', ...args], options)).stdout).history;
  const stored = async (path = HISTORY_PATH) => JSON.parse((await warden.plane.api.get(path)).data['history.json']);
  const fates = async () => Object.fromEntries((await stored()).entries.map((one) => [one.node, one.fate?.type]));
  const holds = (expected) => eventually(async () => expect(await fates()).toStrictEqual(expected));
  const setTaints = (name, taints) => warden.plane.api.patch(`/api/v1/nodes/${name}`, { spec: { taints } });
  const deleteNode = (name) => warden.plane.api.delete(`/api/v1/nodes/${name}`);
  const paste = (command) =>
    warden.plane.kubectl(
      command
        .match(/'[^']*'|\S+/g)
        .slice(1)
        .map((word) => word.replaceAll("'", '')),
    );

  test('tells of a removal, and its command puts it back on that node alone, once', async () => {
    const taints = [softTaint(Date.now() - HOUR)];
    const gpu = { key: 'gpu', effect: 'NoSchedule' };
    await warden.stage([
      ...orphan('cordoned', { taints, unschedulable: true }),
      ...['bare', 'replaced', 'retainted', 'other-taint'].flatMap((name) => orphan(name)),
      ...orphan('gpu', { taints: [gpu] }),
    ]);
    const [before, bare] = await Promise.all(['cordoned', 'bare'].map(warden.getNode));
    await setTaints('bare', bare.spec.taints.slice(-1));
    await warden.setPolicy(policyWith({ uncordon: 'any' }));
    await warden.start();
    await eventually(async () => expect((await stored()).entries).toHaveLength(6));
    const shown = await text('cordoned');
    expect(shown).toMatch(/^No watched taint on cordoned\. 1 removal in the last day, \w+ ago\./);
    expect(shown).toContain(`removed ${SOFT}, ${HARD} and the cordon (SurvivingPod)`);
    expect(shown).toContain('pod default/on-cordoned, which a drain would have evicted');
    expect(shown).toContain('neither starts nor resumes a scale-down');

    const { removals, caveat } = await history();
    expect(caveat).toBeNull();
    const putBack = (name) => paste(removals.find(({ node }) => node === name).commands[0]);
    await deleteNode('replaced');
    await warden.stage([orphan('replaced')[0]].map((node) => ({ ...node, spec: {} })));
    await setTaints('retainted', [hardTaint(Date.now())]);
    await setTaints('other-taint', [gpu]);
    for (const name of ['replaced', 'retainted', 'other-taint']) await expect(putBack(name)).rejects.toThrow();
    for (const name of ['cordoned', 'bare', 'gpu']) await putBack(name);
    expect((await warden.getNode('cordoned')).spec).toEqual(before.spec);
    expect(await warden.taintKeys('gpu')).toEqual(['gpu', HARD]);
    await expect(putBack('gpu')).rejects.toThrow(/unique by key and effect/);
    expect(await warden.annotations('bare')).toHaveProperty(['taintwarden.io/hold']);

    await eventually(async () => expect(await fates()).toMatchObject({ replaced: 'NodeDeleted' }));
    expect(await text()).toMatch(/CHECK replaced: removed .* so the taint may have been live/);
    expect((await history(['bare', ...admin()])).removals).toMatchObject([
      { outcomeText: 'The node has that taint again.', commands: [] },
    ]);
  });

  test("a dry run's record outlasts a change of leader and a new apply, and changes no Node", async () => {
    const names = ['deleted', 'deleted-unseen', 'drained', 'freed', 'stays'];
    await warden.stage([
      ...names.flatMap((name) => orphan(name)),
      ...orphan('held', { annotations: { 'taintwarden.io/hold': '' } }),
      ...orphan('over-budget', { taintedAt: Date.now() - 0.6 * HOUR }),
    ]);
    const untouched = await warden.getNode('stays');
    await warden.setPolicy(policyWith({}, { dryRun: true, limits: { removals: names.length } }));
    const first = await warden.start(['--leader-elect']);
    const none = Object.fromEntries(names.map((name) => [name, undefined]));
    await holds(none);
    const times = (await stored()).entries.map(({ node, at }) => [node, at]);

    await deleteNode('over-budget');
    await deleteNode('deleted');
    await setTaints('freed', null);
    await warden.plane.api.create(autoscalerEvent(await warden.getNode('drained')));
    const seen = { ...none, deleted: 'NodeDeleted', drained: 'TurnedLive', freed: 'TaintGone' };
    await holds(seen);
    await first.stop('SIGTERM');
    await deleteNode('deleted-unseen');
    await applyManifests(warden.plane);
    await warden.setPolicy(policyWith({}, { dryRun: true }));
    expect(await text('deleted-unseen')).toMatch(/^There is no such node now\. CHECK .* No controller saw how/);

    const second = await warden.start(['--leader-elect']);
    await holds({ ...seen, 'deleted-unseen': 'NodeDeleted' });
    await warden.logged(second, { msg: 'dry run: the taint would be removed now', node: 'stays' });
    const version = async () => (await warden.plane.api.get(HISTORY_PATH)).metadata.resourceVersion;
    const settled = await version();
    await consistently(async () => expect(await version()).toBe(settled), 2500);
    expect((await stored()).entries.map(({ node, at }) => [node, at])).toEqual(times);
    expect(await warden.getNode('stays')).toEqual(untouched);

    const live = await history();
    const outcomes = (one) => one.dryRuns.map(({ node, outcome, worrying }) => `${node} ${outcome} ${worrying}`).sort();
    expect(outcomes(live)).toEqual([
      'deleted NodeDeleted true',
      'deleted-unseen NodeDeleted true',
      'drained TurnedLive true',
      'freed TaintGone false',
      'stays StillTainted false',
    ]);
    expect(await text()).toContain(
      '2 deleted, 1 turned live, 1 still tainted, 1 freed by someone else), and 3 may have been WRONG',
    );
    for (const format of ['json', 'yaml']) {
      const input = (await taintwarden(['snapshot', '-o', format, ...admin()])).stdout;
      expect(outcomes(await history(['-f', '-'], { input }))).toEqual(outcomes(live));
    }

    // As a forced upgrade does. The next news brings the rest back.
    await warden.plane.api.patch(HISTORY_PATH, { data: null });
    await warden.setPolicy(policyWith());
    await warden.freed('stays');
    await eventually(async () => expect((await stored()).entries).toHaveLength(names.length + 1));
    expect(outcomes(await history())).toContain('stays RemovedLater false');
  });

  test('removals go on while a write of the record hangs, and none is lost when it fails', async ({
    onTestFinished,
  }) => {
    const proxy = await startProxy(warden.plane);
    onTestFinished(() => proxy.close());
    const isWrite = ({ method, path }) => method === 'PUT' && path === HISTORY_PATH;
    const hanging = proxy.intercept(isWrite, () => {}, 1);
    await warden.stage(orphan('first'));
    await warden.setPolicy(policyWith());
    const controller = await warden.start([], { config: accessThrough(proxy, warden).config });
    await eventually(() => hanging.hits === 1);
    await warden.stage(orphan('second'));
    await warden.logged(controller, { msg: 'taint removed', node: 'second' });
    expect(proxy.cut(isWrite)).toBe(1);
    await warden.logged(controller, CANNOT_KEEP);
    await controller.stop('SIGTERM');
    expect(await fates()).toStrictEqual({ first: undefined, second: undefined });
  });

  test('a full record takes one screen, and a snapshot carries all of it', async () => {
    await warden.stage(orphan('a'));
    const entries = Array.from({ length: 600 }, (_, index) => ({
      ...{ dryRun: true, node: `n${index}`, nodeUid: `${index}`, at: Date.now() - HOUR, uncordoned: false },
      ...{ taints: [hardTaint(0)], reason: 'SurvivingPod', summary: 'quiet '.repeat(50) },
    }));
    const record = bounded({ entries }, Date.now());
    await warden.plane.api.patch(HISTORY_PATH, { data: { 'history.json': encodeHistory(record) } });
    const { stdout } = await taintwarden(['taints', ...admin()]);
    expect(stdout.split('\n').length).toBeLessThan(70);
    expect(stdout).toContain('The record of history was full');
    for (const format of ['json', 'yaml']) {
      const input = (await taintwarden(['snapshot', '-o', format, ...admin()])).stdout;
      expect((await history(['-f', '-'], { input })).dryRuns).toHaveLength(record.entries.length);
    }
  });

  test("a trial with a person's rights makes its own record", async () => {
    const path = HISTORY_PATH.replace('taintwarden/', 'default/');
    await warden.stage(orphan('tried'));
    const file = join(scratchFolder(), 'policy.json');
    writeFileSync(file, JSON.stringify(policyWith()));
    const controller = await warden.start(['--dry-run', '--policy', file], { config: warden.plane.kubeconfig });
    await eventually(() => stored(path));
    expect((await history()).dryRuns).toMatchObject([{ node: 'tried', outcome: 'StillTainted' }]);
    await controller.stop();
    await warden.plane.api.delete(path);
  });

  test('a policy that is written into the record is not taken for the installed one', async () => {
    await warden.plane.api.delete(HISTORY_PATH.replace(/history$/, 'policy'));
    await warden.plane.api.patch(HISTORY_PATH, { data: { 'policy.yaml': JSON.stringify(policyWith()) } });
    const { stdout } = await taintwarden(['taints', '-o', 'json', ...admin()]);
    await applyManifests(warden.plane);
    expect(JSON.parse(stdout).policy.source).toBe('defaults');
  });

  test('with the released rights it removes, says once that it keeps no record, and nodes and Events tell', async () => {
    const { rules } = await warden.plane.api.get(ROLE);
    await warden.plane.api.patch(ROLE, {
      rules: rules.filter((rule) => !rule.resourceNames?.[0].endsWith('-history')),
    });
    await warden.plane.api.delete(HISTORY_PATH);
    await warden.stage([...orphan('kept'), ...orphan('gone')]);
    await warden.setPolicy(policyWith());
    const controller = await warden.start();
    await eventually(async () => expect(await warden.events('OrphanedTaintRemoved')).toHaveLength(2));
    await deleteNode('gone');
    const { removals, caveat } = await history();
    await controller.stop();
    await applyManifests(warden.plane);
    expect(controller.logs(CANNOT_KEEP)).toHaveLength(1);
    expect(caveat).toContain('There is no ConfigMap taintwarden/taintwarden-history');
    expect(removals.toSorted((left, right) => left.node.localeCompare(right.node))).toMatchObject([
      { node: 'gone', keys: [HARD], outcomeText: expect.stringContaining('deleted within the hour'), commands: [] },
      { node: 'kept', summary: expect.stringContaining('default/on-kept'), commands: [expect.any(String)] },
    ]);
  });
});
