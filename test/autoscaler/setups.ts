// An autoscaler's flags hold for a whole cluster, so each set of them gets a control plane. The slowest come first.
const SHORT_DRAINS = { 'max-pod-eviction-time': '10s', 'max-graceful-termination-sec': 5 };

export const SETUPS = {
  flags: {
    namespace: 'cluster-autoscaler',
    flags: {
      'max-pod-eviction-time': '95s',
      'drain-priority-config': '1000:2,0:2',
      'expendable-pods-priority-cutoff': 10,
    },
    cases: ['drain-priority', 'expendable-cutoff', 'orphans'],
  },
  plain: { flags: SHORT_DRAINS, cases: ['ordinary', 'refused-eviction', 'reuse-around-fence', 'bulk', 'orphans'] },
  hidden: {
    namespace: 'cluster-autoscaler',
    podHidden: true,
    flags: { ...SHORT_DRAINS, 'max-graceful-termination-sec': 90 },
    cases: ['outlives-grace', 'own-namespace', 'orphans'],
  },
  crash: { flags: { ...SHORT_DRAINS, 'max-pod-eviction-time': '40s' }, cases: ['killed'] },
  outage: { flags: SHORT_DRAINS, cases: ['late-controller'] },
  skew: { flags: { ...SHORT_DRAINS, 'max-pod-eviction-time': '60s' }, cases: ['clock-ahead'] },
};
