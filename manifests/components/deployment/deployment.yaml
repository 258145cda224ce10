apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress-reconciler
  namespace: ingress-reconciler
  labels:
    app.kubernetes.io/name: ingress-reconciler
spec:
  # Two at once are safe, so a rollout needs no leader election.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: ingress-reconciler
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ingress-reconciler
    spec:
      serviceAccountName: ingress-reconciler
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ingress-reconciler
          image: ingress-reconciler:dev
          args: [--timeout=2m, --watch]
          envFrom:
            - configMapRef: {name: ingress-reconciler}
          resources:
            requests: {cpu: 50m, memory: 96Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
