{{- if and .Values.priorityClass.create (not .Values.priorityClassName) }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "taintwarden.fullname" . }}
  labels: {{- include "taintwarden.labels" . | nindent 4 }}
value: {{ int .Values.priorityClass.value }}
description: Lets taintwarden start on a full cluster, which is when it is needed.
{{- end }}
