//go:build e2e && ship

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

// fromGit is the Ingress web as a repository would hold it.
func fromGit(t *testing.T, path string) string {
	ingress := stack.Ingress("web", "app=web")
	ingress.Spec.Rules[0].HTTP.Paths[0].Path = path
	text, err := yaml.Marshal(ingress)
	require.NoError(t, err)
	return string(text)
}

func (n namespace) requireRoute(path, backend string) {
	n.t.Helper()
	require.Equal(n.t, stack.Path(path, backend), n.get("web").Spec.Rules[0].HTTP.Paths[0])
}

func TestShipHelmUpgradeAfterARepair(t *testing.T) {
	ns := setUp(t)
	chart := filepath.Dir(writeFile(t, "Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"))
	require.NoError(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	deploy := func(path string) {
		require.NoError(t, os.WriteFile(filepath.Join(chart, "templates", "ingress.yaml"), []byte(fromGit(t, path)), 0o600))
		helm(t, "upgrade", "--install", "app", chart, "-n", ns.name, "--server-side=true")
	}
	ns.addService("web-1", "app=web")
	deploy("/")
	ns.replaceService("web-1", "web-2", "app=web")
	require.Equal(t, 1, run(t, 0).Summary["repaired"])
	deploy("/")
	ns.requireRoute("/", "web-2")
	deploy("/new")
	ns.requireRoute("/new", "web-2")

	ns.addService("spare", "app=spare")
	asAdmin(t, 0, "pin", ns.name+"/web", "--to=spare")
	deploy("/newer")
	ns.requireRoute("/newer", "spare")
	asAdmin(t, 0, "unpin", ns.name+"/web")
	ns.requireRoute("/newer", "web-2")
}

func TestShipServerSideApplyShowsNoDriftAfterARepair(t *testing.T) {
	ns := setUp(t)
	git := func(verb, path string) {
		kubectl(t, verb, "--server-side", "--field-manager=git", "-n", ns.name, "-f", writeFile(t, "web.yaml", fromGit(t, path)))
	}
	ns.addService("web-1", "app=web")
	git("apply", "/")
	ns.replaceService("web-1", "web-2", "app=web")
	require.Equal(t, 1, run(t, 0).Summary["repaired"])
	repaired := ns.get("web")

	git("diff", "/") // A dry run, which exits 1 on any drift.
	git("apply", "/")
	assert.Equal(t, repaired.Generation, ns.get("web").Generation)
	git("apply", "/new")
	ns.requireRoute("/new", "web-2")
}

func TestShipGuardKeepsResolvedNamesWithoutKyverno(t *testing.T) {
	ns := withHTTPRoutes(t)
	ns.addService("web", "app=web")
	ns.create(stack.Ingress("web", "app=web"))
	late := stack.Ingress("late", "app=late")
	late.Annotations[stack.Key("on-no-match")] = "wait"
	ns.create(late)
	update := func() error {
		_, err := cluster.Client.NetworkingV1().Ingresses(ns.name).Update(t.Context(), stack.Ingress("web", "app=web"), dryUpdate)
		return err
	}
	ns.createRoute(stack.HTTPRoute("web", "app=web"))
	updateRoute := func() error {
		route := stack.HTTPRoute("web", "app=web")
		route.Namespace = ns.name
		_, _, err := cluster.Send(t.Context(), http.MethodPut, route, true)
		return err
	}
	usePolicies(t)
	apply(t, readFile(t, inRoot("policy", "guard", "policies.yaml")))
	eventually(t, "the guard's refusals", func() bool { return update() != nil && updateRoute() != nil })
	require.ErrorContains(t, updateRoute(), `replace a resolved backend with "placeholder"`)
	require.ErrorContains(t, update(), `replace a resolved backend with "placeholder"`)
	uid := ns.get("web").UID
	forced := paste(t, ".", fmt.Sprintf("! kubectl apply --force -n %s -f %s 2>&1", ns.name, writeFile(t, "web.yaml", fromGit(t, "/"))))
	assert.Contains(t, forced, "Forbidden")
	assert.Equal(t, uid, ns.get("web").UID, "--force must not re-create it")
	ns.patch("web", `{"metadata":{"labels":{"a":"b"}}}`)
	ns.patch("late", `{"metadata":{"labels":{"a":"b"}}}`)

	guarded := stack.AllPolicies()
	guarded.PlaceholderGuard = true
	usePolicies(t, guarded)
	installed = "" // The clean-up deletes the guard.
	assert.NoError(t, update())
	assert.NoError(t, updateRoute())
	_, err := cluster.Client.NetworkingV1().Ingresses(ns.name).Update(t.Context(), annotate(stack.Ingress("web", "app=web"), "match-labels-path-0", "-"), metav1.UpdateOptions{})
	assert.ErrorContains(t, err, "real name for a slot that has no selector or has -")
}

func TestShipGuardHoldsThroughARestartOfKyverno(t *testing.T) {
	cleanSlate(t)
	installChart(t, stack.Root(), "--set=gatewayRoutes={httproute,grpcroute,tlsroute,tcproute}")
	options := stack.AllPolicies()
	options.Bridges = false
	require.NoError(t, cluster.AwaitPolicies(t.Context(), options))
	ns := newNamespace(t)
	ns.addService("web", "app=web")

	ctx, stop := context.WithCancel(t.Context())
	var applying sync.WaitGroup
	defer applying.Wait()
	defer stop()
	for _, kind := range selector.AllKinds() {
		var route stack.Object = stack.Ingress("web", "app=web")
		if kind != selector.Ingress {
			route = stack.GatewayRoute(kind, "web", "app=web")
		}
		route.SetNamespace(ns.name)
		_, _, err := cluster.Send(ctx, http.MethodPost, route, false)
		require.NoError(t, err)
		applying.Go(func() {
			guarded := 0
			for ctx.Err() == nil {
				stored, _, err := cluster.Send(ctx, http.MethodPut, route, false)
				if err != nil && strings.Contains(err.Error(), "replace a resolved backend") {
					guarded++
				}
				if err == nil && !assert.Equal(t, "web", options.FromObject(stored).Slots[0].Backends.String(), kind) {
					return
				}
			}
			t.Logf("the guard refused %d writes of the %s", guarded, kind)
		})
	}
	cluster.Kyverno.Kill()
	require.NoError(t, cluster.Kyverno.Start(ctx))
	require.NoError(t, cluster.AwaitPolicies(ctx, options))
}

func TestShipExamples(t *testing.T) {
	ns := setUp(t)
	kubectl(t, "apply", "-n", ns.name, "-f", inRoot("manifests", "examples"))
	backends := func() map[string][]string {
		list, err := cluster.Client.NetworkingV1().Ingresses(ns.name).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		names := map[string][]string{}
		for _, ingress := range list.Items {
			names[ingress.Name] = conformance.Backends(&ingress)
		}
		return names
	}
	want := map[string][]string{
		"relay": {"a3f9c1d27be84a05b6c1e0d9f4a7b2c8"}, "wiki": {"wiki-vm-x7k2p"}, "shop": {"shop-web-5d8f", "shop-api-91c3"},
		"checkout": {"checkout-blue"}, "reports": {"placeholder"}, "billing": {"billing-v2"}, "cart": {"cart-5d8f"}, "cart-canary": {"cart-91c3"},
	}
	assert.Equal(t, want, backends())

	for _, name := range []string{"checkout-blue", "checkout-green", want["relay"][0]} {
		ns.setEndpoints(name, "r")
	}
	kubectl(t, "label", "-n", ns.name, "service/checkout-green", "live=true")
	assert.Empty(t, run(t, 0, "--strict").writes())
	kubectl(t, "label", "-n", ns.name, "service/checkout-blue", "live-")
	ns.addService("reports-1", "app=reports")
	ns.deleteService("billing-v2")
	ns.addExternal("billing-v3", "consul=true", "billing-v3.service.consul")
	run(t, 0, "--strict")
	want["billing"] = []string{"billing-v3"}
	want["checkout"], want["reports"] = []string{"checkout-green"}, []string{"reports-1"}
	assert.Equal(t, want, backends())
}

// This logs the delay and the cost that docs/gitops.md quotes.
func TestShipKyvernoOnlyExample(t *testing.T) {
	const count = 20
	ns := setUp(t)
	for i := range count {
		ns.addService(fmt.Sprint("app", i), fmt.Sprint("app=app", i))
		ns.create(stack.Ingress(fmt.Sprint("app", i), fmt.Sprint("app=app", i)))
	}
	plain := ns.create(stack.Ingress("plain", ""))
	controller, err := cluster.StartBackgroundController(t.Context())
	require.NoError(t, err)
	defer controller.Kill()

	installed = ""
	rendered := []byte(kubectl(t, "kustomize", inRoot("manifests", "examples", "kyverno-only")))
	defer func() { require.NoError(t, cluster.Delete(t.Context(), rendered)) }()
	// Kyverno refuses the policy until its background controller has the rights.
	require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error { return cluster.Apply(ctx, rendered) }))
	probe := newNamespace(t)
	probe.addStale("probe")
	eventually(t, "a repair without the binary", func() bool {
		require.NoError(t, patchService(t.Context(), probe.name, "probe-new", fmt.Sprintf(`{"metadata":{"labels":{"try":"%d"}}}`, time.Now().Unix())))
		return probe.backend("probe") == "probe-new"
	})

	for _, name := range []string{"app0", "app9", "app15"} {
		requests, began := cluster.Requests(), time.Now()
		ns.replaceService(name, name+"-new", "app="+name)
		ns.awaitBackend(name, name+"-new")
		delay := time.Since(began)
		eventually(t, "an idle background controller", func() bool { return kubectl(t, "get", "updaterequests", "-A", "-o", "name") == "" })
		all, err := requests()
		require.NoError(t, err)
		writes := slices.DeleteFunc(all, func(r stack.Request) bool {
			return !r.Writes() || r.ObjectRef.Resource != "ingresses" || r.ObjectRef.Namespace != ns.name
		})
		t.Logf("one replacement among %d Ingresses: repaired after %s, with %d Ingress writes", count, delay.Round(time.Millisecond), len(writes))
	}
	assert.Equal(t, plain, ns.get("plain"))
}

