# Build the Dockerfile, and push it where your cluster can pull it.
image:
  repository: driftless
  tag: "" # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: [] # Names.

# The daemon's configuration, in HCL: sources, credentials, tokens, backups and so on. The chart adds
# data_dir, listen, metrics_listen, and what the values below stand for.
config: ""

# Secrets, which you create, whose keys appear beside the configuration: file("git-token").
secrets: [driftless]

# How long a stopping pod waits for applies. Kubernetes allows it ten minutes more, to save their state.
shutdownGraceSeconds: 1800

# Keep the state of stacks that name no backend in Secrets. Their namespace outlives the release.
state:
  enabled: true
  namespace: "" # Default: <release>-state.
  createNamespace: true

# Existing namespaces in which outputs.kubernetes_secret may write.
outputNamespaces: []

# Run each plan and apply as a Job.
runner:
  enabled: false
  namespace: "" # Default: <release>-runs.
  createNamespace: true
  image: "" # Default: the daemon's.
  imagePullSecrets: [] # Names, in the runner's namespace.
  serviceAccountAnnotations: {}
  # A service account for each of these credential sets: { aws-prod: { annotations: {} } }
  serviceAccounts: {}
  # More HCL for the runner block: requests, limits, node_selector, toleration blocks and so on.
  config: ""

# Workload identity goes here, and in podLabels where a cloud asks for one.
serviceAccount:
  annotations: {}
podLabels: {}
podAnnotations: {}

# Holds history, snapshots, providers and work trees. It outlives the release.
persistence:
  size: 20Gi
  storageClass: ""
  existingClaim: ""

resources:
  requests: { cpu: 250m, memory: 1Gi }
env: []
extraVolumes: []
extraVolumeMounts: []
nodeSelector: {}
tolerations: []
affinity: {}

# Set this if the configuration has a tls block, so that Jobs speak HTTPS.
tls: false

ingress:
  enabled: false
  className: ""
  host: driftless.example.com
  tlsSecret: ""
  annotations: {}

serviceMonitor:
  enabled: false
  labels: {}

# For `helm template`: `helm install` needs the namespace before it starts.
createNamespace: false
