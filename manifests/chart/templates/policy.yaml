{{- /* The one rule of the policy that a JSON Schema cannot state. */}}
{{- range .Values.policy.taints }}
{{- if and (has "remove" (.actions | default list)) (not (include "taintwarden.isAutoscalerTaint" .key)) }}
{{- fail (printf "policy.taints: \"remove\" is only for the autoscaler's two taints, not for %s" .key) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "taintwarden.fullname" . }}-policy
  namespace: {{ .Release.Namespace }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
data:
  policy.yaml: |
    {{- toYaml .Values.policy | nindent 4 }}
