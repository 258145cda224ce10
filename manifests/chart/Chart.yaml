apiVersion: v2
name: ingress-reconciler
description: Keeps the backends of Ingresses and Gateway routes on the Services that their label selectors choose.
type: application
version: 0.4.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/myorg/ingress-reconciler
