// One or more objects of every kind, with each field that is read, and a secret wherever one can hide.
import { autoscalerEvent, hardTaint, node } from '../../support/objects.ts';

export const SECRET = 'hunter2';
const time = '2026-02-27T08:30:00Z';
const size = { cpu: '1', memory: '1Gi' };
const expressions = [{ key: 'zone', operator: 'In', values: ['a'] }];
const selector = { matchLabels: { app: 'web' }, matchExpressions: expressions };
const nodeTerm = { matchExpressions: expressions, matchFields: expressions };
const podTerm = {
  labelSelector: selector,
  namespaceSelector: selector,
  namespaces: ['shop'],
  topologyKey: 'zone',
  matchLabelKeys: ['a'],
  mismatchLabelKeys: ['b'],
};
const podAffinity = {
  requiredDuringSchedulingIgnoredDuringExecution: [podTerm],
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: podTerm }],
};
const disks = [
  { awsElasticBlockStore: { volumeID: 'vol-1', fsType: 'ext4', partition: 1, readOnly: true } },
  { gcePersistentDisk: { pdName: 'disk', fsType: 'ext4', partition: 1, readOnly: true } },
  { azureDisk: { diskName: 'disk', diskURI: '/disks/1' } },
  { cinder: { volumeID: '1', secretRef: { name: SECRET } } },
  { portworxVolume: { volumeID: '1' } },
];

const container = {
  name: 'main',
  image: `registry.invalid/${SECRET}`,
  command: [SECRET],
  args: [`--password=${SECRET}`],
  env: [{ name: 'PASSWORD', value: SECRET }],
  livenessProbe: { httpGet: { httpHeaders: [{ name: 'Authorization', value: SECRET }] } },
  lifecycle: { preStop: { exec: { command: [SECRET] } } },
  resources: { requests: size, limits: size, claims: [{ name: 'gpu', request: 'one' }] },
  ports: [{ name: 'http', containerPort: 80, hostPort: 80, hostIP: '10.0.0.1', protocol: 'UDP' }],
};

const spec = {
  containers: [container],
  initContainers: [container, { ...container, name: 'side', restartPolicy: 'Always' }],
  ephemeralContainers: [container],
  imagePullSecrets: [{ name: SECRET }],
  volumes: [
    { secret: { secretName: SECRET } },
    { csi: { driver: 'x', volumeAttributes: { key: SECRET } } },
    { persistentVolumeClaim: { claimName: 'data', readOnly: true } },
    { ephemeral: { volumeClaimTemplate: { metadata: { annotations: { key: SECRET } } } } },
    { iscsi: { iqn: 'iqn.1', lun: 0, readOnly: true, targetPortal: SECRET } },
    { rbd: { monitors: ['m'], pool: 'p', image: 'i', readOnly: true, keyring: SECRET } },
    ...disks,
  ].map((source, at) => ({ name: `v${at}`, ...source })),
  resources: { requests: { memory: '9Gi' }, limits: size },
  overhead: size,
  resourceClaims: [{ name: 'gpu', resourceClaimName: 'a', resourceClaimTemplateName: 'b' }],
  nodeSelector: { disk: 'ssd' },
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [nodeTerm] },
      preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: nodeTerm }],
    },
    podAffinity,
    podAntiAffinity: podAffinity,
  },
  tolerations: [{ key: 'k', operator: 'Equal', value: 'v', effect: 'NoExecute', tolerationSeconds: 0 }],
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: 'zone',
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: selector,
      minDomains: 2,
      nodeAffinityPolicy: 'Ignore',
      nodeTaintsPolicy: 'Honor',
      matchLabelKeys: ['a'],
    },
  ],
  schedulerName: 'other',
  schedulingGates: [{ name: 'gate' }],
  priority: 7,
  priorityClassName: 'high',
  preemptionPolicy: 'Never',
  runtimeClassName: 'sandbox',
  hostNetwork: true,
};

function sample(kind, annotations, { metadata, ...body } = {}) {
  const common = {
    name: 'sample',
    namespace: 'shop',
    uid: 'uid',
    generation: 2,
    creationTimestamp: time,
    deletionTimestamp: time,
    finalizers: ['example.com/hold'],
    labels: { app: 'web' },
    annotations: { 'kubectl.kubernetes.io/last-applied-configuration': SECRET, token: SECRET, ...annotations },
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: 'owner', controller: true }],
  };
  return { ...body, kind, metadata: { ...common, ...metadata } };
}

