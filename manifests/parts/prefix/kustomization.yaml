# Has the cel policies and the guard of the folder policy follow the prefix in the ConfigMap.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ServiceAccount, name: ingress-reconciler}
    patch: |-
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: ingress-reconciler
        annotations: {ingress-reconciler/annotation-prefix: $(INGRESS_RECONCILER_ANNOTATION_PREFIX)}
replacements:
  - source: {kind: ServiceAccount, name: ingress-reconciler, fieldPath: metadata.annotations.ingress-reconciler/annotation-prefix}
    targets:
      - select: {group: policies.kyverno.io, labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        fieldPaths: ["metadata.annotations.ingress-reconciler/annotation-prefix"]
      - select: {group: policies.kyverno.io, labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        fieldPaths: ["spec.variables.[name=prefix].expression"]
        options: {delimiter: "'", index: 1}
      - select: {kind: ValidatingPolicy, labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        fieldPaths: ["spec.matchConditions.[name=not-a-stamp].expression"]
        options: {delimiter: "'", index: 1}
      - select: {labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        reject: [{kind: ClusterPolicy}]
        fieldPaths: ["spec.matchConditions.[name=annotated].expression"]
        options: {delimiter: "'", index: 1}
      - select: {kind: ValidatingAdmissionPolicy, labelSelector: "app.kubernetes.io/name=ingress-reconciler,app.kubernetes.io/component=policy"}
        fieldPaths: ["spec.matchConditions.[name=not-checked].expression"]
        options: {delimiter: "'", index: 1}
