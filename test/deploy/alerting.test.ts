// From a planted orphan to a person's webhook, by both routes, with two replicas and removal turned off.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { startControlPlane } from '../support/control-plane.ts';
import { autoscalerStatus, HARD, HOUR, hardTaint, iso, node, pod, runningPod } from '../support/objects.ts';
import { run } from '../support/processes.ts';
import { CONTROL_PLANE, program } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { install } from '../support/warden.ts';
import { workloadOf } from '../support/workloads.ts';
import { expectFreed, plantOrphan, podFor } from './incident.ts';
import { startAlertmanager, startHttpServer, startPrometheus, startWebhook } from './monitoring.ts';
import { readProject, ruleFile, shippedRules } from './rendering.ts';

const POLICY = {
  taints: [
    { key: HARD, nodeSelector: { matchLabels: { removal: 'on' } }, confirmFor: '1s' },
    { key: HARD, actions: ['alert'] },
  ],
  pods: { pendingFor: '0s' },
};
const FULL_GROUP = { name: 'web', registered: 1, target: 1, max: 1 };
const GPU = 'nvidia.com/gpu';
const BLOCKS_PODS = 'TaintwardenOrphanedTaintBlocksPods';

function withGpus(name, healthy) {
  const object = node(name, { allocatable: { [GPU]: healthy } });
  return { ...object, status: { ...object.status, capacity: { ...object.status.allocatable, [GPU]: '4' } } };
}

/** The shipped rules without their waits, which rules.test.ts checks. */
function impatientRules() {
  const { groups } = ruleFile();
  for (const rule of groups.flatMap(({ rules }) => rules)) {
    if (rule.alert !== 'TaintwardenNoLeader') Object.assign(rule, { for: undefined, keep_firing_for: undefined });
  }
  return { groups };
}

