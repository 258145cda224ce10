# These stand in for the pods of the Services in ../blue-green.yaml.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: checkout-blue
  labels:
    kubernetes.io/service-name: checkout-blue
addressType: IPv4
ports: [{name: http, port: 80}]
endpoints: [{addresses: [192.0.2.11]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: checkout-green
  labels:
    kubernetes.io/service-name: checkout-green
addressType: IPv4
ports: [{name: http, port: 80}]
endpoints: [{addresses: [192.0.2.12]}]
