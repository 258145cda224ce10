# Generated from policy/source by `make generate`. DO NOT EDIT.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingress-reconciler-placeholder-guard
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
spec:
  # A guard that cannot be evaluated should not block traffic changes by itself.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - { apiGroups: [networking.k8s.io], resources: [ingresses], apiVersions: [v1], operations: [UPDATE] }
  matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    - name: not-a-gitops-dry-run
      expression: >-
        !(has(request.dryRun) && request.dryRun &&
          dyn(request.options).?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator', 'argocd-controller'])
    - name: not-checked
      expression: >-
        object.metadata.annotations[?'myorg.io' + '/reconcile-checked'].orValue('') != string(oldObject.metadata.generation)
  variables:
    # For the request and then for what is stored: each backend's place and name.
    - name: backends
      expression: >-
        [object, oldObject].map(o,
          o.spec.?rules.orValue([]).map(rule, rule.?http.?paths.orValue([]).map(path,
            [rule.?host.orValue('') + ' ' + path.?path.orValue(''), string(path.backend.?service.?name.orValue(''))])) +
          [[['', string(o.spec.?defaultBackend.?service.?name.orValue(''))]]])
    - name: placeholders
      expression: variables.backends.map(rules, rules.map(rule, size(rule.filter(backend, backend[1] == 'placeholder'))).sum())
    - name: losesName
      expression: >-
        variables.backends[1].exists(stored, stored.exists(old, old[1] != '' && old[1] != 'placeholder' &&
          !variables.backends[0].exists(rule, rule.exists(backend, backend[1] == old[1]))))
    - name: sameAnnotations
      expression: >-
        [object, oldObject].all(o, !has(o.metadata.annotations) || o.metadata.annotations.all(key,
          !key.contains('/backend-') || object.metadata.annotations[?key] == oldObject.metadata.?annotations[?key]))
  validations:
    # The second part is for a renamed host or path, whose slot has no stored name.
    - expression: >-
        variables.backends[0].all(rule, rule.all(backend, backend[1] != 'placeholder' ||
          variables.backends[1].exists(stored, backend in stored) ||
          !variables.backends[1].exists(stored, stored.exists(old, old[0] == backend[0] && old[1] != '')))) &&
        !(variables.placeholders[0] > variables.placeholders[1] && variables.sameAnnotations && variables.losesName)
      # kubectl apply --force and Flux answer the default, Invalid, by deleting the route.
      reason: Forbidden
      message: >-
        this would replace a resolved backend with "placeholder", which nothing has rewritten: write the Service's
        real name for a slot that has no selector or has -, and otherwise restore Kyverno and its policies
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ingress-reconciler-placeholder-guard
spec:
  policyName: ingress-reconciler-placeholder-guard
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ingress-reconciler-httproute-placeholder-guard
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
spec:
  # A guard that cannot be evaluated should not block traffic changes by itself.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - { apiGroups: [gateway.networking.k8s.io], resources: [httproutes, grpcroutes, tlsroutes, tcproutes], apiVersions: [v1], operations: [UPDATE] }
  matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    - name: not-a-gitops-dry-run
      expression: >-
        !(has(request.dryRun) && request.dryRun &&
          dyn(request.options).?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator', 'argocd-controller'])
    - name: not-checked
      expression: >-
        object.metadata.annotations[?'myorg.io' + '/reconcile-checked'].orValue('') != string(oldObject.metadata.generation)
  variables:
    # For the request and then for what is stored: each backend's place and name.
    - name: backends
      expression: >-
        [object, oldObject].map(o,
          o.spec.?rules.orValue([]).map(rule, rule.?backendRefs.orValue([]).map(ref, [dyn(rule.?matches), dyn(ref.name)])))
    - name: placeholders
      expression: variables.backends.map(rules, rules.map(rule, size(rule.filter(backend, backend[1] == 'placeholder'))).sum())
    - name: losesName
      expression: >-
        variables.backends[1].exists(stored, stored.exists(old, old[1] != '' && old[1] != 'placeholder' &&
          !variables.backends[0].exists(rule, rule.exists(backend, backend[1] == old[1]))))
    - name: sameAnnotations
      expression: >-
        [object, oldObject].all(o, !has(o.metadata.annotations) || o.metadata.annotations.all(key,
          !key.contains('/backend-') || object.metadata.annotations[?key] == oldObject.metadata.?annotations[?key]))
  validations:
    # The second part is for a renamed host or path, whose slot has no stored name.
    - expression: >-
        variables.backends[0].all(rule, rule.all(backend, backend[1] != 'placeholder' ||
          variables.backends[1].exists(stored, backend in stored) ||
          !variables.backends[1].exists(stored, stored.exists(old, old[0] == backend[0] && old[1] != '')))) &&
        !(variables.placeholders[0] > variables.placeholders[1] && variables.sameAnnotations && variables.losesName)
      # kubectl apply --force and Flux answer the default, Invalid, by deleting the route.
      reason: Forbidden
      message: >-
        this would replace a resolved backend with "placeholder", which nothing has rewritten: write the Service's
        real name for a slot that has no selector or has -, and otherwise restore Kyverno and its policies
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ingress-reconciler-httproute-placeholder-guard
spec:
  policyName: ingress-reconciler-httproute-placeholder-guard
  validationActions: [Deny]
