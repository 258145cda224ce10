# Each Job follows changes for five minutes. The next is overdue by then and, with
# no starting deadline, starts as soon as this one ends. Leave the schedule as it is.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: ingress-reconciler}
    patch: |-
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --watch-for=5m}
      - {op: replace, path: /spec/jobTemplate/spec/activeDeadlineSeconds, value: 480}
      - {op: replace, path: /spec/schedule, value: "* * * * *"}
  - target: {kind: CronJob, name: ingress-reconciler}
    patch: '{apiVersion: batch/v1, kind: CronJob, metadata: {name: any}, spec: {startingDeadlineSeconds: null}}'
