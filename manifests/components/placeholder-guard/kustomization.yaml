# Refuses to put "placeholder" over a resolved name while Kyverno's webhooks are gone.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/before-settings
resources:
  - policies.yaml
