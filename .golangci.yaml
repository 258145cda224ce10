version: "2"
run:
  build-tags: [e2e, ship]
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - nestif
    - nilerr
    - noctx
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # Imports run one way. Tests are exempt.
    depguard:
      rules:
        selector:
          list-mode: lax
          files:
            - "**/selector/**"
            - "!$test"
          allow:
            - github.com/myorg/ingress-reconciler/selector
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: selector is the lowest layer
        route:
          list-mode: lax
          files:
            - "**/selector/route/*.go"
            - "!$test"
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: route imports none of the others
        config:
          list-mode: lax
          files:
            - "**/reconcile/config/*.go"
            - "!$test"
          allow:
            - github.com/myorg/ingress-reconciler/selector
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: config stands only on selector
        policy:
          list-mode: lax
          files:
            - "**/policy/*.go"
            - "!$test"
          allow:
            - github.com/myorg/ingress-reconciler/reconcile/config
            - github.com/myorg/ingress-reconciler/selector
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: policy stands only on config and selector
        standalone:
          list-mode: lax
          files:
            - "**/reconcile/internal/queue/*.go"
            - "**/reconcile/internal/deadline/*.go"
            - "!$test"
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: this package knows nothing of routes or Kyverno
        # These take objects and return data.
        no-client:
          list-mode: lax
          files:
            - "**/selector/**"
            - "**/reconcile/hint/*.go"
            - "**/policy/*.go"
            - "**/reconcile/config/*.go"
            - "**/reconcile/report/*.go"
            - "**/reconcile/internal/bridge/*.go"
            - "**/reconcile/internal/snapshot/*.go"
            - "**/reconcile/internal/plan/*.go"
            - "!$test"
          deny:
            - pkg: k8s.io/client-go
              desc: a pure package makes no request
            - pkg: k8s.io/klog
              desc: a pure package returns what it has to say
            - pkg: log
              desc: a pure package returns what it has to say
        pure:
          list-mode: lax
          files:
            - "**/reconcile/report/*.go"
            - "**/reconcile/internal/bridge/*.go"
            - "**/reconcile/internal/snapshot/*.go"
            - "**/reconcile/internal/plan/*.go"
            - "!$test"
          allow:
            - github.com/myorg/ingress-reconciler/reconcile/config
            - github.com/myorg/ingress-reconciler/reconcile/hint
            - github.com/myorg/ingress-reconciler/reconcile/internal/bridge
            - github.com/myorg/ingress-reconciler/reconcile/internal/snapshot
            - github.com/myorg/ingress-reconciler/reconcile/report
            - github.com/myorg/ingress-reconciler/selector
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: a pure package imports only pure packages
        # From the bottom up: kube, source, repair, reconcile.
        kube:
          list-mode: lax
          files:
            - "**/reconcile/internal/kube/*.go"
            - "!$test"
          allow:
            - github.com/myorg/ingress-reconciler/reconcile/config
            - github.com/myorg/ingress-reconciler/selector
          deny:
            - pkg: github.com/myorg/ingress-reconciler
              desc: kube stands only on config and selector
        source:
          list-mode: lax
          files:
            - "**/reconcile/internal/source/*.go"
            - "!$test"
          deny:
            - pkg: github.com/myorg/ingress-reconciler/reconcile/internal/plan
              desc: source only reads, and its callers plan
            - pkg: github.com/myorg/ingress-reconciler/reconcile/internal/repair
              desc: repair stands above source
        below-reconcile:
          list-mode: lax
          files:
            - "**/reconcile/*/*.go"
            - "**/reconcile/internal/**"
            - "!$test"
          deny:
            - pkg: github.com/myorg/ingress-reconciler/reconcile$
              desc: package reconcile stands above its sub-packages
        below-cmd:
          list-mode: lax
          files:
            - "$all"
            - "!**/cmd/**"
            - "!$test"
          deny:
            - pkg: github.com/myorg/ingress-reconciler/cmd
              desc: cmd is the top layer
        no-test-code:
          list-mode: lax
          files:
            - "$all"
            - "!**/e2e/**"
            - "!**/reconcile/reconciletest/**"
            - "!**/reconcile/install/installtest/**"
            - "!$test"
          deny:
            - pkg: github.com/myorg/ingress-reconciler/e2e
              desc: only tests may import it
            - pkg: github.com/myorg/ingress-reconciler/reconcile/reconciletest
              desc: only tests may import it
    gocognit:
      min-complexity: 35
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/scripts/lint/rules.go
    lll:
      line-length: 140
    nestif:
      min-complexity: 6
    sloglint:
      static-msg: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # The rules for plain lines hold for the product, and not for its tests.
      - path: (_test\.go$|^e2e/)
        linters: [gocognit, lll, nestif]
      - path: (_test\.go$|^e2e/)
        linters: [gocritic]
        text: ^ruleguard
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/myorg/ingress-reconciler]
