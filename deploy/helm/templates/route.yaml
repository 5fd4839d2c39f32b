{{- if .Values.route.enabled }}
{{- $route := .Values.route }}
{{- $name := printf "%s-phones" .Release.Name }}
{{- $labels := include "faceplate.labels" (list . "detector") }}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  gatewayClassName: {{ required "Set route.gatewayClassName." $route.gatewayClassName | quote }}
  listeners:
    - name: grpc
      protocol: HTTPS
      port: 443
      hostname: {{ required "Set route.hostname." $route.hostname | quote }}
      tls:
        mode: Terminate
        certificateRefs:
          - name: {{ required "Set route.certificateSecret." $route.certificateSecret | quote }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  parentRefs:
    - name: {{ $name }}
  rules:
    - matches:
        - method: {type: Exact, service: faceplate.v1.DetectorService}
      backendRefs:
        - {name: {{ $name }}, port: 50054}
---
# Not every gateway takes a headless Service.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - name: grpc
      port: 50054
      {{- if not .Values.tlsSecret }}
      appProtocol: kubernetes.io/h2c
      {{- end }}
{{- if .Values.tlsSecret }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  targetRefs:
    - {group: "", kind: Service, name: {{ $name }}}
  validation:
    hostname: {{ .Release.Name }}-detector
    caCertificateRefs:
      - group: ""
        kind: ConfigMap
        name: {{ required "With tlsSecret, set route.backendCaConfigMap." $route.backendCaConfigMap | quote }}
{{- end }}
{{- end }}
