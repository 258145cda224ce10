# Kustomize has no way to raise an error, so these remove a path that is the message.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterPolicy, name: ingress-reconciler-classic-resolve}
    patch: |-
      - {op: remove, path: "/ERROR: classic does not go with bridges, httproutes or gateway-routes"}
