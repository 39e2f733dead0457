apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: taintwarden-nodes
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  policyName: taintwarden-nodes
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: taintwarden-pods
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  policyName: taintwarden-pods
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: taintwarden-configmaps
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  policyName: taintwarden-configmaps
  validationActions: [Deny]
