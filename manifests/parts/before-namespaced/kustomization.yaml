# Fails the build if policies are added after they were limited to one namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../before-settings
patches:
  - target: {kind: Role, name: ingress-reconciler}
    patch: |-
      - {op: remove, path: "/ERROR: list namespaced after the other components"}
