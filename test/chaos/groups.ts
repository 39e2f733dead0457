// The cloud's node groups, and the status in which the autoscaler reports them.
import { autoscalerStatus } from '../support/objects.ts';

const SUFFIX = '0ac3f5b2-1d4e-6f70-8192-a3b4c5d6e7f8';

/** The label by which EKS tells a node's group. */
export const inGroup = (pool) => ({ 'eks.amazonaws.com/nodegroup': pool });

export function groupsOf(cluster, namespace) {
  const groups = new Map();
  let scaleDown = 'NoCandidates';
  let lastWrite = Promise.resolve();
  let nextWrite;
  const status = () => autoscalerStatus(scaleDown, Date.now(), { namespace, groups: [...groups.values()] });

  /** Resolves once the API server holds every change made so far. */
  function publish() {
    nextWrite ??= lastWrite.then(() => {
      nextWrite = undefined;
      return cluster.insist((api) => api.replace(status()));
    });
    lastWrite = nextWrite;
    return nextWrite;
  }

  function resize(pool, { registered = 0, target = 0 }) {
    const group = groups.get(pool) ?? { name: `eks-${pool}-${SUFFIX}`, registered: 0, target: 0 };
    groups.set(pool, { ...group, registered: group.registered + registered, target: group.target + target });
  }

  return {
    start: () => cluster.create(status()),
    status,
    report(candidates) {
      scaleDown = candidates;
      return publish();
    },
    add: (pool) => resize(pool, { registered: 1, target: 1 }),
    /** The target drops when the cloud accepts a delete, and the count only when the machine has gone. */
    acceptDelete(pool) {
      resize(pool, { target: -1 });
      return publish();
    },
    lose(pool) {
      resize(pool, { registered: -1 });
      return publish();
    },
  };
}
