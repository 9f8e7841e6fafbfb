# See docs/reference/containers.md.
image:
  # Required: the image that you built from the Containerfile.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

# The daemon sizes itself from the limits.
resources:
  requests: { cpu: "1", memory: 4Gi }
  limits: { memory: 4Gi }

# Required: a Secret with the key tokens.toml.
tokensSecret: ""
# Secrets whose keys become the daemon's variables, for the headers of routes.
routeSecrets: []
# A Secret of the type kubernetes.io/tls. Without it, the daemon speaks plain HTTP.
tlsSecret: ""
# The key of a private authority in that Secret, such as ca.crt. With it, replicas go on trusting
# each other while a new certificate reaches them.
tlsAuthorityKey: ""
# A Secret with the key replica-key. By default Helm makes one, and keeps it through upgrades.
replicaKeySecret: ""

# A built-in policy, or the name of one of the files below.
policy: standard
# Policy files, by name. They are in /etc/importgate/policies.
policies: {}
# A ConfigMap of your own, in place of `policies`.
policiesConfigMap: ""

minimumIsolation: kernel
# Volumes by name. Scripts read each at /data/NAME.
#   sales: { persistentVolumeClaim: { claimName: sales, readOnly: true } }
mounts: {}
# More options of `importgate serve`, such as ["--timeout=60"].
extraArgs: []
extraEnv: []

drain:
  # Longer than a client keeps an idle connection, and than the Service needs to drop a pod.
  delaySeconds: 20
  # For open sessions, and then again for runs. Keep it at --max-timeout or above.
  timeoutSeconds: 300

service:
  type: ClusterIP
  port: 8750
# Whether a pod's first address is IPv6.
ipv6: false

disruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may call. By default, every pod of the namespace.
  from:
    - podSelector: {}
  # For network grants: rules, as in a NetworkPolicy. With any rule, DNS is allowed too.
  egress: []

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  cpuPercent: 70

seccomp:
  # A DaemonSet copies the profile to each node. Turn it off if you put the file there yourself.
  install: true
  kubeletFolder: /var/lib/kubelet
# The runtime's default profile forbids every mount.
appArmorProfile: { type: Unconfined }

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
