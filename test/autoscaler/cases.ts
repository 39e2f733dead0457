// What happens to the nodes. A case throws if the autoscaler did not do what the case is about.
import assert from 'node:assert/strict';
import { hardTaintOf, MANAGER } from '../chaos/autoscaler.ts';
import { hardTaint, SECOND } from '../support/objects.ts';
import { sleep } from '../support/wait.ts';
import { stageFleet } from './fleet.ts';
import { outlasting, PROVEN_AFTER, UNNEEDED_TIME, UNPROVEN_AFTER } from './time-scale.ts';

export const times = (count, shape = {}) => Array.from({ length: count }, () => shape);
export const GUARDED = { pods: [{ guarded: true }] };
const OCCUPIED = { pods: [{}] };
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

/** As the autoscaler leaves a node when the write that should free it fails. */
export function plantTaint({ cluster }, member, time) {
  return cluster.editNode(member.name, MANAGER, ({ spec }) => {
    spec.taints.push(hardTaint(time));
    spec.unschedulable = true;
  });
}

async function lingering(world, label, shapes) {
  const fleet = await stageFleet(world, label, shapes, { linger: () => sleep(outlasting(UNPROVEN_AFTER)) });
  await fleet.scaleDown();
  await fleet.each(fleet.gone);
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
  async orphans(world) {
    const fleet = await stageFleet(world, 'orphans', [
      {},
      OCCUPIED,
      { oldTaint: true },
      { ...OCCUPIED, oldTaint: true },
    ]);
    await fleet.each(async (member) => {
      if (!member.oldTaint) await plantTaint(world, member, Date.now());
      await fleet.addWaitingPod(member);
    });
  },

  /** A hold keeps the fence off until just before, about, or just after the moment when the node is picked. */
  async 'reuse-around-fence'(world) {
    const shapes = times(8, { oldTaint: true, held: true, pods: [{ exitsAfter: 15 * SECOND }] });
    const fleet = await stageFleet(world, 'reuse-around-fence', shapes);
    const isFirst = ({ index }) => index === 0;
    await fleet.each(fleet.addWaitingPod);
    await Promise.all(fleet.members.filter(isFirst).map(fleet.releaseHold));
    await fleet.allowScaleDown();
    await fleet.each(async (member, position) => {
      if (member.index === shapes.length - 1) await fleet.begun(member);
      else await sleep(UNNEEDED_TIME + ((position * 7) % fleet.members.length) * 125);
      await fleet.releaseHold(member);
    });
    await sleep(5 * UNNEEDED_TIME);
    const wasReused = (member) => fleet.attemptsOn(member)[0]?.nthTaint === 0;
    await Promise.all(fleet.members.filter(wasReused).map(fleet.gone));
    assert(fleet.members.some(wasReused), 'no old taint was reused');
    assert(!fleet.members.every(wasReused), 'no fence kept the autoscaler off');
  },

  bulk: (world) => lingering(world, 'bulk', times(12)),
  'own-namespace': (world) => lingering(world, 'own-namespace', [{}, {}, OCCUPIED]),

  /** The last status that it writes has each group shrinking, by a machine that goes afterwards. */
  async killed(world) {
    const exitsLate = { pods: [{ exitsAfter: 30 * SECOND }] };
    const neverGoes = { pods: [{ finalizers: FINALIZERS }] };
    const shapes = [{}, ...times(3, GUARDED), { pods: [{ guarded: true }, {}] }, exitsLate, exitsLate, neverGoes];
    const fleet = await stageFleet(world, 'killed', shapes, { linger: () => sleep(outlasting(PROVEN_AFTER)) });
    const [empty, draining] = [false, true].map((has) => fleet.members.filter(({ pods }) => Boolean(pods) === has));
    await fleet.scaleDown();
    await Promise.all(empty.map(fleet.accepted));
    await sleep(5 * SECOND);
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
    await fleet.scaleDown();
    await sleep(stay);
    await fleet.each(async (member) => {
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
      assert(later && !later.metadata.deletionTimestamp, `${member.name} was not drained by priority`);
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
