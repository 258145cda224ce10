apiVersion: cli.kyverno.io/v1alpha1
kind: ClusterResource
metadata:
  name: services
spec:
  resources:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    - apiVersion: v1
      kind: Service
      metadata: {name: api-7d4, namespace: shop, labels: {app: api}, creationTimestamp: "2026-01-01T00:00:00Z"}
      spec: {ports: [{port: 80}]}
    - apiVersion: v1
      kind: Service
      metadata: {name: web-a, namespace: shop, labels: {app: web}, creationTimestamp: "2026-01-01T00:00:00Z"}
      spec: {ports: [{port: 80}]}
    - apiVersion: v1
      kind: Service
      metadata: {name: web-b, namespace: shop, labels: {app: web}, creationTimestamp: "2026-01-02T00:00:00Z"}
      spec: {ports: [{port: 80}]}
    - apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: web-a, namespace: shop, labels: {kubernetes.io/service-name: web-a}}
      addressType: IPv4
      ports: [{name: "", port: 80}]
      endpoints: [{addresses: [192.0.2.1]}]
    - apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: web-b, namespace: shop, labels: {kubernetes.io/service-name: web-b}}
      addressType: IPv4
      ports: [{name: "", port: 80}]
      endpoints: [{addresses: [192.0.2.1]}]
