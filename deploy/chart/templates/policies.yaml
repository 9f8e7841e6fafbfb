{{- if not .Values.policiesConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "importgate.metadata" . | nindent 2 }}
data: {{ toJson .Values.policies }}
{{- end }}
