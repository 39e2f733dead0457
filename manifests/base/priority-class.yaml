# Not system-cluster-critical, which GKE refuses outside kube-system unless a quota allows it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: taintwarden
value: 1000000000
description: Lets taintwarden start on a full cluster, which is when it is needed.
