{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
{{- $runbook := "https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md" }}
{{- $own := $monitoring.runbookUrl | default $runbook }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "reconciler.metadata" (list . $monitoring.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace $runbook $own | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "reconciler.metadata" (list . (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  ingress-reconciler.json: {{ .Files.Get "files/dashboard.json" | replace $runbook $own | quote }}
{{- end }}
{{- if $monitoring.podMonitor.enabled }}
{{- if ne .Values.mode "deployment" }}
{{- fail "monitoring.podMonitor needs mode deployment: a Job can only push its metrics" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "reconciler.metadata" (list . $monitoring.labels) | nindent 2 }}
spec:
  # The alerts expect the job label that a push has.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "reconciler.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
{{- end }}
