{{- define "taintwarden.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* At most 55 characters, which leaves room for the longest suffix. */}}
{{- define "taintwarden.fullname" -}}
{{- $name := include "taintwarden.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "taintwarden.selectorLabels" -}}
app.kubernetes.io/name: {{ include "taintwarden.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "taintwarden.labels" -}}
{{ include "taintwarden.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "taintwarden.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "taintwarden.fullname" .) }}
{{- else }}
{{- required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "taintwarden.image" -}}
{{- with .Values.image }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* These four give "true" or nothing. */}}
{{- define "taintwarden.isAutoscalerTaint" -}}
{{- if has . (list "ToBeDeletedByClusterAutoscaler" "DeletionCandidateOfClusterAutoscaler") }}true{{ end }}
{{- end }}

{{- define "taintwarden.onOpenShift" -}}
{{- $given := toString .Values.openshift }}
{{- if or (eq $given "true") (and (eq $given "auto") (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}true{{ end }}
{{- end }}

{{- define "taintwarden.writesNodes" -}}
{{- $writes := not (hasKey .Values.policy "taints") }}
{{- range .Values.policy.taints }}
{{- if hasKey . "actions" }}
{{- $writes = or $writes (has "remove" .actions) (has "annotate" .actions) }}
{{- else }}
{{- $writes = or $writes (include "taintwarden.isAutoscalerTaint" .key) }}
{{- end }}
{{- end }}
{{- if and $writes (not .Values.policy.dryRun) }}true{{ end }}
{{- end }}

{{- define "taintwarden.writesPods" -}}
{{- if and (has "annotate" (dig "pods" "actions" list .Values.policy)) (not .Values.policy.dryRun) }}true{{ end }}
{{- end }}

{{/* ROSA and ARO refuse a customer's pod that tolerates the control plane. */}}
{{- define "taintwarden.defaultTolerations" -}}
- { key: ToBeDeletedByClusterAutoscaler, operator: Exists, effect: NoSchedule }
{{- if not (include "taintwarden.onOpenShift" .) }}
- { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
- { key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule }
{{- end }}
- { key: CriticalAddonsOnly, operator: Exists }
{{- end }}

{{/* What the controller's pods and the cleanup Job's have in common. */}}
{{- define "taintwarden.podSettings" -}}
{{- $context := .Values.podSecurityContext | default dict }}
{{- if include "taintwarden.onOpenShift" . }}
{{- $context = omit $context "runAsUser" "runAsGroup" "fsGroup" }}
{{- end }}
{{- $placement := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- if eq (toString .Values.tolerations) "auto" }}
{{- $_ := set $placement "tolerations" (include "taintwarden.defaultTolerations" . | fromYamlArray) }}
{{- end -}}
enableServiceLinks: false
securityContext: {{- toYaml $context | nindent 2 }}
{{- range $field, $value := $placement }}
{{- with $value }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "taintwarden.containerSettings" -}}
image: {{ include "taintwarden.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
