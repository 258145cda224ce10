apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - cronjob.yaml
# Any flag can be merged into this as INGRESS_RECONCILER_<FLAG>.
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    literals:
      - INGRESS_RECONCILER_LOG_LEVEL=info
      # Connects to a Service's cluster IP before a route moves there. An older image
      # ignores a variable that it does not know, and would refuse the flag.
      - INGRESS_RECONCILER_PROBE=true
