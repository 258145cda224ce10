image:
  # Required. No image is published: build one with `make image` and push it.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# watch: Jobs that each follow changes for watchForSeconds, and overlap.
# deployment: a Deployment that follows changes until it is stopped.
# schedule: a CronJob that makes one pass.
mode: watch
# For mode schedule only.
schedule: "* * * * *"
timeZone: ""
# Suspends the CronJob, or scales the Deployment to zero.
suspend: false
timeoutSeconds: 120
# A Job starts 15 s before the last one ends, but at most one a minute: below 75 the
# overlap shrinks, and then leaves gaps. A dead node stops repairs for up to this long.
watchForSeconds: 75
# How long a finished Job is kept. From 900 on, one failed Job fires kube-prometheus's KubeJobFailed.
ttlSecondsAfterFinished: 600
# Connects to a Service's cluster IP before a route moves there. Only that shows
# whether one of KubeVirt's Services can serve.
probe: true
extraArgs: []
extraEnv: []

# These go to the binary and the policies alike.
annotationPrefix: myorg.io
# Limits the install to these namespaces, with Roles in place of a ClusterRole.
namespaces: []
excludeNamespaces: []
# Round-robin and other namespaces for Ingresses. It turns mode schedule into watch.
bridges: false
# Any of httproute, grpcroute, tlsroute and tcproute. Each needs its Gateway API CRD.
gatewayRoutes: []
# Short for having httproute among them.
httproutes: false

policy:
  install: true
  # cel needs Kyverno 1.18, classic 1.13.
  flavor: cel
  # Resolves the routes that Kyverno's own generate rules write. It needs Kyverno 1.19.
  generatedRoutes: false
  # Refuses to put "placeholder" over a resolved name while Kyverno restarts or is gone.
  # Unless you set it, it follows install: only one release can own the guard.
  # placeholderGuard: true

pushgateway:
  url: ""
  # Extra grouping labels, such as the cluster's name.
  labels: {}
  # A Secret in the release's namespace, and the keys of it that apply.
  secret:
    name: ""
    usernameKey: ""
    passwordKey: ""
    tokenKey: ""
    caKey: ""

# A PrometheusRule, and a ConfigMap for Grafana's dashboard sidecar.
monitoring:
  enabled: false
  # Labels by which your Prometheus selects rules and PodMonitors. kube-prometheus-stack
  # wants its own release's name, as in {release: kube-prometheus-stack}.
  labels: {}
  # Your copy of docs/runbook.md, for the links in the alerts and the dashboard.
  runbookUrl: ""
  # Scrapes the Deployment. Use this or the Pushgateway.
  podMonitor:
    enabled: false

# Unless probe is false, it also allows TCP to the pods of the namespaces in scope.
networkPolicy:
  enabled: false
  # The ports of the API server and the Pushgateway.
  egressPorts: [443, 6443, 9091]

serviceAccount:
  create: true
  # Defaults to the name of the workload.
  name: ""
  annotations: {}

# Labels for every object, and for the pods.
commonLabels: {}
podLabels: {}
podAnnotations: {}
# These are laid over the settings of the restricted Pod Security Standard.
podSecurityContext: {}
securityContext: {}

resources:
  requests: {cpu: 50m, memory: 96Mi}
  limits: {memory: 256Mi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
