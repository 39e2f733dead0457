apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app: web
spec:
  replicas: 12
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      nodeSelector:
        disk: ssd
        fast: "true"
      tolerations:
        - key: dedicated
          operator: Equal
          value: web
          effect: NoSchedule
      containers:
        - name: main
          image: example.invalid/web:1.10
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 0.5
              memory: 1.5Gi
            limits:
              memory: 2Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
spec:
  parallelism: 10
  completions: 1000
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: example.invalid/web:1.10
          resources:
            limits:
              cpu: 1500m
