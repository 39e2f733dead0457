apiVersion: v1
kind: Service
metadata:
  name: taintwarden
spec:
  selector:
    app.kubernetes.io/name: taintwarden
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
