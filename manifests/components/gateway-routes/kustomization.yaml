# Generated from selector/kinds.go by `make generate`. DO NOT EDIT.
# Covers every kind of Gateway route. It includes httproutes, so list only one of
# the two. For fewer kinds, copy it and shorten the lists.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../httproutes
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    behavior: merge
    literals:
      - INGRESS_RECONCILER_GATEWAY_ROUTES=httproutes,grpcroutes,tlsroutes,tcproutes
patches:
  - target: {group: policies.kyverno.io, name: ingress-reconciler-httproute-.*}
    patch: |-
      - {op: replace, path: /spec/matchConstraints/resourceRules/0/resources, value: [httproutes,grpcroutes,tlsroutes,tcproutes]}
  - target: {kind: ClusterRole, name: "(ingress-reconciler-httproutes|ingress-reconciler-httproute-cel-kyverno-reports)"}
    patch: |-
      - {op: replace, path: /rules/0/resources, value: [httproutes,grpcroutes,tlsroutes,tcproutes]}
