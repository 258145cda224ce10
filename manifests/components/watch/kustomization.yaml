# Watching is the default. This is here so that overlays which list it still build.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: []
