// The nodes of one case: three node groups that differ only in what the controller can see of their Machines.
import { MANAGER } from '../chaos/autoscaler.ts';
import { HOLD } from '../chaos/stories.ts';
import { CLUSTER_API, namesMachine, OPENSHIFT } from '../support/machines.ts';
import { HOUR, hardTaint, MINUTE, node, pod, runningPod, SECOND } from '../support/objects.ts';
import { eventually, sleep } from '../support/wait.ts';
import { NO_SCALE_DOWN } from '../support/warden.ts';
import { providerId } from './cloud.ts';
import { EXITS_AFTER, READY } from './kubelets.ts';

export const PRIORITIES = { low: 0, normal: 100, high: 1000 };
export const waitingPodOf = (name) => `waiting-for-${name}`;

/** How a node shows its group: as under Cluster API, under a hosted control plane, and on EKS. */
const SIGHTS = {
  visible: (name) => ({ annotations: namesMachine(name, CLUSTER_API) }),
  unserved: (name) => ({ annotations: namesMachine(name, OPENSHIFT) }),
  unnamed: (_, group) => ({ labels: { pool: group } }),
};

function residentPod(name, nodeName, { priority = 'normal', exitsAfter = 0, guarded, finalizers }) {
  return runningPod(name, nodeName, {
    since: Date.now() - HOUR,
    conditions: [READY],
    labels: guarded && { guarded: nodeName },
    annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true', [EXITS_AFTER]: String(exitsAfter) },
    metadata: { finalizers },
    priorityClassName: priority,
    terminationGracePeriodSeconds: 2,
    // Or the autoscaler would plan to move it to a node of some other case.
    nodeSelector: { stays: 'true' },
  });
}

function budgetOf(name) {
  const spec = { minAvailable: 1, selector: { matchLabels: { guarded: name } } };
  return { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec };
}

/**
 * `shapes` has one `{ pods, oldTaint, held }` for each node of a group, which has one more node that stays.
 * A `guarded` pod has a disruption budget that refuses its eviction.
 */
export async function stageFleet(world, label, shapes, { linger = () => sleep(3 * SECOND), autoscaled = true } = {}) {
  const { cluster, cloud, autoscaler } = world;
  const groups = Object.keys(SIGHTS).map((sight) => ({ sight, group: `${label}-${sight}` }));
  const members = groups.flatMap((group) =>
    shapes.map((shape, index) => ({ ...shape, ...group, label, index, name: `${group.group}-${index}` })),
  );
  world.members.push(...members);

  function createNode({ name, group, sight, oldTaint, held }, { labels, annotations } = {}) {
    const shown = SIGHTS[sight](name, group);
    const object = node(name, {
      labels: { ...shown.labels, ...labels },
      annotations: { ...shown.annotations, ...annotations, ...(held && { [HOLD]: 'conformance' }) },
      providerID: providerId(name),
      ...(oldTaint && { taints: [hardTaint(Date.now() - 45 * MINUTE)], unschedulable: true }),
    });
    return cluster.insist((api) => api.create(object, { manager: MANAGER }), 409);
  }

  for (const { group, sight } of groups) {
    const own = members.filter((member) => member.group === group);
    const stays = { name: `${group}-stays`, group, sight };
    const names = [stays, ...own].map(({ name }) => name);
    await cloud.addGroup(group, names, { linger, autoscaled });
    await createNode(stays, { labels: { stays: 'true' }, annotations: { [NO_SCALE_DOWN]: 'true' } });
    for (const member of own) {
      const { name, pods = [] } = member;
      if (pods.some(({ guarded }) => guarded)) await cluster.create(budgetOf(name));
      for (const [index, shape] of pods.entries()) await cluster.create(residentPod(`${name}-${index}`, name, shape));
      await createNode(member);
    }
  }

  const forGroups = (change) => Promise.all(groups.map(({ group }) => change(group)));
  const fleet = {
    members,
    each: (act) => Promise.all(members.map(act)),
    attemptsOn: ({ name }) => autoscaler.attempts.filter((attempt) => attempt.node === name),
    deletionOf: ({ name }) => cloud.deletions.get(name),

    /** The case fails, as one that did not happen, unless `holds` comes true. */
    until: (what, holds, timeout = 4 * MINUTE) =>
      eventually(() => Boolean(holds()), { timeout }).catch(() => {
        throw new Error(`${label}: waited in vain until ${what}`);
      }),
    begun: (member) => fleet.until(`an attempt on ${member.name} began`, () => fleet.attemptsOn(member)[0]),
    gaveUp: (member) => fleet.until(`it gave ${member.name} up`, () => fleet.attemptsOn(member)[0]?.gaveUpAt),
    accepted: (member) => fleet.until(`the cloud was asked to delete ${member.name}`, () => fleet.deletionOf(member)),
    gone: (member) => fleet.until(`${member.name} was gone`, () => fleet.deletionOf(member)?.goneAt, 7 * MINUTE),

    allowScaleDown: () => forGroups((group) => cloud.setMinimum(group, 1)),
    forbidScaleDown: () => forGroups((group) => cloud.setMinimum(group, shapes.length + 1)),
    regrow: () => forGroups(cloud.regrow),
    allowEviction: ({ name }) => cluster.remove(budgetOf(name)),
    releaseHold: ({ name }) =>
      cluster.insist((api) => api.patch(`/api/v1/nodes/${name}`, { metadata: { annotations: { [HOLD]: null } } }), 404),

    /** A pod that fits only this node, and so lands the moment that the taint is gone. */
    async addWaitingPod({ name }) {
      // The scheduler must have heard of the taint first.
      await sleep(1.5 * SECOND);
      const options = { nodeSelector: { 'kubernetes.io/hostname': name }, priorityClassName: 'normal' };
      await cluster.insist((api) => api.create(pod(waitingPodOf(name), options)), 409);
    },

    /** Lets the autoscaler at the nodes, and returns once it is at work on each, with a pod waiting for it. */
    async scaleDown() {
      await fleet.allowScaleDown();
      await fleet.each((member) => fleet.begun(member).then(() => fleet.addWaitingPod(member)));
    },
  };
  return fleet;
}
