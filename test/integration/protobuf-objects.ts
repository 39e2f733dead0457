// Objects that between them set every field that is read in protobuf.
import { node, pod } from '../support/objects.ts';

export const TIME = '2026-01-02T03:04:05Z';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const image = 'example.invalid/app';
const selector = { matchLabels: { app: 'web', empty: '' }, matchExpressions: [{ key: 'tier', operator: 'Exists' }] };
const nodeTerm = {
  matchExpressions: [{ key: 'disk', operator: 'In', values: ['ssd', ''] }],
  matchFields: [{ key: 'metadata.name', operator: 'In', values: ['worker'] }],
};
const podTerm = {
  labelSelector: selector,
  namespaces: ['one', 'two'],
  topologyKey: 'zone',
  namespaceSelector: {},
  matchLabelKeys: ['revision'],
  mismatchLabelKeys: ['tenant'],
};
const podAffinity = { [REQUIRED]: [podTerm], [PREFERRED]: [{ weight: 3, podAffinityTerm: podTerm }] };
const disk = { fsType: 'ext4', partition: 2, readOnly: true };
const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

const EVERYTHING = {
  labels: { app: 'web', constructor: '', revision: '7' },
  annotations: {
    'taintwarden.io/diagnosis': '{"summary":"näher 近い"}',
    'cluster-autoscaler.kubernetes.io/daemonset-pod': 'true',
    'karpenter.sh/do-not-disrupt': 'true',
  },
  metadata: {
    ownerReferences: [
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'other', uid: 'one', controller: false },
      { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: 'two', controller: true },
    ],
  },
  initContainers: [
    { name: 'init', image, resources: { requests: { cpu: '3' } } },
    { name: 'sidecar', image, restartPolicy: 'Always', resources: { requests: { memory: '1e9' } } },
  ],
  containers: [
    {
      name: 'main',
      image,
      ports: [{ name: 'dns', hostPort: 53, containerPort: 53, protocol: 'UDP', hostIP: '10.0.0.1' }],
      resources: { requests: { cpu: '1500m' }, limits: { 'a.io/gpu': '1' }, claims: [{ name: 'a', request: 'b' }] },
    },
  ],
  volumes: [
    { name: 'scratch', emptyDir: {} },
    { name: 'claim', persistentVolumeClaim: { claimName: 'data', readOnly: true } },
    { name: 'ephemeral', ephemeral: { volumeClaimTemplate: { spec: claimSpec } } },
    { name: 'gce', gcePersistentDisk: { pdName: 'one', ...disk } },
    { name: 'ebs', awsElasticBlockStore: { volumeID: 'two', ...disk } },
    { name: 'bare', awsElasticBlockStore: { volumeID: 'three' } },
    { name: 'iscsi', iscsi: { targetPortal: 'portal', iqn: 'iqn.2001-04.com.example:a', lun: 0, readOnly: true } },
    { name: 'rbd', rbd: { monitors: ['a', 'b'], image: 'disk', pool: 'pool', readOnly: true } },
  ],
  resources: { requests: { cpu: '4' } },
  resourceClaims: [
    { name: 'a', resourceClaimName: 'claim' },
    { name: 'b', resourceClaimTemplateName: 'template' },
  ],
  nodeSelector: { pool: 'general', empty: '' },
  affinity: {
    nodeAffinity: {
      [REQUIRED]: { nodeSelectorTerms: [nodeTerm, {}] },
      [PREFERRED]: [{ weight: 1, preference: nodeTerm }],
    },
    podAffinity,
    podAntiAffinity: podAffinity,
  },
  tolerations: [{ operator: 'Exists' }, { key: 'a', value: 'b', effect: 'NoExecute', tolerationSeconds: 0 }],
  topologySpreadConstraints: [
    {
      maxSkew: 2,
      topologyKey: 'zone',
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: selector,
      minDomains: 3,
      nodeAffinityPolicy: 'Ignore',
      nodeTaintsPolicy: 'Honor',
      matchLabelKeys: ['revision'],
    },
  ],
  schedulerName: 'another',
  priorityClassName: 'low',
  runtimeClassName: 'sandbox',
  hostNetwork: true,
  hostUsers: true,
};

const condition = (type, status, reason?) => ({ type, status, reason, message: reason, lastTransitionTime: TIME });
const resized = (name, rest) => ({
  name,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } },
  resources: { requests: { memory: '2Gi' } },
  ...rest,
});

export const PODS = [
  pod('bare'),
  pod('gated', { schedulingGates: [{ name: 'quota' }] }),
  pod('mirror', {
    nodeName: 'worker',
    annotations: { 'kubernetes.io/config.mirror': '' },
    status: { startTime: TIME },
  }),
  pod('refused', {
    ...EVERYTHING,
    status: {
      nominatedNodeName: 'worker',
      resourceClaimStatuses: [{ name: 'b', resourceClaimName: 'refused-gpu-x' }],
      conditions: [condition('PodScheduled', 'False', 'Unschedulable')],
    },
  }),
  pod('autoscaler', {
    containers: [{ name: 'main', image: 'a.invalid/b', command: ['/cluster-autoscaler'], args: ['--namespace=own'] }],
  }),
  pod('evicted', {
    ...EVERYTHING,
    nodeName: 'worker',
    status: {
      phase: 'Running',
      conditions: [
        condition('PodScheduled', 'True'),
        condition('DisruptionTarget', 'True', 'EvictionByEvictionAPI'),
        condition('PodResizePending', 'True', 'Infeasible'),
      ],
      initContainerStatuses: [resized('sidecar')],
      containerStatuses: [resized('main', { allocatedResources: { memory: '3Gi' } })],
    },
  }),
];

