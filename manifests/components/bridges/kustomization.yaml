# Round-robin and other namespaces for Ingresses. It needs the cel policies.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/needs-cel
  - ../../parts/before-namespaced
  # A freed cluster IP must leave a bridge at once.
  - ../../parts/watching
resources:
  - rbac.yaml
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    behavior: merge
    literals:
      - INGRESS_RECONCILER_BRIDGES=true
patches:
  - path: policy/policies.yaml
  - path: policy/rbac.yaml
