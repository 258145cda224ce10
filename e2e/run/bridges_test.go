//go:build e2e

package run

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestBridgeIsMadeKeptRightAndLeftAlone(t *testing.T) {
	ns := suite.WithBridges(t)
	ns.AddService("a", "app=web")
	ns.AddService("b", "app=web")
	ingress := ns.Create(suite.RoundRobin("web"))

	dryRun := suite.Run(t, 3, "--bridges", "--dry-run", "--strict")
	assert.Equal(t, map[string]string{"web": "stale"}, dryRun.Outcomes())
	assert.Empty(t, dryRun.Writes())

	first := suite.Run(t, 0, "--bridges", "--strict")
	assert.Equal(t, suite.BridgeOf("web")+": leads to a b", first.Results[0].Reason)
	assert.ElementsMatch(t, []string{"create services", "create endpointslices", "create events"}, first.Writes())
	assert.Equal(t, ns.Addresses("a", "b"), ns.Endpoints("web"))
	bridge := ns.Service(ns.Backend("web"))
	assert.Equal(t, "None", bridge.Spec.ClusterIP)
	assert.Empty(t, bridge.Spec.Selector)
	assert.True(t, metav1.IsControlledBy(bridge, ingress))
	assert.Empty(t, suite.Run(t, 0, "--bridges", "--strict").Writes())

	require.NoError(t, suite.PatchService(t.Context(), ns.Name, bridge.Name, `{"metadata":{"annotations":{"mine":"stays"}},"spec":{"selector":{"app":"evil"},"ipFamilyPolicy":"SingleStack","ipFamilies":["IPv4"]}}`))
	ns.ReplaceService("a", "c", "app=web")
	assert.Equal(t, 1, suite.Run(t, 0, "--bridges", "-n", ns.Name).Summary["repaired"])
	assert.Equal(t, ns.Addresses("b", "c"), ns.Endpoints("web"))
	assert.Empty(t, ns.Service(bridge.Name).Spec.Selector)
	assert.Equal(t, "stays", ns.Service(bridge.Name).Annotations["mine"])
	assert.Equal(t, ingress, ns.Get("web"), "the Ingress itself needs no write")
	assert.Empty(t, suite.Run(t, 0, "--bridges", "--strict").Writes())
}

func TestBridgeFollowsANamedPortAndAnExternalName(t *testing.T) {
	ns := suite.WithBridges(t)
	ns.AddService("a", "app=web")
	other := stack.Service("b", "app=web")
	other.Spec.Ports[0].Port = 8080
	ns.PutService(other)
	ingress := suite.RoundRobin("web")
	ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port = networkingv1.ServiceBackendPort{Name: "http"}
	ns.Create(ingress)
	suite.Run(t, 0, "--bridges", "--strict")
	assert.ElementsMatch(t, append(ns.Addresses("a"), ns.Service("b").Spec.ClusterIP+":8080"), ns.Endpoints("web"))

	// A bridge changes its type both ways, and ends up empty.
	ns.AddExternal("db-1", "app=db", "db.service.consul")
	ns.Create(suite.RoundRobin("db"))
	for _, step := range []struct {
		change   func()
		external string
		targets  []string
	}{
		{func() {}, "db.service.consul", nil},
		{func() { ns.AddService("db-2", "app=db") }, "", []string{"db-2"}},
		{func() { ns.DeleteService("db-2") }, "db.service.consul", nil},
		{func() { ns.DeleteService("db-1") }, "", nil},
	} {
		step.change()
		suite.Run(t, 0, "--bridges")
		spec := ns.Service(suite.BridgeOf("db")).Spec
		assert.Equal(t, step.external, spec.ExternalName)
		assert.EqualValues(t, 80, spec.Ports[0].Port)
		assert.Equal(t, ns.Addresses(step.targets...), ns.Endpoints("db"))
		assert.NotContains(t, strings.Join(suite.Run(t, 0, "--bridges").Writes(), " "), "services")
	}
}

func TestStickyBridgeKeepsItsTarget(t *testing.T) {
	ns, other := suite.WithBridges(t), suite.NewNamespace(t)
	other.ConsentTo(ns.Name)
	other.AddService("m", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "namespace", other.Name, "strategy", "sticky"))
	suite.Run(t, 0, "--bridges")
	other.AddService("a", "app=web")
	assert.Empty(t, suite.Run(t, 0, "--bridges", "--strict").Writes())
	other.DeleteService("m")
	suite.Run(t, 0, "--bridges", "--strict")
	assert.Equal(t, other.Addresses("a"), ns.Endpoints("web"))
}

