apiVersion: v1
kind: Service
metadata: {{- include "importgate.metadata" . | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "importgate.selector" . | nindent 4 }}
  ports:
    - name: {{ ternary "http" "https" (empty .Values.tlsSecret) }}
      port: {{ .Values.service.port }}
      targetPort: http
