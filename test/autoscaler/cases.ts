// What happens to the nodes. A case throws if the autoscaler did not do what the case is about.
import assert from 'node:assert/strict';
import { hardTaintOf, MANAGER } from '../chaos/autoscaler.ts';
import { hardTaint, SECOND } from '../support/objects.ts';
import { eventually, sleep } from '../support/wait.ts';
import { stageFleet } from './fleet.ts';
import { outlasting, PROVEN_AFTER, UNNEEDED_TIME, UNPROVEN_AFTER } from './time-scale.ts';

export const times = (count, shape = {}) => Array.from({ length: count }, () => shape);
export const GUARDED = { pods: [{ guarded: true }] };
export const OLD = { oldTaint: true };
const OCCUPIED = { pods: [{}] };
const IGNORES_PRIORITIES = 'Release 1.29.0 ignores --drain-priority-config, so drain-priority was only a long refusal.';
const FINALIZERS = ['conformance.example/keep'];

async function expectLongDrain(fleet, member) {
  await fleet.gone(member);
  const lasted = fleet.deletionOf(member).acceptedAt - fleet.attemptsOn(member)[0].from;
  assert(lasted > outlasting(PROVEN_AFTER), `the drain of ${member.name} took only ${lasted} ms`);
}

export function expectRefusal({ autoscaler }, { name }) {
  const refusal = new RegExp(`Failed to evict pod ${name}-0, .*disruption budget`);
  assert(refusal.test(autoscaler.process.stderr), `no eviction from ${name} was refused`);
}

const IN_A_HOOK = { linger: () => sleep(outlasting(UNPROVEN_AFTER)) };

async function plantOrphans(world, label, options?) {
  const fleet = await stageFleet(world, label, [{}, OCCUPIED, OLD, { ...OCCUPIED, ...OLD }], options);
  await fleet.each(async (member) => {
    // As the autoscaler leaves a node when the write that should free it fails.
    const taint = ({ spec }) => {
      spec.taints.push(hardTaint(Date.now()));
      spec.unschedulable = true;
    };
    if (!member.oldTaint) await world.cluster.editNode(member.name, MANAGER, taint);
    await fleet.addWaitingPod(member);
  });
}

export function scaleDownEvents({ cluster }) {
  const path = '/api/v1/events?fieldSelector=source=cluster-autoscaler';
  return cluster.insist(async (api) => (await api.list(path)).filter(({ reason }) => reason.startsWith('ScaleDown')));
}

