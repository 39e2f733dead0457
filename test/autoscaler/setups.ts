// An autoscaler's flags hold for a whole cluster, so each set of them gets a control plane. The slowest come first.
// None has over nine node groups: each adds about 3 s to a loop of release 1.29, whose request rate cannot be raised.
import { SECOND } from '../support/objects.ts';

const SHORT_DRAINS = { 'max-pod-eviction-time': '10s', 'max-graceful-termination-sec': 5 };
const OWN_NAMESPACE = 'cluster-autoscaler';

export const SETUPS = {
  priorities: {
    flags: { 'max-pod-eviction-time': '95s', 'drain-priority-config': '1000:2,0:2' },
    cases: ['drain-priority', 'orphans'],
  },
  plain: { flags: SHORT_DRAINS, cases: ['ordinary', 'bulk', 'orphans'] },
  hidden: {
    namespace: OWN_NAMESPACE,
    podHidden: true,
    // The batcher keeps a Machine Running for longer than confirmFor after its last pod has gone.
    flags: { ...SHORT_DRAINS, 'max-graceful-termination-sec': 90, 'node-deletion-batcher-interval': '25s' },
    cases: ['outlives-grace', 'own-namespace', 'strays'],
  },
  outage: { flags: SHORT_DRAINS, cases: ['late-controller'] },
  crash: { flags: { 'max-pod-eviction-time': '60s', 'max-graceful-termination-sec': 30 }, cases: ['killed'] },
  // In its own namespace, so that no event says that the node was removed.
  cutoff: {
    namespace: OWN_NAMESPACE,
    flags: { ...SHORT_DRAINS, 'expendable-pods-priority-cutoff': 10 },
    cases: ['expendable-cutoff', 'refused-eviction'],
  },
  // The fence relies on confirmFor outlasting a loop and the events that it queues, and those do not scale.
  fence: { flags: SHORT_DRAINS, confirmFor: 30 * SECOND, cases: ['reuse-around-fence'] },
  skew: { flags: { ...SHORT_DRAINS, 'max-pod-eviction-time': '60s' }, cases: ['clock-ahead'] },
};
