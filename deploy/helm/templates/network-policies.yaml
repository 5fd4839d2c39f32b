{{- if .Values.networkPolicy.enabled }}
{{- $callers := dict "renderer" (list "labeler") "labeler" (list "trainer" "render") }}
{{- range $component := list "renderer" "labeler" "trainer" "detector" "render" }}
{{- $labels := include "faceplate.labels" (list $ $component) }}
{{- $peers := $.Values.networkPolicy.clients | default list }}
{{- range index $callers $component }}
{{- $peers = append $peers (dict "podSelector" (dict "matchLabels" (include "faceplate.labels" (list $ .) | fromYaml))) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-{{ $component }}
  labels: {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $labels | nindent 6 }}
  policyTypes: [Ingress]
  # A rule with no peers admits everyone, so an empty list must make no rule.
  ingress:
    {{- if and (eq $component "detector") $.Values.route.enabled }}
    - ports: [{port: grpc}]
    {{- else if $peers }}
    - {ports: [{port: grpc}], from: {{ toJson $peers }}}
    {{- end }}
    {{- with $.Values.networkPolicy.scrapers }}
    - {ports: [{port: metrics}], from: {{ toJson . }}}
    {{- end }}
{{- end }}
{{- end }}
