//go:build e2e && ship

package install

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
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// fromGit is the Ingress web as a repository would hold it.
func fromGit(t *testing.T, path string) string {
	ingress := stack.Ingress("web", "app=web")
	ingress.Spec.Rules[0].HTTP.Paths[0].Path = path
	return documents(t, ingress)
}

// documents returns the objects as YAML.
func documents(t *testing.T, objects ...stack.Object) string {
	var texts []string
	for _, object := range objects {
		text, err := yaml.Marshal(object)
		require.NoError(t, err)
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "---\n")
}

// helmUpgrade installs or upgrades the release app, by a server-side apply without force.
func helmUpgrade(n suite.Namespace, manifest string) {
	n.T.Helper()
	chart := filepath.Dir(suite.WriteFile(n.T, "Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"))
	require.NoError(n.T, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	require.NoError(n.T, os.WriteFile(filepath.Join(chart, "templates", "routes.yaml"), []byte(manifest), 0o600))
	suite.Helm(n.T, "upgrade", "--install", "app", chart, "-n", n.Name, "--server-side=true")
}

func requireRoute(n suite.Namespace, path, backend string) {
	n.T.Helper()
	require.Equal(n.T, stack.Path(path, backend), n.Get("web").Spec.Rules[0].HTTP.Paths[0])
}

func TestShipHelmUpgradeAfterARepair(t *testing.T) {
	ns := suite.SetUp(t)
	deploy := func(path string) { helmUpgrade(ns, fromGit(t, path)) }
	ns.AddService("web-1", "app=web")
	deploy("/")
	ns.ReplaceService("web-1", "web-2", "app=web")
	require.Equal(t, 1, suite.Run(t, 0).Summary["repaired"])
	deploy("/")
	requireRoute(ns, "/", "web-2")
	deploy("/new")
	requireRoute(ns, "/new", "web-2")

	ns.AddService("spare", "app=spare")
	suite.AsAdmin(t, 0, "pin", ns.Name+"/web", "--to=spare")
	deploy("/newer")
	requireRoute(ns, "/newer", "spare")
	suite.AsAdmin(t, 0, "unpin", ns.Name+"/web")
	requireRoute(ns, "/newer", "web-2")
}

func TestShipServerSideApplyShowsNoDriftAfterARepair(t *testing.T) {
	ns := suite.SetUp(t)
	git := func(verb, path string) {
		suite.Kubectl(t, verb, "--server-side", "--field-manager=git", "-n", ns.Name, "-f", suite.WriteFile(t, "web.yaml", fromGit(t, path)))
	}
	ns.AddService("web-1", "app=web")
	git("apply", "/")
	ns.ReplaceService("web-1", "web-2", "app=web")
	require.Equal(t, 1, suite.Run(t, 0).Summary["repaired"])
	repaired := ns.Get("web")

	git("diff", "/") // A dry run, which exits 1 on any drift.
	git("apply", "/")
	assert.Equal(t, repaired.Generation, ns.Get("web").Generation)
	git("apply", "/new")
	requireRoute(ns, "/new", "web-2")
}

func TestShipGuardKeepsResolvedNamesWithoutKyverno(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	ns.AddService("web", "app=web")
	ns.Create(stack.Ingress("web", "app=web"))
	late := stack.Ingress("late", "app=late")
	late.Annotations[stack.Key("on-no-match")] = "wait"
	ns.Create(late)
	update := func() error {
		_, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Update(t.Context(), stack.Ingress("web", "app=web"), suite.DryUpdate)
		return err
	}
	ns.CreateRoute(stack.HTTPRoute("web", "app=web"))
	updateRoute := func() error {
		route := stack.HTTPRoute("web", "app=web")
		route.Namespace = ns.Name
		_, _, err := suite.Cluster().Send(t.Context(), http.MethodPut, route, true)
		return err
	}
	suite.UsePolicies(t)
	suite.Apply(t, suite.ReadFile(t, suite.InRoot("policy", "guard", "policies.yaml")))
	suite.Eventually(t, "the guard's refusals", func() bool { return update() != nil && updateRoute() != nil })
	require.ErrorContains(t, updateRoute(), `replace a resolved backend with "placeholder"`)
	require.ErrorContains(t, update(), `replace a resolved backend with "placeholder"`)
	uid := ns.Get("web").UID
	forced := suite.Paste(t, ".", fmt.Sprintf("! kubectl apply --force -n %s -f %s 2>&1", ns.Name, suite.WriteFile(t, "web.yaml", fromGit(t, "/"))))
	assert.Contains(t, forced, "Forbidden")
	assert.Equal(t, uid, ns.Get("web").UID, "--force must not re-create it")
	ns.Patch("web", `{"metadata":{"labels":{"a":"b"}}}`)
	ns.Patch("late", `{"metadata":{"labels":{"a":"b"}}}`)

	guarded := stack.AllPolicies()
	guarded.PlaceholderGuard = true
	suite.UsePolicies(t, guarded)
	suite.ForgetPolicies() // The clean-up deletes the guard.
	assert.NoError(t, update())
	assert.NoError(t, updateRoute())
	_, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Update(t.Context(), suite.Annotate(stack.Ingress("web", "app=web"), "match-labels-path-0", "-"), metav1.UpdateOptions{})
	assert.ErrorContains(t, err, "real name for a slot that has no selector or has -")
}

func TestShipGuardHoldsThroughARestartOfKyverno(t *testing.T) {
	suite.CleanSlate(t)
	suite.InstallChart(t, stack.Root(), "--set=gatewayRoutes={httproute,grpcroute,tlsroute,tcproute}")
	options := stack.AllPolicies()
	options.Bridges = false
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), options))
	ns := suite.NewNamespace(t)
	ns.AddService("web", "app=web")

	ctx, stop := context.WithCancel(t.Context())
	var applying sync.WaitGroup
	defer applying.Wait()
	defer stop()
	for _, kind := range route.AllKinds() {
		var r stack.Object = stack.Ingress("web", "app=web")
		if kind != route.Ingress {
			r = stack.GatewayRoute(kind, "web", "app=web")
		}
		r.SetNamespace(ns.Name)
		_, _, err := suite.Cluster().Send(ctx, http.MethodPost, r, false)
		require.NoError(t, err)
		applying.Go(func() {
			guarded := 0
			for ctx.Err() == nil {
				stored, _, err := suite.Cluster().Send(ctx, http.MethodPut, r, false)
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
	suite.Cluster().Kyverno.Kill()
	require.NoError(t, suite.Cluster().Kyverno.Start(ctx))
	require.NoError(t, suite.Cluster().AwaitPolicies(ctx, options))
}

func TestShipExamples(t *testing.T) {
	ns := suite.SetUp(t)
	suite.Kubectl(t, "apply", "-n", ns.Name, "-f", suite.InRoot("manifests", "examples"))
	backends := func() map[string][]string {
		list, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).List(t.Context(), metav1.ListOptions{})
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

	services, err := suite.Cluster().Client.CoreV1().Services(ns.Name).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	for _, service := range services.Items {
		require.NoError(t, suite.Cluster().SetEndpoints(t.Context(), ns.Name, stack.EndpointSliceFor(&service, "r")))
	}
	suite.Kubectl(t, "label", "-n", ns.Name, "service/checkout-green", "live=true")
	assert.Empty(t, suite.Run(t, 0, "--strict").Writes())
	suite.Kubectl(t, "label", "-n", ns.Name, "service/checkout-blue", "live-")
	ns.AddService("reports-1", "app=reports")
	ns.DeleteService("billing-v2")
	ns.AddExternal("billing-v3", "consul=true", "billing-v3.service.consul")
	suite.Run(t, 0, "--strict")
	want["billing"] = []string{"billing-v3"}
	want["checkout"], want["reports"] = []string{"checkout-green"}, []string{"reports-1"}
	assert.Equal(t, want, backends())
}

// This logs the delay and the cost of doing without the binary.
func TestShipKyvernoOnlyExample(t *testing.T) {
	const count = 20
	ns := suite.SetUp(t)
	for i := range count {
		ns.AddService(fmt.Sprint("app", i), fmt.Sprint("app=app", i))
		ns.Create(stack.Ingress(fmt.Sprint("app", i), fmt.Sprint("app=app", i)))
	}
	plain := ns.Create(stack.Ingress("plain", ""))
	controller, err := suite.Cluster().StartBackgroundController(t.Context())
	require.NoError(t, err)
	defer controller.Kill()

	suite.ForgetPolicies()
	rendered := []byte(suite.Kubectl(t, "kustomize", suite.InRoot("manifests", "examples", "kyverno-only")))
	defer func() { require.NoError(t, suite.Cluster().Delete(t.Context(), rendered)) }()
	// Kyverno refuses the policy until its background controller has the rights.
	require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error { return suite.Cluster().Apply(ctx, rendered) }))
	probe := suite.NewNamespace(t)
	probe.AddStale("probe")
	suite.Eventually(t, "a repair without the binary", func() bool {
		require.NoError(t, suite.PatchService(t.Context(), probe.Name, "probe-new", fmt.Sprintf(`{"metadata":{"labels":{"try":"%d"}}}`, time.Now().Unix())))
		return probe.Backend("probe") == "probe-new"
	})

	for _, name := range []string{"app0", "app9", "app15"} {
		requests, began := suite.Cluster().Requests(), time.Now()
		ns.ReplaceService(name, name+"-new", "app="+name)
		ns.AwaitBackend(name, name+"-new")
		delay := time.Since(began)
		suite.Eventually(t, "an idle background controller", func() bool { return suite.Kubectl(t, "get", "updaterequests", "-A", "-o", "name") == "" })
		all, err := requests()
		require.NoError(t, err)
		writes := slices.DeleteFunc(all, func(r stack.Request) bool {
			return !r.Writes() || r.ObjectRef.Resource != "ingresses" || r.ObjectRef.Namespace != ns.Name
		})
		t.Logf("one replacement among %d Ingresses: repaired after %s, with %d Ingress writes", count, delay.Round(time.Millisecond), len(writes))
	}
	assert.Equal(t, plain, ns.Get("plain"))
}
