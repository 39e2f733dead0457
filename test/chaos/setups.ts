// Two ways in which an autoscaler is run. Each hides what the other shows, and so leans on other rules.
import { LONGEST_REFUSAL } from './time-scale.ts';

export const CUTOFF = 10;

export const SETUPS = {
  /** As on GKE and AKS: its pod cannot be seen, and its grace is longer than provenAfter. */
  managed: { namespace: 'kube-system', longestRefusal: LONGEST_REFUSAL.hidden },
  'self-hosted': {
    namespace: 'cluster-autoscaler',
    longestRefusal: LONGEST_REFUSAL.visible,
    // The 30 s that it adds to every grace cannot be scaled down, so these allow an attempt of 31 s.
    flags: [
      '--namespace=cluster-autoscaler',
      `--expendable-pods-priority-cutoff=${CUTOFF}`,
      '--max-graceful-termination-sec=0',
      '--max-pod-eviction-time=1s',
      '--node-delete-delay-after-taint=0',
      '--node-deletion-delay-timeout=0',
    ],
  },
};
