// Values that no controller writes, but that the API server stores.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startControlPlane } from '../support/control-plane.ts';
import { readContent, recordsOf } from '../support/dumps.ts';
import { autoscalerEvent, node, pod } from '../support/objects.ts';
import { taintwarden } from '../support/product.ts';
import { CONTROL_PLANE } from '../support/programs.ts';
import { stage } from '../support/scenarios.ts';
import { suite } from '../support/suite.ts';

const TEXT = '---\n...\n\t$ kubectl get pods\r\n\u0000\u0085\u2028\ufeff\u00a0{"a":\n==== START logs for x\n  ';
const conditions = [{}, { type: 'Odd', status: 'Maybe', message: TEXT }];
const labels = { a: 'null', b: '1e3', c: '0x1F', d: 'y', e: '', f: '2026-02-27', constructor: '010' };
const template = { metadata: { labels: { app: 'a' } }, spec: pod('a').spec };

const workload = (kind, spec, status) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name: 'odd', namespace: 'default' },
  spec: { selector: { matchLabels: { app: 'a' } }, template, ...spec },
  status,
});

const OBJECTS = [
  node('conditions', { labels, conditions }),
  node('quantities', { allocatable: { cpu: '1e1000', memory: '1e-1000', 'hugepages-2Mi': 'Ki', 'a.io/b': '+1.' } }),
  { kind: 'Node', metadata: { name: '123' } },
  pod('phase', { nodeName: 'conditions', status: { phase: 'Resting' } }),
  pod('conditions', { labels, status: { conditions: [{ type: 'PodScheduled' }, conditions[1]] } }),
  pod('numbers', {
    requests: { cpu: '1e2000' },
    tolerations: [{ operator: 'Exists', effect: 'NoExecute', tolerationSeconds: -(2 ** 62) }],
    status: { startTime: '0000-01-01T00:00:00Z', containerStatuses: [{ state: { waiting: {} } }] },
  }),
  { ...autoscalerEvent(node('conditions'), { message: TEXT }), type: '', lastTimestamp: '9999-01-01T00:00:00Z' },
  {
    kind: 'ConfigMap',
    metadata: { name: 'cluster-autoscaler-status', namespace: 'kube-system' },
    data: { status: TEXT },
  },
  workload('Deployment', {}, { conditions }),
  workload('ReplicaSet', {}, { replicas: 0, conditions }),
  workload('StatefulSet', {
    volumeClaimTemplates: [
      {
        metadata: { name: 'a' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1e1000' } } },
      },
    ],
  }),
];
const KINDS = ['Node', 'Pod', 'Event', 'ConfigMap', 'Deployment', 'StatefulSet'];

suite('odd objects', CONTROL_PLANE, () => {
  let plane;

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false });
    await stage(plane.api, OBJECTS);
  });
  afterAll(() => plane?.stop());

  const live = (...args) => taintwarden([...args, '--kubeconfig', plane.kubeconfig]);
  const fits = ({ stdout }) => JSON.parse(stdout).pods.map(({ name, nodes }) => [name, nodes]);

  test.each(['json', 'yaml'])("are read from a snapshot and from kubectl's %s", async (format) => {
    const snapshot = await live('snapshot', '-o', format);
    expect(snapshot.status, snapshot.stderr).toBe(0);
    const { store, newest } = await readContent(snapshot.stdout);
    expect(KINDS.map((kind) => store.count(kind))).toEqual([3, 3, 1, 1, 1, 1]);
    expect([store.get('Node', 'conditions').faults, newest.sign]).toEqual([[], 'snapshot']);

    const saved = await plane.kubectl(['get', 'no,po,deploy,rs,sts', '-A', '-o', format, '--show-managed-fields']);
    const compared = ['Node', 'Pod', 'Deployment', 'StatefulSet'];
    expect(recordsOf((await readContent(saved)).store, compared)).toEqual(recordsOf(store, compared));

    const ask = ['explain', '-A', '-o', 'json'];
    const fromFile = fits(await taintwarden([...ask, '-f', '-'], { input: snapshot.stdout }));
    expect([fromFile.length, fromFile]).toEqual([2, fits(await live(...ask))]);
  });
});
