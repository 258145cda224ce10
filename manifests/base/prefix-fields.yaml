# The fields of the policies that hold the prefix, beside their annotations.
varReference:
  - {group: policies.kyverno.io, path: spec/matchConditions/expression}
  - {group: policies.kyverno.io, path: spec/variables/expression}
  - {kind: ValidatingAdmissionPolicy, path: spec/matchConditions/expression}
  - {kind: ClusterPolicy, path: spec/webhookConfiguration/matchConditions/expression}
  - {kind: ClusterPolicy, path: spec/rules/context/variable/jmesPath}
  - {kind: ClusterPolicy, path: spec/rules/context/apiCall/urlPath}
  - {kind: ClusterPolicy, path: spec/rules/context/apiCall/jmesPath}
  - {kind: ClusterPolicy, path: spec/rules/mutate/foreach/context/variable/jmesPath}
  - {kind: ClusterPolicy, path: spec/rules/mutate/foreach/context/apiCall/urlPath}
  - {kind: ClusterPolicy, path: spec/rules/mutate/foreach/context/apiCall/jmesPath}
