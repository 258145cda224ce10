apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: resolved
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=api
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: newest
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=web
    myorg.io/backend-strategy: newest
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: right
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
  name: waiting
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=late
    myorg.io/backend-on-no-match: wait
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: pinned
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: "-"
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: fixed, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: no-match
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=none
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: invalid
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: "app: web"
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ambiguous
  namespace: shop
  annotations:
    myorg.io/backend-match-labels: app=web
    myorg.io/reconcile-state: 8ebda2b5c1 d0a94b - web-a - -
    myorg.io/reconcile-home: 8ebda2b5c1 d0a94b web-a 2026-01-01T00:00:00Z web-a app=web
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web-a, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain
  namespace: shop
spec:
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}
