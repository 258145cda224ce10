# The test control plane is built with these settings too, so the packages that
# it shares with the binary are compiled once.
export CGO_ENABLED := 0
export GOFLAGS += -gcflags=all=-dwarf=false

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= ingress-reconciler:dev
ENGINE ?= $(shell command -v docker || command -v podman || command -v buildah || echo docker)

# JOBS suites run at a time, each on a control plane of its own.
JOBS ?= 4
E2E := go test -tags e2e -count=1 -timeout 60m -p $(JOBS)
# The packages of SUITE, or else of the given suites.
suites = $(addprefix ./e2e/,$(or $(SUITE),$(1)))

.PHONY: help build generate demo test test-unit test-e2e test-policy test-compat test-ship simulate fuzz bench lint image dist

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/ingress-reconciler.
	go build -o bin/ ./cmd/ingress-reconciler

generate: ## Rewrite the generated manifests and the flag reference.
	go run ./scripts/generate
	go test ./cmd/ingress-reconciler/internal/cli -run FlagDocs -update

demo: ## Show the product on a real control plane. KEEP=1 leaves it up.
	@go run ./e2e/demo $(if $(KEEP),-keep)

test: test-unit test-e2e ## Run the unit and end-to-end tests. Needs only Go.

test-unit: ## Run the tests that need no control plane.
	go test ./...

test-e2e: ## Run the end-to-end tests. SUITE=admission and ARGS='-run Differential -seed 7' narrow them.
	go run ./e2e/tool etcd kube-apiserver kyverno pushgateway >/dev/null
	$(E2E) $(call suites,run faults admission commands) -v $(ARGS)

test-policy: ## Run the fixtures in policy/tests with the Kyverno CLI.
	"$$(go run ./e2e/tool kubectl-kyverno)" test policy/tests --require-tests --remove-color

test-ship: ## Test the manifests, chart, image, archives, alerts, races and traffic. SUITE=install narrows it. .ci/run installs its tools.
	$(E2E) -tags e2e,ship $(call suites,node install traffic upgrade commands faults) -v -run Ship $(ARGS)

test-compat: ## Run the conformance table on Kyverno 1.13 and 1.18. Linux only.
	go run ./e2e/tool etcd kube-apiserver pushgateway kyverno-1.13 kyverno-1.18 >/dev/null
	go mod download
	scripts/in-netns.sh $(E2E) ./e2e/admission -run Conformance -kyverno 1.13
	$(E2E) ./e2e/admission -run 'Conformance|FailedLookup' -kyverno 1.18

simulate: ## Check the invariants of the choice over 100,000 random stories.
	go test -count=1 -timeout 30m ./e2e/simulation -stories 100000 $(ARGS)

fuzz: ## Fuzz the selector parser against labels.Parse for a minute.
	go test ./selector/route -run '^$$' -fuzz FuzzParseSelector -fuzztime 1m

bench: ## Measure speed and memory. ARGS=-only=fleet narrows it.
	go run ./e2e/bench $(ARGS)

# The linter caches findings with their paths. From a shared cache, one checkout would get
# the paths of another, which no exclusion matches.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: ## Run go vet and golangci-lint on all code.
	go vet -tags e2e,ship ./...
	golangci-lint run

image: ## Build the container image IMAGE. ARGS go to the builder, such as --platform or --build-arg BUILDER_IMAGE=.
	$(ENGINE) build -f Containerfile -t $(IMAGE) --build-arg VERSION=$(VERSION) --build-arg REVISION=$(shell git rev-parse HEAD) $(ARGS) .

dist: ## Write archives, checksums, an SBOM and the install file for IMAGE to dist/.
	go run ./scripts/dist -version $(VERSION) -image $(IMAGE) -kubectl "$$(go run ./e2e/tool kubectl)" $(ARGS)
