// Each Fargate node is made for one pod, which a profile handed to fargate-scheduler when that pod was created.

import { DEFAULT_SCHEDULER } from '../../api/well-known.ts';
import type { UnscheduledPod } from '../../resources/pod.ts';
import { shellCommand } from '../../text/shell.ts';
import type { NodeFinding } from '../causes/cause.ts';
import type { Facts } from '../context.ts';
import type { Fit } from '../fit.ts';
import type { Remedy } from '../fixes/remedy.ts';
import { fixOf } from '../fixes/remedy.ts';
import type { Lineage } from '../lineage.ts';
import { blockersOf, matchesAffinity } from '../misses.ts';
import { workloadPhrase } from '../wording/phrases.ts';
import { isFargate } from './node-traits.ts';

const AVOID_FARGATE: Remedy = {
  type: 'avoid-fargate',
  aim: 'correct-slip',
  isOwners: true,
  text: 'give the DaemonSet a required node affinity of eks.amazonaws.com/compute-type NotIn fargate',
};
const ADD_EC2_NODES: Remedy = { type: 'add-node', aim: 'supply', text: 'add a group of EC2 nodes', discreet: true };

function matchProfile(namespace: string): Remedy {
  const restarted = ({ workload }: Lineage): Lineage['workload'] =>
    workload?.kind === 'Deployment' ? workload : undefined;
  return {
    type: 'match-profile',
    aim: 'supply',
    text: (lineage) => {
      const workload = restarted(lineage);
      const again = workload ? `restart ${workloadPhrase(workload)}` : 'have the pod made again';
      return `see that a Fargate profile selects the pod, in namespace ${namespace}, and then ${again}`;
    },
    provisos: ['it has no annotation eks.amazonaws.com/compute-type: ec2'],
    discreet: true,
    commands: (_, lineage) => {
      const workload = restarted(lineage);
      return workload
        ? [shellCommand('kubectl', 'rollout', 'restart', `deployment/${workload.name}`, '-n', namespace)]
        : [];
    },
  };
}

function remediesFor({ pod, scaleUp }: Facts): Remedy[] {
  if (pod.owner?.kind === 'DaemonSet') return [AVOID_FARGATE];
  if (scaleUp?.isSupplied) return [];
  return pod.unscheduled.spec.hostNetwork ? [ADD_EC2_NODES] : [matchProfile(pod.namespace), ADD_EC2_NODES];
}

function summary({ pod, scaleUp }: Facts, which: string): string {
  if (pod.owner?.kind === 'DaemonSet') return 'The pod is for a Fargate node, and Fargate runs no DaemonSets.';
  const fargate = `${which} is a Fargate node, made for one pod`;
  if (scaleUp?.isSupplied) return `${fargate}.`;
  return pod.unscheduled.spec.hostNetwork
    ? `${fargate}, and Fargate runs no pod with hostNetwork.`
    : `${fargate}, and this pod was not given to fargate-scheduler. That happens only if a Fargate profile matches a pod at the time it is created.`;
}

export function onlyFargate(pod: UnscheduledPod, { nodes }: Fit): NodeFinding | undefined {
  const candidates = nodes.where(matchesAffinity);
  if (candidates.size === 0 || candidates.someNode((node) => !isFargate(node))) return undefined;
  if ((pod.unscheduled.spec.schedulerName || DEFAULT_SCHEDULER) !== DEFAULT_SCHEDULER) return undefined;
  const blocker = blockersOf(candidates.first, 'UntoleratedTaint')[0] ?? candidates.first.blockers[0];
  if (!blocker) return undefined;
  const words = (facts: Facts): string =>
    summary(facts, candidates.size < nodes.size ? 'Every node that it may run on' : 'Every node');
  return {
    type: blocker.code === 'UntoleratedTaint' ? 'repelled' : 'blocked',
    candidates,
    blocker,
    cause: () => blocker.code,
    summary: words,
    concealed: words,
    essence: () => 'Fargate',
    fixes: (facts) => remediesFor(facts).map((remedy) => fixOf(remedy)),
  };
}
