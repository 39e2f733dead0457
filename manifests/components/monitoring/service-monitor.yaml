apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: taintwarden
  namespace: taintwarden
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: taintwarden
  endpoints:
    - port: metrics
      interval: 30s
