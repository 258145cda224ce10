{{- $account := .Values.serviceAccount }}
{{- if dig "create" true $account }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "reconciler.serviceAccount" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "reconciler.labels" (list . nil) | nindent 4 }}
  {{- with $account.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- else if not $account.name }}
{{- fail "serviceAccount.name is needed if serviceAccount.create is false" }}
{{- end }}
{{- $name := include "reconciler.name" . }}
{{- $watch := ternary "" ", watch" (eq (include "reconciler.mode" .) "schedule") }}
{{- $gateway := include "reconciler.gatewayResources" . }}
{{- range $namespace := .Values.namespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := merge (dict "name" $name "labels" ($.Values.commonLabels | default dict)) (ternary dict (dict "namespace" $namespace) (empty $namespace)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, patch{{ $watch }}]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list{{ $watch }}{{ if $.Values.bridges }}, create, patch, delete{{ end }}]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list{{ $watch }}{{ if $.Values.bridges }}, create, patch, delete{{ end }}]
  {{- with $gateway }}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [{{ . }}]
    verbs: [list, patch{{ $watch }}]
  {{- end }}
  {{- if or $.Values.bridges $gateway }}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get{{ if not $namespace }}, list{{ $watch }}{{ end }}]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "reconciler.serviceAccount" $ }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
