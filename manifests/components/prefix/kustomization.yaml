# Gives the cel policies and the guard the prefix that your overlay has merged into
# the ConfigMap as INGRESS_RECONCILER_ANNOTATION_PREFIX.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/needs-cel
  - ../../parts/settings
replacements:
  - source: {kind: ConfigMap, name: ingress-reconciler, fieldPath: data.INGRESS_RECONCILER_ANNOTATION_PREFIX}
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
