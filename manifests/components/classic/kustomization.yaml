# ClusterPolicies in place of the cel policies, for Kyverno before 1.18.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../../policy/classic
patches:
  - target: {group: policies.kyverno.io}
    patch: &delete '{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}'
  - target: {kind: ClusterRole, name: ingress-reconciler-cel-.*}
    patch: *delete
