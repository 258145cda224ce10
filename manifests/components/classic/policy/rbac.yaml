# Generated from policy/source by `make generate`. DO NOT EDIT.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-reconciler-classic-kyverno-admission
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-admission-controller: "true"
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
---
# Kyverno reports on a kind only if its reports controller can read that kind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-reconciler-classic-kyverno-reports
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-reports-controller: "true"
rules:
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch] }
