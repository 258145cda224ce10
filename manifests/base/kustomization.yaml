apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - cronjob.yaml
# Any flag can be merged into this as INGRESS_RECONCILER_<FLAG>.
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    literals:
      - INGRESS_RECONCILER_ANNOTATION_PREFIX=myorg.io
      - INGRESS_RECONCILER_LOG_LEVEL=info
      # Connects to a Service's cluster IP before a route moves there. An older image
      # ignores a variable that it does not know, and would refuse the flag.
      - INGRESS_RECONCILER_PROBE=true
# This gives the policies the prefix that the ConfigMap ends up with. Kustomize warns that vars
# are deprecated, but nothing else in a base can see what an overlay has merged.
vars:
  - name: INGRESS_RECONCILER_ANNOTATION_PREFIX
    objref: {apiVersion: v1, kind: ConfigMap, name: ingress-reconciler, namespace: ingress-reconciler}
    fieldref: {fieldpath: data.INGRESS_RECONCILER_ANNOTATION_PREFIX}
configurations:
  - prefix-fields.yaml
