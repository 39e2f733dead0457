# yaml-language-server: $schema=policy.schema.json
# Every value here is the default.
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
