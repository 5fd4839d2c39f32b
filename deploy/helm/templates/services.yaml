{{- define "faceplate.serving" -}}
args: [serve, {{ .service }}, --listen, "0.0.0.0:{{ .port }}"]
ports:
  - {name: grpc, containerPort: {{ .port }}}
  - {name: probes, containerPort: 50050}
  - {name: metrics, containerPort: 9464}
# Kubernetes' gRPC probes cannot speak TLS, so they have a port of their own.
startupProbe:
  grpc: {port: 50050, service: liveness}
  periodSeconds: 2
  failureThreshold: 90 # On a GPU, a renderer first times its engines.
readinessProbe:
  grpc: {port: 50050}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  grpc: {port: 50050, service: liveness}
  timeoutSeconds: 10
  failureThreshold: 6
# Callers get time to learn that the pod is going.
lifecycle: {preStop: {sleep: {seconds: 5}}}
{{- end }}

{{- range $service, $port := include "faceplate.ports" . | fromYaml }}
{{- $values := index $.Values $service }}
{{- $name := printf "%s-%s" $.Release.Name $service }}
{{- $labels := include "faceplate.labels" (list $ $service) }}
{{- $replicated := has $service (list "renderer" "detector") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if not $replicated }}
  # It owns its jobs, so two must never run at once.
  replicas: 1
  strategy: {type: Recreate}
  {{- else if not (and (eq $service "detector") $.Values.autoscaling.enabled) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      {{- $env := dict "FACEPLATE_PROBE_PORT" "50050" "FACEPLATE_METRICS_PORT" "9464" }}
      {{- $_ := set $env "FACEPLATE_RENDERER" (printf "%s-renderer:50051" $.Release.Name) }}
      {{- $_ := set $env "FACEPLATE_LABELER" (printf "%s-labeler:50052" $.Release.Name) }}
      {{- $container := include "faceplate.serving" (dict "service" $service "port" $port) }}
      {{- include "faceplate.pod" (dict "root" $ "image" $service "values" $values "env" $env "container" $container) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if $replicated }}
  # A cluster IP would pin each caller's one connection to one pod. With every pod's address, callers take turns.
  clusterIP: None
  {{- end }}
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: grpc, port: {{ $port }}}
{{- end }}
