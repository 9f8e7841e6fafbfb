{{- $name := include "importgate.name" . }}
{{- $isFile := or (hasKey .Values.policies .Values.policy) (contains "." .Values.policy) }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "importgate.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "importgate.selector" . | nindent 6 }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  template:
    metadata:
      labels:
        {{- include "importgate.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        # The daemon reads its policy once, so a changed policy replaces the pods.
        checksum/policies: {{ toJson .Values.policies | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "importgate.placement" . | nindent 6 }}
      affinity: {{ toJson .Values.affinity }}
      # Kubernetes unmasks /proc only for a pod in a user namespace of its own.
      hostUsers: false
      terminationGracePeriodSeconds: {{ add .Values.drain.delaySeconds (mul 2 .Values.drain.timeoutSeconds) 15 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: Localhost, localhostProfile: {{ include "importgate.profile" . }} }
        appArmorProfile: {{ toJson .Values.appArmorProfile }}
      containers:
        - name: importgate
          {{- include "importgate.image" . | nindent 10 }}
          args:
            - serve
            - --listen={{ ternary "[::]" "0.0.0.0" .Values.ipv6 }}:8750
            - --advertise={{ ternary "[$(POD_IP)]" "$(POD_IP)" .Values.ipv6 }}:8750
            - --replica-key=/etc/importgate/replicas/replica-key
            - --tokens=/etc/importgate/tokens/tokens.toml
            - {{ printf "--policy=%s%s" (ternary "/etc/importgate/policies/" "" $isFile) .Values.policy | quote }}
            - {{ printf "--min-isolation=%s" .Values.minimumIsolation | quote }}
            - --drain-delay={{ .Values.drain.delaySeconds }}
            - --drain-timeout={{ .Values.drain.timeoutSeconds }}
            {{- if .Values.tlsSecret }}
            - --tls-cert=/etc/importgate/tls/tls.crt
            - --tls-key=/etc/importgate/tls/tls.key
            {{- with .Values.tlsAuthorityKey }}
            - {{ printf "--replica-ca=/etc/importgate/tls/%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- range $mount, $_ := .Values.mounts }}
            - {{ printf "--mount=%s=/mnt/%s" $mount $mount | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with .Values.routeSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          ports:
            - { name: http, containerPort: 8750 }
          startupProbe:
            {{- include "importgate.health" . | nindent 12 }}
            periodSeconds: 1
            failureThreshold: 180
          readinessProbe:
            {{- include "importgate.health" . | nindent 12 }}
            periodSeconds: 5
          # The daemon retries a broken tier by itself, and a restart would end its sessions.
          livenessProbe:
            {{- include "importgate.health" . | nindent 12 }}
            periodSeconds: 30
            failureThreshold: 10
          resources: {{ toJson .Values.resources }}
          securityContext:
            {{- include "importgate.noPrivilege" . | nindent 12 }}
            # The kernel lets a sandbox mount its own /proc only where no part of /proc is hidden.
            procMount: Unmasked
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: tokens, mountPath: /etc/importgate/tokens, readOnly: true }
            - { name: replicas, mountPath: /etc/importgate/replicas, readOnly: true }
            - { name: policies, mountPath: /etc/importgate/policies, readOnly: true }
            {{- if .Values.tlsSecret }}
            - { name: tls, mountPath: /etc/importgate/tls, readOnly: true }
            {{- end }}
            {{- range $mount, $_ := .Values.mounts }}
            - { name: data-{{ sha256sum $mount | trunc 8 }}, mountPath: {{ printf "/mnt/%s" $mount | quote }}, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - name: tokens
          secret: { secretName: {{ required "tokensSecret must name a Secret with the key tokens.toml" .Values.tokensSecret | quote }} }
        - name: replicas
          secret: { secretName: {{ .Values.replicaKeySecret | default (printf "%s-replicas" $name) | quote }} }
        - name: policies
          configMap: { name: {{ .Values.policiesConfigMap | default $name | quote }} }
        {{- with .Values.tlsSecret }}
        - name: tls
          secret: { secretName: {{ quote . }} }
        {{- end }}
        {{- range $mount, $volume := .Values.mounts }}
        - name: data-{{ sha256sum $mount | trunc 8 }}
          {{- toYaml $volume | nindent 10 }}
        {{- end }}
