# A Deployment that watches, in place of the CronJob.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - deployment.yaml
patches:
  - target: {kind: CronJob, name: ingress-reconciler}
    patch: '{$patch: delete, apiVersion: batch/v1, kind: CronJob, metadata: {name: any}}'
