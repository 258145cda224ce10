{{- if ne .Values.mode "deployment" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "reconciler.metadata" (list . nil) | nindent 2 }}
spec:
  {{- if eq (include "reconciler.mode" .) "watch" }}
  # The next Job is always overdue, and starts as soon as one ends.
  schedule: "* * * * *"
  {{- else }}
  schedule: {{ quote .Values.schedule }}
  startingDeadlineSeconds: 60
  {{- end }}
  {{- with .Values.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  suspend: {{ .Values.suspend }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      activeDeadlineSeconds: {{ add 60 .Values.timeoutSeconds (ternary .Values.watchForSeconds 0 (eq (include "reconciler.mode" .) "watch")) }}
      backoffLimit: 1
      ttlSecondsAfterFinished: {{ int (.Values.ttlSecondsAfterFinished | default 3600) }}
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        {{- include "reconciler.podTemplate" . | nindent 8 }}
{{- end }}
