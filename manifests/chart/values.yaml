image:
  # No image is published. Build and push one as docs/install.md says, and name it here.
  repository: taintwarden
  # The chart's appVersion if empty.
  tag: ""
  # sha256:… takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
commonLabels: {}

# True drops the fixed UID and the control-plane tolerations, and uses OpenShift's leader timings.
# "auto" asks the cluster, which "helm template" cannot do.
openshift: auto

replicaCount: 2
leaderElection:
  # False allows one replica only.
  enabled: true
  # If empty, the program's defaults, or 137s, 107s and 26s on OpenShift.
  leaseDuration: ""
  renewDeadline: ""
  retryPeriod: ""

logLevel: ""
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Pushes alerts with their explanation and fix. Name every instance, not a load balancer.
alertmanager:
  urls: []
  # Paths in the container. Mount them with extraVolumes and extraVolumeMounts.
  caFile: ""
  certFile: ""
  keyFile: ""
  tokenFile: ""

rbac:
  # The rights follow the policy: nodes and pods can be patched only if it has an action that writes to them.
  create: true
  # To read node groups, devices, storage capacity, quotas, queues and workloads, and to keep a history. Without them
  # taints are handled as ever, and an explanation lists what it could not check.
  optional: true
serviceAccount:
  create: true
  name: ""
  annotations: {}

# Limits what the ServiceAccount can change on nodes and pods. Needs Kubernetes 1.30 or later.
admissionGuard:
  enabled: false

# A Job that lifts any fence left behind when an uninstall or an upgrade takes away the right to patch nodes.
cleanup:
  enabled: true
  # True also clears all that taintwarden wrote on nodes and pods.
  annotations: false

# The heap follows the memory limit. A CPU limit would only slow the first sync.
resources:
  requests: { cpu: 50m, memory: 256Mi }
  limits: { memory: 256Mi }

# If empty, the chart makes a class of its own, unless priorityClass.create is false.
priorityClassName: ""
priorityClass:
  create: true
  value: 1000000000

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

deploymentAnnotations: {}
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

livenessProbe:
  httpGet: { path: /healthz, port: metrics }
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: metrics }
  periodSeconds: 5
  timeoutSeconds: 5

nodeSelector:
  kubernetes.io/os: linux
# It must be able to start when every worker carries the taint that it is there to remove. So "auto" tolerates
# ToBeDeletedByClusterAutoscaler, CriticalAddonsOnly and, except on OpenShift, the control plane. A list is used as given.
tolerations: auto
affinity: {}
# One without a labelSelector gets that of these pods.
topologySpreadConstraints:
  - { topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway }

service:
  port: 8080
  annotations: {}

# These two need the Prometheus Operator's CRDs. "labels" are those that your Prometheus selects on.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # Names of alerts to leave out.
  disabled: []
  # Where you serve docs/runbooks.md. Each alert then gets a runbook_url.
  runbookUrl: ""

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# A change applies without a restart. "npm run generate" copies the defaults below from config/policy.yaml.
policy:
  apiVersion: taintwarden.io/v1alpha1
  kind: Policy

  # True judges, logs and exports metrics, but changes no Node or Pod.
  dryRun: false

  # The first rule whose key and nodeSelector match applies.
  taints:
    - key: ToBeDeletedByClusterAutoscaler
      actions: [remove, annotate, alert]
      nodeSelector: {}
      # Quiet for this long, with proof that the autoscaler has let go.
      # Keep it above the autoscaler's --max-pod-eviction-time.
      provenAfter: 30m
      # Quiet for this long, with no proof either way. If a lifecycle hook can hold
      # a deleted machine for over an hour, raise it or set it to "never".
      unprovenAfter: 2h
      # The verdict must then hold for this long while the node is fenced.
      confirmFor: 3m
      # "owned" lifts only the autoscaler's own cordon. "any" lifts anyone's.
      uncordon: owned
    - key: DeletionCandidateOfClusterAutoscaler
      actions: [remove, annotate, alert]
    - key: karpenter.sh/disrupted
      actions: [annotate, alert]

  limits:
    # For each taint key, in any window.
    removals: 10
    window: 10m
    # Remove no hard taint while over 10 nodes, and over 50% of all, have an orphaned one.
    brake: { percent: 50, atLeast: 10 }

  pods:
    pendingFor: 5m
    # "annotate" needs the right to patch pods.
    actions: [alert]
    namespaceSelector: {}
    podSelector: {}
    # False keeps node names, labels and taints out of what is written on pods.
    revealNodeDetails: true

  autoscaler:
    namespaces: [kube-system, openshift-machine-api]
    statusConfigMap: cluster-autoscaler-status
    # Its status and its pod are also found in other namespaces, unless you set searchElsewhere: false.
