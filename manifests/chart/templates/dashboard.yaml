{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "taintwarden.fullname" . }}-grafana
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (dict) .Values.dashboard.labels (include "taintwarden.labels" . | fromYaml) | toYaml | nindent 4 }}
data:
  taintwarden.json: |
    {{- .Files.Get "files/grafana-dashboard.json" | trim | nindent 4 }}
{{- end }}
