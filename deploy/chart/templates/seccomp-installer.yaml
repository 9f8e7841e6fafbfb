{{- if .Values.seccomp.install }}
{{- $name := printf "%s-seccomp" (include "importgate.name" .) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "importgate.labels" . | nindent 4 }}
data:
  seccomp.json: {{ .Files.Get "seccomp.json" | toJson }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  labels: {{- include "importgate.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: {{ $name }} }
  template:
    metadata:
      labels: { app.kubernetes.io/name: {{ $name }} }
    spec:
      {{- include "importgate.placement" . | nindent 6 }}
      terminationGracePeriodSeconds: 1
      containers:
        - name: installer
          {{- include "importgate.image" . | nindent 10 }}
          command:
            - sh
            - -ec
            - cp /chart/seccomp.json "$0.$$$$"; mv "$0.$$$$" "$0"; exec sleep infinity
            - /node/{{ include "importgate.profile" . }}
          resources:
            requests: { cpu: 1m, memory: 16Mi }
            limits: { memory: 64Mi }
          securityContext:
            {{- include "importgate.noPrivilege" . | nindent 12 }}
            # The node's folder is root's.
            runAsUser: 0
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: chart, mountPath: /chart, readOnly: true }
            - { name: node, mountPath: /node }
      volumes:
        - { name: chart, configMap: { name: {{ $name }} } }
        - name: node
          hostPath: { path: {{ printf "%s/seccomp" .Values.seccomp.kubeletFolder | quote }}, type: DirectoryOrCreate }
{{- end }}
