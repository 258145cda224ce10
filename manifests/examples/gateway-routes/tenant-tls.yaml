# A tenant cluster that ends TLS itself. The Gateway needs a listener with the
# protocol TLS and the mode Passthrough.
apiVersion: v1
kind: Service
metadata:
  name: a91c3e07d5b2446f8a1d0c6e3b7f5a24
  labels:
    cluster.x-k8s.io/cluster-name: docs-prod
    cluster.x-k8s.io/tenant-service-namespace: ingress
    cluster.x-k8s.io/tenant-service-name: traefik
spec:
  ports:
    - {name: https, port: 443}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata:
  name: docs-prod
  annotations:
    myorg.io/backend-match-labels: >-
      cluster.x-k8s.io/cluster-name=docs-prod,
      cluster.x-k8s.io/tenant-service-namespace=ingress,
      cluster.x-k8s.io/tenant-service-name=traefik
spec:
  parentRefs: [{name: traefik, sectionName: tls}]
  hostnames: [docs.example.com]
  rules:
    - backendRefs: [{name: placeholder, port: 443}]
