# This stands in for the pods of the Service in ../cluster-api.yaml.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: relay-old
  labels:
    kubernetes.io/service-name: a3f9c1d27be84a05b6c1e0d9f4a7b2c8
addressType: IPv4
ports: [{name: http, port: 80}]
endpoints:
  - {addresses: [192.0.2.1], conditions: {ready: true}}
