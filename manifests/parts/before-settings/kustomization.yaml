# Fails the build if policies are added after a component that should have changed them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ServiceAccount, annotationSelector: ingress-reconciler/settings-applied}
    patch: |-
      - {op: remove, path: "/ERROR: list generated-routes, namespaces and exclude-namespaces after the other components"}