func TestShipIngressFromAGenerateRuleNeedsWait(t *testing.T) {
	ns := setUp(t)
	ns.addService("web-1", "app=web")
	controller, err := cluster.StartBackgroundController(t.Context())
	require.NoError(t, err)
	defer controller.Kill()
	apply(t, `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: generates, labels: {rbac.kyverno.io/aggregate-to-background-controller: "true", rbac.kyverno.io/aggregate-to-admission-controller: "true"}}
rules: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: ["*"]}]`)
	rule := fmt.Appendf(nil, `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: generates}
spec:
  rules:
    - name: ingress
      match: {any: [{resources: {kinds: [ConfigMap], namespaces: [%s]}}]}
      generate:
        {apiVersion: networking.k8s.io/v1, kind: Ingress, name: waits, namespace: %[1]s, data: {
          metadata: {annotations: {myorg.io/backend-match-labels: app=web, myorg.io/backend-on-no-match: wait}},
          spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}]}}]}}}`, ns.name)
	require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error { return cluster.Apply(ctx, rule) }))
	defer func() { require.NoError(t, cluster.Delete(t.Context(), rule)) }()
	tries := 0
	eventually(t, "the generated Ingress", func() bool {
		tries++
		kubectl(t, "create", "configmap", "-n", ns.name, fmt.Sprint("trigger-", tries))
		return kubectl(t, "get", "ingresses", "-n", ns.name, "-o", "name") != ""
	})
	assert.Equal(t, "placeholder", ns.backend("waits"), "Kyverno does not mutate what it generates")
	assert.Equal(t, map[string]string{"waits": "repaired"}, run(t, 0).outcomes())
}
