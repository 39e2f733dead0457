# The restricted-v2 SCC assigns a UID from the namespace's range, and refuses any other.
- { op: remove, path: /spec/template/spec/securityContext/runAsUser }
- { op: remove, path: /spec/template/spec/securityContext/runAsGroup }
# ROSA and ARO refuse a customer's pod that tolerates the control plane.
- op: replace
  path: /spec/template/spec/tolerations
  value:
    - { key: ToBeDeletedByClusterAutoscaler, operator: Exists, effect: NoSchedule }
    - { key: CriticalAddonsOnly, operator: Exists }
# OpenShift's convention, which rides out a restart of the API server on a single-node cluster.
- { op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-elect-lease-duration=137s }
- { op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-elect-renew-deadline=107s }
- { op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-elect-retry-period=26s }