const STORAGE = 'storage.k8s.io/v1';
const stored = {
  accessModes: ['ReadWriteOnce'],
  storageClassName: 'fast',
  volumeAttributesClassName: 'gold',
  volumeMode: 'Block',
};
const object = (kind, name, spec, metadata = {}, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const volume = (name, spec, metadata?) =>
  object(
    'PersistentVolume',
    name,
    { ...stored, volumeAttributesClassName: undefined, capacity: { storage: '1Gi' }, ...spec },
    metadata,
  );
const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

const WEB = { metadata: { labels: { app: 'web' } }, spec: pod('web').spec };

export const OTHERS = [
  node('bare'),
  node('busy', {
    annotations: { 'taintwarden.io/hold': '', 'example.com/unread': 'x', [SCALE_DOWN_DISABLED]: 'true' },
    taints: [
      { key: 'a', value: 'b', effect: 'NoExecute', timeAdded: TIME },
      { key: 'c', effect: 'NoSchedule' },
    ],
    unschedulable: true,
    providerID: 'azure:///subscriptions/s/virtualMachineScaleSets/pool/virtualMachines/1',
    conditions: [condition('Terminating', 'True')],
  }),
  object(
    'Job',
    'batch',
    {
      parallelism: 0,
      completions: 4,
      suspend: true,
      template: { spec: { ...pod('template', EVERYTHING).spec, restartPolicy: 'Never' } },
    },
    EVERYTHING.metadata,
    'batch/v1',
  ),
  ...Object.entries({
    ReplicaSet: { replicas: 0 },
    Deployment: { paused: true, strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '10%' } } },
    DaemonSet: {},
    StatefulSet: {
      replicas: 3,
      podManagementPolicy: 'Parallel',
      ordinals: { start: 4 },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...stored, resources: claimSpec.resources } }],
    },
  }).map(([kind, spec]) =>
    object(kind, 'web', { ...spec, selector: { matchLabels: WEB.metadata.labels }, template: WEB }, {}, 'apps/v1'),
  ),
  object('ReplicationController', 'web', { replicas: 2, template: WEB }),
  object(
    'CronJob',
    'nightly',
    {
      schedule: '@daily',
      suspend: true,
      jobTemplate: { spec: { template: { spec: { ...WEB.spec, restartPolicy: 'Never', activeDeadlineSeconds: 9 } } } },
    },
    {},
    'batch/v1',
  ),
  object('Namespace', 'selective', {}, { annotations: { 'openshift.io/node-selector': 'pool=a' } }),
  object(
    'PersistentVolumeClaim',
    'data',
    { ...stored, resources: claimSpec.resources, volumeName: 'csi', selector },
    {
      namespace: 'default',
      ...EVERYTHING.metadata,
      annotations: { 'pv.kubernetes.io/bind-completed': 'yes', 'volume.kubernetes.io/selected-node': 'worker' },
    },
  ),
  volume(
    'csi',
    {
      ...stored,
      csi: { driver: 'a.io', volumeHandle: 'handle' },
      claimRef: { namespace: 'default', name: 'data', uid: 'one' },
      nodeAffinity: { required: { nodeSelectorTerms: [nodeTerm] } },
    },
    { labels: { zone: 'a' }, annotations: { 'volume.beta.kubernetes.io/storage-class': 'old' } },
  ),
  volume('ebs', { awsElasticBlockStore: { volumeID: 'aws://zone/vol-1', ...disk } }),
  volume('gce', { gcePersistentDisk: { pdName: 'one', ...disk } }),
  volume('azure', { azureDisk: { diskName: 'one', diskURI: 'https://a.invalid/one' } }),
  volume('cinder', { cinder: { volumeID: 'one' } }),
  volume('portworx', { portworxVolume: { volumeID: 'one' } }),
  object(
    'CSINode',
    'worker',
    {
      drivers: [
        { name: 'a.io', nodeID: 'a', allocatable: { count: 0 } },
        { name: 'b.io', nodeID: 'b' },
      ],
    },
    { annotations: { 'storage.alpha.kubernetes.io/migrated-plugins': 'a,b' } },
    STORAGE,
  ),
  ...[
    { nodeTopology: { matchLabels: { zone: 'a' } }, capacity: '9Gi', maximumVolumeSize: '0' },
    { nodeTopology: {}, capacity: '0' },
    {},
  ].map((fields, index) => ({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSIStorageCapacity',
    metadata: { name: `capacity-${index}`, namespace: 'default' },
    storageClassName: 'fast',
    ...fields,
  })),
  object(
    'VolumeAttachment',
    'one',
    { attacher: 'a.io', nodeName: 'worker', source: { persistentVolumeName: 'csi' } },
    {},
    STORAGE,
  ),
];
