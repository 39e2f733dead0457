# Grants the right that "annotate" in the policy's pods.actions needs. That right can also change
# a pod's image, so use it together with the admission-guard component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: { kind: ClusterRole, name: taintwarden }
    patch: |
      - op: add
        path: /rules/-
        value: { apiGroups: [""], resources: [pods], verbs: [patch] }
