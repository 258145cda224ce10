# Jobs that follow changes, one straight after the other.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/watching
resources:
  - rbac.yaml
