# Jobs that make one pass and do not watch. Patch the schedule in your overlay.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # As in components/bridges, for the other order.
  - target: {kind: "ClusterRole|Role", name: ingress-reconciler-bridges}
    patch: |-
      - {op: remove, path: "/ERROR: schedule does not go with bridges"}
  - target: {kind: CronJob, name: ingress-reconciler}
    patch: |-
      - {op: test, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1, value: --watch-for=75s}
      - {op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1}
      - {op: replace, path: /spec/jobTemplate/spec/backoffLimit, value: 1}
      - {op: replace, path: /spec/startingDeadlineSeconds, value: 60}
  # The mark that bridges looks for.
  - target: {kind: CronJob, name: ingress-reconciler}
    patch: '{apiVersion: batch/v1, kind: CronJob, metadata: {name: any, annotations: {ingress-reconciler/mode: schedule}}}'