const condition = (type, status, reason, message?) => ({ type, status, reason, message, lastTransitionTime: time });
const statuses = ['main', 'side'].map((name) => ({
  name,
  state: { waiting: { reason: 'CrashLoopBackOff', message: SECRET } },
  lastState: { terminated: { reason: 'OOMKilled', message: SECRET } },
  resources: { requests: { cpu: '3' } },
  allocatedResources: { 'example.com/gpu': '4' },
}));
const podAnnotations = {
  'cluster-autoscaler.kubernetes.io/daemonset-pod': 'true',
  'kubernetes.io/config.mirror': 'hash',
  'karpenter.sh/do-not-disrupt': 'true',
  'taintwarden.io/diagnosis': 'stuck',
};
const DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
const fieldsV1 = {
  'f:metadata': { 'f:annotations': { [`f:${DISABLED}`]: {}, [`f:${SECRET}`]: {} } },
  'f:spec': { 'f:unschedulable': {} },
};
const storage = {
  storageClassName: 'fast',
  volumeAttributesClassName: 'gold',
  accessModes: ['x'],
  volumeMode: 'Block',
};
const subject = { kind: 'Pod', name: 'web', namespace: 'shop', uid: 'pod' };
const template = { metadata: { annotations: { token: SECRET } }, spec };
const volume = (source) => ({
  spec: {
    ...storage,
    ...source,
    capacity: { storage: '1Gi' },
    mountOptions: [`password=${SECRET}`],
    claimRef: subject,
    nodeAffinity: { required: { nodeSelectorTerms: [nodeTerm] } },
  },
  status: { phase: 'Bound' },
});

const taints = [{ key: 'k', value: 'v', effect: 'NoSchedule', timeAdded: time }];
const machineTemplate = {
  metadata: { labels: { role: 'worker' }, annotations: { token: SECRET } },
  spec: {
    metadata: { labels: { disk: 'ssd' }, annotations: { token: SECRET } },
    taints,
    providerSpec: { value: { userDataSecret: { name: SECRET }, userData: SECRET } },
    bootstrap: { dataSecretName: SECRET },
  },
};
const claimSpec = {
  requirements: [{ ...expressions[0], minValues: 1 }],
  taints,
  startupTaints: taints,
  nodeClassRef: { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'default' },
  userData: SECRET,
};
const range = { min: 1, max: 8 };

