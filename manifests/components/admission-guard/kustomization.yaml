# Needs Kubernetes 1.30 (OpenShift 4.17) or later.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - policies.yaml
  - bindings.yaml
