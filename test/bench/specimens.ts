// One object of each sort, as a real cluster would hold it. What differs from copy to copy is a blank.
import { HOUR, iso } from '../support/objects.ts';

export const BLANKS = {
  namespace: 'team-qnq',
  app: 'app-qaqaq',
  hash: 'qhqhqhqhqh',
  suffix: 'qsqsq',
  node: 'worker-qwqwq.eu-west-1.compute.internal',
  zone: 'eu-west-1q',
  machine: 'pool-qgq-qmqmq',
  ownerUid: '0000aaaa-0000-4000-8000-00000000aaaa',
  volume: 'pvc-0000bbbb-0000-4000-8000-00000000bbbb',
  containerId: 'c0'.repeat(32),
};
export const ZONE = 'topology.kubernetes.io/zone';
export const HOSTNAME = 'kubernetes.io/hostname';

const { namespace, app, hash, suffix, node: nodeName, zone, ownerUid, volume, containerId } = BLANKS;
const DRIVER = 'ebs.csi.aws.com';
const LONG_AGO = iso(Date.now() - 48 * HOUR);
const DIGEST = `sha256:${'d1'.repeat(32)}`;
const CLAIM = `data-${app}-${suffix}`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function node({ hasMachine = false } = {}) {
  const resources = { cpu: '15890m', memory: '62914560Ki', pods: '110', 'ephemeral-storage': '95491281146' };
  const condition = (type, status) => ({
    type,
    status,
    reason: `Kubelet${type}`,
    message: `kubelet reports ${type} as ${status}`,
    lastHeartbeatTime: LONG_AGO,
    lastTransitionTime: LONG_AGO,
  });
  const labels = {
    [HOSTNAME]: nodeName,
    [ZONE]: zone,
    'topology.kubernetes.io/region': 'eu-west-1',
    'topology.ebs.csi.aws.com/zone': zone,
    'kubernetes.io/arch': 'amd64',
    'kubernetes.io/os': 'linux',
    'beta.kubernetes.io/arch': 'amd64',
    'beta.kubernetes.io/os': 'linux',
    'node.kubernetes.io/instance-type': 'm6i.4xlarge',
    'example.com/capacity-type': 'on-demand',
    'example.com/pool': 'general',
  };
  const annotations = {
    'csi.volume.kubernetes.io/nodeid': JSON.stringify({ [DRIVER]: nodeName }),
    'node.alpha.kubernetes.io/ttl': '300',
    'volumes.kubernetes.io/controller-managed-attach-detach': 'true',
    ...(hasMachine && { 'machine.openshift.io/machine': `openshift-machine-api/${BLANKS.machine}` }),
  };
  return {
    kind: 'Node',
    metadata: { name: nodeName, labels, annotations },
    spec: { providerID: `aws:///${zone}/${nodeName}` },
    status: {
      capacity: resources,
      allocatable: resources,
      conditions: [
        ...['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => condition(type, 'False')),
        condition('Ready', 'True'),
      ],
      nodeInfo: { kubeletVersion: 'v1.34.3', containerRuntimeVersion: 'containerd://2.1.4', bootID: ownerUid },
      images: times(25, (index) => ({
        names: [`example.invalid/image-${index}@${DIGEST}`, `example.invalid/image-${index}:1.2.3`],
        sizeBytes: 100_000_000 + index,
      })),
    },
  };
}

export function apartFrom(name, topologyKey = HOSTNAME) {
  return { labelSelector: { matchLabels: { 'app.kubernetes.io/name': name } }, topologyKey };
}

function container(name, cpu, memory) {
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  return {
    name,
    image: `example.invalid/${app}/${name}:1.2.3`,
    args: ['--config=/etc/app/config.yaml', '--log-format=json'],
    env: [
      ...times(6, (index) => ({ name: `SETTING_${index}`, value: `https://service-${index}.${namespace}.svc:8443` })),
      { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ],
    ports: [{ name: 'http', containerPort: 8080 }],
    resources: { requests: { cpu, memory }, limits: { memory } },
    readinessProbe: probe,
    livenessProbe: probe,
    volumeMounts: [{ name: 'token', mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', readOnly: true }],
  };
}

const OWN_LABELS = {
  ReplicaSet: { 'pod-template-hash': hash },
  DaemonSet: { 'controller-revision-hash': hash, 'pod-template-generation': '1' },
  Job: {
    'batch.kubernetes.io/controller-uid': ownerUid,
    'batch.kubernetes.io/job-name': `${app}-${hash}`,
    'controller-uid': ownerUid,
    'job-name': `${app}-${hash}`,
  },
  StatefulSet: {
    'controller-revision-hash': `${app}-${hash}`,
    'statefulset.kubernetes.io/pod-name': `${app}-${hash}-${suffix}`,
    'apps.kubernetes.io/pod-index': suffix,
  },
};

export function pod({ owner = 'ReplicaSet', cpu = '100m', memory = '256Mi', sidecar = false, ...spec }) {
  const sources = [{ serviceAccountToken: { path: 'token' } }, { configMap: { name: 'kube-root-ca.crt' } }];
  const apiVersion = owner === 'Job' ? 'batch/v1' : 'apps/v1';
  const pin = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] };
  const pinned = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [pin] } } };
  return {
    kind: 'Pod',
    metadata: {
      name: `${app}-${hash}-${suffix}`,
      generateName: `${app}-${hash}-`,
      namespace,
      labels: { 'app.kubernetes.io/name': app, 'app.kubernetes.io/part-of': namespace, ...OWN_LABELS[owner] },
      annotations: { 'prometheus.io/scrape': 'true', 'checksum/config': DIGEST },
      ownerReferences: [{ apiVersion, kind: owner, name: `${app}-${hash}`, uid: ownerUid, controller: true }],
    },
    spec: {
      nodeName,
      serviceAccountName: 'default',
      restartPolicy: owner === 'Job' ? 'Never' : 'Always',
      containers: [container('main', cpu, memory), ...(sidecar ? [container('proxy', '50m', '64Mi')] : [])],
      volumes: [
        { name: 'token', projected: { sources } },
        ...(owner === 'StatefulSet' ? [{ name: 'data', persistentVolumeClaim: { claimName: CLAIM } }] : []),
      ],
      affinity: owner === 'DaemonSet' ? pinned : undefined,
      ...spec,
    },
  };
}

