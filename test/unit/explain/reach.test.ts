import { expect, test } from 'vitest';
import { Diagnoser } from '../../../src/explain/diagnose.ts';
import { reachOf } from '../../../src/explain/fixes/reach.ts';
import { DEFAULT_POLICY as policy } from '../../../src/policy/schema.ts';
import { ModelCache } from '../../../src/scheduler/model-cache.ts';
import { refusedWith, workload } from '../../support/diagnoses.ts';
import { node, pod, runningPod } from '../../support/objects.ts';
import { viewOf } from '../../support/views.ts';

const THREE = [1, 2, 3];

function misspelt(app) {
  const written = { requests: { cpu: '3' }, nodeSelector: { disk: 'sdd' } };
  const owner = workload('ReplicaSet', app, { spec: pod('', written).spec });
  const status = refusedWith('0/3 nodes are available');
  return [
    owner,
    ...THREE.map((at) => pod(`${app}-${at}`, { ...written, labels: { app }, metadata: owner.owns, status })),
  ];
}

test('workloads that shared a trial cease to, once a running pod avoids one of them', () => {
  const nodes = THREE.map((at) => node(`node-${at}`, { labels: { disk: 'ssd' } }));
  const view = viewOf([...nodes, ...misspelt('a'), ...misspelt('b')]);
  const models = new ModelCache(view);
  view.onChange((change) => models.observe(change));
  const placesFor = (name) => {
    const moment = { view, model: models.current(), policy, now: 0, live: true, judge: () => [] };
    const diagnosis = new Diagnoser(moment).diagnose(view.get('Pod', name, 'default'), view);
    return reachOf(diagnosis.fixes[0], diagnosis).places;
  };
  expect(['a-1', 'b-1'].map(placesFor)).toEqual([3, 3]);

  const term = { labelSelector: { matchLabels: { app: 'b' } }, topologyKey: 'kubernetes.io/hostname' };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  for (const name of ['node-2', 'node-3']) view.add('Pod', runningPod(`on-${name}`, name, { affinity }));
  expect(['a-1', 'b-1'].map(placesFor)).toEqual([3, 1]);
});
