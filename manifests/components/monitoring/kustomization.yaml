# Alerts for the Prometheus Operator, and a dashboard for Grafana's sidecar.
#
# kube-prometheus-stack loads only rules that carry its release label. Add this to
# your overlay, with the name of your release of it:
#
#   patches:
#     - target: {kind: PrometheusRule}
#       patch: '[{op: add, path: /metadata/labels, value: {release: kube-prometheus-stack}}]'
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - prometheusrule.yaml
configMapGenerator:
  - name: ingress-reconciler-dashboard
    namespace: ingress-reconciler
    files: [ingress-reconciler.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
