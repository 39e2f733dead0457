import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { useInstallation } from '../support/installation.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { eventually } from '../support/wait.ts';
import { orphan, policyWith } from '../support/warden.ts';

const BROKEN = 'kind: Policy\ntaints:\n  - key: ToBeDeletedByClusterAutoscaler\n    provenAfter: soon\n';

suite('reloading the policy', CONTROL_PLANE, () => {
  const warden = useInstallation({ scheduler: false });

  test('a broken policy is refused with its line and field, and the last good one stays in force', async () => {
    await warden.setPolicy(policyWith());
    const controller = await warden.start();
    await eventually(async () => (await warden.events('PolicyApplied')).length === 1);
    await warden.setPolicy(BROKEN);

    await eventually(async () => (await warden.events('PolicyRejected')).length === 1);
    const [rejected] = await warden.events('PolicyRejected');
    expect(rejected.involvedObject).toMatchObject({ kind: 'ConfigMap', name: 'taintwarden-policy' });
    expect(rejected.message).toContain('policy.yaml:4: taints[0].provenAfter: found "soon"; expected a duration');
    expect(await controller.metric('taintwarden_policy_valid')).toBe(0);
    await warden.stage(orphan('freed'));
    await eventually(async () => !(await warden.hasHardTaint('freed')));

    // The same news again raises the first Event's count.
    await warden.setPolicy(policyWith());
    await eventually(async () => expect(await warden.events('PolicyApplied')).toMatchObject([{ count: 2 }]));
    expect(await controller.metric('taintwarden_policy_valid')).toBe(1);
  });

  test('with no good policy yet it is a dry run, and says so', async () => {
    await warden.setPolicy(BROKEN);
    await warden.stage(orphan('kept'));
    const controller = await warden.start();
    await eventually(() => controller.logs({ msg: 'taint judged' }).length === 1);
    expect(controller.logs({ msg: 'policy rejected' })[0].problem).toContain('this is a dry run');
    expect(await controller.metric('taintwarden_dry_run')).toBe(1);
    expect(await warden.annotations('kept')).toEqual({});
  });

  test('a policy file is reloaded, and a bad one at start-up is exit status 2', async () => {
    const path = warden.plane.file('policy.yaml', BROKEN);
    const refused = await taintwarden([
      'run',
      '--kubeconfig',
      warden.kubeconfig,
      '--listen',
      '127.0.0.1:0',
      '--policy',
      path,
    ]);
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(`${path}:4: taints[0].provenAfter`) });

    warden.plane.file('policy.yaml', stringify(policyWith({ actions: ['alert'] })));
    await warden.stage(orphan('later'));
    const controller = await warden.start(['--policy', path]);
    await eventually(() => controller.logs({ msg: 'taint judged' }).length === 1);
    expect(await warden.hasHardTaint('later')).toBe(true);
    warden.plane.file('policy.yaml', stringify(policyWith()));
    await eventually(async () => !(await warden.hasHardTaint('later')));
  });
});
