// Cluster Autoscaler's scale-down, as far as a cluster can see it, with a record of when each taint was live.
//
// An attempt is live only until its deadline. One that falls behind, because this process is starved or the API server
// is down, counts as crashed from then on. So the autoscaler's promises hold whatever the load.
import { machine } from '../support/machines.ts';
import { autoscalerEvent, autoscalerStatus, HARD, hardTaint, SOFT } from '../support/objects.ts';
import { sleep } from '../support/wait.ts';
import { NO_SCALE_DOWN } from '../support/warden.ts';
import { LONGEST_DRAIN, LONGEST_LINGER, LOOP, THROTTLE } from './time-scale.ts';

export const MANAGER = 'cluster-autoscaler';
export const hardTaintOf = (node) => node.spec.taints?.find(({ key }) => key === HARD);

const STATUS = autoscalerStatus('NoCandidates', 0);

export function autoscalerOf(cluster, count) {
  const attempts = [];
  const lastEvents = new Map();

  /** An event holds back the next of its reason and object only once it is known to have been written. */
  async function tell(about, reason, message) {
    const series = `${about.kind}/${about.metadata.uid}/${reason}`;
    const time = Date.now();
    if (time < (lastEvents.get(series) ?? 0) + THROTTLE) return count('events throttled');
    const event = autoscalerEvent(about, { reason, message, time });
    await cluster.insist((api) => api.create(event), 409);
    lastEvents.set(series, time);
  }

  /** A loop decides on the Node as it was when the loop began, so it may miss a fence set since. */
  async function begin({ name, dice }, seen, seenAt) {
    if (!seen || seen.metadata.annotations?.[NO_SCALE_DOWN] === 'true') return count('attempts kept off by a fence');
    const reused = hardTaintOf(seen) !== undefined;
    if (reused) await sleep(dice.between(0, LOOP / 2));
    const cordons = dice.chance(0.5);
    const taint = ({ spec, ...current }) => {
      if (hardTaintOf({ spec }) || current.metadata.annotations[NO_SCALE_DOWN] === 'true') return false;
      spec.taints.push(hardTaint(Date.now()));
      spec.unschedulable ||= cordons;
    };
    const node = reused ? seen : await cluster.editNode(name, MANAGER, taint);
    if (!node) return;
    await tell(node, 'ScaleDown', 'marked the node as toBeDeleted/unschedulable');
    if (Date.now() > seenAt + (reused ? LOOP : LONGEST_DRAIN)) return count('attempts that fell behind');
    count(reused ? 'live attempts on an old taint' : 'live attempts on a new taint');
    const { uid, resourceVersion } = node.metadata;
    const attempt = { node, uid, value: hardTaintOf(node).value, from: Number(resourceVersion) };
    attempts.push(Object.assign(attempt, { until: seenAt + LONGEST_DRAIN }));
    return attempt;
  }

  async function evict(pod) {
    const { name, namespace } = pod.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    const body = { ...eviction, deleteOptions: { gracePeriodSeconds: 1 } };
    await cluster.insist((api) => api.send('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, body), 404);
    await cluster.remove(pod);
  }

  async function giveUp({ name }, attempt, untaints) {
    attempt.until = Math.min(attempt.until, Date.now());
    await tell(attempt.node, 'ScaleDownFailed', 'failed to drain the node, aborting ScaleDown');
    if (!untaints) return;
    await cluster.editNode(name, MANAGER, ({ spec }) => {
      if (!hardTaintOf({ spec })) return false;
      spec.taints = spec.taints.filter(({ key }) => key !== HARD && key !== SOFT);
      spec.unschedulable = false;
    });
  }

  async function callCloud({ name, dice, hasMachine }, attempt, silent) {
    const annotations = { 'machine.openshift.io/delete-machine': 'true' };
    if (hasMachine) await cluster.insist((api) => api.patch(machine(name), { metadata: { annotations } }));
    const goneAt = Date.now() + dice.pick([0.05, 0.5, 0.9, 1]) * LONGEST_LINGER;
    if (Date.now() < attempt.until) attempt.until = goneAt;
    if (!silent) {
      await tell(attempt.node, 'ScaleDown', 'node removed by cluster autoscaler');
      await tell(STATUS, 'ScaleDown', `Scale-down: node ${name} removed with drain`);
    }
    await sleep(Math.max(goneAt - Date.now(), 0));
    await cluster.remove(attempt.node);
    if (hasMachine) await cluster.remove(machine(name));
    count('nodes deleted');
  }

  return {
    attempts,
    start: () => cluster.create(autoscalerStatus('NoCandidates', Date.now())),
    publish: (status) => cluster.insist((api) => api.replace(autoscalerStatus(status, Date.now()))),

    /**
     * One attempt, which returns whether the node is gone. It ends in `deleted`, `deleted-silently` (a crash just after
     * the cloud's call), `crash`, `crash-when-empty`, `refused` (by a disruption budget) or `refused-leaving-taint`.
     */
    async scaleDown(subject, ending, { seenAt = Date.now(), seen } = {}) {
      const attempt = await begin(subject, seen ?? (await cluster.readNode(subject.name)), seenAt);
      if (!attempt) return false;
      const refused = ending.startsWith('refused');
      for (const pod of [...subject.pods]) {
        if (ending === 'crash' && subject.pods.length === 1) break;
        await tell(pod, 'ScaleDown', 'deleting pod for node scale down');
        if (!refused && Date.now() < attempt.until) await evict(subject.pods.shift());
      }
      await sleep(Math.max((attempt.until - Date.now()) * subject.dice.pick([0, 0.4, 0.8]), 0));
      if (refused) await giveUp(subject, attempt, ending === 'refused');
      else if (ending.startsWith('crash')) attempt.until = Math.min(attempt.until, Date.now());
      else if (Date.now() >= attempt.until) count('attempts that fell behind');
      else return callCloud(subject, attempt, ending === 'deleted-silently').then(() => true);
      return false;
    },
  };
}
