apiVersion: v1
kind: ServiceAccount
metadata:
  name: taintwarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: taintwarden
rules:
  # RBAC cannot limit a patch to some fields. The admission-guard component does.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create, patch]
  # What the scheduler looks at.
  - apiGroups: [""]
    resources: [pods, namespaces, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, volumeattachments]
    verbs: [list, watch]
  # Where a stuck pod's constraints came from.
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  - apiGroups: [apps]
    resources: [replicasets, deployments, statefulsets, daemonsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  # Whether a node's machine is being deleted.
  - apiGroups: [machine.openshift.io, cluster.x-k8s.io]
    resources: [machines]
    verbs: [get]
  # Not a Role, because the autoscaler's namespace differs between clusters and may not exist.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
  # Optional. It shows in which namespace the autoscaler runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cluster-autoscaler]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: taintwarden
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: taintwarden
subjects:
  - kind: ServiceAccount
    name: taintwarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: taintwarden
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [taintwarden-policy]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [taintwarden]
    verbs: [get, update]
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: taintwarden
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: taintwarden
subjects:
  - kind: ServiceAccount
    name: taintwarden
