apiVersion: v1
kind: Service
metadata:
  name: {{ include "taintwarden.fullname" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {{- include "taintwarden.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.service.port }}
      targetPort: metrics
