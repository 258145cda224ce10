# KubeVirt's cloud provider makes a Service like this one for each LoadBalancer
# Service of a tenant cluster. Its three labels say which one it stands for. A newer
# Service with the same three is its successor, and gets the route once it answers.
apiVersion: v1
kind: Service
metadata:
  name: a3f9c1d27be84a05b6c1e0d9f4a7b2c8
  labels:
    cluster.x-k8s.io/cluster-name: docs-prod
    cluster.x-k8s.io/tenant-service-namespace: relay
    cluster.x-k8s.io/tenant-service-name: relay-family
spec:
  ports:
    - {name: http, port: 80}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: relay
  annotations:
    myorg.io/backend-match-labels: >-
      cluster.x-k8s.io/cluster-name=docs-prod,
      cluster.x-k8s.io/tenant-service-namespace=relay,
      cluster.x-k8s.io/tenant-service-name=relay-family
spec:
  ingressClassName: traefik
  rules:
    - host: relay.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: placeholder, port: {number: 80}}
