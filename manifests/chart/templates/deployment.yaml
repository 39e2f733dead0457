{{- $fullname := include "taintwarden.fullname" . }}
{{- $election := .Values.leaderElection }}
{{- if and (gt (int .Values.replicaCount) 1) (not $election.enabled) }}
{{- fail "more than one replica needs leaderElection.enabled; or set replicaCount to 1" }}
{{- end }}
{{- $timings := dict }}
{{- if include "taintwarden.onOpenShift" . }}
{{- $timings = dict "leaseDuration" "137s" "renewDeadline" "107s" "retryPeriod" "26s" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $fullname }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
  {{- with .Values.deploymentAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  replicas: {{ .Values.replicaCount }}
  {{- if not $election.enabled }}
  strategy:
    type: Recreate
  {{- end }}
  selector:
    matchLabels: {{- include "taintwarden.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "taintwarden.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "taintwarden.serviceAccountName" . }}
      {{- if or .Values.priorityClassName .Values.priorityClass.create }}
      priorityClassName: {{ .Values.priorityClassName | default $fullname }}
      {{- end }}
      {{- include "taintwarden.podSettings" . | nindent 6 }}
      {{- with .Values.topologySpreadConstraints }}
      {{- $own := dict "labelSelector" (dict "matchLabels" (include "taintwarden.selectorLabels" $ | fromYaml)) }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ hasKey . "labelSelector" | ternary . (merge (dict) . $own) | toJson }}
        {{- end }}
      {{- end }}
      containers:
        - name: taintwarden
          {{- include "taintwarden.containerSettings" . | nindent 10 }}
          args:
            - run
            - --policy-configmap=$(POD_NAMESPACE)/{{ $fullname }}-policy
            {{- if $election.enabled }}
            - --leader-elect
            {{- if ne $fullname "taintwarden" }}
            - --leader-elect-resource-name={{ $fullname }}
            {{- end }}
            {{- range $name := list "leaseDuration" "renewDeadline" "retryPeriod" }}
            {{- with get $election $name | default (get $timings $name) }}
            - --leader-elect-{{ kebabcase $name }}={{ . }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- with .Values.logLevel }}
            - --log-level={{ . }}
            {{- end }}
            {{- range .Values.alertmanager.urls }}
            - {{ printf "--alertmanager-url=%s" . | quote }}
            {{- end }}
            {{- range $name := list "caFile" "certFile" "keyFile" "tokenFile" }}
            {{- with get $.Values.alertmanager $name }}
            - {{ printf "--alertmanager-%s=%s" (kebabcase $name) . | quote }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
          livenessProbe: {{- toYaml .Values.livenessProbe | nindent 12 }}
          readinessProbe: {{- toYaml .Values.readinessProbe | nindent 12 }}
          {{- with .Values.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with .Values.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
