// A seeded random cluster, and pods that want a place in it. Values come from small sets, so that they often collide.
import { KUBERNETES_VERSION } from '../support/programs.ts';
import { diceFor } from './generator-dice.ts';
import { randomNodes } from './generator-nodes.ts';
import { NAMESPACES, randomNeighbour, randomPod, randomResident } from './generator-pods.ts';
import { boundTo, claim, randomStorage } from './generator-storage.ts';

const priorityClass = (name, value) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value,
  preemptionPolicy: 'Never',
});

/** What every generated cluster refers to. No resident has a priority below 0, so no pod ever preempts one. */
export const FOUNDATION = [
  ...Object.entries(NAMESPACES).map(([name, labels]) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels },
  })),
  priorityClass('low', -10),
  priorityClass('normal', 0),
  priorityClass('high', 10),
  {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'sandboxed' },
    handler: 'sandboxed',
    overhead: { podFixed: { cpu: '250m', memory: '120Mi' } },
  },
];

/** It fits nowhere and may not preempt, so the scheduler neither binds it nor withdraws the nomination. */
function randomNominee(dice, name, nodeNames, features) {
  const nominee = randomNeighbour(dice, name, features);
  nominee.spec.nodeSelector = { disk: 'none' };
  nominee.spec.priorityClassName = dice.pick(['normal', 'normal', 'low', 'high']);
  return { ...nominee, status: { nominatedNodeName: dice.pick(nodeNames) } };
}

function randomEphemeralClaims({ pick, chance, between }, { metadata, spec }) {
  const owner = { apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: 'of-another-pod', controller: true };
  return (spec.volumes ?? [])
    .filter((volume) => volume.ephemeral && chance(0.9))
    .map((volume) => {
      const fields = chance(0.4) ? boundTo(`bound-${between(0, 5)}`) : { storageClassName: pick(['zonal', 'static']) };
      const ownerReferences = chance(0.9) ? [owner] : undefined;
      return claim(`${metadata.name}-${volume.name}`, metadata.namespace, {
        ...fields,
        metadata: { ...fields.metadata, ownerReferences },
      });
    });
}

export const minorOf = (version = KUBERNETES_VERSION) => Number(version.split('.')[1]);

/**
 * `cluster` holds nodes, storage and the pods that have a place. `pods` have none. `ephemeralClaims` belong to some of
 * those, and can only be created after them.
 */
export function generate(seed, { pods: count = 100, version } = {}) {
  const dice = diceFor(seed);
  const minor = minorOf(version);
  // Where older schedulers differ. taintwarden follows the newer rule whatever the version.
  const features = {
    sidecarPorts: minor >= 34,
    resizes: minor >= 34,
    excludesNamespaces: minor >= 34,
    countsAttachments: minor >= 32,
    mixedVolumeTerms: minor >= 32,
  };
  const nodes = randomNodes(dice);
  const names = nodes.map(({ metadata }) => metadata.name);
  const cluster = [
    ...nodes,
    ...randomStorage(dice, names, features),
    ...dice.times(nodes.length, 3 * nodes.length, (index) =>
      randomResident(dice, `resident-${index}`, dice.pick(names), features),
    ),
    ...dice.times(0, 3, (index) => randomNominee(dice, `nominee-${index}`, names, features)),
  ];
  const pods = dice.times(count, count, (index) => randomPod(dice, `pod-${index}`, features));
  const ephemeralClaims = pods.flatMap((pod) => randomEphemeralClaims(dice, pod));
  // As the API would see them: without the fields that were left undefined.
  return JSON.parse(JSON.stringify({ cluster, pods, ephemeralClaims }));
}
