# Covers HTTPRoutes too. It needs the Gateway API CRDs and the cel policies.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/needs-cel
  - ../../parts/before-namespaced
resources:
  - rbac.yaml
  - policy/rbac.yaml
  - policy/policies.yaml
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    behavior: merge
    literals:
      - INGRESS_RECONCILER_HTTPROUTES=true
