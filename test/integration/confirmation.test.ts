import { expect, test } from 'vitest';
import { useInstallation } from '../support/installation.ts';
import { CLUSTER_API, machine, namesMachine, OPENSHIFT, serveMachines } from '../support/machines.ts';
import { autoscalerEvent, HARD, HOUR, hardTaint, node, pod, runningPod } from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { deleteAll } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';
import { consistently, eventually } from '../support/wait.ts';
import { FENCE, NO_SCALE_DOWN, orphan, policyWith } from '../support/warden.ts';

suite('the wait before a removal', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });
  const fenced = (...names) => Promise.all(names.map((name) => eventually(() => warden.isFenced(name))));
  const expectUnfenced = async (name) => {
    const annotations = await warden.annotations(name);
    expect([annotations[FENCE], annotations[NO_SCALE_DOWN]]).toEqual([undefined, undefined]);
  };

  test('an event, an eviction or a hold stops the removal and lifts the fence', async () => {
    const { api } = warden.plane;
    const interruptions = {
      'node-event': async (name) => api.create(autoscalerEvent(await warden.getNode(name))),
      'pod-event': async (name) => api.create(autoscalerEvent(await api.get(pod(`on-${name}`)))),
      'status-event': (name) =>
        api.create(
          autoscalerEvent(
            { kind: 'ConfigMap', metadata: { name: 'cluster-autoscaler-status', namespace: 'kube-system' } },
            { reason: 'ScaleDownEmpty', message: `Scale-down: removing empty node "${name}"` },
          ),
        ),
      // The evicted pod is gone at once, and another still survives.
      eviction: () =>
        api.send('POST', '/api/v1/namespaces/default/pods/evicted/eviction', {
          apiVersion: 'policy/v1',
          kind: 'Eviction',
          metadata: { name: 'evicted' },
          deleteOptions: { gracePeriodSeconds: 0 },
        }),
      hold: (name) => warden.annotate(name, { 'taintwarden.io/hold': '' }),
    };
    const names = Object.keys(interruptions);
    await warden.stage([
      ...[...names, 'undisturbed'].flatMap((name) => orphan(name)),
      runningPod('evicted', 'eviction'),
    ]);
    await warden.setPolicy(policyWith({ confirmFor: '10s' }));
    await warden.start();
    await fenced(...names);
    expect((await warden.annotations('hold'))[NO_SCALE_DOWN]).toBe('true');

    await Promise.all(names.map((name) => interruptions[name](name)));
    for (const name of names) await eventually(() => expectUnfenced(name));
    await eventually(async () => !(await warden.hasHardTaint('undisturbed')));
    await consistently(
      async () => expect(await Promise.all(names.map(warden.hasHardTaint))).not.toContain(false),
      2000,
    );
  });

  test('after kill -9 the next process finishes the job, or lifts the fence', async () => {
    await warden.stage(['finished', 'reused', 'claimed'].flatMap((name) => orphan(name)));
    await warden.setPolicy(policyWith({ confirmFor: '1h' }));
    const first = await warden.start();
    await fenced('finished', 'reused', 'claimed');
    await first.stop('SIGKILL');

    await warden.plane.api.create(autoscalerEvent(await warden.getNode('reused')));
    // A person replaces our annotation with their own, and leaves our marker.
    await warden.annotate('claimed', { [NO_SCALE_DOWN]: null });
    await warden.annotate('claimed', { [NO_SCALE_DOWN]: 'true' });
    await warden.setPolicy(policyWith());
    await warden.start();

    await eventually(async () => !(await warden.hasHardTaint('finished')) && !(await warden.hasHardTaint('claimed')));
    await expectUnfenced('finished');
    await expectUnfenced('reused');
    expect(await warden.hasHardTaint('reused')).toBe(true);
    expect(await warden.isFenced('claimed')).toBe(false);
    expect((await warden.annotations('claimed'))[NO_SCALE_DOWN]).toBe('true');
  });

  test('the fence is lifted on a change to a dry run, on SIGTERM, and by cleanup', async () => {
    await warden.stage(orphan('fenced'));
    const waiting = policyWith({ confirmFor: '1h' });
    await warden.setPolicy(waiting);
    const controller = await warden.start();
    await fenced('fenced');
    await warden.setPolicy({ ...waiting, dryRun: true });
    await eventually(() => expectUnfenced('fenced'));

    await warden.setPolicy(waiting);
    await fenced('fenced');
    expect(await controller.stop('SIGTERM')).toEqual({ status: 0, signal: null });
    await expectUnfenced('fenced');

    const killed = await warden.start();
    await fenced('fenced');
    await killed.stop('SIGKILL');
    const cleanup = (...flags) => taintwarden(['cleanup', '--kubeconfig', warden.kubeconfig, ...flags]);
    expect((await cleanup('--dry-run')).stdout).toContain('node fenced: would clear');
    expect(await warden.isFenced('fenced')).toBe(true);
    await cleanup();
    expect(Object.keys(await warden.annotations('fenced'))).toEqual([
      'taintwarden.io/activity',
      'taintwarden.io/verdict',
    ]);
    await cleanup('--annotations');
    expect(await warden.annotations('fenced')).toEqual({});
  });

  test('a reused taint stays live after its events are deleted and the controller is restarted', async () => {
    const [reused] = await warden.stage(orphan('reused', { taintedAt: Date.now() - 5 * HOUR }));
    await warden.plane.api.create(autoscalerEvent(reused));
    await warden.setPolicy(policyWith());
    const first = await warden.start();
    await eventually(async () => 'taintwarden.io/activity' in (await warden.annotations('reused')));
    await deleteAll(warden.plane.api, '/api/v1/events');
    await first.stop('SIGKILL');

    await warden.stage(orphan('control'));
    const second = await warden.start();
    await eventually(async () => !(await warden.hasHardTaint('control')));
    expect(second.logs({ msg: 'taint judged', node: 'reused' })).toMatchObject([
      { verdict: 'live', reason: 'RecentActivity' },
    ]);
    const { stdout } = await taintwarden(['taints', 'reused', '--kubeconfig', warden.plane.kubeconfig]);
    expect(stdout).toContain(`reused: ${HARD} is live (RecentActivity)`);
  });

  test('completes when it spans several watch reconnects', async () => {
    await warden.stage(orphan('patient'));
    await warden.setPolicy(policyWith({ confirmFor: '5s' }));
    const controller = await warden.start(['--watch-timeout', '1s']);
    await eventually(async () => !(await warden.hasHardTaint('patient')));
    expect(controller.logs().filter(({ msg }) => msg.startsWith('fenced'))).toHaveLength(1);
    // Twelve watches, each listed once and opened at least three times.
    expect(await controller.metric('rest_client_requests_total', { method: 'GET' })).toBeGreaterThan(48);
  });

  test('thirty orphans meet the brake, and then the budget, with the one that blocks a pod first', async () => {
    const names = Array.from({ length: 30 }, (_, index) => `n${index + 10}`);
    await warden.stage([
      ...names.flatMap((name) => orphan(name)),
      pod('waiting', { nodeSelector: { 'kubernetes.io/hostname': 'n39' } }),
    ]);
    const freed = async () =>
      (await warden.plane.api.list('/api/v1/nodes'))
        .filter(({ spec }) => !spec.taints)
        .map(({ metadata }) => metadata.name);
    await warden.setPolicy(policyWith());
    const first = await warden.start();
    await eventually(async () => (await first.metric('taintwarden_removal_held', { reason: 'Brake' })) === 30);
    expect(await first.metric('taintwarden_brake_engaged')).toBe(1);
    await consistently(async () => expect(await freed()).toEqual([]), 2000);

    await warden.setPolicy(policyWith({}, { limits: { brake: { percent: 100 } } }));
    await eventually(async () => (await freed()).length >= 10);
    await first.stop('SIGKILL');
    const second = await warden.start();
    await eventually(async () => (await second.metric('taintwarden_removal_held', { reason: 'Budget' })) === 20);
    await consistently(async () => expect(await freed()).toHaveLength(10), 2500);
    expect(await freed()).toContain('n39');

    await warden.setPolicy(policyWith({}, { limits: { window: '3s', brake: { percent: 100 } } }));
    await eventually(async () => (await freed()).length === 30);
  });

  test('a Machine decides, in both APIs, and is read again just before the write', async () => {
    const { api } = warden.plane;
    const named = (name, group?) =>
      node(name, { taints: [hardTaint(Date.now() - HOUR)], annotations: namesMachine(name, group) });
    await warden.stage([named('hosted')]);
    const reasons = async () => {
      const { stdout } = await taintwarden(['taints', '--kubeconfig', warden.plane.kubeconfig, '-o', 'json']);
      return Object.fromEntries(JSON.parse(stdout).taints.map(({ node, reason }) => [node, reason]));
    };
    // With a hosted control plane the API is not served, and the Machine says nothing either way.
    expect(await reasons()).toEqual({ hosted: 'NoProof' });

    for (const group of [OPENSHIFT, CLUSTER_API]) await serveMachines(api, group);
    // As on OpenShift, this makes the group prefer a version that has no Machines.
    await serveMachines(api, OPENSHIFT, { kind: 'ControlPlaneMachineSet', version: 'v1' });
    const finalizers = ['example.com/drain'];
    const machines = [
      machine('openshift', { finalizers }),
      machine('capi', { group: CLUSTER_API }),
      machine('late'),
      machine('going', { finalizers }),
    ];
    for (const one of machines) await api.create(one);
    await api.delete(machine('going'));
    await warden.stage([named('openshift'), named('capi', CLUSTER_API), named('late'), named('going')]);
    await warden.setPolicy(policyWith({ confirmFor: '6s' }));
    const controller = await warden.start();
    await fenced('late');
    await api.patch(machine('late'), { metadata: { annotations: { 'machine.openshift.io/delete-machine': 'now' } } });

    await eventually(async () => !(await warden.hasHardTaint('openshift')) && !(await warden.hasHardTaint('capi')));
    await eventually(() => expectUnfenced('late'));
    expect(await reasons()).toEqual({ hosted: 'MachineUncertain', late: 'MachineUncertain', going: 'MachineDeleting' });

    await api.delete(machine('openshift'));
    await eventually(async () => (await controller.metric('taintwarden_deletions_after_removal_total')) === 1);
  });
});
