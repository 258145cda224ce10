apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-reconciler-watch
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ingress-reconciler-watch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ingress-reconciler-watch
subjects:
  - kind: ServiceAccount
    name: ingress-reconciler
    namespace: ingress-reconciler