suite('alerting', [...CONTROL_PLANE, 'prometheus', 'promtool', 'prometheus-alertmanager'], () => {
  const started = [];
  const replicas = [];
  let plane;
  let warden;
  let prometheus;
  let byRules;
  let byPush;
  let unanswered = 0;

  async function kept(starting) {
    started.push(await starting);
    return started.at(-1);
  }

  const about = (webhook, alertname, status, name) =>
    webhook.received(alertname, status).filter(({ labels }) => (labels.node ?? labels.owner_name) === name);
  const first = (...query) => eventually(() => about(...query)[0] ?? false);

  beforeAll(async () => {
    plane = await kept(startControlPlane());
    [byRules, byPush] = [await kept(startWebhook()), await kept(startWebhook())];
    const pushedTo = await kept(startAlertmanager({ webhook: byPush }));
    warden = await install(plane);
    await warden.setPolicy(POLICY);
    const hanging = await kept(startHttpServer(() => unanswered++));
    const args = ['--leader-elect', ...[hanging, pushedTo].map(({ url }) => `--alertmanager-url=${url}`)];
    while (replicas.length < 2) replicas.push(await kept(warden.start(args)));
    prometheus = await kept(
      startPrometheus({
        targets: replicas.map(({ address }) => address),
        rules: impatientRules(),
        alertmanager: await kept(startAlertmanager({ webhook: byRules })),
      }),
    );

    // One of everything else that has a series.
    const { api } = plane;
    await plantOrphan(warden, 'held', { labels: { removal: 'on' }, annotations: { 'taintwarden.io/hold': 'test' } });
    await api.create(podFor('waits', 'held'));
    await api.create(node('cordoned', { unschedulable: true }), { manager: 'cluster-autoscaler' });
    const taints = [hardTaint(Date.now() - 4 * HOUR)];
    await api.create(node('not-ready', { taints, ready: false }));
    await api.delete(await api.create(node('deleting', { taints, metadata: { finalizers: ['example.com/stuck'] } })));
    await api.create(autoscalerStatus('NoCandidates', Date.now() - HOUR, { groups: [FULL_GROUP] }));
    const startup = { key: 'ebs.csi.aws.com/agent-not-ready', effect: 'NoExecute', timeAdded: iso(Date.now() - HOUR) };
    await api.create(workloadOf('Job', 'suspended', { spec: { suspend: true } }));
    await warden.stage([withGpus('ailing', '3'), withGpus('mended', '3')]);
    await warden.stage([node('starting', { taints: [startup] }), node('web-1', { labels: { pool: 'web' } })]);
  });

  afterAll(() => Promise.all(started.map((server) => server.stop())));

  test('an orphan that blocks a pod pages once by each route, and the pushed fix resolves both', async () => {
    await plantOrphan(warden, 'orphan');
    const blocked = await plane.api.create(podFor('blocked', 'orphan'));

    const [ruled, pushed] = [
      await first(byRules, BLOCKS_PODS, 'firing', 'orphan'),
      await first(byPush, BLOCKS_PODS, 'firing', 'orphan'),
    ];
    expect(ruled.labels).toEqual({ alertname: BLOCKS_PODS, severity: 'critical', node: 'orphan', key: HARD });
    expect(ruled.annotations.description).toMatch(/^1 Pending pod would land .* taintwarden taints orphan$/);
    expect(pushed.labels).toEqual(ruled.labels);
    expect(pushed.annotations.description).toMatch(/default\/on-orphan.*default\/blocked/);

    expect(await plane.paste(pushed.annotations.fix)).toMatchObject({ status: 0 });
    await eventually(async () => expect((await plane.api.get(blocked)).spec.nodeName).toBe('orphan'));
    for (const webhook of [byRules, byPush]) {
      await first(webhook, BLOCKS_PODS, 'resolved', 'orphan');
      expect(about(webhook, BLOCKS_PODS, 'firing', 'orphan')).toHaveLength(1);
    }
  });

  test.each([
    ['TaintwardenOrphanedTaint', 'held', 'someone set taintwarden.io/hold'],
    ['TaintwardenDeletionStuck', 'deleting', 'The Node is being deleted'],
    ['TaintwardenVerdictUnknown', 'not-ready', 'the node is not Ready'],
    ['TaintwardenLeftoverCordon', 'cordoned', 'it will never uncordon it'],
    ['TaintwardenAutoscalerSilent', undefined, 'is 1h'],
    ['TaintwardenStartupTaintStuck', 'starting', 'EBS CSI node plugin'],
  ])('%s has the same labels, summary and runbook by both routes', async (alertname, name, explanation) => {
    const [ruled, pushed] = [
      await first(byRules, alertname, 'firing', name),
      await first(byPush, alertname, 'firing', name),
    ];
    const { summary, runbook } = ruled.annotations;
    expect(pushed).toMatchObject({
      annotations: { summary, runbook, description: expect.stringContaining(explanation) },
    });
    expect(pushed.labels).toEqual(ruled.labels);
  });

  test('a removal goes ahead while an Alertmanager hangs', async () => {
    await eventually(() => unanswered > 0);
    await plantOrphan(warden, 'removed', { labels: { removal: 'on' } });
    await expectFreed(warden, 'removed');
  });

  test('a held removal names its gate', async () => {
    const { annotations } = await first(byRules, 'TaintwardenRemovalHeld', 'firing', 'held');
    expect(annotations.description).toContain('because of: Hold.');
  });

  test('a stuck workload is pushed with the labels that its rule would give, and a fix', async () => {
    const { labels, annotations } = await first(byPush, 'TaintwardenWorkloadStuck', 'firing', 'waits');
    const { alertname, severity, ...series } = labels;
    const { expr } = shippedRules().find(({ alert }) => alert === alertname);
    await eventually(async () =>
      expect((await prometheus.query(expr.replace(/>.*/, ''))).map(({ metric }) => metric)).toContainEqual(series),
    );
    expect(series.cause).toBe('OrphanedTaint');
    expect(annotations.fix).toContain(HARD);
  });

  test('a group that is at its limit, and then fails, is told of alike by both routes', async () => {
    const report = (group) => plane.api.replace(autoscalerStatus('NoCandidates', Date.now(), { groups: [group] }));
    async function expectTold(alertname, explanation) {
      const told = (webhook) => webhook.received(alertname, 'firing').find(({ labels }) => labels.group === 'web');
      const [ruled, pushed] = await eventually(
        () => told(byRules) !== undefined && told(byPush) !== undefined && [byRules, byPush].map(told),
      );
      expect(pushed.labels).toEqual(ruled.labels);
      expect(pushed.annotations).toMatchObject({
        summary: ruled.annotations.summary,
        description: expect.stringContaining(explanation),
        fix: expect.any(String),
      });
    }
    await report(FULL_GROUP);
    const requests = { cpu: '3' };
    await warden.stage([
      runningPod('first', 'web-1', { requests }),
      pod('second', { requests, nodeSelector: { pool: 'web' } }),
    ]);
    await expectTold('TaintwardenScaleUpAtLimit', 'maximum of 1');
    await report({ ...FULL_GROUP, max: 5, error: 'Quota CPUS exceeded' });
    await expectTold('TaintwardenScaleUpFailing', 'Quota CPUS exceeded');
    await first(byPush, 'TaintwardenScaleUpAtLimit', 'resolved');
  });

  test('a node that lacks a GPU is told of, until it has it again', async () => {
    const { labels } = await first(byRules, 'TaintwardenDeviceMissing', 'firing', 'mended');
    expect(labels).toMatchObject({ node: 'mended', resource: GPU });
    const mended = withGpus('mended', '4');
    await plane.api.setStatus(mended, mended.status);
    await first(byRules, 'TaintwardenDeviceMissing', 'resolved', 'mended');
    expect(about(byRules, 'TaintwardenDeviceMissing', 'resolved', 'ailing')).toEqual([]);
  });

  test('owners with unruly names each get one series and one alert, with the same clean labels', async () => {
    const long = 'x'.repeat(5000);
    const names = ['a\n', 'a\\u000a', '\u001b[2J\u202e\u0000', '"} 1\nup{a="\\', `${long}1`, `${long}2`];
    const owners = [
      ...names.map((name) => ({ kind: 'Unruly', name })),
      { kind: `Unruly\r${long}`, name: 'kind' },
      { kind: 'Unruly,owner_name:b', name: 'c' },
      { kind: 'Unruly', name: 'b,owner_name:c' },
    ];
    const pods = owners.map((owner, index) => {
      const ownerReferences = [{ ...owner, apiVersion: 'example.com/v1', uid: `owner-${index}`, controller: true }];
      return pod(`unruly-${index}`, { metadata: { ownerReferences }, requests: { cpu: '999' } });
    });
    await warden.stage(pods);
    const identities = (all) =>
      [...new Set(all.map(({ owner_kind, owner_name }) => `${owner_kind} ${owner_name}`))]
        .filter((identity) => identity.startsWith('Unruly'))
        .sort();
    const scraped = await eventually(async () => {
      const found = await prometheus.query('taintwarden_workload_pending_seconds{owner_kind=~"Unruly.*"}');
      expect(identities(found.map(({ metric }) => metric))).toHaveLength(owners.length);
      return found.map(({ metric }) => metric);
    });
    for (const value of scraped.flatMap(Object.values)) expect(value).toMatch(/^[^\p{Cc}\u202e]{1,253}$/u);
    const pushed = () => byPush.received('TaintwardenWorkloadStuck', 'firing').map(({ labels }) => labels);
    await eventually(() => expect(identities(pushed())).toEqual(identities(scraped)));
  });

  test('every query of the dashboard gets an answer from Prometheus', async () => {
    const { panels, templating } = JSON.parse(readProject('config/grafana-dashboard.json'));
    const [, metric, label] = templating.list.find(({ name }) => name === 'job').query.match(/\((\w+), (\w+)\)/);
    const [job] = await eventually(async () => {
      const values = await prometheus.get(`label/${label}/values`, { 'match[]': metric });
      return values.length > 0 && values;
    });
    const queries = panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));
    expect(queries.length).toBeGreaterThan(20);
    for (const query of queries) {
      const filled = query.replaceAll('$job', job).replaceAll('$__rate_interval', '1m');
      await eventually(async () => expect(await prometheus.query(filled), filled).not.toEqual([]));
    }
  });

  test('the rules use only series that the controller exports, and the docs list every one', async () => {
    const exported = () => prometheus.get('label/__name__/values');
    const used = shippedRules().flatMap(({ expr }) => expr.match(/\b(taintwarden|leader)_\w+/g));
    await eventually(async () => expect(await exported()).toEqual(expect.arrayContaining(used)));
    const docs = readProject('docs/monitoring.md');
    expect(
      (await exported()).filter((name) => name.startsWith('taintwarden_') && !docs.includes(`\`${name}\``)),
    ).toEqual([]);
  });

  test('promtool check metrics is clean on both replicas, and a leader is seen', async () => {
    for (const replica of replicas) {
      const result = await run(program('promtool'), ['check', 'metrics'], { input: await replica.metrics() });
      expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
    }
    const { expr } = shippedRules().find(({ alert }) => alert === 'TaintwardenNoLeader');
    await eventually(async () => expect(await prometheus.query(expr)).toEqual([]));
  });

  test.each([
    ['TaintwardenPolicyRejected', { dryrun: true }, 'dryrun'],
    ['TaintwardenBrakeEngaged', { ...POLICY, limits: { brake: { percent: 0, atLeast: 0 } } }, 'limits.brake.percent'],
  ])('%s fires and resolves by both routes', async (alertname, policy, explanation) => {
    await warden.setPolicy(policy);
    const [ruled, pushed] = [await first(byRules, alertname, 'firing'), await first(byPush, alertname, 'firing')];
    expect(pushed.labels).toEqual(ruled.labels);
    expect(pushed.annotations.description).toContain(explanation);
    await warden.setPolicy(POLICY);
    for (const webhook of [byRules, byPush]) await first(webhook, alertname, 'resolved');
  });
});
