// A dump of a cluster of any size, in which several things are wrong at once.
import { refusedWith } from './diagnoses.ts';
import { autoscalerEvent, autoscalerStatus, HOUR, hardTaint, iso, MINUTE, node, pod, runningPod } from './objects.ts';
import { workloadOf } from './workloads.ts';

export const NOW = Date.parse('2026-03-01T12:00:00Z');
const POOL = 'eks.amazonaws.com/nodegroup';

/** A Job, and its pods that the scheduler has refused. */
export function stuckJob(name, count, { namespace = 'shop', pool, ...spec } = {}) {
  const podSpec = { ...spec, nodeSelector: { ...(pool && { [POOL]: pool }), ...spec.nodeSelector } };
  const uid = `uid-${name}`;
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true }];
  const metadata = { ownerReferences, creationTimestamp: iso(NOW - 40 * MINUTE) };
  return [
    workloadOf('Job', name, { replicas: count, metadata: { namespace, uid }, ...podSpec }),
    ...Array.from({ length: count }, (_, index) =>
      pod(`${name}-${index}`, { namespace, metadata, status: refusedWith('no node'), ...podSpec }),
    ),
  ];
}

/** Nodes of 8 cpu, and on each a pod that asks for `used(index)` of them. */
export function poolOf(name, count, used, optionsFor = () => ({})) {
  return Array.from({ length: count }, (_, index) => {
    const nodeName = `${name}-${String(index + 1).padStart(count > 99 ? 4 : 2, '0')}`;
    const { allocatable, ...options } = optionsFor(index);
    const labels = { [POOL]: name, 'topology.kubernetes.io/zone': `zone-${index % 3}`, disk: 'ssd' };
    const metadata = { uid: `uid-${nodeName}`, creationTimestamp: iso(NOW - 72 * HOUR), managedFields: [] };
    const requests = { cpu: `${used(index)}`, memory: `${2 * used(index)}Gi` };
    return [
      node(nodeName, { labels, metadata, allocatable: { cpu: '8', memory: '32Gi', ...allocatable }, ...options }),
      runningPod(`on-${nodeName}`, nodeName, { namespace: 'shop', since: NOW - 48 * HOUR, requests }),
    ];
  }).flat();
}

export const taintedAgo = (age) => ({ taints: [hardTaint(NOW - age)] });

/** Each scale adds 100 nodes. */
export function troubledCluster(scale = 1) {
  const [web, batch, gpu] = [36, 56, 8].map((count) => count * scale);
  const taints = {
    3: taintedAgo(26 * HOUR),
    17: taintedAgo(9 * HOUR),
    30: taintedAgo(4 * MINUTE),
    41: { unschedulable: true },
  };
  const objects = [
    ...poolOf('web', web, (index) => 7 + (index % 3) / 4),
    ...poolOf(
      'batch',
      batch,
      (index) => (taints[index % 56] ? 1 : 3 + ((index * 7) % 11) / 2),
      (index) => taints[index % 56] ?? {},
    ),
    ...poolOf(
      'gpu',
      gpu,
      () => 7,
      () => ({ allocatable: { 'nvidia.com/gpu': '1' } }),
    ),
  ];
  const named = (name) => objects.find(({ metadata }) => metadata.name === name.replace('-', scale > 1 ? '-00' : '-'));
  const marked = 'marked the node as toBeDeleted/unschedulable';
  const groups = [
    { name: 'web', registered: web, target: web, max: web },
    { name: 'batch', registered: batch, target: batch, max: batch },
    {
      name: 'gpu',
      registered: gpu,
      target: gpu,
      max: 2 * gpu,
      error: 'InsufficientInstanceCapacity: no g6.2xlarge in zone-1',
    },
  ];
  return [
    ...objects,
    {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: 'kube-scheduler', namespace: 'kube-system' },
      spec: { renewTime: iso(NOW) },
    },
    autoscalerStatus('CandidatesPresent', NOW - 4000, { groups }),
    autoscalerEvent(named('batch-31'), { message: marked, time: NOW - 4 * MINUTE }),
    autoscalerEvent(named('batch-04'), { message: marked, time: NOW - 26 * HOUR }),
    autoscalerEvent(named('batch-04'), {
      reason: 'ScaleDownFailed',
      message: 'failed to drain the node, aborting ScaleDown',
      time: NOW - 25.8 * HOUR,
    }),
    ...stuckJob('checkout', 18, { pool: 'web', requests: { cpu: '2' } }),
    ...stuckJob('search', 9, { pool: 'web', requests: { cpu: '4' } }),
    ...stuckJob('mailer', 4, { pool: 'web', requests: { cpu: '1500m' } }),
    ...stuckJob('solver', 2, { namespace: 'research', pool: 'batch', requests: { cpu: '6' } }),
    ...stuckJob('train', 3, { namespace: 'research', requests: { cpu: '4', 'nvidia.com/gpu': '1' } }),
    ...stuckJob('backup', 1, { nodeSelector: { disk: 'sdd' } }),
  ];
}
