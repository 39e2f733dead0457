import { KINDS } from '../../../../src/resources/kinds.ts';
import { iso, node, runningPod } from '../../../support/objects.ts';
import { NOW } from '../../../support/reports.ts';
import { reportIn } from '../../../support/what-if-command.ts';
import { workloadOf } from '../../../support/workloads.ts';

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
/** 8 cpu in all. */
export const NODES = [node('a', { labels: { zone: 'a' } }), node('b', { labels: { zone: 'b' } })];

export const object = (apiVersion, kind, name, fields = {}) => ({ apiVersion, kind, metadata: { name }, ...fields });
export const deployment = (name, replicas, cpu, more = {}) =>
  workloadOf('Deployment', name, { replicas, requests: cpu && { cpu }, ...more });

/** A Deployment as the cluster has it, with a pod on each of `hosts`. */
export function running(name, hosts, cpu) {
  const own = deployment(name, hosts.length, cpu, { metadata: { uid: name } });
  const ownedBy = (kind, owner) => ({ ownerReferences: [{ kind, name: owner, uid: owner, controller: true }] });
  const set = {
    ...own,
    kind: 'ReplicaSet',
    metadata: { ...own.metadata, name: `${name}-1`, uid: `${name}-1`, ...ownedBy('Deployment', name) },
  };
  const options = {
    requests: { cpu },
    labels: { app: name, 'pod-template-hash': '1' },
    metadata: ownedBy('ReplicaSet', `${name}-1`),
  };
  return [own, set, ...hosts.map((host, index) => runningPod(`${name}-1-${index}`, host, options))];
}

/** In a snapshot, what is not there does not exist. */
export const snapshotOf = (objects, kinds = KINDS) => {
  const items = objects.flat(2);
  return {
    apiVersion: 'v1',
    kind: 'List',
    items,
    taintwarden: { takenAt: '2026-01-01T00:00:00Z', objects: items.length, kinds, gaps: {}, machines: [] },
  };
};

export async function tryAll(cluster, manifests, ...args) {
  const { workloads, error } = await reportIn(cluster, manifests, '--now', iso(NOW), ...args);
  if (error) throw new Error(error);
  return workloads;
}

export const tryOne = async (...args) => (await tryAll(...args))[0];
export const placedBy = async (...args) => (await tryAll(...args)).map(({ placed }) => placed);
export const commandsIn = ({ fixes }) => fixes.flatMap(({ commands }) => commands);