export function workload(kind) {
  const { metadata, spec } = pod({ nodeName: undefined });
  const { labels } = metadata;
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: `${app}-${hash}`, namespace, labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export function podStatus({ spec }, running) {
  const condition = (type) => ({
    type,
    status: running || !type.includes('Ready') ? 'True' : 'False',
    lastTransitionTime: LONG_AGO,
  });
  return {
    phase: running ? 'Running' : 'Pending',
    conditions: ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map(condition),
    hostIP: '10.0.0.1',
    podIP: '10.128.0.1',
    startTime: LONG_AGO,
    containerStatuses: spec.containers.map(({ name, image, resources, volumeMounts }) => ({
      name,
      image,
      imageID: `${image}@${DIGEST}`,
      containerID: `containerd://${containerId}`,
      ready: running,
      started: running,
      restartCount: 0,
      state: running ? { running: { startedAt: LONG_AGO } } : { waiting: { reason: 'ContainerCreating' } },
      allocatedResources: resources.requests,
      resources,
      volumeMounts,
    })),
  };
}

export function storage() {
  const size = { storage: '100Gi' };
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: 'block' };
  const inZone = { matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] };
  return {
    claim: {
      kind: 'PersistentVolumeClaim',
      metadata: { name: CLAIM, namespace, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { ...common, resources: { requests: size }, volumeName: volume },
      status: { phase: 'Bound', capacity: size },
    },
    volume: {
      kind: 'PersistentVolume',
      metadata: { name: volume },
      spec: {
        ...common,
        capacity: size,
        claimRef: { namespace, name: CLAIM },
        csi: { driver: DRIVER, volumeHandle: volume },
        nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
      },
      status: { phase: 'Bound' },
    },
    attachment: {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'VolumeAttachment',
      metadata: { name: `csi-${containerId}` },
      spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName: volume } },
      status: { attached: true },
    },
    csiNode: {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'CSINode',
      metadata: { name: nodeName },
      spec: { drivers: [{ name: DRIVER, nodeID: nodeName, allocatable: { count: 25 } }] },
    },
  };
}

export function event() {
  const name = `${app}-${hash}-${suffix}`;
  return {
    kind: 'Event',
    metadata: { name: `${name}.17f0`, namespace },
    involvedObject: { kind: 'Pod', name, namespace },
    source: { component: 'kubelet', host: nodeName },
    type: 'Normal',
    reason: 'Pulled',
    message: `Container image "example.invalid/${app}/main:1.2.3" already present on machine`,
    firstTimestamp: LONG_AGO,
    lastTimestamp: LONG_AGO,
  };
}
