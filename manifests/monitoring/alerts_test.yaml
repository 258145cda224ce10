rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: DanglingBackend fires once for a route that two groups report
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_dangling{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
      - {series: 'reconciliation_ingress_dangling{job="ingress-reconciler",scope="namespace=a",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler",scope="namespace=a"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerDanglingBackend
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, ingress_namespace: a, ingress: web, kind: Ingress, namespace: a, severity: critical}
            exp_annotations:
              summary: Ingress a/web names a Service that does not exist.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerdanglingbackend
  - name: DanglingBackend stays quiet for a moment
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_dangling{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: _x77 1x10}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerDanglingBackend
        exp_alerts: []
  - name: DanglingBackend stays quiet after one push by hand
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_dangling{job="ingress-reconciler",scope="namespace=a",ingress_namespace="a",ingress="web",kind="Ingress"}', values: _x69 1x20}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler",scope="namespace=a"}', values: _x69 4200x1430}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerDanglingBackend
        exp_alerts: []
  - name: RouteProblem fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_problem{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress",outcome="unready"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerRouteProblem
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, ingress_namespace: a, ingress: web, kind: Ingress, namespace: a, outcome: unready, severity: warning}
            exp_annotations:
              summary: Ingress a/web is unready.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerrouteproblem
  - name: RouteProblem stays quiet for the platform's faults
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_problem{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress",outcome="failed"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerRouteProblem
        exp_alerts: []
  - name: WaitingTooLong fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_waiting{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerWaitingTooLong
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, ingress_namespace: a, ingress: web, kind: Ingress, namespace: a, severity: warning}
            exp_annotations:
              summary: Ingress a/web has been waiting for its Service for an hour.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerwaitingtoolong
  - name: WaitingTooLong stays quiet in a rollout
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_waiting{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: _x50 1x40}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerWaitingTooLong
        exp_alerts: []
  - name: HeldTooLong fires, though another route is paused
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_held{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_ingress_paused{job="ingress-reconciler",ingress_namespace="a",ingress="other",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerHeldTooLong
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, ingress_namespace: a, ingress: web, kind: Ingress, namespace: a, severity: warning}
            exp_annotations:
              summary: Ingress a/web has had a move held for half an hour.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerheldtoolong
  - name: HeldTooLong stays quiet in a rollout
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_held{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: _x60 1x30}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerHeldTooLong
        exp_alerts: []
  - name: HeldTooLong stays quiet while the route is paused
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_held{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_ingress_paused{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerHeldTooLong
        exp_alerts: []
  - name: HeldTooLong starts counting when a pause ends
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_held{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_ingress_paused{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x60 stale}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerHeldTooLong
        exp_alerts: []
  - name: HeldTooLong stays quiet for a stale group
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_held{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerHeldTooLong
        exp_alerts: []
  - name: AmbiguousBackend fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_ambiguous{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerAmbiguousBackend
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, ingress_namespace: a, ingress: web, kind: Ingress, namespace: a, severity: warning}
            exp_annotations:
              summary: Ingress a/web also matches a Service that is no successor, and has no strategy.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerambiguousbackend
  - name: AmbiguousBackend stays quiet in a rollout
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_ambiguous{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: _x50 1x40}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerAmbiguousBackend
        exp_alerts: []
  - name: PinnedTooLong fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_pinned{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x1500}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 1450m
        alertname: IngressReconcilerPinnedTooLong
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, ingress_namespace: a, ingress: web, kind: Ingress, namespace: a, severity: warning}
            exp_annotations:
              summary: Ingress a/web has been pinned for a day.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpinnedtoolong
  - name: PinnedTooLong stays quiet in an incident
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingress_pinned{job="ingress-reconciler",ingress_namespace="a",ingress="web",kind="Ingress"}', values: 1x1500}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 600m
        alertname: IngressReconcilerPinnedTooLong
        exp_alerts: []
  - name: RunsFailing fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_last_run_success{job="ingress-reconciler"}', values: 0x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerRunsFailing
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: warning}
            exp_annotations:
              summary: Every run has failed for ten minutes.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerrunsfailing
  - name: RunsFailing stays quiet after one push by hand
    interval: 1m
    input_series:
      - {series: 'reconciliation_last_run_success{job="ingress-reconciler",scope="namespace=a"}', values: _x69 0x20}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler",scope="namespace=a"}', values: _x69 4200x1430}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerRunsFailing
        exp_alerts: []
  - name: NoRecentSuccess fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_total{job="ingress-reconciler"}', values: 100x90}
      - {series: 'reconciliation_last_success_timestamp_seconds{job="ingress-reconciler"}', values: 0x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerNoRecentSuccess
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: critical}
            exp_annotations:
              summary: No run has succeeded for twenty minutes, so replaced Services go unrepaired.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilernorecentsuccess
  - name: NoRecentSuccess fires if none ever succeeded
    interval: 1m
    input_series:
      - {series: 'reconciliation_total{job="ingress-reconciler"}', values: 0+1x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerNoRecentSuccess
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: critical}
            exp_annotations:
              summary: No run has succeeded for twenty minutes, so replaced Services go unrepaired.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilernorecentsuccess
  - name: NoRecentSuccess stays quiet after a change of scope
    interval: 1m
    input_series:
      - {series: 'reconciliation_total{job="ingress-reconciler"}', values: 100x90}
      - {series: 'reconciliation_last_success_timestamp_seconds{job="ingress-reconciler"}', values: 0x90}
      - {series: 'reconciliation_total{job="ingress-reconciler",scope="namespace=a"}', values: 0+1x90}
      - {series: 'reconciliation_last_success_timestamp_seconds{job="ingress-reconciler",scope="namespace=a"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerNoRecentSuccess
        exp_alerts: []
  - name: NoRecentSuccess stays quiet for runs by hand
    interval: 1m
    input_series:
      - {series: 'reconciliation_total{job="ingress-reconciler"}', values: 2x90}
      - {series: 'reconciliation_last_success_timestamp_seconds{job="ingress-reconciler"}', values: 0x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerNoRecentSuccess
        exp_alerts: []
  - name: MetricsAbsent fires
    interval: 1m
    input_series:
      - {series: 'up', values: 1x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerMetricsAbsent
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: warning}
            exp_annotations:
              summary: Prometheus has no metrics from ingress-reconciler.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilermetricsabsent
  - name: MetricsAbsent stays quiet
    interval: 1m
    input_series:
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerMetricsAbsent
        exp_alerts: []
  - name: PolicyNotInForce fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingresses{job="ingress-reconciler",outcome="not-mutated"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerPolicyNotInForce
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, outcome: not-mutated, severity: critical}
            exp_annotations:
              summary: Kyverno accepts stamps without rewriting the backend.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpolicynotinforce
  - name: PolicyNotInForce stays quiet for a stale group
    interval: 1m
    input_series:
      - {series: 'reconciliation_ingresses{job="ingress-reconciler",outcome="not-mutated"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerPolicyNotInForce
        exp_alerts: []
  - name: KyvernoDown fires, though the later Jobs had nothing to write
    interval: 1m
    input_series:
      - {series: 'reconciliation_kyverno_down{job="ingress-reconciler"}', values: 0x75 1 0x14}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerKyvernoDown
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: warning}
            exp_annotations:
              summary: Kyverno was down, and routes were repaired without it.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerkyvernodown
  - name: KyvernoDown fires once for two groups
    interval: 1m
    input_series:
      - {series: 'reconciliation_kyverno_down{job="ingress-reconciler"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x90}
      - {series: 'reconciliation_kyverno_down{job="ingress-reconciler",scope="namespace=a"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler",scope="namespace=a"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerKyvernoDown
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: warning}
            exp_annotations:
              summary: Kyverno was down, and routes were repaired without it.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerkyvernodown
  - name: KyvernoDown stays quiet ten minutes after the last direct write
    interval: 1m
    input_series:
      - {series: 'reconciliation_kyverno_down{job="ingress-reconciler"}', values: 1x69 0x20}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerKyvernoDown
        exp_alerts: []
  - name: KyvernoDown stays quiet for a stale group
    interval: 1m
    input_series:
      - {series: 'reconciliation_kyverno_down{job="ingress-reconciler",scope="namespace=a"}', values: 1x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler",scope="namespace=a"}', values: 0x90}
      - {series: 'reconciliation_kyverno_down{job="ingress-reconciler"}', values: 0x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerKyvernoDown
        exp_alerts: []
  - name: SlowRepair fires
    interval: 1m
    input_series:
      - {series: 'reconciliation_repair_latency_seconds{job="ingress-reconciler"}', values: 0x75 45 0x14}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerSlowRepair
        exp_alerts:
          - exp_labels: {job: ingress-reconciler, severity: info}
            exp_annotations:
              summary: A repair took more than 30 seconds.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerslowrepair
  - name: SlowRepair stays quiet
    interval: 1m
    input_series:
      - {series: 'reconciliation_repair_latency_seconds{job="ingress-reconciler"}', values: 2x90}
      - {series: 'reconciliation_last_run_timestamp_seconds{job="ingress-reconciler"}', values: 0+60x1500}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerSlowRepair
        exp_alerts: []
  - name: PolicyErrors fires
    interval: 1m
    input_series:
      - {series: 'kyverno_mutating_policy_execution_duration_seconds_count{policy_name="ingress-reconciler-resolve",result="error"}', values: 0+1x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerPolicyErrors
        exp_alerts:
          - exp_labels: {policy_name: ingress-reconciler-resolve, severity: warning}
            exp_annotations:
              summary: Kyverno reports errors while it evaluates an ingress-reconciler policy.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpolicyerrors
  - name: PolicyErrors fires on classic
    interval: 1m
    input_series:
      - {series: 'kyverno_policy_results_total{policy_name="ingress-reconciler-classic-resolve",rule_result="error"}', values: 0+1x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerPolicyErrors
        exp_alerts:
          - exp_labels: {policy_name: ingress-reconciler-classic-resolve, severity: warning}
            exp_annotations:
              summary: Kyverno reports errors while it evaluates an ingress-reconciler policy.
              runbook_url: https://github.com/myorg/ingress-reconciler/blob/main/docs/runbook.md#ingressreconcilerpolicyerrors
  - name: PolicyErrors stays quiet
    interval: 1m
    input_series:
      - {series: 'kyverno_mutating_policy_execution_duration_seconds_count{policy_name="ingress-reconciler-resolve",result="pass"}', values: 0+1x90}
      - {series: 'kyverno_mutating_policy_execution_duration_seconds_count{policy_name="other",result="error"}', values: 0+1x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: IngressReconcilerPolicyErrors
        exp_alerts: []
