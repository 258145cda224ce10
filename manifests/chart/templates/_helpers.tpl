{{- /* Helm drops a value that is set to null or left blank. That is why some templates have a default for a value that values.yaml gives. */ -}}

{{- /* A CronJob's name has at most 52 characters. */ -}}
{{- define "reconciler.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- /* A freed cluster IP must leave a bridge at once, so bridges turn watching on. */ -}}
{{- define "reconciler.mode" -}}
{{- ternary "watch" .Values.mode (and .Values.bridges (eq .Values.mode "schedule")) -}}
{{- end -}}

{{- /* The Gateway kinds that are on, as resources with commas between them. */ -}}
{{- define "reconciler.gatewayResources" -}}
{{- $known := include "policy.gatewayResources" . | splitList "," -}}
{{- $asked := ternary (list "httproutes") list .Values.httproutes -}}
{{- range .Values.gatewayRoutes -}}
{{- $resource := print (lower . | trimSuffix "s") "s" -}}
{{- if not (has $resource $known) -}}
{{- fail (printf "gatewayRoutes: %q is not one of %s" . (join ", " $known)) -}}
{{- end -}}
{{- $asked = append $asked $resource -}}
{{- end -}}
{{- $on := list -}}
{{- range $known }}{{ if has . $asked }}{{ $on = append $on . }}{{ end }}{{ end -}}
{{- join "," $on -}}
{{- end -}}

{{- define "reconciler.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- /* This takes the root, and labels to add. None can replace those of the selector. */ -}}
{{- define "reconciler.labels" -}}
{{- $root := index . 0 -}}
{{- merge (include "reconciler.selector" $root | fromYaml) (index . 1 | default dict) ($root.Values.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{- /* This takes the same. */ -}}
{{- define "reconciler.metadata" -}}
name: {{ include "reconciler.name" (index . 0) }}
namespace: {{ (index . 0).Release.Namespace | quote }}
labels:
  {{- include "reconciler.labels" . | nindent 2 }}
{{- end -}}

{{- define "reconciler.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "reconciler.name" .) | quote -}}
{{- end -}}
