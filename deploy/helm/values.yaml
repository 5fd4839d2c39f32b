# docs/deployment.md explains these.

image:
  # As given to `make images`. A service runs REGISTRY/faceplate-SERVICE:TAG, or TAG-gpu if it has GPUs.
  registry: ""
  tag: local
  pullSecrets: []

# Required: http[s]://HOST[:PORT][/PREFIX] of an S3 server.
store: ""
# A Secret that you make, whose keys are settings: FACEPLATE_STORE_ACCESS_KEY, FACEPLATE_STORE_SECRET_KEY,
# FACEPLATE_ADMIN_TOKENS, FACEPLATE_TOKEN (one of those), and any tokens of other scopes.
secret: faceplate
# A Secret with tls.crt, tls.key and ca.crt, for TLS between the services. Empty means plain text.
tlsSecret: ""
# Other settings for every pod, such as FACEPLATE_STORE_REGION.
env: {}

# Each service, and `renderPods`, also takes env, nodeSelector, tolerations, affinity and runtimeClassName.
# Threads follow the CPU limit. Without one, a pod takes the whole node's cores to be its own.
renderer:
  replicas: 1
  gpus: 0
  resources: &rendering
    requests: {cpu: 2, memory: 2Gi}
    limits: {cpu: 2, memory: 6Gi}

labeler:
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {cpu: 2, memory: 4Gi}

trainer:
  gpus: 0
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {cpu: 2, memory: 8Gi}

detector:
  # With `autoscaling`, the fewest.
  replicas: 2
  gpus: 0
  resources:
    requests: {cpu: 2, memory: 512Mi}
    limits: {cpu: 2, memory: 4Gi}

autoscaling:
  enabled: true
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}

# An Indexed Job for each entry, by the name of the image set that it makes:
#   rooms:
#     count: 100000
#     shards: 50
#     parallelism: 10            # Pods at once. By default, every shard.
#     seed: 0
#     recipe: "width = 1024"     # Or --set-file renders.rooms.recipe=FILE
#     args: [--class, socket]    # Other options of `faceplate render`.
renders: {}
renderPods:
  gpus: 0
  resources: *rendering

networkPolicy:
  enabled: true
  # Who may call the services, and who may read their metrics. Both are lists of NetworkPolicy peers.
  clients:
    - podSelector:
        matchLabels: {faceplate-client: "true"}
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

# A Gateway that gives phones the detector, and nothing else, over TLS. It needs the Gateway API.
route:
  enabled: false
  hostname: ""
  gatewayClassName: ""
  # A TLS Secret for the hostname.
  certificateSecret: ""
  # Only with `tlsSecret`: a ConfigMap with its ca.crt, for the gateway to check the detector by.
  backendCaConfigMap: ""
