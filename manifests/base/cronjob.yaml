apiVersion: batch/v1
kind: CronJob
metadata:
  name: ingress-reconciler
  namespace: ingress-reconciler
  labels:
    app.kubernetes.io/name: ingress-reconciler
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # Under Forbid a stuck Job would block all later ones. This is --timeout
      # plus a minute to start and to push.
      activeDeadlineSeconds: 180
      backoffLimit: 1
      # kube-prometheus-stack alerts for as long as a failed Job exists.
      ttlSecondsAfterFinished: 3600
      # Wrong usage does not get better with a retry.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2]}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: ingress-reconciler
        spec:
          restartPolicy: Never
          serviceAccountName: ingress-reconciler
          enableServiceLinks: false
          # The image has a user of its own, and OpenShift assigns another.
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ingress-reconciler
              image: ingress-reconciler:dev
              args: [--timeout=2m]
              envFrom:
                - configMapRef: {name: ingress-reconciler}
              resources:
                requests: {cpu: 50m, memory: 96Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
