apiVersion: batch/v1
kind: CronJob
metadata:
  name: ingress-reconciler
  namespace: ingress-reconciler
  labels:
    app.kubernetes.io/name: ingress-reconciler
spec:
  # Each Job watches until 15 s after the next is due. Change the schedule and
  # --watch-for together.
  schedule: "* * * * *"
  # Under Forbid, a Job whose pod is on a dead node would block all later ones.
  concurrencyPolicy: Allow
  # A Job that started later than this would overlap two others.
  startingDeadlineSeconds: 40
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # Keeps Jobs that cannot start from piling up. This is the longer of --timeout
      # and --watch-for, plus a minute to start and to push.
      activeDeadlineSeconds: 180
      # The next Job is the retry. A second pod would overlap two Jobs.
      backoffLimit: 0
      # kube-prometheus-stack alerts once a failed Job has existed for 15 minutes.
      ttlSecondsAfterFinished: 600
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
              args: [--timeout=2m, --watch-for=75s]
              envFrom:
                - configMapRef: {name: ingress-reconciler}
              resources:
                requests: {cpu: 50m, memory: 96Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
