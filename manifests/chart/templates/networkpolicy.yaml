{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "reconciler.metadata" (list . nil) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "reconciler.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    # Health checks and /metrics, where the binary runs as a Deployment.
    - ports: [{port: 8080}]
  egress:
    # The API server has no pod labels to select, so these go by port: DNS (5353 on
    # OpenShift), the API server and the Pushgateway.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}, {port: 5353}]
    - ports:
        {{- range .Values.networkPolicy.egressPorts }}
        - port: {{ int . }}
        {{- end }}
    {{- if .Values.probe }}
    # Probes. A policy sees the pod's port and not the Service's, so that can be any. If only
    # some got through, a move from a Service that they reach to one that they do not would be held.
    - ports: [{protocol: TCP}]
      to:
        {{- with .Values.namespaces }}
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}]
        {{- else }}
        - namespaceSelector: {}
        {{- end }}
    {{- end }}
{{- end }}
