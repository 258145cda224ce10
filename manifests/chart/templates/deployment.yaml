{{- if eq .Values.mode "deployment" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "reconciler.metadata" (list . nil) | nindent 2 }}
spec:
  replicas: {{ ternary 0 1 .Values.suspend }}
  selector:
    matchLabels:
      {{- include "reconciler.selector" . | nindent 6 }}
  template:
    {{- include "reconciler.podTemplate" . | nindent 4 }}
{{- end }}
