# helm test runs doctor with the workload's own rights, and its options apart from extraArgs.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "reconciler.name" . }}-test
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "reconciler.labels" (list . .Values.podLabels) | nindent 4 }}
  annotations:
    {{- /* helm uninstall does not remove a hook, so the pod goes when the test ends. Helm prints its log first. */}}
    {{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-output-log-policy" "hook-succeeded,hook-failed"
      "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
    {{- merge $hook (.Values.podAnnotations | default dict) | toYaml | nindent 4 }}
spec:
  {{- $args := printf "- doctor\n- --watch=%t\n%s" (ne (include "reconciler.mode" .) "schedule") (include "reconciler.flags" .) }}
  {{- include "reconciler.podSpec" (list . $args false) | nindent 2 }}
