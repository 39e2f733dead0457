// Workloads made of the generator's pods, with what a namespace may put in their way.
import { matchesSelector } from '../../src/api/selectors.ts';
import { limitRange, quota, workloadOf } from '../support/workloads.ts';
import { generate } from './generator.ts';
import { diceFor } from './generator-dice.ts';
import { canBeBound } from './run.ts';

export const TRIAL = 'trial';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const KINDS = ['Deployment', 'Deployment', 'Deployment', 'StatefulSet', 'ReplicaSet', 'Job', 'DaemonSet'];

/**
 * With one rule that keeps its own replicas apart, each domain holds a fixed number whatever the order. With two, or
 * with one that draws them together, the scheduler's first choices decide. A DaemonSet's pods cannot give way at all.
 */
function hasOneResult(kind, { metadata: { labels }, spec: { affinity, topologySpreadConstraints = [] } }) {
  const own = (rules = []) => rules.filter(({ labelSelector }) => matchesSelector(labelSelector, labels)).length;
  const apart = own(affinity.podAntiAffinity?.[REQUIRED]) + own(topologySpreadConstraints);
  return own(affinity.podAffinity?.[REQUIRED]) === 0 && apart <= (kind === 'DaemonSet' ? 0 : 1);
}

/** Left as they are, most would fit nowhere, and a count of zero shows little. */
function eased({ chance, pick }, { metadata, spec }) {
  if (chance(0.7)) {
    Object.assign(spec, { nodeSelector: undefined, volumes: undefined, tolerations: [{ operator: 'Exists' }] });
    spec.affinity = { podAntiAffinity: spec.affinity.podAntiAffinity };
  }
  const [{ resources, ports }] = spec.containers;
  if (!spec.resources && chance(0.25)) {
    resources.limits = { ...resources.limits, ...resources.requests };
    resources.requests = undefined;
  }
  if (!ports && chance(0.08)) {
    spec.hostNetwork = true;
    spec.containers = [{ ...spec.containers[0], ports: [{ containerPort: pick([80, 9100]) }] }];
    spec.initContainers = undefined;
  }
  if (!spec.topologySpreadConstraints && !spec.affinity.podAntiAffinity && chance(0.2)) {
    const rule = {
      labelSelector: { matchLabels: { app: metadata.labels.app } },
      topologyKey: pick(['kubernetes.io/hostname', 'topology.kubernetes.io/zone']),
      matchLabelKeys: pick([undefined, ['pod-template-hash']]),
    };
    if (chance(0.5)) spec.affinity.podAntiAffinity = { [REQUIRED]: [rule] };
    else spec.topologySpreadConstraints = [{ ...rule, maxSkew: pick([1, 2]), whenUnsatisfiable: 'DoNotSchedule' }];
  }
}

function randomGuards({ pick, chance }, namespace) {
  const range = () =>
    limitRange(
      pick([
        { defaultRequest: { cpu: pick(['300m', '1']), memory: '1Gi' } },
        { default: { cpu: '4', memory: '8Gi' }, defaultRequest: { cpu: '500m', memory: '512Mi' } },
        { max: { cpu: pick(['1', '2']) } },
        { min: { memory: '100Mi' } },
        { type: 'Pod', min: { cpu: '200m' } },
      ]),
    );
  const hard = () =>
    pick([
      { pods: pick(['12', '16', '24']) },
      { 'count/pods': pick(['14', '20']) },
      { 'requests.cpu': pick(['10', '16']) },
      { memory: pick(['24Gi', '40Gi']), pods: '25' },
    ]);
  const hasQuota = chance(0.25);
  const guards = [chance(hasQuota ? 0.6 : 0.15) && range(), hasQuota && quota('share', hard())].filter(Boolean);
  return guards.map((guard) => ({ ...guard, metadata: { ...guard.metadata, namespace } }));
}

function randomTrial(dice, pod, name) {
  const { pick, between, chance } = dice;
  const kind = pick(KINDS);
  eased(dice, pod);
  if (!hasOneResult(kind, pod)) return [];
  const { namespace } = pod.metadata;
  const selector = { matchLabels: { [TRIAL]: name } };
  const template = {
    metadata: { labels: { ...pod.metadata.labels, [TRIAL]: name } },
    spec: { ...pod.spec, restartPolicy: kind === 'Job' ? 'Never' : undefined },
  };
  const own = {
    // With no kubelet no pod gets Ready, and any other policy would wait for that.
    Deployment: { selector, strategy: { type: 'Recreate' } },
    StatefulSet: { selector, podManagementPolicy: 'Parallel' },
    Job: { completions: pick([undefined, 5, 100]) },
  }[kind] ?? { selector };
  const metadata = { namespace, labels: selector.matchLabels };
  const workload = workloadOf(kind, name, { replicas: between(2, 30), metadata, spec: { ...own, template } });
  // Which nodes get the pods that a quota lets in is up to the DaemonSet controller.
  const leavesOneResult = (guard) => kind !== 'DaemonSet' || guard.kind !== 'ResourceQuota';
  if (kind !== 'Deployment' || chance(0.7))
    return [{ workload, guards: randomGuards(dice, namespace).filter(leavesOneResult) }];
  const requests = { cpu: pick(['500m', '1']), memory: '1Gi' };
  const earlier = workloadOf(kind, name, { replicas: between(1, 6), requests, metadata, spec: own });
  earlier.spec.template.metadata = template.metadata;
  return [{ workload, earlier, guards: [] }];
}

/** Each trial is a `workload`, the `guards` of its namespace, and perhaps an `earlier` version that it replaces. */
export function generateTrials(seed, count) {
  const { cluster, pods } = generate(seed, { pods: 3 * count, capacityShare: 0 });
  const dice = diceFor(`workloads of ${seed}`);
  const trials = pods.filter(canBeBound).flatMap((pod, index) => randomTrial(dice, pod, `app-${seed}-${index}`));
  return JSON.parse(JSON.stringify({ cluster, trials: trials.slice(0, count) }));
}
