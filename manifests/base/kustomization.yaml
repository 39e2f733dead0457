apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: taintwarden

labels:
  - pairs:
      app.kubernetes.io/name: taintwarden

resources:
  - namespace.yaml
  - rbac.yaml
  - history.yaml
  - priority-class.yaml
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml

configMapGenerator:
  - name: taintwarden-policy
    files: [policy.yaml]
    # The controller watches this ConfigMap by name, and needs no restart when it changes.
    options:
      disableNameSuffixHash: true
