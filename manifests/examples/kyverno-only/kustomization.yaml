# The policies without the binary: Kyverno's background controller stamps every
# annotated Ingress of a namespace whenever a Service there changes. It runs on
# Kyverno 1.19 only: stamp.yaml is a ClusterPolicy, which 1.20 does not run.
# It does not notice a Service becoming ready. A route with no strategy
# stays on a ready Service for as long as that matches, even beside a successor.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../policy
  - stamp.yaml
patches:
  # By default Kyverno does not mutate what its background controller writes.
  - target: {kind: MutatingPolicy}
    patch: |-
      - {op: add, path: /spec/evaluation/skipBackgroundRequests, value: false}
