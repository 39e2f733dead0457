// Each fault undoes itself, and returns whether it struck. One of each group runs at any time, so the groups overlap.
import { sleep } from '../support/wait.ts';
import { lastingFaults } from './lasting-faults.ts';
import { isFencing, isFreshRead, isNodeWrite, isRemoval, isWatchOf } from './proxy.ts';
import { CONFIRM_FOR, chaosPolicy } from './time-scale.ts';

const ROLE = '/apis/rbac.authorization.k8s.io/v1/clusterroles/taintwarden';
const EVIDENCE = ['nodes', 'pods', 'events'];

/** Keeps a rule on these replicas' proxies until it has had its `times`, or for `duration`. */
async function intercepting(replicas, matches, act, { times, duration }) {
  const rules = replicas.map((replica) => replica.proxy.intercept(matches, (call) => act(call, replica), times));
  const spent = () => rules.some(({ hits }) => hits >= times);
  for (const deadline = Date.now() + duration; Date.now() < deadline && !spent(); ) await sleep(20);
  for (const rule of rules) rule.end();
  return rules.some(({ hits }) => hits > 0);
}

function networkFaults({ replicas, dice }) {
  const refusing = (codes, headers?) => () =>
    intercepting(
      replicas,
      () => dice.chance(0.3),
      (call) => call.reply(dice.pick(codes), undefined, headers),
      { duration: dice.between(500, 1500) },
    );
  const onWrite = (matches, act) => () => intercepting(replicas, matches, act, { times: 2, duration: 2500 });
  const freezing = (choose) => async () => {
    const matches = choose();
    const thaws = replicas.map(({ proxy }) => proxy.freeze(matches));
    await sleep(dice.pick([1, 2, 4.5]) * CONFIRM_FOR);
    for (const thaw of thaws) thaw();
    return true;
  };
  return {
    '429 with Retry-After': refusing([429], { 'retry-after': '1' }),
    '5xx': refusing([500, 502, 503, 504]),
    '410 on a watch': () => {
      const matches = isWatchOf(dice.pick(EVIDENCE));
      const struck = intercepting(replicas, matches, (call) => call.reply(410), { times: 1, duration: 2000 });
      for (const { proxy } of replicas) proxy.cut(matches);
      return struck;
    },
    'connections cut': () => replicas.filter(({ proxy }) => proxy.cut() > 0).length > 0,
    'one watch frozen': freezing(() => isWatchOf(dice.pick(EVIDENCE))),
    'pod and event watches frozen': freezing(() => (call) => isWatchOf('pods')(call) || isWatchOf('events')(call)),
    'every answer frozen': freezing(() => () => true),
    'a fence lands, its reply is lost': onWrite(isFencing, (call) => call.send().then(call.cut)),
    'a removal lands, its reply is lost': onWrite(isRemoval, (call) => call.send().then(call.cut)),
    'a write times out, and lands later': onWrite(isNodeWrite, async (call) => {
      call.reply(504);
      await sleep(dice.between(100, 2 * CONFIRM_FOR));
      await call.send();
    }),
  };
}

function processFaults({ replicas, dice }) {
  const killAt = (matches, act) => () =>
    intercepting(replicas, matches, (call, replica) => act(call, () => replica.signal('SIGKILL')).then(call.cut), {
      times: 1,
      duration: 8000,
    });
  const before = (_, kill) => kill();
  const after = (call, kill) => call.send().then(kill);
  const toLeader = (act) => async () => {
    const leader = replicas.find((replica) => replica.leads());
    if (leader) await act(leader);
    return leader !== undefined;
  };
  return {
    'kill -9 before the fence': killAt(isFencing, before),
    'kill -9 as the fence lands': killAt(isFencing, after),
    'kill -9 during the wait': killAt(isFencing, (call, kill) =>
      call.pass().then(() => sleep(CONFIRM_FOR / 2).then(kill)),
    ),
    'kill -9 during the fresh read': killAt(isFreshRead, before),
    'kill -9 with the removal on its way': killAt(isRemoval, async (call, kill) => {
      await kill();
      await sleep(dice.between(0, 4 * CONFIRM_FOR));
      await call.send();
    }),
    'kill -9 as the removal lands': killAt(isRemoval, after),
    'kill -9 of both replicas': () => Promise.all(replicas.map((replica) => replica.signal('SIGKILL'))),
    'SIGTERM to the leader': toLeader((leader) => leader.signal('SIGTERM')),
    'leader paused past its lease': async () => {
      let resumed;
      const pause = async (call, { controller: { child } }) => {
        child.kill('SIGSTOP');
        resumed = sleep(dice.between(5000, 8000)).then(() => child.kill('SIGCONT'));
        await call.pass();
      };
      const struck = await intercepting(replicas, isFreshRead, pause, { times: 1, duration: 8000 });
      await resumed;
      return struck;
    },
  };
}

function clusterFaults({ replicas, dice, warden, cluster, budget }) {
  const { plane } = warden;
  const setPolicy = (policy) => cluster.insist(() => warden.setPolicy(policy));
  const changingPolicy = (choose) => async () => {
    await setPolicy(choose());
    await sleep(dice.between(300, 1500));
    return setPolicy(chaosPolicy(budget));
  };
  const changes = [
    { dryRun: true },
    { actions: ['alert'] },
    { confirmFor: 2 * CONFIRM_FOR },
    { limits: { removals: 1 } },
    { limits: { brake: { percent: 0, atLeast: 0 } } },
  ];
  let token = warden.token;
  return {
    'policy changed': changingPolicy(() => chaosPolicy(budget, dice.pick(changes))),
    'policy broken': changingPolicy(() => 'taints: [{key: 7'),
    'token rotated': async () => {
      const old = `Bearer ${token}`;
      token = await cluster.insist(() => plane.serviceAccountToken('taintwarden', 'taintwarden'));
      for (const { proxy, writeToken } of replicas) {
        writeToken(token);
        proxy.intercept(
          ({ headers }) => headers.authorization === old,
          (call) => call.reply(401),
        );
      }
      return true;
    },
    'a right taken away': async () => {
      const resource = dice.pick([...EVIDENCE, 'machines', 'configmaps']);
      const { rules } = await cluster.insist((api) => api.get(ROLE));
      const grant = (granted) => cluster.insist((api) => api.patch(ROLE, { rules: granted }));
      await grant(rules.filter(({ resources }) => !resources.includes(resource)));
      await sleep(dice.between(1000, 4000));
      return grant(rules);
    },
    'API server restarted': async () => {
      await plane.stopApiServer();
      await plane.startApiServer();
      return true;
    },
  };
}

/** `rest` is the pause after each fault, which lets the controller get far enough for the next one to matter. `delay` comes before the first. */
export function faultGroups(world, diceFor) {
  return [
    { make: networkFaults, rest: 4500 },
    { make: processFaults, rest: 9000 },
    { make: clusterFaults, rest: 11_000 },
    { make: lastingFaults, rest: 20_000, delay: 60_000 },
  ].map(({ make, rest, delay = 0 }) => {
    const dice = diceFor(make.name);
    return { rest, delay, deck: diceFor(`${make.name} order`), faults: make({ ...world, dice }) };
  });
}
