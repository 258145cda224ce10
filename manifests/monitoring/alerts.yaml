# A Pushgateway keeps a group for ever. These alerts count only a group that is still
# being pushed to: its timestamp has changed in the last 15 minutes. An alert about a
# route has the route's namespace as its namespace label, for routing to its team.
groups:
  - name: ingress-reconciler
    rules:
      - alert: IngressReconcilerDanglingBackend
        expr: >-
          max without (scope, instance, pod) (reconciliation_ingress_dangling
          and ignoring (ingress_namespace, ingress, kind, outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 5m
        labels: {severity: critical, namespace: "{{ $labels.ingress_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.ingress_namespace }}/{{ $labels.ingress }} names a Service that does not exist."
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerdanglingbackend
      - alert: IngressReconcilerRouteProblem
        expr: >-
          max without (scope, instance, pod) (reconciliation_ingress_problem{outcome=~"unresolved|unready|invalid|refused"}
          and ignoring (ingress_namespace, ingress, kind, outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 10m
        labels: {severity: warning, namespace: "{{ $labels.ingress_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.ingress_namespace }}/{{ $labels.ingress }} is {{ $labels.outcome }}."
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerrouteproblem
      - alert: IngressReconcilerWaitingTooLong
        expr: >-
          max without (scope, instance, pod) (reconciliation_ingress_waiting
          and ignoring (ingress_namespace, ingress, kind, outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 1h
        labels: {severity: warning, namespace: "{{ $labels.ingress_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.ingress_namespace }}/{{ $labels.ingress }} has been waiting for its Service for an hour."
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerwaitingtoolong
      # A pause holds moves on purpose, and ends by itself.
      - alert: IngressReconcilerHeldTooLong
        expr: >-
          max without (scope, instance, pod) ((reconciliation_ingress_held unless reconciliation_ingress_paused)
          and ignoring (ingress_namespace, ingress, kind, outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 30m
        labels: {severity: warning, namespace: "{{ $labels.ingress_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.ingress_namespace }}/{{ $labels.ingress }} has had a move held for half an hour."
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerheldtoolong
      - alert: IngressReconcilerAmbiguousBackend
        expr: >-
          max without (scope, instance, pod) (reconciliation_ingress_ambiguous
          and ignoring (ingress_namespace, ingress, kind, outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 1h
        labels: {severity: warning, namespace: "{{ $labels.ingress_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.ingress_namespace }}/{{ $labels.ingress }} also matches a Service that is no successor, and has no strategy."
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerambiguousbackend
      - alert: IngressReconcilerPinnedTooLong
        expr: >-
          max without (scope, instance, pod) (reconciliation_ingress_pinned
          and ignoring (ingress_namespace, ingress, kind, outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 1d
        labels: {severity: warning, namespace: "{{ $labels.ingress_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.ingress_namespace }}/{{ $labels.ingress }} has been pinned for a day."
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpinnedtoolong
      - alert: IngressReconcilerRunsFailing
        expr: >-
          reconciliation_last_run_success == 0
          and changes(reconciliation_last_run_timestamp_seconds[15m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Every run has failed for ten minutes.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerrunsfailing
      # A success in any scope counts, since a change of scope leaves the old group behind.
      # A job with only a few passes comes from runs by hand, and is never due again.
      - alert: IngressReconcilerNoRecentSuccess
        expr: >-
          max without (scope, instance, pod) (reconciliation_total) > 5
          unless time() - max without (scope, instance, pod) (reconciliation_last_success_timestamp_seconds) < 900
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No run has succeeded for twenty minutes, so replaced Services go unrepaired.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilernorecentsuccess
      - alert: IngressReconcilerMetricsAbsent
        expr: >-
          absent(reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus has no metrics from ingress-reconciler.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilermetricsabsent
      - alert: IngressReconcilerPolicyNotInForce
        expr: >-
          reconciliation_ingresses{outcome="not-mutated"} > 0
          and ignoring (outcome) changes(reconciliation_last_run_timestamp_seconds[15m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Kyverno accepts stamps without rewriting the backend.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpolicynotinforce
      # A Job knows this only once it has had a route to write, so the next one may not.
      - alert: IngressReconcilerKyvernoDown
        expr: >-
          max without (scope, instance, pod) (max_over_time(reconciliation_kyverno_down[10m]) > 0
          and changes(reconciliation_last_run_timestamp_seconds[15m]) > 0)
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: Kyverno was down, and routes were repaired without it.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerkyvernodown
      # The route has been repaired by then, and in mode schedule this is usual, so it pages nobody.
      - alert: IngressReconcilerSlowRepair
        expr: >-
          max_over_time(reconciliation_repair_latency_seconds[10m]) > 30
          and changes(reconciliation_last_run_timestamp_seconds[15m]) > 0
        for: 0m
        labels: {severity: info}
        annotations:
          summary: A repair took more than 30 seconds.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerslowrepair
      # Kyverno 1.18 has these histograms, and not yet the counters of results.
      - alert: IngressReconcilerPolicyErrors
        expr: >-
          sum by (policy_name) (rate(kyverno_mutating_policy_execution_duration_seconds_count{policy_name=~"ingress-reconciler-.*", result="error"}[5m])
          or rate(kyverno_validating_policy_execution_duration_seconds_count{policy_name=~"ingress-reconciler-.*", result="error"}[5m])
          or rate(kyverno_policy_results_total{policy_name=~"ingress-reconciler-.*", rule_result="error"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Kyverno reports errors while it evaluates an ingress-reconciler policy.
          runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpolicyerrors
