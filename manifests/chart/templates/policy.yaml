apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "taintwarden.fullname" . }}-policy
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
data:
  policy.yaml: |
    {{- toYaml .Values.policy | nindent 4 }}
