{{- define "reconciler.args" -}}
- --timeout={{ int .Values.timeoutSeconds }}s
- --annotation-prefix={{ .Values.annotationPrefix }}
{{- if .Values.bridges }}
- --bridges
{{- end }}
{{- with include "reconciler.gatewayResources" . }}
- --gateway-routes={{ . }}
{{- end }}
{{- if eq (include "reconciler.mode" .) "watch" }}
- --watch-for={{ int .Values.watchForSeconds }}s
{{- else if eq .Values.mode "deployment" }}
- --watch
{{- end }}
{{- range .Values.namespaces }}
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
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{- define "reconciler.pod" -}}
{{- $secret := .Values.pushgateway.secret -}}
{{- if ne (empty $secret.name) (empty (or $secret.usernameKey $secret.passwordKey $secret.tokenKey $secret.caKey)) }}
{{- fail "pushgateway.secret needs both a name and at least one key" }}
{{- end -}}
metadata:
  labels:
    {{- include "reconciler.selector" . | nindent 4 }}
spec:
  restartPolicy: {{ ternary "Always" "Never" (eq .Values.mode "deployment") }}
  serviceAccountName: {{ include "reconciler.name" . }}
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  containers:
    - name: ingress-reconciler
      {{- with .Values.image }}
      image: {{ print .repository (ternary (print ":" (.tag | default $.Chart.AppVersion)) (print "@" .digest) (empty .digest)) | quote }}
      imagePullPolicy: {{ .pullPolicy }}
      {{- end }}
      args:
        {{- include "reconciler.args" . | nindent 8 }}
      resources: {{ toJson .Values.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      {{- if eq .Values.mode "deployment" }}
      ports:
        - {name: http, containerPort: 8080}
      livenessProbe:
        httpGet: {path: /healthz, port: http}
      readinessProbe:
        httpGet: {path: /readyz, port: http}
      {{- end }}
      {{- with $secret.usernameKey }}
      env:
        - name: INGRESS_RECONCILER_PUSHGATEWAY_USERNAME
          valueFrom:
            secretKeyRef: {name: {{ quote $secret.name }}, key: {{ quote . }}}
      {{- end }}
  {{- with $secret.name }}
      volumeMounts:
        - {name: pushgateway, mountPath: /etc/pushgateway, readOnly: true}
  volumes:
    - name: pushgateway
      secret: {secretName: {{ quote . }}}
  {{- end }}
{{- end -}}
