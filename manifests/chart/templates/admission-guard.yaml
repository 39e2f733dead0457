{{- if .Values.admissionGuard.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail (printf "admissionGuard.enabled needs Kubernetes 1.30 or later, and this is %s" .Capabilities.KubeVersion.Version) }}
{{- end }}
{{- $user := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "taintwarden.serviceAccountName" .) }}
{{- range $resource, $spec := .Files.Get "files/admission-guard.yaml" | fromYaml }}
{{- $name := printf "%s-%s" (include "taintwarden.fullname" $) $resource }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "taintwarden.labels" $ | nindent 4 }}
spec:
  matchConditions:
    - name: taintwarden
      expression: request.userInfo.username == '{{ $user }}'
  {{- toYaml $spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "taintwarden.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
