// What an autoscaled OpenShift cluster has beyond its nodes and pods. No autoscaler runs: its status is only written.
import { randomUUID } from 'node:crypto';
import { stringify } from 'yaml';
import { machineSet, OPENSHIFT_V1BETA1 } from '../support/group-apis.ts';
import { HOUR, iso } from '../support/objects.ts';
import { pod, ZONE } from './specimens.ts';

export const MACHINE_NAMESPACE = 'openshift-machine-api';
const SET_LABEL = 'machine.openshift.io/cluster-api-machineset';
const NODES_PER_GROUP = 30;
/** There is one group at zero for this many that have nodes. */
const GROUPS_PER_EMPTY = 5;
const IDLE_DAEMON_SETS = 16;
const LONG_AGO = iso(Date.now() - 48 * HOUR);
const providerSpec = { value: { instanceType: 'm6i.4xlarge', padding: 'x'.repeat(1500) } };

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const groupName = (index) => `pool-${String(index).padStart(3, '0')}`;
/** A multiple of the three zones, so that a group's nodes are all in one. */
const filledGroups = (nodes) => 3 * Math.ceil(nodes / NODES_PER_GROUP / 3);

export function machineName(index, nodes) {
  return `${groupName(index % filledGroups(nodes))}-${String(index).padStart(5, '0')}`;
}

/** Of those with nodes, every second is at its maximum, and one has a Machine that failed. */
export function groupsOver(nodes) {
  const filled = filledGroups(nodes);
  return times(filled + Math.ceil(filled / GROUPS_PER_EMPTY), (index) => {
    const registered = index < filled ? Math.ceil((nodes - index) / filled) : 0;
    const max = registered > 0 && index % 2 === 0 ? registered : registered + 10;
    return { index, name: groupName(index), registered, target: registered + Number(index === 1), max };
  });
}

function setOf({ index, name, target, max }) {
  const labels = { 'example.com/pool': index % 2 ? 'general' : 'batch', [ZONE]: `eu-west-1${'abc'[index % 3]}` };
  const template = { spec: { metadata: { labels }, providerSpec } };
  const set = machineSet(name, { namespace: MACHINE_NAMESPACE, max, replicas: target, template });
  return { ...set, spec: { ...set.spec, selector: { matchLabels: { [SET_LABEL]: name } } } };
}

function machineOf(name, status) {
  const labels = { [SET_LABEL]: name.replace(/-\w+$/, '') };
  const metadata = { name, namespace: MACHINE_NAMESPACE, labels };
  return { apiVersion: OPENSHIFT_V1BETA1, kind: 'Machine', metadata, spec: { providerSpec }, status };
}

/** Custom resources are stored as JSON, so these can go straight into etcd. */
export function machineObjects(nodes) {
  return [
    ...groupsOver(nodes.length).map(setOf),
    ...nodes.map(({ machine, node }) => machineOf(machine, { phase: 'Running', nodeRef: { name: node } })),
    machineOf(`${groupName(1)}-never`, { phase: 'Failed', errorMessage: 'InsufficientInstanceCapacity' }),
  ].map((object) => ({ ...object, metadata: { ...object.metadata, uid: randomUUID(), creationTimestamp: LONG_AGO } }));
}

/** Those of the workloads that run on every node, and others that select no node. */
export function daemonSets(workloads) {
  const idle = times(IDLE_DAEMON_SETS, (index) => ({ ...workloads[0], app: `idle-${index}`, isIdle: true }));
  return [...workloads, ...idle].map(({ namespace, app, hash, isIdle }) => {
    const labels = { 'app.kubernetes.io/name': app };
    const { spec } = pod({ nodeName: undefined, nodeSelector: isIdle ? { 'example.com/hardware': app } : {} });
    return {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name: `${app}-${hash}`, namespace },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    };
  });
}

/** With all the fields of a real one, since its length is what it costs. */
export function statusOf(nodes, now) {
  const section = (status, rest) => ({ status, lastProbeTime: iso(now), lastTransitionTime: LONG_AGO, ...rest });
  const report = (total, health, scaleUp) => {
    const registered = { total, ready: total, notStarted: 0, unready: { total: 0, resourceUnready: 0 } };
    return {
      health: section('Healthy', { ...health, nodeCounts: { registered, unregistered: 0, longUnregistered: 0 } }),
      scaleUp: section('NoActivity', scaleUp),
      scaleDown: section('NoCandidates', {}),
    };
  };
  const nodeGroups = groupsOver(nodes).map(({ name, registered, target, max }) => ({
    name: `MachineSet/${MACHINE_NAMESPACE}/${name}`,
    ...report(registered, { cloudProviderTarget: target, minSize: 0, maxSize: max }, { backoffInfo: {} }),
  }));
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cluster-autoscaler-status', namespace: MACHINE_NAMESPACE },
    data: { status: stringify({ autoscalerStatus: 'Running', clusterWide: report(nodes, {}, {}), nodeGroups }) },
  };
}
