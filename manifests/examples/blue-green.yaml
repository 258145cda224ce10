# To switch, label green live and then unlabel blue. While both are live, the route
# stays with blue for as long as blue is ready. sticky says that two matches are meant.
apiVersion: v1
kind: Service
metadata:
  name: checkout-blue
  labels:
    app: checkout
    live: "true"
spec:
  ports:
    - {name: http, port: 80}
---
apiVersion: v1
kind: Service
metadata:
  name: checkout-green
  labels:
    app: checkout
spec:
  ports:
    - {name: http, port: 80}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: checkout
  annotations:
    myorg.io/backend-match-labels: app=checkout, live=true
    myorg.io/backend-strategy: sticky
spec:
  ingressClassName: traefik
  rules:
    - host: checkout.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: placeholder, port: {number: 80}}
