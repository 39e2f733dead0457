apiVersion: apps/v1
kind: Deployment
metadata:
  name: taintwarden
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: taintwarden
  template:
    metadata:
      labels:
        app.kubernetes.io/name: taintwarden
    spec:
      serviceAccountName: taintwarden
      priorityClassName: taintwarden
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      # It must be able to start when every worker carries the taint that it is there to remove.
      # A cordon is not tolerated, or a drain would put the pod straight back on the drained node.
      tolerations:
        - { key: ToBeDeletedByClusterAutoscaler, operator: Exists, effect: NoSchedule }
        - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
        - { key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule }
        - { key: CriticalAddonsOnly, operator: Exists }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: taintwarden
      containers:
        - name: taintwarden
          image: taintwarden:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --policy-configmap=$(POD_NAMESPACE)/taintwarden-policy
            - --leader-elect
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: metrics
              containerPort: 8080
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          # The heap follows the memory limit. A CPU limit would only slow the first sync.
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
