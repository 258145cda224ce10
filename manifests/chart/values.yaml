image:
  # No image is published: build one with `make image` and push it.
  repository: ingress-reconciler
  # Defaults to the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# schedule: a CronJob that makes one pass.
# watch: a CronJob that then follows changes for watchForSeconds.
# deployment: a Deployment that follows changes until it is stopped.
mode: schedule
schedule: "* * * * *"
timeZone: ""
# Suspends the CronJob, or scales the Deployment to zero.
suspend: false
timeoutSeconds: 120
watchForSeconds: 300
extraArgs: []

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
  # Refuses to put "placeholder" over a resolved name while Kyverno's webhooks are gone.
  placeholderGuard: false
  # Namespaces whose Services Kyverno keeps in memory, for stamps.
  cacheNamespaces: []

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
  # Labels by which your Prometheus selects rules.
  labels: {}

networkPolicy:
  enabled: false
  # The ports of the API server and the Pushgateway.
  egressPorts: [443, 6443, 9091]

resources:
  requests: {cpu: 50m, memory: 96Mi}
  limits: {memory: 256Mi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
