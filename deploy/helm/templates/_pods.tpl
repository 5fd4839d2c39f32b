{{- define "faceplate.ports" -}}
{renderer: 50051, labeler: 50052, trainer: 50053, detector: 50054}
{{- end }}

{{/* Takes the chart's context and a component. */}}
{{- define "faceplate.labels" -}}
app.kubernetes.io/name: faceplate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/*
The pod spec that services and render Jobs share. Takes `root`, the `image`'s service, its `values` and its `env`,
and the `container`'s other fields. A `recipe` is the name of a ConfigMap.
*/}}
{{- define "faceplate.pod" -}}
{{- $chart := .root.Values }}
{{- if not (regexMatch "^https?://" $chart.store) }}
{{- fail "Set store to the address of an S3 server, such as http://minio:9000. Pods cannot share a folder." }}
{{- end }}
{{- $env := merge (dict "FACEPLATE_STORE" $chart.store) .env }}
{{- $resources := deepCopy (.values.resources | default dict) }}
{{- if .values.gpus }}
{{- $_ := set $env "FACEPLATE_DEVICE" "cuda" }}
{{- $_ := merge $resources (dict "limits" (dict "nvidia.com/gpu" .values.gpus)) }}
{{- end }}
{{- if $chart.tlsSecret }}
{{- $_ := merge $env (dict "FACEPLATE_TLS_CERT" "/tls/tls.crt" "FACEPLATE_TLS_KEY" "/tls/tls.key" "FACEPLATE_TLS_CA" "/tls/ca.crt") }}
{{- end -}}
automountServiceAccountToken: false
# Their variables, named after the Services, would be taken for settings.
enableServiceLinks: false
# Process 1 then reaps orphans, and ours takes signals as any process does.
shareProcessNamespace: true
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with pick .values "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
{{ toYaml . }}
{{- end }}
imagePullSecrets:
  {{- range $chart.image.pullSecrets }}
  - name: {{ quote . }}
  {{- end }}
containers:
  - name: {{ .image }}
    image: "{{ with $chart.image.registry }}{{ . }}/{{ end }}faceplate-{{ .image }}:{{ $chart.image.tag }}{{ if .values.gpus }}-gpu{{ end }}"
    {{- .container | nindent 4 }}
    envFrom:
      - secretRef: {name: {{ quote $chart.secret }}}
    env:
      {{- range $name, $value := mergeOverwrite $env $chart.env (.values.env | default dict) }}
      - name: {{ quote $name }}
        {{- /* Helm holds a number as a float, and would print a large one with an exponent. */}}
        value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
      {{- end }}
    resources: {{ toJson $resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
      - {name: scratch, mountPath: /tmp}
      - {name: shared-memory, mountPath: /dev/shm}
      {{- if $chart.tlsSecret }}
      - {name: tls, mountPath: /tls, readOnly: true}
      {{- end }}
      {{- if .recipe }}
      - {name: recipe, mountPath: /recipe, readOnly: true}
      {{- end }}
volumes:
  - {name: scratch, emptyDir: {}}
  # Training on GPUs needs more than a pod's usual 64 MiB.
  - {name: shared-memory, emptyDir: {medium: Memory}}
  {{- with $chart.tlsSecret }}
  - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
  {{- end }}
  {{- with .recipe }}
  - {name: recipe, configMap: {name: {{ . }}}}
  {{- end }}
{{- end }}
