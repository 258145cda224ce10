apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ingress-reconciler
  namespace: ingress-reconciler
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: ingress-reconciler
  policyTypes: [Ingress, Egress]
  ingress:
    # Health checks and /metrics, where the binary runs as a Deployment.
    - ports: [{port: 8080}]
  egress:
    # The API server has no pod labels to select, so these go by port: DNS (5353 on
    # OpenShift), the API server and the Pushgateway.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}, {port: 5353}]
    - ports: [{port: 443}, {port: 6443}, {port: 9091}]
    # Probes. A policy sees the pod's port and not the Service's, so that can be any. If only
    # some got through, a move from a Service that they reach to one that they do not would be held.
    - ports: [{protocol: TCP}]
      to: [{namespaceSelector: {}}]