const GROUP_SAMPLES = [
  ...['MachineSet', 'MachineDeployment', 'MachinePool'].map((kind) =>
    sample(
      kind,
      { 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size': '3', 'machine.openshift.io/vCPU': '4' },
      { apiVersion: 'cluster.x-k8s.io/v1beta1', spec: { replicas: 2, template: machineTemplate } },
    ),
  ),
  sample('MachineAutoscaler', {}, { spec: { minReplicas: 0, maxReplicas: 3, scaleTargetRef: subject } }),
  sample(
    'ClusterAutoscaler',
    {},
    {
      spec: {
        resourceLimits: { maxNodesTotal: 9, cores: range, memory: range, gpus: [{ type: 't4', ...range }] },
        podPriorityThreshold: -5,
        maxNodeProvisionTime: '20m',
        scaleUp: { newPodScaleUpDelay: '10s' },
        startupTaints: ['k'],
      },
    },
  ),
  sample(
    'NodePool',
    {},
    {
      spec: { template: { metadata: machineTemplate.metadata, spec: claimSpec }, limits: size, weight: 5, replicas: 1 },
      status: { resources: size, conditions: [condition('Ready', 'False', 'NodeClassNotFound', 'none')] },
    },
  ),
  sample(
    'NodeClaim',
    {},
    {
      spec: claimSpec,
      status: { nodeName: 'a', providerID: SECRET, conditions: [condition('Launched', 'Unknown', 'Failed', 'quota')] },
    },
  ),
];

const config = [{ opaque: { driver: 'd', parameters: { token: SECRET } } }];
const selectors = [{ cel: { expression: 'device.driver == "d"' } }];
const ask = { deviceClassName: 'gpu', selectors, count: 2, adminAccess: true, tolerations: [{ operator: 'Exists' }] };
const requests = [
  { name: 'a', exactly: ask },
  { name: 'b', firstAvailable: [{ name: 'c', ...ask }] },
  { name: 'flat', ...ask },
];
const deviceSpec = { devices: { requests, constraints: [{ matchAttribute: 'd/numa' }], config } };
const reach = { nodeSelector: { nodeSelectorTerms: [nodeTerm] } };
const deviceTraits = {
  ...reach,
  attributes: { numa: { int: 0 }, ecc: { bool: false }, model: { string: 'a' }, driver: { version: '1.0.0' } },
  capacity: { memory: { value: '1Gi' } },
  taints: [{ key: 'a', effect: 'NoSchedule' }],
};
const DEVICE_SAMPLES = [
  sample('DeviceClass', {}, { spec: { selectors, config, extendedResourceName: 'a.io/gpu' } }),
  sample(
    'ResourceSlice',
    {},
    {
      spec: {
        ...reach,
        driver: 'd',
        pool: { name: 'p', generation: 2, resourceSliceCount: 3 },
        devices: [
          { name: 'a', ...deviceTraits },
          { name: 'b', basic: deviceTraits },
        ],
      },
    },
  ),
  sample(
    'ResourceClaim',
    {},
    {
      spec: deviceSpec,
      status: {
        allocation: { ...reach, devices: { results: [{ driver: 'd', pool: 'p', device: 'a' }], config } },
        reservedFor: [{ resource: 'pods', name: 'web', uid: 'uid' }],
        devices: [{ data: { token: SECRET } }],
      },
    },
  ),
  sample('ResourceClaimTemplate', {}, { spec: { metadata: { annotations: { token: SECRET } }, spec: deviceSpec } }),
];

export const SAMPLES = [
  sample(
    'Node',
    { [DISABLED]: 'true', 'taintwarden.io/fence': time, 'machine.openshift.io/machine': 'api/a' },
    {
      ...node('a', {
        taints: [{ ...hardTaint(0), timeAdded: time }],
        unschedulable: true,
        providerID: `azure:///subscriptions/${SECRET}/virtualMachineScaleSets/aks-web-vmss/virtualMachines/0`,
        conditions: [condition('Terminating', 'True', 'Gone', SECRET)],
      }),
      metadata: { managedFields: [{ manager: 'cluster-autoscaler', fieldsV1 }] },
    },
  ),
  sample('Pod', podAnnotations, {
    spec,
    status: {
      nominatedNodeName: 'a',
      resourceClaimStatuses: [{ name: 'gpu', resourceClaimName: 'web-gpu-x' }],
      conditions: [condition('PodScheduled', 'False', 'Unschedulable', '0/1 nodes')],
    },
  }),
  sample('Pod', podAnnotations, {
    spec: { ...spec, nodeName: 'a' },
    status: {
      phase: 'Running',
      message: SECRET,
      startTime: time,
      containerStatuses: statuses,
      initContainerStatuses: statuses,
      conditions: [
        condition('Ready', 'False', 'Probe', SECRET),
        condition('DisruptionTarget', 'True', 'EvictionByEvictionAPI'),
        condition('PodResizePending', 'True', 'Infeasible'),
      ],
    },
  }),
  sample('Pod', podAnnotations, {
    spec: {
      containers: [
        {
          ...container,
          image: 'registry.invalid/autoscaling/cluster-autoscaler:v1.36.0',
          args: [`--cloud-config=${SECRET}`, '--max-graceful-termination-sec', '3600', `--namespace=own`, SECRET],
        },
      ],
    },
  }),
  autoscalerEvent({ kind: 'Node', metadata: subject }, { message: 'marked the node' }),
  sample('Event', {}, { metadata: { managedFields: [{ manager: 'cluster-autoscaler', time, fieldsV1 }] } }),
  sample('Lease', {}, { spec: { holderIdentity: SECRET, renewTime: time } }),
  sample('Event', {}, { regarding: subject, note: 'n', reportingController: 'c', series: { lastObservedTime: time } }),
  sample('ConfigMap', {}, { data: { status: 'Healthy', password: SECRET }, binaryData: { key: SECRET } }),
  sample(
    'Machine',
    { 'machine.openshift.io/delete-machine': 'yes' },
    { spec: { userData: SECRET }, status: { phase: 'Running' } },
  ),
  sample('Namespace', { 'openshift.io/node-selector': 'a=b', 'scheduler.alpha.kubernetes.io/node-selector': 'c=d' }),
  sample(
    'PersistentVolumeClaim',
    { 'pv.kubernetes.io/bind-completed': 'yes', 'volume.kubernetes.io/selected-node': 'a' },
    {
      spec: { ...storage, volumeName: 'disk', selector, resources: { requests: { storage: '1Gi' } } },
      status: { phase: 'Lost' },
    },
  ),
  ...[{ csi: { driver: 'd', volumeHandle: 'h', volumeAttributes: { key: SECRET } } }, ...disks].map((source) =>
    sample('PersistentVolume', {}, volume(source)),
  ),
  sample(
    'StorageClass',
    {},
    {
      provisioner: 'd',
      parameters: { restuserkey: SECRET },
      volumeBindingMode: 'WaitForFirstConsumer',
      allowedTopologies: [{ matchLabelExpressions: [{ key: 'zone', values: ['a'] }] }],
    },
  ),
  sample(
    'CSINode',
    { 'storage.alpha.kubernetes.io/migrated-plugins': 'a,b' },
    { spec: { drivers: [{ name: 'd', allocatable: { count: 3 } }] } },
  ),
  sample('CSIDriver', {}, { spec: { storageCapacity: true } }),
  sample(
    'CSIStorageCapacity',
    {},
    {
      storageClassName: 'fast',
      nodeTopology: { matchLabels: { zone: 'a' } },
      capacity: '9Gi',
      maximumVolumeSize: '2Gi',
    },
  ),
  sample(
    'VolumeAttachment',
    {},
    {
      spec: { nodeName: 'a', attacher: 'd', source: { persistentVolumeName: 'disk' } },
      status: { attachmentMetadata: { key: SECRET } },
    },
  ),
  sample(
    'LimitRange',
    {},
    { spec: { limits: [{ type: 'Container', default: size, defaultRequest: size, min: size, max: size }] } },
  ),
  sample(
    'RuntimeClass',
    {},
    { overhead: { podFixed: size }, scheduling: { nodeSelector: { a: 'b' }, tolerations: [{ key: 'a' }] } },
  ),
  sample('PriorityClass', {}, { value: 5, globalDefault: true, preemptionPolicy: 'Never' }),
  ...['ReplicaSet', 'Deployment', 'StatefulSet', 'Job', 'ReplicationController'].map((kind) =>
    sample(kind, {}, { spec: { template }, status: { updateRevision: 'r', observedGeneration: 2 } }),
  ),
  sample('DaemonSet', { 'deprecated.daemonset.template.generation': '3' }, { spec: { template } }),
  sample(
    'ResourceQuota',
    {},
    {
      spec: {
        hard: size,
        scopes: ['Terminating'],
        scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] },
      },
      status: { used: size },
    },
  ),
  sample(
    'Workload',
    {},
    {
      spec: { queueName: 'team', podSets: [{ template }] },
      status: { conditions: [condition('Admitted', 'False', 'Pending', 'm')], admissionChecks: [{ name: 'c' }] },
    },
  ),
  sample('PodGroup', {}, { spec: { minMember: 2, minResources: size, queue: 'q' }, status: { phase: 'Pending' } }),
  sample('Queue', {}, { spec: { capability: size }, status: { state: 'Open', allocated: size } }),
  ...[
    ['FailedPostStartHook', 'Warning', `Exec lifecycle hook ([login ${SECRET}]) failed`],
    ['Unhealthy', 'Warning', `Startup probe failed: ${SECRET}`],
    ['Pulling', 'Normal', `Pulling image "${SECRET}"`],
    ['Failed', 'Warning', `Get "https://me:${SECRET}@registry.invalid/blob?X-Amz-Signature=${SECRET}": timeout`],
  ].map(([reason, type, message]) =>
    sample('Event', {}, { involvedObject: subject, source: { component: 'kubelet' }, reason, type, message }),
  ),
  ...GROUP_SAMPLES,
  ...DEVICE_SAMPLES,
  sample('CronJob', {}, { spec: { jobTemplate: { spec: { template } } } }),
];
