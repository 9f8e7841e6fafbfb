{{- define "importgate.name" -}}
{{- ternary .Release.Name (printf "%s-importgate" .Release.Name) (contains "importgate" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "importgate.selector" -}}
app.kubernetes.io/name: importgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "importgate.labels" -}}
{{ include "importgate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "importgate.metadata" -}}
name: {{ include "importgate.name" . }}
labels: {{- include "importgate.labels" . | nindent 2 }}
{{- end }}

{{- define "importgate.image" -}}
{{- $repository := required "image.repository must name the image that you built" .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* The daemon's pods and the profile's installer go to the same nodes. */}}
{{- define "importgate.placement" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{- define "importgate.noPrivilege" -}}
allowPrivilegeEscalation: false
capabilities: { drop: [ALL] }
readOnlyRootFilesystem: true
{{- end }}

{{/* A changed profile gets a new name, so that running pods keep theirs. */}}
{{- define "importgate.profile" -}}
{{- if .Values.seccomp.install -}}
importgate-{{ .Files.Get "seccomp.json" | sha256sum | trunc 12 }}.json
{{- else -}}
importgate.json
{{- end -}}
{{- end }}

{{- define "importgate.health" -}}
httpGet: { path: /healthz, port: http, scheme: {{ ternary "HTTP" "HTTPS" (empty .Values.tlsSecret) }} }
timeoutSeconds: 5
{{- end }}
