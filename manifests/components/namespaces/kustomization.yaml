# Limits the policies and the guard to the namespaces that your overlay has
# merged into the ConfigMap as INGRESS_RECONCILER_NAMESPACE, with commas between them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/settings
patches:
  - target: {kind: "MutatingPolicy|ValidatingPolicy|ValidatingAdmissionPolicy", name: ingress-reconciler-.*}
    patch: |-
      - {op: add, path: /spec/matchConditions/-, value: {name: in-chosen-namespace, expression: "request.namespace in 'NAMES'.replace(' ', '').split(',')"}}
  - target: {kind: ClusterPolicy, name: ingress-reconciler-classic-.*}
    patch: |-
      - {op: add, path: /spec/webhookConfiguration/matchConditions/-, value: {name: in-chosen-namespace, expression: "request.namespace in 'NAMES'.replace(' ', '').split(',')"}}
replacements:
  - source: {kind: ConfigMap, name: ingress-reconciler, fieldPath: data.INGRESS_RECONCILER_NAMESPACE}
    targets:
      - select: {labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        reject: [{kind: ClusterPolicy}]
        fieldPaths: ["spec.matchConditions.[name=in-chosen-namespace].expression"]
        options: {delimiter: "'", index: 1}
      - select: {kind: ClusterPolicy, labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        fieldPaths: ["spec.webhookConfiguration.matchConditions.[name=in-chosen-namespace].expression"]
        options: {delimiter: "'", index: 1}
