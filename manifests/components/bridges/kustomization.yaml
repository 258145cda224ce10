# Round-robin and other namespaces for Ingresses. It needs the cel policies.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/needs-cel
  - ../../parts/before-namespaced
resources:
  - rbac.yaml
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    behavior: merge
    literals:
      - INGRESS_RECONCILER_BRIDGES=true
patches:
  # A freed cluster IP must leave a bridge at once, which takes a watch.
  - target: {kind: CronJob, annotationSelector: ingress-reconciler/mode=schedule}
    patch: |-
      - {op: remove, path: "/ERROR: schedule does not go with bridges"}
  - path: policy/policies.yaml
  - path: policy/rbac.yaml
