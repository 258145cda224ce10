# Limits the install to the namespace team-a, with Roles in place of
# ClusterRoles. Copy it, put in your namespace, and list it last.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    behavior: merge
    literals:
      - INGRESS_RECONCILER_NAMESPACE=team-a
patches:
  - target: {kind: ClusterRole, name: "ingress-reconciler(-bridges|-httproutes)?"}
    patch: |-
      - {op: replace, path: /kind, value: Role}
      - {op: add, path: /metadata/namespace, value: team-a}
  - target: {kind: ClusterRoleBinding, name: "ingress-reconciler(-bridges|-httproutes)?"}
    patch: |-
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: replace, path: /roleRef/kind, value: Role}
      - {op: add, path: /metadata/namespace, value: team-a}
  - target: {kind: "MutatingPolicy|ValidatingPolicy|ValidatingAdmissionPolicy", name: ingress-reconciler-.*}
    patch: |-
      - {op: add, path: /spec/matchConditions/-, value: {name: in-chosen-namespace, expression: "request.namespace == 'team-a'"}}
  - target: {kind: ClusterPolicy, name: ingress-reconciler-classic-.*}
    patch: |-
      - {op: add, path: /spec/webhookConfiguration/matchConditions/-, value: {name: in-chosen-namespace, expression: "request.namespace == 'team-a'"}}
