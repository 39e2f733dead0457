{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "taintwarden.fullname" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (dict) .Values.serviceMonitor.labels (include "taintwarden.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "taintwarden.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      {{- range $field := list "interval" "relabelings" "metricRelabelings" }}
      {{- with get $.Values.serviceMonitor $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- end }}