func TestWithdrawnConsentEmptiesPastTheCapAndShowsNothing(t *testing.T) {
	ns, other := suite.WithBridges(t), suite.NewNamespace(t)
	other.ConsentTo("*")
	other.AddService("secret", "app=web")
	for _, name := range []string{"web1", "web2", "web3"} {
		ns.Create(suite.Annotate(stack.Ingress(name, "app=web"), "namespace", other.Name))
	}
	assert.Subset(t, suite.Run(t, 0, "--bridges", "--max-patches=1").Summary, map[string]int{"repaired": 1, "deferred": 2})
	suite.Run(t, 0, "--bridges", "--strict")
	require.Equal(t, other.Addresses("secret"), ns.Endpoints("web3"))
	suite.Kubectl(t, "delete", "events", "-n", ns.Name, "--all")

	other.ConsentTo("someone-else")
	withdrawn := suite.Run(t, 0, suite.PushFlags(t, "--bridges", "--max-patches=1")...)
	assert.Equal(t, 3, withdrawn.Summary["unresolved"])
	assert.Empty(t, slices.Concat(ns.Endpoints("web1"), ns.Endpoints("web2"), ns.Endpoints("web3")))
	shown := withdrawn.Stdout.String() + withdrawn.Stderr.String() + suite.Kubectl(t, "get", "events,services", "-n", ns.Name, "-o", "yaml") +
		suite.Subcommand(t, 0, "explain", ns.Name+"/web1", "--bridges", "--kubeconfig", suite.Cluster().Kubeconfig)
	assert.Contains(t, shown, "has no consent")
	assert.NotContains(t, shown, "secret")
	assert.NotContains(t, shown, other.Service("secret").Spec.ClusterIP)

	// Whether the Service exists makes no difference to anything that is reported.
	before := suite.Pushed(t)
	other.DeleteService("secret")
	assert.Equal(t, withdrawn.Results, suite.Run(t, 0, suite.PushFlags(t, "--bridges", "--max-patches=1")...).Results)
	for series, value := range suite.Pushed(t) {
		if !strings.Contains(series, "_seconds") && series != "total" {
			assert.Equal(t, before[series], value, series)
		}
	}
	assert.EqualValues(t, 3, before["dangling_backends"])
}

func TestForeignServiceWithABridgesNameIsNeitherChangedNorRoutedTo(t *testing.T) {
	ns := suite.WithBridges(t)
	ns.AddService("a", "app=web")
	ns.Create(suite.RoundRobin("web"))
	suite.Run(t, 0, "--bridges")
	ns.DeleteService(suite.BridgeOf("web"))
	ns.AddUnready(suite.BridgeOf("web"), "app=squatter")
	foreign := ns.Service(suite.BridgeOf("web"))

	result := suite.Run(t, 0, "--bridges").Results[0]
	assert.EqualValues(t, "unresolved", result.Outcome)
	assert.Contains(t, result.Reason, "another Service has that name")
	assert.Equal(t, foreign, ns.Service(foreign.Name))
	assert.Empty(t, ns.Endpoints("web"))
	assert.Equal(t, foreign.Name+"-taken", ns.Backend("web"))
	assert.Zero(t, suite.Run(t, 0, "--bridges").Stamps())

	ns.DeleteService(foreign.Name)
	suite.Run(t, 0, "--bridges", "--strict")
	assert.Equal(t, suite.BridgeOf("web"), ns.Backend("web"))
	assert.Equal(t, ns.Addresses("a"), ns.Endpoints("web"))
}

func TestServiceThatTakesTheNameMidRunIsNotTouched(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodPatch, http.MethodDelete} {
		t.Run(method, func(t *testing.T) {
			ns := suite.WithBridges(t)
			ns.AddService("a", "app=web")
			ns.Create(suite.RoundRobin("web"))
			if method != http.MethodPost {
				suite.Run(t, 0, "--bridges")
				ns.ReplaceService("a", "b", "app=web")
			}
			if method == http.MethodDelete {
				ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/backend-strategy":"first"}}}`)
			}
			foreign, first := make(chan *corev1.Service, 1), suite.FirstTry()
			racer := suite.NewProxy(t, suite.On(func(r *http.Request) bool {
				return r.Method == method && strings.Contains(r.URL.Path, "/services") && first(r)
			}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if method != http.MethodPost {
					ns.DeleteService(suite.BridgeOf("web"))
				}
				ns.AddUnready(suite.BridgeOf("web"), "app=squatter")
				foreign <- ns.Service(suite.BridgeOf("web"))
				server.ServeHTTP(w, r)
			}))
			suite.Run(t, 0, "--bridges", racer.Flag)
			require.Len(t, foreign, 1)
			assert.Equal(t, <-foreign, ns.Service(suite.BridgeOf("web")))
			assert.Empty(t, ns.Endpoints("web"))
			assert.NotEqual(t, suite.BridgeOf("web"), ns.Backend("web"))
		})
	}
}

func TestBridgeGoesWithItsReason(t *testing.T) {
	for name, end := range map[string]func(suite.Namespace){
		"another strategy": func(ns suite.Namespace) {
			ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/backend-strategy":"first"}}}`)
		},
		"no annotation": func(ns suite.Namespace) { ns.Patch("web", `{"metadata":{"annotations":null}}`) },
		"no Ingress":    func(ns suite.Namespace) { suite.Kubectl(ns.T, "delete", "-n", ns.Name, "ingress/web") },
		"a deletion that is held": func(ns suite.Namespace) {
			ns.Patch("web", `{"metadata":{"finalizers":["example.com/hold"]}}`)
			suite.Kubectl(ns.T, "delete", "-n", ns.Name, "ingress/web", "--wait=false")
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := suite.WithBridges(t)
			ns.AddService("a", "app=web")
			ns.Create(suite.RoundRobin("web"))
			suite.Run(t, 0, "--bridges")
			end(ns)
			// If admission has taken the route off its bridge, this run records that move.
			suite.Run(t, 0)

			for _, scope := range []string{"--namespace=default", "--exclude-namespace=" + ns.Name, "--selector=other", "--ingress-class=other", "--bridges=false"} {
				assert.Empty(t, suite.Run(t, 0, "--bridges", scope).Writes(), scope)
			}
			require.Equal(t, 2, ns.BridgeParts())
			assert.Contains(t, suite.Run(t, 0, "--bridges", "--strict").Results[0].Reason, suite.BridgeOf("web")+": removed")
			assert.Zero(t, ns.BridgeParts())
			assert.Empty(t, suite.Run(t, 0, "--bridges").Writes())
			_, _ = ns.TryPatch("web", `{"metadata":{"finalizers":null}}`)
		})
	}
}

func TestRunBySelectorRemovesOnlyItsOwnBridges(t *testing.T) {
	ns := suite.WithBridges(t)
	for _, name := range []string{"mine", "theirs"} {
		ns.AddService(name, "app="+name)
		ns.Create(suite.RoundRobin(name))
	}
	suite.Run(t, 0, "--bridges")
	ns.Patch("mine", `{"metadata":{"annotations":null,"labels":{"mine":"true"}}}`)
	assert.Equal(t, map[string]string{"mine": "skipped"}, suite.Run(t, 0, "--bridges", "-l", "mine").Outcomes())
	assert.Equal(t, 2, ns.BridgeParts())
	assert.Equal(t, ns.Addresses("theirs"), ns.Endpoints("theirs"))
}

func TestTamperingKeepsNoAddressAlive(t *testing.T) {
	for name, tamper := range map[string]func(suite.Namespace){
		"orphaning": func(ns suite.Namespace) {
			for part := range strings.FieldsSeq(suite.Kubectl(ns.T, "get", "services,endpointslices", "-n", ns.Name, "-l", "myorg.io/bridge", "-o", "name")) {
				suite.Kubectl(ns.T, "patch", "-n", ns.Name, part, "--type=merge", `--patch={"metadata":{"ownerReferences":null}}`)
			}
			suite.Kubectl(ns.T, "delete", "-n", ns.Name, "ingress/web")
		},
		"invalid annotations": func(ns suite.Namespace) {
			suite.UsePolicies(ns.T)
			ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/backend-match-labels":"app: web"}}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := suite.WithBridges(t)
			ns.AddService("a", "app=web")
			ns.Create(suite.RoundRobin("web"))
			suite.Run(t, 0, "--bridges")
			tamper(ns)
			for _, code := range []int{http.StatusNotFound, http.StatusForbidden} {
				readOnly := suite.NewProxy(t, suite.On(suite.IsWrite, suite.Answer(code)))
				assert.Equal(t, 1, suite.Run(t, 1, "--bridges", readOnly.Flag).Summary["failed"], "an address that stays is a failure")
			}
			suite.Run(t, 0, "--bridges")
			assert.Empty(t, ns.Endpoints("web"))
		})
	}
}