export const CASES = {
  async ordinary(world) {
    const slow = { pods: [{ exitsAfter: 10 * SECOND }, {}] };
    const fleet = await stageFleet(world, 'ordinary', [{}, {}, OCCUPIED, slow]);
    await fleet.scaleDown();
    await fleet.each(fleet.gone);
  },

  async 'refused-eviction'(world) {
    const fleet = await stageFleet(world, 'refused-eviction', times(3, GUARDED));
    await fleet.scaleDown();
    await fleet.each(fleet.gaveUp);
    await fleet.forbidScaleDown();
    for (const member of fleet.members) expectRefusal(world, member);
  },

  /** In groups at their minimum size, which the autoscaler leaves alone. */
  orphans: (world) => plantOrphans(world, 'orphans'),

  /** On nodes that have left its groups. */
  strays: (world) => plantOrphans(world, 'strays', { autoscaled: false }),

  /** A hold keeps the fence off until just before, about, or just after the moment when the node is picked. */
  async 'reuse-around-fence'(world) {
    const shapes = times(8, { oldTaint: true, held: true, pods: [{ exitsAfter: 15 * SECOND }] });
    const fleet = await stageFleet(world, 'reuse-around-fence', shapes);
    const [first, last] = [0, shapes.length - 1].map((wanted) => fleet.members.filter(({ index }) => index === wanted));
    await fleet.each(fleet.addWaitingPod);
    const pickedWithin = UNNEEDED_TIME + 2.5 * (await world.autoscaler.nextLoop());
    await Promise.all(first.map(fleet.releaseHold));
    await fleet.allowScaleDown();
    await fleet.each(async (member, position) => {
      if (last.includes(member)) await fleet.begun(member);
      // Dealt so that every group has early and late ones.
      else await sleep((((position * 7) % fleet.members.length) / fleet.members.length) * pickedWithin);
      await fleet.releaseHold(member);
    });
    await world.autoscaler.nextLoop();
    const wasReused = (member) => fleet.attemptsOn(member)[0]?.nthTaint === 0;
    await Promise.all(fleet.members.filter(wasReused).map(fleet.gone));
    assert(last.every(wasReused), 'the old taints were not reused');
    assert(!fleet.members.every(wasReused), 'no fence kept the autoscaler off');
  },

  /** The events are merged into one that names only the last node, which is all that a new controller finds. */
  async bulk(world) {
    const fleet = await stageFleet(world, 'bulk', times(12), IN_A_HOOK);
    await fleet.scaleDown();
    await eventually(async () => {
      const isMerged = ({ message }) => /combined from similar events.* bulk-/.test(message);
      assert((await scaleDownEvents(world)).some(isMerged), 'no events were merged');
    });
    await fleet.each(fleet.accepted);
    await world.controllers.stop();
    await world.controllers.start();
    await fleet.each(fleet.gone);
  },

  /** Outside kube-system, the events that say "removed" are throttled away. */
  async 'own-namespace'(world) {
    const fleet = await stageFleet(world, 'own-namespace', [{}, {}, OCCUPIED], IN_A_HOOK);
    await fleet.scaleDown();
    await fleet.each(fleet.gone);
  },

  /** The last status that it writes has each group shrinking, by a machine that goes afterwards. */
  async killed(world) {
    const exitsLate = { pods: [{ exitsAfter: 60 * SECOND }] };
    const neverGoes = { pods: [{ finalizers: FINALIZERS }] };
    const shapes = [{}, ...times(3, GUARDED), { pods: [{ guarded: true }, {}] }, exitsLate, exitsLate, neverGoes];
    const fleet = await stageFleet(world, 'killed', shapes, { linger: () => sleep(outlasting(PROVEN_AFTER)) });
    const [empty, draining] = [false, true].map((has) => fleet.members.filter(({ pods }) => Boolean(pods) === has));
    await fleet.scaleDown();
    await Promise.all(empty.map(fleet.accepted));
    await world.autoscaler.nextLoop();
    await world.autoscaler.kill();
    for (const member of draining) {
      const isMidDrain = hardTaintOf(world.nodes.get(member.name)) && !fleet.deletionOf(member);
      assert(isMidDrain, `the drain of ${member.name} was over before the kill`);
    }
    await Promise.all(empty.map(fleet.gone));
  },

  /** Still running, or finished and held by a finalizer. */
  async 'outlives-grace'(world) {
    const stay = outlasting(PROVEN_AFTER) + 5 * SECOND;
    const shapes = [...times(2, { pods: [{ exitsAfter: stay }] }), ...times(2, { pods: [{ finalizers: FINALIZERS }] })];
    const fleet = await stageFleet(world, 'outlives-grace', shapes);
    await fleet.allowScaleDown();
    await fleet.each(async (member) => {
      await fleet.begun(member);
      await Promise.all([fleet.addWaitingPod(member), sleep(stay)]);
      const pod = `/api/v1/namespaces/default/pods/${member.name}-0`;
      await world.cluster.insist((api) => api.patch(pod, { metadata: { finalizers: null } }), 404);
      await expectLongDrain(fleet, member);
    });
  },

  /** While a budget holds the first priority up, no pod is terminating, and that of the second runs untouched. */
  async 'drain-priority'(world) {
    const fleet = await stageFleet(
      world,
      'drain-priority',
      times(4, { pods: [{ guarded: true }, { priority: 'high' }] }),
    );
    await fleet.allowScaleDown();
    await fleet.each(async (member) => {
      await fleet.begun(member);
      await Promise.all([fleet.addWaitingPod(member), sleep(outlasting(PROVEN_AFTER))]);
      const later = world.pods.get(`${member.name}-1`);
      const isUntouched = later && !later.metadata.deletionTimestamp;
      if (!isUntouched && world.autoscaler.version() === '1.29.0') world.notes.add(IGNORES_PRIORITIES);
      else assert(isUntouched, `${member.name} was not drained by priority`);
      await fleet.allowEviction(member);
      await expectLongDrain(fleet, member);
    });
  },

  /** A scale-up hides that the group shrinks, so only the cutoff tells that the pod proves nothing. */
  async 'expendable-cutoff'(world) {
    const linger = () => sleep(outlasting(PROVEN_AFTER));
    const fleet = await stageFleet(world, 'expendable-cutoff', times(4, { pods: [{ priority: 'low' }] }), { linger });
    await fleet.scaleDown();
    await fleet.each(fleet.accepted);
    await fleet.regrow();
    await fleet.each(async (member) => {
      await fleet.gone(member);
      assert(fleet.deletionOf(member).podsKilled.includes(`${member.name}-0`), `${member.name}'s pod was evicted`);
    });
  },
};
