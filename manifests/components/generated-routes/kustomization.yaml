# Resolves the routes that Kyverno's own generate rules write. It needs Kyverno 1.19.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/settings
patches:
  - target: {kind: MutatingPolicy, name: ingress-reconciler-.*}
    patch: |-
      - {op: add, path: /spec/evaluation/skipBackgroundRequests, value: false}
