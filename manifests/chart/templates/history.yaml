{{- /* The controller keeps its record of removals here. It has no data, so that an upgrade leaves the record alone. */}}
{{- if dig "optional" true .Values.rbac }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "taintwarden.fullname" . }}-history
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
{{- end }}
