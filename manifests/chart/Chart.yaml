apiVersion: v2
name: taintwarden
description: Frees Kubernetes nodes from orphaned Cluster Autoscaler taints, and explains every pod that stays Pending
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [cluster-autoscaler, taint, pending, scheduler]
