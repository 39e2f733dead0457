// Cluster Autoscaler's scale-down, as far as a cluster can see it, with a record of when each taint was live.
//
// An attempt is live only until its deadline. One that falls behind, because this process is starved or the API server
// is down, counts as crashed from then on. So the autoscaler's promises hold whatever the load.
import { machine } from '../support/machines.ts';
import { autoscalerEvent, autoscalerPod, HARD, hardTaint, SOFT } from '../support/objects.ts';
import { sleep } from '../support/wait.ts';
import { NO_SCALE_DOWN } from '../support/warden.ts';
import { groupsOf } from './groups.ts';
import { CUTOFF } from './setups.ts';
import { LONGEST_DRAIN, LONGEST_LINGER, LOOP, THROTTLE } from './time-scale.ts';

export const MANAGER = 'cluster-autoscaler';
export const hardTaintOf = (node) => node.spec.taints?.find(({ key }) => key === HARD);

const sleepUntil = (time) => sleep(Math.max(time - Date.now(), 0));

/** Returns whether the attempt was still live, and so could be given longer. */
function extend(attempt, until) {
  const isLive = Date.now() < attempt.until;
  if (isLive) attempt.until = until;
  return isLive;
}

export function autoscalerOf(cluster, { namespace, flags }, count) {
  const attempts = [];
  const lastEvents = new Map();
  const groups = groupsOf(cluster, namespace);

  /** An event holds back the next of its series only once it is known to have been written. */
  async function tell({ clockError = 0 }, about, reason, message) {
    // Only in kube-system are the events on its status told apart by their text.
    const isUnthrottled = about.kind === 'ConfigMap' && namespace === 'kube-system';
    const series = isUnthrottled ? message : `${about.kind}/${about.metadata.uid}/${reason}`;
    const time = Date.now();
    if (time < (lastEvents.get(series) ?? 0) + THROTTLE) return count('events throttled');
    const event = autoscalerEvent(about, { reason, message, time: time + clockError });
    await cluster.insist((api) => api.create(event, { manager: MANAGER }), 409);
    lastEvents.set(series, time);
  }

  function record(node, until) {
    const { uid, resourceVersion } = node.metadata;
    attempts.push({ node, uid, value: hardTaintOf(node).value, from: Number(resourceVersion), until });
    return attempts.at(-1);
  }

  /** A loop decides on the Node as it was when the loop began, so it may miss a fence set since. */
  async function begin(subject, seen, seenAt) {
    const { name, dice, clockError = 0 } = subject;
    if (!seen || seen.metadata.annotations?.[NO_SCALE_DOWN] === 'true') return count('attempts kept off by a fence');
    const reused = hardTaintOf(seen) !== undefined;
    if (reused) await sleep(dice.between(0, LOOP / 2));
    const cordons = dice.chance(0.5);
    const taint = ({ spec, ...current }) => {
      if (hardTaintOf({ spec }) || current.metadata.annotations[NO_SCALE_DOWN] === 'true') return false;
      spec.taints.push(hardTaint(Date.now() + clockError));
      spec.unschedulable ||= cordons;
    };
    const node = reused ? seen : await cluster.editNode(name, MANAGER, taint);
    if (!node) return;
    await tell(subject, node, 'ScaleDown', 'marked the node as toBeDeleted/unschedulable');
    if (Date.now() > seenAt + (reused ? LOOP : LONGEST_DRAIN)) return count('attempts that fell behind');
    count(reused ? 'live attempts on an old taint' : 'live attempts on a new taint');
    return record(node, seenAt + LONGEST_DRAIN);
  }

  /** It waits in silence for an evicted pod to vanish, whatever the pod's own grace, and meanwhile leaves the rest alone. */
  async function outwait(pod, attempt, { lingersFor, finishes, batchesFor = 0 }) {
    if (finishes) await cluster.insist((api) => api.setStatus(pod, { phase: 'Succeeded' }));
    const vanishesAt = Date.now() + lingersFor;
    if (extend(attempt, vanishesAt + batchesFor + LOOP)) count('drains that waited for a pod');
    await sleepUntil(vanishesAt);
    await cluster.insist((api) => api.patch(pod, { metadata: { finalizers: null } }), 404);
    await cluster.remove(pod);
    await sleepUntil(vanishesAt + batchesFor);
  }

  async function evict(pod, attempt, options) {
    const { name, namespace, finalizers } = pod.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    const body = { ...eviction, deleteOptions: { gracePeriodSeconds: 1 } };
    await cluster.insist((api) => api.send('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, body), 404);
    await (finalizers ? outwait(pod, attempt, options) : cluster.remove(pod));
  }

  async function giveUp(subject, attempt, untaints) {
    attempt.until = Math.min(attempt.until, Date.now());
    await tell(subject, attempt.node, 'ScaleDownFailed', 'failed to drain the node, aborting ScaleDown');
    if (!untaints) return;
    await cluster.editNode(subject.name, MANAGER, ({ spec }) => {
      if (!hardTaintOf({ spec })) return false;
      spec.taints = spec.taints.filter(({ key }) => key !== HARD && key !== SOFT);
      spec.unschedulable = false;
    });
  }

  async function vanish({ name, pool, hasMachine, pods }, attempt, goneAt) {
    await sleepUntil(goneAt);
    await cluster.remove(attempt.node);
    await Promise.all([...pods, ...(hasMachine ? [machine(name)] : [])].map(cluster.remove));
    await groups.lose(pool);
    count('nodes deleted');
  }

  async function callCloud(subject, attempt, silent, hook) {
    const { name, pool, dice, hasMachine } = subject;
    const annotations = { 'machine.openshift.io/delete-machine': 'true' };
    if (hasMachine) await cluster.insist((api) => api.patch(machine(name), { metadata: { annotations } }));
    await groups.acceptDelete(pool);
    const goneAt = Date.now() + (hook ?? dice.pick([0.05, 0.5, 0.9, 1]) * LONGEST_LINGER);
    if (extend(attempt, goneAt) && hook) count('machines held by a long hook');
    if (!silent) {
      await tell(subject, attempt.node, 'ScaleDown', 'nodes removed by cluster autoscaler');
      const merged = dice.chance(0.3) ? '(combined from similar events): ' : '';
      await tell(subject, groups.status(), 'ScaleDown', `${merged}Scale-down: node ${name} removed with drain`);
    }
    await vanish(subject, attempt, goneAt);
  }

  return {
    attempts,
    groups,
    async start() {
      if (flags) await cluster.create({ kind: 'Namespace', metadata: { name: namespace } });
      if (flags) await cluster.create(autoscalerPod(flags, { namespace }));
      await groups.start();
    },

    /**
     * One attempt, which returns whether the node is gone. It ends in `deleted`, `deleted-silently` (its events are lost),
     * `crash`, `crash-when-empty`, `refused` (by a disruption budget) or `refused-leaving-taint`. `retriesFor` is how long
     * it goes on against a budget, `hook` how long the machine is held, `lingersFor` how long a pod's finalizer is,
     * and `batchesFor` how long it then waits for other nodes before it calls the cloud.
     */
    async scaleDown(subject, ending, { seenAt = Date.now(), seen, retriesFor, hook, ...options } = {}) {
      const attempt = await begin(subject, seen ?? (await cluster.readNode(subject.name)), seenAt);
      if (!attempt) return false;
      const refused = ending.startsWith('refused');
      const evictable = subject.pods.filter(({ spec }) => !flags || spec.priority >= CUTOFF);
      for (const pod of ending === 'crash' ? evictable.slice(0, -1) : evictable) {
        await tell(subject, pod, 'ScaleDown', 'deleting pod for node scale down');
        // The drain of a later priority has a deadline of its own.
        if (options.lingersFor) extend(attempt, Date.now() + LONGEST_DRAIN - LOOP);
        if (refused || Date.now() >= attempt.until) continue;
        await evict(pod, attempt, options);
        subject.pods.splice(subject.pods.indexOf(pod), 1);
      }
      if (retriesFor && extend(attempt, seenAt + retriesFor)) count('evictions retried for long');
      const share = retriesFor ? 1 : subject.dice.pick([0, 0.4, 0.8]);
      await sleep(Math.max((attempt.until - Date.now()) * share, 0));
      if (refused) await giveUp(subject, attempt, ending === 'refused');
      else if (ending.startsWith('crash')) attempt.until = Math.min(attempt.until, Date.now());
      else if (Date.now() >= attempt.until) count('attempts that fell behind');
      else return callCloud(subject, attempt, ending === 'deleted-silently', hook).then(() => true);
      return false;
    },

    /** The end of a deletion that has left no trace: its events have expired, and a scale-up hides its group's surplus. */
    async finishUnseen(subject, node, goneAt) {
      await sleepUntil(record(node, goneAt).until);
      await groups.acceptDelete(subject.pool);
      await vanish(subject, { node }, goneAt);
    },
  };
}
