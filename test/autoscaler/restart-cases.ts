// Cases in which the controller starts after the attempts have begun. Each needs a cluster to itself.
import assert from 'node:assert/strict';
import { HOUR, SECOND } from '../support/objects.ts';
import { eventually, sleep } from '../support/wait.ts';
import { expectRefusal, GUARDED, OLD, scaleDownEvents, times } from './cases.ts';
import { stageFleet } from './fleet.ts';
import { CONFIRM_FOR, EVENT_LIFE, outlasting } from './time-scale.ts';

/** How long a new process must watch before a removal without proof. */
const FIRST_WATCH = 5 * CONFIRM_FOR;

async function reuseAndDelete(fleet) {
  await fleet.scaleDown();
  await fleet.each(fleet.accepted);
  for (const member of fleet.members)
    assert(fleet.attemptsOn(member)[0].nthTaint === 0, `the old taint of ${member.name} was not reused`);
}

function eventsExpired(world) {
  const check = async () => assert((await scaleDownEvents(world)).length === 0, 'the events did not expire');
  return eventually(check, { timeout: 3 * EVENT_LIFE, interval: SECOND });
}

export const RESTART_CASES = {
  /**
   * Old taints are reused and their machines linger. Of each, one thing is left to see: what an earlier controller
   * saved under a hold, or that the group shrinks, or that the machine goes during the first watch.
   */
  async 'late-controller'(world) {
    let restarted;
    const restart = new Promise((resolve) => {
      restarted = resolve;
    });
    const goesAfter = (duration) => ({ linger: () => restart.then(() => sleep(duration)) });

    const held = await stageFleet(
      world,
      'late-held',
      times(2, { ...OLD, held: true }),
      goesAfter(outlasting(FIRST_WATCH)),
    );
    await reuseAndDelete(held);
    await held.regrow();
    await sleep(CONFIRM_FOR);
    await world.controllers.stop();

    const shrinking = await stageFleet(world, 'late-shrinking', times(3, OLD), goesAfter(outlasting(FIRST_WATCH)));
    const regrown = await stageFleet(world, 'late-regrown', times(3, OLD), goesAfter(FIRST_WATCH / 2));
    const orphans = await stageFleet(world, 'late-strays', times(3, OLD), { autoscaled: false });
    await Promise.all([reuseAndDelete(shrinking), reuseAndDelete(regrown), orphans.each(orphans.addWaitingPod)]);
    await regrown.regrow();
    await eventsExpired(world);
    await held.each(held.releaseHold);
    await world.controllers.start();
    restarted();
    await Promise.all([held, shrinking, regrown].map((fleet) => fleet.each(fleet.gone)));
  },

  /** By its own clock, the taints and the events that the new controller finds are three hours old. */
  async 'clock-ahead'(world) {
    await world.controllers.stop();
    const fleet = await stageFleet(world, 'clock-ahead', times(3, GUARDED));
    await fleet.scaleDown();
    await world.controllers.start({ clockAhead: 3 * HOUR });
    const startedAt = Date.now();
    await fleet.each(fleet.gaveUp);
    await fleet.forbidScaleDown();
    for (const member of fleet.members) {
      expectRefusal(world, member);
      assert(fleet.attemptsOn(member)[0].gaveUpAt > startedAt + outlasting(0), `${member.name} was given up too soon`);
    }
  },
};
