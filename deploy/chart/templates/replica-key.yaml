{{- if not .Values.replicaKeySecret }}
{{- $name := printf "%s-replicas" (include "importgate.name" .) }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "importgate.labels" . | nindent 4 }}
data:
  replica-key: {{ dig "data" "replica-key" (randAlphaNum 48 | b64enc) $earlier }}
{{- end }}
