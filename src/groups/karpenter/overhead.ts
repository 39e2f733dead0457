import type { ClusterView } from '../../cluster/view.ts';
import type { Pod } from '../../resources/pod.ts';
import type { DaemonSet } from '../../resources/workloads.ts';
import { repels } from '../../scheduler/plugins/taint-toleration.ts';
import { daemonsRunningOn, podOf } from '../daemons.ts';
import type { PoolGroup } from '../node-pools.ts';
import { clashesWith } from './clashes.ts';
import { expressionsOf, labelChoicesOf, labelSetsOf } from './labels.ts';

/** The daemons for which Karpenter keeps room on a pool's new node: all that might run on one. */
export function overheadOf({ pool, nodes: [node] }: PoolGroup, view: ClusterView): Pod[] {
  if (view.gap('DaemonSet') && node) return daemonsRunningOn(node, view);
  const offered = labelSetsOf(expressionsOf(pool));
  const mayLand = ({ template }: DaemonSet): boolean => {
    if (!template || pool.taints.some((taint) => repels(taint, template.tolerations))) return false;
    return labelChoicesOf(template).some((choice) => clashesWith(pool, offered, choice).length === 0);
  };
  return [...view.list('DaemonSet')].filter(mayLand).map(podOf);
}
