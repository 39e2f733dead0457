{{- /*
The controller lifts its fences on SIGTERM, but Helm takes its rights away at the same moment. A hook that ran
before would race with the controller, which could fence again. So this one runs after, with rights of its own.
*/}}
{{- if and .Values.cleanup.enabled .Values.rbac.create }}
{{- $fullname := include "taintwarden.fullname" . }}
{{- $hooks := list }}
{{- if or (include "taintwarden.writesNodes" .) .Values.cleanup.annotations }}
{{- $hooks = append $hooks "post-delete" }}
{{- end }}
{{- if and .Release.IsUpgrade (not (include "taintwarden.writesNodes" .)) }}
{{- range (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" $fullname).rules }}
{{- if and (has "nodes" .resources) (has "patch" .verbs) }}
{{- $hooks = append $hooks "post-upgrade" }}
{{- end }}
{{- end }}
{{- end }}
{{- if $hooks }}
{{- $name := printf "%s-cleanup" $fullname }}
{{- $annotations := dict "helm.sh/hook" (join "," $hooks) "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
  annotations: {{- toYaml $annotations | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
  annotations: {{- toYaml $annotations | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes{{ if .Values.cleanup.annotations }}, pods{{ end }}]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
  annotations: {{- toYaml $annotations | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: {{ join "," $hooks }}
    helm.sh/hook-weight: "1"
    {{- /* A failed Job stays, for its log. */}}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 240
  template:
    metadata:
      {{- /* Not the controller's labels, or its Service and disruption budget would select this pod. */}}
      labels: {{- merge (dict "app.kubernetes.io/name" $name) .Values.podLabels .Values.commonLabels | toYaml | nindent 8 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "taintwarden.podSettings" . | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "taintwarden.containerSettings" . | nindent 10 }}
          args: [cleanup{{ if .Values.cleanup.annotations }}, --annotations{{ end }}]
{{- end }}
{{- end }}
