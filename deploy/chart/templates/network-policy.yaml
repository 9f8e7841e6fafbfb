{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "importgate.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "importgate.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 8750 }]
      from:
        - podSelector:
            matchLabels: {{- include "importgate.selector" . | nindent 14 }}
        {{- with .Values.networkPolicy.from }}{{ toYaml . | nindent 8 }}{{ end }}
  egress:
    - ports: [{ port: 8750 }]
      to:
        - podSelector:
            matchLabels: {{- include "importgate.selector" . | nindent 14 }}
    {{- with .Values.networkPolicy.egress }}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
