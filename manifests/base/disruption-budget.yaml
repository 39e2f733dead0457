apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: taintwarden
spec:
  maxUnavailable: 1
  # A replica that cannot start must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: taintwarden
