apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: resolved
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=api
    myorg.io/reconcile-state: 755f8296a6 d0a94b - api-7d4 - -
    myorg.io/reconcile-home: 755f8296a6 d0a94b api-7d4 2026-01-01T00:00:00Z api-* app=api
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: api-7d4, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: newest
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=web
    myorg.io/backend-strategy: newest
    myorg.io/reconcile-state: 8ebda2b5c1 0d20a4 - web-b - -
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web-b, port: {number: 80}}}}
