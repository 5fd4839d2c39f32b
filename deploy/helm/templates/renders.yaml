{{- $labels := include "faceplate.labels" (list . "render") }}
{{- range $set, $render := .Values.renders }}
{{- $stem := regexReplaceAll "[._]" (printf "%s-%s" $.Release.Name $set | lower) "-" | trunc 45 }}
{{- $args := list "render" $set "--count" (int $render.count) "--seed" (int $render.seed) }}
{{- $args = concat $args (list "--shard" (printf "$(JOB_COMPLETION_INDEX)/%d" (int $render.shards))) ($render.args | default list) }}
{{- /* With no address for a renderer, the command starts one in its own pod. */}}
{{- $env := dict "FACEPLATE_LABELER" (printf "%s-labeler:50052" $.Release.Name) }}
{{- $pod := dict "root" $ "image" "renderer" "values" $.Values.renderPods "env" $env }}
{{- with $render.recipe }}
{{- $args = concat $args (list "--recipe" "/recipe/recipe.toml") }}
{{- $_ := set $pod "recipe" (printf "%s-%.8s" $stem (print $set . | sha256sum)) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $pod.recipe }}
  labels: {{- $labels | nindent 4 }}
data:
  recipe.toml: {{ toJson . }}
{{- end }}
{{- $spec := include "faceplate.pod" (set $pod "container" (printf "args: %s" (toStrings $args | toJson))) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job's pods cannot be changed. Under a new name another Job replaces it, and resumes the render.
  name: {{ $stem }}-{{ sha256sum $spec | trunc 8 }}
  labels: {{- $labels | nindent 4 }}
spec:
  completionMode: Indexed
  completions: {{ int $render.shards }}
  parallelism: {{ int ($render.parallelism | default $render.shards) }}
  # A shard that is run again renders only what is missing, so evictions are free and failures cheap.
  backoffLimitPerIndex: 6
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- $spec | nindent 6 }}
{{- end }}
