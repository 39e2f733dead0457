// Writes large dumps as `kubectl get nodes,pods -A` prints them.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, writeSync } from 'node:fs';
import { dump } from 'js-yaml';
import { iso, node } from '../support/objects.ts';

export const STUCK_PODS = 10;
const PODS_PER_NODE = 30;
const REPLICAS = 10;
const STARTED = Date.parse('2026-02-27T08:00:00Z');

function podAt(index, nodes) {
  const workload = Math.floor(index / REPLICAS);
  const app = `service-${workload}`;
  const time = iso(STARTED + index * 10);
  const stuck = index < STUCK_PODS;
  const image = `registry.example.invalid/team/${app}:1.${workload % 50}.0`;
  const container = {
    env: ['DATABASE_URL', 'QUEUE_URL', 'CACHE_URL'].map((name) => ({
      name,
      value: `tcp://${app}.example.invalid:5432`,
    })),
    image,
    name: 'main',
    ports: [{ containerPort: 8080, name: 'http', protocol: 'TCP' }],
    resources: { limits: { memory: '64Gi' }, requests: { cpu: '100m', memory: stuck ? '64Gi' : '256Mi' } },
    volumeMounts: [{ mountPath: '/etc/app', name: 'config', readOnly: true }],
  };
  const running = {
    conditions: ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => ({
      lastProbeTime: null,
      lastTransitionTime: time,
      status: 'True',
      type,
    })),
    containerStatuses: [
      { containerID: `containerd://${randomUUID()}`, image, name: 'main', state: { running: { startedAt: time } } },
    ],
    phase: 'Running',
    startTime: time,
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      creationTimestamp: time,
      labels: { app, 'pod-template-hash': workload.toString(16).padStart(10, '7') },
      name: `${app}-7d4b9c8f6d-${index.toString(36)}`,
      namespace: `team-${workload % 200}`,
      ownerReferences: [{ apiVersion: 'apps/v1', controller: true, kind: 'ReplicaSet', name: app, uid: `uid-${app}` }],
      resourceVersion: String(1_000_000 + index),
      uid: randomUUID(),
    },
    spec: {
      containers: [container],
      nodeName: stuck ? undefined : `node-${index % nodes}`,
      schedulerName: 'default-scheduler',
      tolerations: [{ effect: 'NoExecute', key: 'node.kubernetes.io/not-ready', operator: 'Exists' }],
      volumes: [{ configMap: { defaultMode: 420, name: app }, name: 'config' }],
    },
    status: stuck ? { phase: 'Pending' } : running,
  };
}

const FORMATS = {
  json: {
    head: '{\n    "apiVersion": "v1",\n    "items": [\n',
    item: (object, first) => (first ? '' : ',\n') + JSON.stringify(object, undefined, 4).replace(/^/gm, ' '.repeat(8)),
    tail: '\n    ],\n    "kind": "List"\n}\n',
  },
  yaml: {
    head: 'apiVersion: v1\nitems:\n',
    // YAML is terser, so its pods carry what `kubectl apply` leaves on them, to stay near 5 KB each.
    item(object) {
      const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': `${JSON.stringify(object)}\n` };
      const env = Array.from({ length: 20 }, (_, at) => ({ name: `SETTING_${at}`, value: `value-${at}` }));
      object.spec.containers?.[0].env.push(...env);
      object.metadata.annotations = annotations;
      return dump([object], { noArrayIndent: true, skipInvalid: true, noRefs: true, lineWidth: -1 });
    },
    tail: 'kind: List\n',
  },
};

export function writeDump(path, format, pods) {
  const { head, item, tail } = FORMATS[format];
  const nodes = pods / PODS_PER_NODE;
  const file = openSync(path, 'w');
  writeSync(file, head);
  for (let index = 0; index < nodes; index++) writeSync(file, item(node(`node-${index}`), index === 0));
  for (let index = 0; index < pods; index++) writeSync(file, item(podAt(index, nodes), false));
  writeSync(file, tail);
  closeSync(file);
}
