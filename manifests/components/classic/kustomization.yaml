# ClusterPolicies in place of the cel policies, for Kyverno before 1.18.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/before-namespaced
resources:
  - policy/rbac.yaml
  - policy/policies.yaml
patches:
  # As in parts/needs-cel, for the other order.
  - target: {kind: ClusterRole, name: "ingress-reconciler-(bridges|httproutes)"}
    patch: |-
      - {op: remove, path: "/ERROR: classic does not go with bridges, httproutes or gateway-routes"}
  - target: {group: policies.kyverno.io}
    patch: &delete '{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}'
  - target: {kind: ClusterRole, name: ingress-reconciler-cel-.*}
    patch: *delete
