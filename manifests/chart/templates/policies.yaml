{{- /* This builds the data that policy.Render gives the same templates. */ -}}
{{- $policy := .Values.policy }}
{{- $gateway := include "reconciler.gatewayResources" . | splitList "," | compact }}
{{- if and (eq $policy.flavor "classic") (or .Values.bridges $gateway) }}
{{- fail "bridges, gatewayRoutes and httproutes need policy.flavor cel" }}
{{- end }}
{{- $shared := dict "Revision" (include (print "policy.revision." $policy.flavor) .) "Flavor" $policy.flavor "Prefix" .Values.annotationPrefix
  "Namespaces" .Values.namespaces "Excluded" .Values.excludeNamespaces "GeneratedRoutes" $policy.generatedRoutes }}
{{- $ingress := dict "Name" "ingress-reconciler" "Resources" (list "ingresses") "Bridges" .Values.bridges "Variant" (ternary "bridges" "ingress" .Values.bridges) }}
{{- $targets := list (merge $ingress $shared) }}
{{- if $gateway }}
{{- $targets = append $targets (merge (dict "Name" "ingress-reconciler-httproute" "Resources" $gateway "Gateway" true "Variant" "gateway") $shared) }}
{{- end }}
{{- $text := "" }}
{{- range $target := $targets }}
{{- if $policy.install }}
{{- $text = print $text (include "policy.rbac" $target) (include (print "policy." $policy.flavor) $target) }}
{{- end }}
{{- if dig "placeholderGuard" $policy.install $policy }}
{{- $text = print $text (include "policy.guard" $target) }}
{{- end }}
{{- end }}
{{- if .Values.commonLabels }}
{{- range splitList "\n---\n" $text | rest }}
{{- $object := fromYaml (print . "\n") }}
{{- $_ := set $object.metadata "labels" (merge ($object.metadata.labels | default dict) $.Values.commonLabels) }}
---
{{ toYaml $object }}
{{- end }}
{{- else }}
{{ $text }}
{{- end }}
