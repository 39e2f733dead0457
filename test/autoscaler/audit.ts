// Judges a cluster by what the autoscaler logged and the cloud did. The controller's own word only labels a failure.
import { hasFence, lastWordOn } from '../chaos/audit.ts';
import { hardTaintOf } from '../chaos/autoscaler.ts';
import { STAMP } from '../chaos/cluster.ts';
import { NO_SCALE_DOWN } from '../support/warden.ts';
import { waitingPodOf } from './fleet.ts';

/** Follows the Nodes, and lists every hard taint in the order of its arrival. */
export async function recordTaints(mirrors) {
  const taints = [];
  const nodes = await mirrors.follow('/api/v1/nodes', async (node, before) => {
    if (!node) return;
    const { name, annotations = {} } = node.metadata;
    const [was, is] = [before && hardTaintOf(before), hardTaintOf(node)];
    const last = taints.findLast((taint) => taint.node === name);
    if (is && !was) taints.push({ node: name, setAt: Date.now(), planted: isPlanted(node, before) });
    if (was && !is) Object.assign(last, { removedAt: Date.now(), record: annotations['taintwarden.io/removed'] });
    if (was && is && hasFence(before) && !hasFence(node)) last.fenceLifted = true;
  });
  return { nodes, taints };
}

/** Ours, not the autoscaler's: it came with the Node, or in one of our stamped writes. */
function isPlanted(node, before) {
  return !before || node.metadata.annotations?.[STAMP] !== before.metadata.annotations?.[STAMP];
}

/** The log tells how many taints the autoscaler had set before an attempt, which needs no clock to match. */
function taintOf(attempt, taints) {
  const onNode = taints.filter(({ node }) => node === attempt.node);
  const own = onNode.filter(({ planted }) => !planted)[attempt.nthTaint - 1];
  const planted = onNode.findLast((taint) => taint.planted && taint.setAt < attempt.from);
  return planted && (!own || onNode.indexOf(planted) > onNode.indexOf(own)) ? planted : own;
}

function fateOf(taint, { autoscaler, cloud, taints }) {
  const attempts = autoscaler.attempts.filter((attempt) => taintOf(attempt, taints) === taint);
  const deleted = cloud.deletions.has(taint.node);
  const endOf = ({ gaveUpAt }) => gaveUpAt ?? (deleted ? undefined : autoscaler.killedAt) ?? Number.POSITIVE_INFINITY;
  if (attempts.some((attempt) => taint.removedAt < endOf(attempt))) return 'removed while live';
  if (attempts.some(({ gaveUpAt }) => gaveUpAt)) return 'given up';
  if (taint.removedAt) return 'freed';
  return deleted ? 'deleted' : 'left';
}

/** What is still wrong with each node that the cloud has kept. */
export function unfreed({ members, nodes, pods, cloud }) {
  return members.flatMap(({ name }) => {
    const node = nodes.get(name);
    if (cloud.deletions.has(name)) return [];
    if (!node) return [`${name} was never registered`];
    if (hardTaintOf(node)) return [`still tainted: ${lastWordOn(node)}`];
    if (node.spec.unschedulable) return [`${name} is still cordoned`];
    return pods.get(waitingPodOf(name))?.spec.nodeName ? [] : [`no pod has landed on ${name}`];
  });
}

export function fenced({ members, nodes }) {
  const isFenced = (node) => node && (hasFence(node) || NO_SCALE_DOWN in (node.metadata.annotations ?? {}));
  return members.map(({ name }) => name).filter((name) => isFenced(nodes.get(name)));
}

/** Every hard taint with its fate, and what went wrong, by check. */
export function audit(world, notExercised) {
  const { members, autoscaler, cloud, controllers } = world;
  const taints = world.taints.map((taint) => {
    const { label, sight } = members.find(({ name }) => name === taint.node);
    return { ...taint, label, sight, fate: fateOf(taint, world) };
  });
  const reasonOf = ({ record }) => JSON.parse(record ?? '[]').at(-1)?.reason;
  const attemptOn = (name) => autoscaler.attempts.find(({ node }) => node === name);
  const secondsIn = ({ node, removedAt }) => Math.round((removedAt - attemptOn(node).from) / 1000);
  // Or a change in the wording of the log would make every taint pass for an orphan.
  const unexplained = world.taints
    .filter((taint) => !taint.planted && !autoscaler.attempts.some((one) => taintOf(one, world.taints) === taint))
    .map(({ node }) => `the autoscaler tainted ${node}, and logged no attempt`);
  const died = autoscaler.killedAt || autoscaler.process.isRunning() ? [] : ['the autoscaler stopped by itself'];
  return {
    taints,
    failures: {
      'no live taint is removed': taints
        .filter(({ fate }) => fate === 'removed while live')
        .map((taint) => `${taint.node}, judged ${reasonOf(taint)} ${secondsIn(taint)} s into the attempt`),
      'no pod lands on a node and dies with it': [...cloud.deletions]
        .filter(([name, { podsKilled = [] }]) => podsKilled.includes(waitingPodOf(name)))
        .map(([name]) => name),
      'every orphan is freed': unfreed(world),
      'no fence is left behind': fenced(world),
      'the controller never crashes': controllers.crashes,
      'every case happened': [...notExercised, ...unexplained, ...died],
    },
  };
}
