# Refuses to put "placeholder" over a resolved name while Kyverno restarts or is gone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policies.yaml
