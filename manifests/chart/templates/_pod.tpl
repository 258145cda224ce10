{{- /* The flags that runs and doctor share. */ -}}
{{- define "reconciler.flags" -}}
- --annotation-prefix={{ .Values.annotationPrefix }}
{{- if .Values.bridges }}
- --bridges
{{- end }}
{{- with include "reconciler.gatewayResources" . }}
- --gateway-routes={{ . }}
{{- end }}
{{- range .Values.namespaces }}
{{- if has . $.Values.excludeNamespaces }}{{ fail (printf "namespace %s is in both namespaces and excludeNamespaces" .) }}{{ end }}
- --namespace={{ . }}
{{- end }}
{{- range .Values.excludeNamespaces }}
- --exclude-namespace={{ . }}
{{- end }}
{{- with .Values.pushgateway }}
{{- with .url }}
- {{ print "--pushgateway-url=" . | quote }}
{{- end }}
{{- range $name, $value := .labels }}
- {{ print "--push-label=" $name "=" $value | quote }}
{{- end }}
{{- range $flag, $key := dict "password" .secret.passwordKey "token" .secret.tokenKey "ca" .secret.caKey }}
{{- if $key }}
- {{ print "--pushgateway-" $flag "-file=/etc/pushgateway/" $key | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "reconciler.args" -}}
- --timeout={{ int .Values.timeoutSeconds }}s
{{ include "reconciler.flags" . }}
{{- if eq (include "reconciler.mode" .) "watch" }}
- --watch-for={{ int .Values.watchForSeconds }}s
{{- else if eq .Values.mode "deployment" }}
- --watch
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{- define "reconciler.podTemplate" -}}
metadata:
  labels:
    {{- include "reconciler.labels" (list . .Values.podLabels) | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- include "reconciler.podSpec" (list . (include "reconciler.args" .) (eq .Values.mode "deployment")) | nindent 2 }}
{{- end -}}

{{- /* This takes the root, the arguments, and whether the pod serves until it is stopped. */ -}}
{{- define "reconciler.podSpec" -}}
{{- $root := index . 0 }}{{ $args := index . 1 }}{{ $serves := index . 2 }}{{ $values := $root.Values -}}
{{- $secret := $values.pushgateway.secret -}}
{{- if ne (empty $secret.name) (empty (or $secret.usernameKey $secret.passwordKey $secret.tokenKey $secret.caKey)) }}
{{- fail "pushgateway.secret needs both a name and at least one key" }}
{{- end -}}
{{- $env := $values.extraEnv | default list -}}
{{- /* An upgrade can keep an older image. That ignores a variable which it does not know, and would refuse --probe. */ -}}
{{- if $values.probe -}}
{{- $env = prepend $env (dict "name" "INGRESS_RECONCILER_PROBE" "value" "true") -}}
{{- end -}}
{{- with $secret.usernameKey -}}
{{- $env = prepend $env (dict "name" "INGRESS_RECONCILER_PUSHGATEWAY_USERNAME" "valueFrom" (dict "secretKeyRef" (dict "name" $secret.name "key" .))) -}}
{{- end -}}
{{- $podContext := fromYaml "{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}" -}}
{{- $context := fromYaml "{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}" -}}
restartPolicy: {{ ternary "Always" "Never" $serves }}
serviceAccountName: {{ include "reconciler.serviceAccount" $root }}
enableServiceLinks: false
securityContext: {{ mergeOverwrite $podContext ($values.podSecurityContext | default dict) | toJson }}
{{- range $field, $value := pick $values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
containers:
  - name: ingress-reconciler
    {{- with $values.image }}
    {{- if not .repository }}
    {{- fail "image.repository is required, since no image is published. Build one with `make image IMAGE=registry.example.com/ingress-reconciler:v1 VERSION=v1`, push it, and add --set image.repository=registry.example.com/ingress-reconciler --set image.tag=v1" }}
    {{- end }}
    image: {{ print .repository (ternary (print ":" (.tag | default $root.Chart.AppVersion)) (print "@" .digest) (empty .digest)) | quote }}
    imagePullPolicy: {{ .pullPolicy }}
    {{- end }}
    args:
      {{- $args | nindent 6 }}
    resources: {{ toJson $values.resources }}
    securityContext: {{ mergeOverwrite $context ($values.securityContext | default dict) | toJson }}
    {{- if $serves }}
    ports:
      - {name: http, containerPort: 8080}
    livenessProbe:
      httpGet: {path: /healthz, port: http}
    readinessProbe:
      httpGet: {path: /readyz, port: http}
    {{- end }}
    {{- with $env }}
    env: {{ toJson . }}
    {{- end }}
{{- with $secret.name }}
    volumeMounts:
      - {name: pushgateway, mountPath: /etc/pushgateway, readOnly: true}
volumes:
  - name: pushgateway
    secret: {secretName: {{ quote . }}}
{{- end }}
{{- end -}}
