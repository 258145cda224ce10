# The mark that before-settings looks for.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |-
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: ingress-reconciler
        namespace: ingress-reconciler
        annotations: {ingress-reconciler/settings-applied: "true"}
