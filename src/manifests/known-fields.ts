// The fields that the API has, in the parts of an object where a stray one would change the answer.

/** A name alone is a field that is not looked into. In a list, the layout is that of each entry. */
export interface FieldLayout {
  readonly fields: ReadonlyMap<string, FieldLayout | undefined>;
  /** New releases add fields here, so one that resembles none of ours may be right. */
  readonly grows: boolean;
}

function layout(names: string, parts: Readonly<Record<string, FieldLayout>> = {}, grows = false): FieldLayout {
  const plain = names.split(/\s+/).filter(Boolean);
  return { fields: new Map([...plain.map((name) => [name, undefined] as const), ...Object.entries(parts)]), grows };
}

const growing = (names: string, parts?: Record<string, FieldLayout>): FieldLayout => layout(names, parts, true);

const metadata = layout(`annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers
  generateName generation labels managedFields name namespace ownerReferences resourceVersion selfLink uid`);
const object = (parts: Record<string, FieldLayout>, more = ''): FieldLayout =>
  layout(`apiVersion kind status ${more}`, { metadata, ...parts });

const requirement = layout('key operator values');
const selector = layout('matchLabels', { matchExpressions: requirement });
const nodeTerm = layout('', { matchExpressions: requirement, matchFields: requirement });
const nodeSelector = layout('', { nodeSelectorTerms: nodeTerm });
const podTerm = layout('matchLabelKeys mismatchLabelKeys namespaces topologyKey', {
  labelSelector: selector,
  namespaceSelector: selector,
});
const rules = (required: FieldLayout, preferred: Record<string, FieldLayout>): FieldLayout =>
  layout('', {
    requiredDuringSchedulingIgnoredDuringExecution: required,
    preferredDuringSchedulingIgnoredDuringExecution: layout('weight', preferred),
  });
const podRules = rules(podTerm, { podAffinityTerm: podTerm });
const tolerations = layout('effect key operator tolerationSeconds value');
const resources = layout('claims limits requests');

const claimSpec = growing(
  'accessModes dataSource dataSourceRef storageClassName volumeAttributesClassName volumeMode volumeName',
  { resources: layout('limits requests'), selector },
);
const claim = object({ spec: claimSpec });

const container = growing(
  `args command env envFrom image imagePullPolicy lifecycle livenessProbe name readinessProbe resizePolicy
  restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath
  terminationMessagePolicy tty volumeDevices volumeMounts workingDir`,
  { resources, ports: layout('containerPort hostIP hostPort name protocol') },
);

const volume = growing(
  `awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi downwardAPI emptyDir fc flexVolume flocker
  gcePersistentDisk gitRepo glusterfs hostPath image iscsi name nfs photonPersistentDisk portworxVolume projected
  quobyte rbd scaleIO secret storageos vsphereVolume`,
  { persistentVolumeClaim: layout('claimName readOnly'), ephemeral: layout('', { volumeClaimTemplate: claim }) },
);

const podSpec = growing(
  `activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks ephemeralContainers
  hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets nodeName nodeSelector os
  overhead preemptionPolicy priority priorityClassName readinessGates restartPolicy runtimeClassName schedulerName
  schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
  terminationGracePeriodSeconds`,
  {
    containers: container,
    initContainers: container,
    volumes: volume,
    resources,
    resourceClaims: layout('name resourceClaimName resourceClaimTemplateName'),
    tolerations,
    affinity: layout('', {
      nodeAffinity: rules(nodeSelector, { preference: nodeTerm }),
      podAffinity: podRules,
      podAntiAffinity: podRules,
    }),
    topologySpreadConstraints: layout(
      'matchLabelKeys maxSkew minDomains nodeAffinityPolicy nodeTaintsPolicy topologyKey whenUnsatisfiable',
      { labelSelector: selector },
    ),
  },
);

const template = layout('', { metadata, spec: podSpec });
const withSpec = (names: string, parts?: Record<string, FieldLayout>): FieldLayout =>
  object({ spec: growing(names, parts) });

const jobSpec = growing(
  `activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions managedBy manualSelector
  maxFailedIndexes parallelism podFailurePolicy podReplacementPolicy successPolicy suspend ttlSecondsAfterFinished`,
  { selector, template },
);

export const LAYOUTS: Readonly<Record<string, FieldLayout>> = {
  Pod: object({ spec: podSpec }),
  Deployment: withSpec('minReadySeconds paused progressDeadlineSeconds replicas revisionHistoryLimit', {
    selector,
    template,
    strategy: layout('type', { rollingUpdate: layout('maxSurge maxUnavailable') }),
  }),
  ReplicaSet: withSpec('minReadySeconds replicas', { selector, template }),
  ReplicationController: withSpec('minReadySeconds replicas selector', { template }),
  StatefulSet: withSpec(
    `minReadySeconds persistentVolumeClaimRetentionPolicy podManagementPolicy replicas revisionHistoryLimit serviceName
    updateStrategy`,
    { selector, template, volumeClaimTemplates: claim, ordinals: layout('start') },
  ),
  DaemonSet: withSpec('minReadySeconds revisionHistoryLimit updateStrategy', { selector, template }),
  Job: object({ spec: jobSpec }),
  CronJob: withSpec(
    'concurrencyPolicy failedJobsHistoryLimit schedule startingDeadlineSeconds successfulJobsHistoryLimit suspend timeZone',
    { jobTemplate: layout('', { metadata, spec: jobSpec }) },
  ),
  HorizontalPodAutoscaler: withSpec('behavior maxReplicas metrics minReplicas targetCPUUtilizationPercentage', {
    scaleTargetRef: layout('apiVersion kind name'),
  }),
  Namespace: withSpec('finalizers'),
  PersistentVolumeClaim: claim,
  ResourceQuota: object({
    spec: layout('hard scopes', {
      scopeSelector: layout('', { matchExpressions: layout('operator scopeName values') }),
    }),
  }),
  LimitRange: object({
    spec: layout('', { limits: layout('default defaultRequest max maxLimitRequestRatio min type') }),
  }),
  PriorityClass: object({}, 'description globalDefault preemptionPolicy value'),
  RuntimeClass: object(
    { overhead: layout('podFixed'), scheduling: layout('nodeSelector', { tolerations }) },
    'handler',
  ),
  StorageClass: object(
    { allowedTopologies: layout('', { matchLabelExpressions: layout('key values') }) },
    'allowVolumeExpansion mountOptions parameters provisioner reclaimPolicy volumeBindingMode',
  ),
};