func TestTenantCannotFailARunThroughItsBridge(t *testing.T) {
	ns, other := suite.WithBridges(t), suite.NewNamespace(t)
	ns.AddService("a", "app=web")
	ns.Create(suite.RoundRobin("web"))
	suite.Apply(t, fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, metadata: {name: %s-ipv4-80-0, namespace: %s}}`, suite.BridgeOf("web"), ns.Name))
	assert.Equal(t, map[string]string{"web": "refused"}, suite.Run(t, 0, "--bridges").Outcomes())

	// With Roles alone, the run may not read the other namespace's consent.
	other.ConsentTo(ns.Name)
	other.AddService("a", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("far", "app=web"), "namespace", other.Name))
	suite.Run(t, 0, "--bridges")
	require.NotEmpty(t, ns.Endpoints("far"))
	noRight := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/namespaces/"+other.Name) }, suite.Answer(http.StatusForbidden)))
	assert.Equal(t, "refused", suite.Run(t, 0, "--bridges", "-n", ns.Name, noRight.Flag).Outcomes()["far"])
	assert.Empty(t, ns.Endpoints("far"), "consent that cannot be read is no consent")
	assert.Equal(t, "failed", suite.Run(t, 1, "--bridges", noRight.Flag).Outcomes()["far"], "without -n the right is the operator's to give")
}

func TestOnlyAnIngressOwnsABridge(t *testing.T) {
	ns := suite.WithBridges(t)
	for name, owner := range map[string][2]string{"other-group": {"example.com/v1", "web"}, "no-name": {"networking.k8s.io/v1", "a,b=\x1b"}} {
		service := stack.Service(name, "myorg.io/bridge=true")
		service.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner[0], Kind: "Ingress", Name: owner[1], UID: "0", Controller: new(true)}}
		ns.PutService(service)
	}
	result := suite.Run(t, 0, "--bridges")
	assert.Empty(t, result.Results)
	assert.Empty(t, result.Writes())
}

func TestNoStampNamesABridgeThatCouldNotBeMade(t *testing.T) {
	ns, other := suite.WithBridges(t), suite.NewNamespace(t)
	ns.AddService("near", "app=web")
	other.AddService("far", "app=web")
	ns.Create(stack.Ingress("web", "app=web"))
	ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/backend-on-no-match":"wait","myorg.io/backend-namespace":"`+other.Name+`"}}}`)
	other.ConsentTo(ns.Name)
	full := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return r.Method == http.MethodPost }, suite.Status(http.StatusForbidden, metav1.StatusReasonForbidden)))
	assert.Equal(t, map[string]string{"web": "refused"}, suite.Run(t, 0, "--bridges", full.Flag).Outcomes())
	assert.Equal(t, "near", ns.Backend("web"))
	suite.Run(t, 0, "--bridges", "--strict")
	assert.Equal(t, suite.BridgeOf("web"), ns.Backend("web"))
}

func TestHangingStampsDoNotDelayAWithdrawal(t *testing.T) {
	ns := suite.WithBridges(t)
	ns.AddService("z", "app=z")
	ns.Create(suite.RoundRobin("z"))
	suite.Run(t, 0, "--bridges")
	ns.AddStale("a")
	ns.DeleteService("z")
	suite.Run(t, 1, "--bridges", "--concurrency=1", "--timeout=3s", suite.NewProxy(t, suite.On(suite.IsStamp, suite.Hang)).Flag)
	assert.Empty(t, ns.Endpoints("z"))
}

func TestWatchKeepsBridgesRight(t *testing.T) {
	for name, scoped := range map[string]bool{"all namespaces": false, "one namespace": true} {
		t.Run(name, func(t *testing.T) {
			ns, other := suite.WithBridges(t), suite.NewNamespace(t)
			other.ConsentTo(ns.Name)
			other.AddService("a", "app=web")
			args := []string{"--bridges"}
			if scoped {
				args = append(args, "-n", ns.Name)
			}
			w := suite.Watch(t, suite.Reconciler(), args...)

			ns.Create(suite.Annotate(suite.RoundRobin("web"), "namespace", other.Name))
			ns.AwaitEndpoints("web", other.Addresses("a"))
			other.ReplaceService("a", "b", "app=web")
			ns.AwaitEndpoints("web", other.Addresses("b"))
			suite.Kubectl(t, "delete", "endpointslices", "-n", ns.Name, "--all", "--wait=false")
			ns.AwaitEndpoints("web", other.Addresses("b"))
			other.ConsentTo("")
			ns.AwaitEndpoints("web", nil)
			other.ConsentTo("*")
			ns.AwaitEndpoints("web", other.Addresses("b"))
			ns.Patch("web", `{"metadata":{"annotations":null}}`)
			suite.Eventually(t, "the bridge gone", func() bool { return ns.BridgeParts() == 0 })
			assert.Zero(t, w.Stop().Stamps())
		})
	}
}

func TestFeaturesThatAreOffCostNoRequest(t *testing.T) {
	suite.SetUp(t).AddStale("web")
	requests, err := suite.Run(t, 0).Requests()
	require.NoError(t, err)
	for _, request := range requests {
		if strings.HasSuffix(request.User.Username, ":ingress-reconciler") {
			assert.Contains(t, []string{"ingresses", "services", "endpointslices", "events"}, request.ObjectRef.Resource)
		}
	}
}
