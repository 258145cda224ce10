{{- if ne .Values.mode "deployment" }}
{{- $schedule := .Values.schedule }}
{{- $startWithin := 60 }}
{{- $longest := int .Values.timeoutSeconds }}
{{- $retries := 1 }}
{{- if eq (include "reconciler.mode" .) "watch" }}
  {{- /* Jobs are named after their minute, so a CronJob cannot start two in one. */}}
  {{- $period := max 60 (sub (int .Values.watchForSeconds) 15) }}
  {{- $schedule = printf "@every %ds" $period }}
  {{- if eq $period 60 }}
    {{- $schedule = "* * * * *" }}
  {{- else if and (eq (mod $period 60) 0) (eq (mod 1800 $period) 0) }}
    {{- $schedule = printf "*/%d * * * *" (div $period 60) }}
  {{- end }}
  {{- /* A Job that started later than this would overlap two others. */}}
  {{- $startWithin = sub $period 20 }}
  {{- $longest = max $longest (int .Values.watchForSeconds) }}
  {{- /* Where a second pod could overlap two Jobs, the next Job is the retry. */}}
  {{- $retries = ternary 0 1 (gt (add 60 $longest) (mul 2 $period)) }}
{{- end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "reconciler.metadata" (list . nil) | nindent 2 }}
spec:
  schedule: {{ quote $schedule }}
  {{- /* The controller counts @every from the start of this deadline, and would never find a Job due. */}}
  {{- if not (hasPrefix "@every" $schedule) }}
  startingDeadlineSeconds: {{ $startWithin }}
  {{- end }}
  {{- with .Values.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  suspend: {{ .Values.suspend }}
  # Under Forbid, a Job whose pod is on a dead node would block all later ones.
  concurrencyPolicy: Allow
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # Keeps Jobs that cannot start from piling up.
      activeDeadlineSeconds: {{ add 60 $longest }}
      backoffLimit: {{ $retries }}
      ttlSecondsAfterFinished: {{ int (.Values.ttlSecondsAfterFinished | default 600) }}
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        {{- include "reconciler.podTemplate" . | nindent 8 }}
{{- end }}
