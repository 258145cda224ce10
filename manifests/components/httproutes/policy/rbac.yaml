# Generated from policy/source by `make generate`. DO NOT EDIT.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-reconciler-httproute-cel-kyverno-admission
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-admission-controller: "true"
rules:
  - apiGroups: [""]
    resources: [services, namespaces]
    verbs: [list]
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
---
# Kyverno reports on a kind only if its reports controller can read that kind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-reconciler-httproute-cel-kyverno-reports
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-reports-controller: "true"
rules:
  - { apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch] }
