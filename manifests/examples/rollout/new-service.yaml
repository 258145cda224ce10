# The successor of the Service in ../cluster-api.yaml, before it can answer.
apiVersion: v1
kind: Service
metadata:
  name: a1d74be09c2f4f6b8e35a0c7d912e6f4
  labels:
    cluster.x-k8s.io/cluster-name: docs-prod
    cluster.x-k8s.io/tenant-service-namespace: relay
    cluster.x-k8s.io/tenant-service-name: relay-family
spec:
  ports:
    - {name: http, port: 80}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: relay-new
  labels:
    kubernetes.io/service-name: a1d74be09c2f4f6b8e35a0c7d912e6f4
addressType: IPv4
ports: [{name: http, port: 80}]
endpoints:
  - {addresses: [192.0.2.2], conditions: {ready: false}}
