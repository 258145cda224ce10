# The plain annotation governs every path, and a line overrides it for /api, wherever
# that path stands.
apiVersion: v1
kind: Service
metadata:
  name: shop-web-5d8f
  labels:
    app: shop
    tier: web
spec:
  ports:
    - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata:
  name: shop-api-91c3
  labels:
    app: shop
    tier: api
spec:
  ports:
    - {name: http, port: 80}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    myorg.io/backend-match-labels: app=shop, tier=web
    myorg.io/backend-match-by-path: |
      /api: app=shop, tier=api
spec:
  ingressClassName: traefik
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: placeholder, port: {number: 80}}
          - path: /api
            pathType: Prefix
            backend:
              service: {name: placeholder, port: {number: 80}}
