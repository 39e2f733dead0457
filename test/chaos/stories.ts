// What happens to one node. Each story brings at least one of the autoscaler's taints.
import { randomUUID } from 'node:crypto';
import { machine, namesMachine } from '../support/machines.ts';
import { HARD, HOUR, hardTaint, node, runningPod, softTaint } from '../support/objects.ts';
import { sleep } from '../support/wait.ts';
import { NO_SCALE_DOWN } from '../support/warden.ts';
import { hardTaintOf, MANAGER } from './autoscaler.ts';
import { STAMP } from './cluster.ts';
import { inGroup } from './groups.ts';
import { isRemoval } from './proxy.ts';
import { CUTOFF } from './setups.ts';
import { CONFIRM_FOR, LONG_GRACE, LONG_HOOK, PROVEN_AFTER } from './time-scale.ts';

export const HOLD = 'taintwarden.io/hold';

/** Above the raised cutoff. A pod with no class is expendable there. */
export const ORDINARY = {
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name: 'ordinary' },
  value: CUTOFF,
};

const SLOW_POD = { metadata: { finalizers: ['chaos.example/slow'] } };

const longAgo = () => Date.now() - 3 * HOUR;
const oldTaints = () => [hardTaint(longAgo()), softTaint(longAgo())];

/** `calm` resolves when the faults have ended. */
export function storiesOf({ cluster, replicas, setup }, autoscaler, calm) {
  const { scaleDown, groups } = autoscaler;

  /** Each of `pods` is the options for one. A node that is `unlabelled` does not show its group. */
  async function addNode(
    subject,
    { taints = [], annotations, pods = [{}, {}], cordonedBy, unlabelled, hasMachine } = {},
  ) {
    const { name, pool, dice } = subject;
    subject.hasMachine = hasMachine ?? dice.chance(0.15);
    if (subject.hasMachine) await cluster.create(machine(name));
    const usual = { since: longAgo() - HOUR, priorityClassName: ORDINARY.metadata.name };
    const add = (options, index) => cluster.create(runningPod(`${name}-${index}`, name, { ...usual, ...options }));
    subject.pods = await Promise.all(pods.map(add));
    groups.add(pool);
    const seenAt = Date.now();
    const object = node(name, {
      labels: unlabelled ? {} : inGroup(pool),
      taints: [{ key: 'dedicated', value: name, effect: 'NoSchedule' }, ...taints],
      annotations: { [STAMP]: 'created', ...(subject.hasMachine && namesMachine(name)), ...annotations },
      unschedulable: cordonedBy !== undefined,
    });
    const seen = await cluster.insist((api) => api.create(object, { manager: cordonedBy }), 409);
    return { seen, seenAt };
  }

  const addOrphan = (subject, options?) => addNode(subject, { taints: oldTaints(), pods: [{}], ...options });
  const anyEnding = ({ dice }) => dice.pick(['deleted', 'deleted-silently', 'deleted-silently', 'refused', 'crash']);
  const attemptThatEnds = (ending) => async (subject) => {
    await addNode(subject, { taints: subject.dice.chance(0.5) ? [softTaint(Date.now())] : [] });
    return scaleDown(subject, ending);
  };
  const byUser = ({ name }, change) => cluster.editNode(name, 'kubectl', change);

  function onRemoval({ name }, act, times) {
    const removesIt = (call) => call.path.endsWith(`/${name}`) && isRemoval(call);
    for (const { proxy } of replicas) proxy.intercept(removesIt, act, times);
  }
  const outlivingPod = (finishes) => async (subject) => {
    await addNode(subject, { pods: [SLOW_POD, {}] });
    await scaleDown(subject, 'deleted', { lingersFor: LONG_GRACE, finishes });
  };

  return {
    'live: drained, then lingers': attemptThatEnds('deleted'),
    'live: a crash just after the cloud call': attemptThatEnds('deleted-silently'),
    'live: eviction refused, taint taken back': attemptThatEnds('refused'),
    'live: a pod outlives its grace, and a later priority waits': outlivingPod(false),
    'live: a finalizer holds a finished pod': outlivingPod(true),
    'live: the cloud is called a while after the last pod goes': async (subject) => {
      await addNode(subject, { hasMachine: true, pods: [SLOW_POD] });
      await scaleDown(subject, 'deleted', { lingersFor: LONG_GRACE, batchesFor: 1.5 * CONFIRM_FOR });
    },
    'live: a long hook, and no word of it': async (subject) => {
      await addNode(subject, { hasMachine: false });
      await scaleDown(subject, 'deleted-silently', { hook: LONG_HOOK });
    },
    'live: a long hook, an expendable pod, and no telling the group': async (subject) => {
      await addNode(subject, { hasMachine: false, unlabelled: true, pods: [{ priorityClassName: undefined }] });
      await scaleDown(subject, 'deleted-silently', { hook: LONG_HOOK });
    },
    "live: the autoscaler's clock is hours slow": async (subject) => {
      await addNode(subject);
      await scaleDown({ ...subject, clockError: -3 * HOUR }, 'refused', { retriesFor: setup.longestRefusal });
    },
    'live: first seen after its events have gone': async (subject) => {
      const { seen, seenAt } = await addOrphan(subject, { hasMachine: false, pods: [] });
      if (seen) await autoscaler.finishUnseen(subject, seen, seenAt + 4 * CONFIRM_FOR);
    },

    'reused: picked as the fence goes up': async (subject) =>
      scaleDown(subject, anyEnding(subject), await addOrphan(subject)),
    'reused: picked as the wait ends': async (subject) => {
      await addOrphan(subject);
      await sleep(CONFIRM_FOR - subject.dice.between(0, 400));
      await scaleDown(subject, anyEnding(subject));
    },
    'reused: picked with the removal on its way': (subject) => {
      const pick = async (call) => {
        const seenAt = Date.now();
        const seen = await cluster.readNode(subject.name);
        const drain = scaleDown(subject, 'refused-leaving-taint', { seen, seenAt, retriesFor: setup.longestRefusal });
        await call.pass();
        await drain;
      };
      onRemoval(subject, pick, 1);
      return addOrphan(subject, { hasMachine: false });
    },
    'reused: its evictions are refused for long': async (subject) =>
      scaleDown(subject, 'refused', { ...(await addOrphan(subject)), retriesFor: setup.longestRefusal }),
    'reused: picked again after a failure': async (subject) => {
      await scaleDown(subject, 'refused-leaving-taint', await addOrphan(subject));
      await sleep(subject.dice.pick([0, PROVEN_AFTER / 2, PROVEN_AFTER - 500]));
      await scaleDown(subject, anyEnding(subject));
    },

    'orphan: a crash mid-drain': attemptThatEnds('crash'),
    'orphan: a crash with the node empty': attemptThatEnds('crash-when-empty'),
    'orphan: old and cordoned': (subject) => addOrphan(subject, { cordonedBy: MANAGER }),
    'orphan: soft taint alone': (subject) => addNode(subject, { taints: [softTaint(longAgo())], pods: [] }),
    "orphan: a user's own scale-down-disabled": (subject) =>
      addOrphan(subject, { annotations: { [NO_SCALE_DOWN]: 'true' } }),
    'orphan: another writer slips in before the removal': (subject) => {
      const slipIn = async (call) => {
        const key = `chaos.example/${randomUUID()}`;
        await byUser(subject, ({ spec, metadata }) => {
          spec.taints.push({ key, effect: 'NoSchedule' });
          metadata.annotations[key] = 'set';
        });
        await call.pass();
      };
      onRemoval(subject, slipIn, 2);
      return addOrphan(subject);
    },
    'orphan: held during the wait': async (subject) => {
      await addOrphan(subject);
      await sleep(subject.dice.between(0, CONFIRM_FOR));
      await byUser(subject, ({ metadata }) => Object.assign(metadata.annotations, { [HOLD]: '' }));
      await calm;
      await byUser(subject, ({ metadata }) => delete metadata.annotations[HOLD]);
    },
    'orphan: a soft taint comes during the wait': async (subject) => {
      await addOrphan(subject, { taints: [hardTaint(longAgo())] });
      await sleep(subject.dice.between(0, CONFIRM_FOR));
      await cluster.editNode(subject.name, MANAGER, ({ spec }) => spec.taints.push(softTaint(Date.now())));
    },
    'orphan: cordoned by a user': async (subject) => {
      await addOrphan(subject, { cordonedBy: 'kubectl' });
      await calm;
      await byUser(subject, ({ spec }) => delete spec.unschedulable);
    },
    'orphan: later scaled down properly': async (subject) => {
      await addOrphan(subject);
      await sleep(2 * CONFIRM_FOR);
      if (hardTaintOf(await cluster.readNode(subject.name))) await sleep(2 * CONFIRM_FOR);
      await scaleDown(subject, 'deleted');
    },
    'orphan: on the name of a deleted node': async (subject) => {
      if (await attemptThatEnds('deleted')(subject)) await addOrphan(subject);
    },
    'orphan: malformed value and annotations': (subject) => {
      const record = { key: HARD, value: '', effect: '', reason: '', uncordoned: false };
      const future = Array.from({ length: 50 }, (_, index) => ({ ...record, at: `${3000 + index}-01-01T00:00:00Z` }));
      const annotations = { 'taintwarden.io/activity': '{"nodeUid":', 'taintwarden.io/verdict': '[null]' };
      const taints = [{ key: HARD, value: subject.dice.pick(['', 'soon', '9'.repeat(30)]), effect: 'NoSchedule' }];
      const neighbour = { ...subject, name: `${subject.name}-neighbour` };
      return addOrphan(subject, { taints, annotations }).then(() =>
        addNode(neighbour, { pods: [], annotations: { 'taintwarden.io/removed': JSON.stringify(future) } }),
      );
    },
  };
}
