apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base

# User-workload monitoring picks these up once enableUserWorkload is true.
components:
  - ../../components/monitoring

patches:
  - target: { kind: Deployment, name: taintwarden }
    path: deployment-patch.yaml
