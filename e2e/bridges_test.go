//go:build e2e

package e2e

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
)

func TestBridgeIsMadeKeptRightAndLeftAlone(t *testing.T) {
	ns := withBridges(t)
	ns.addService("a", "app=web")
	ns.addService("b", "app=web")
	ingress := ns.create(roundRobin("web"))

	dryRun := run(t, 3, "--bridges", "--dry-run", "--strict")
	assert.Equal(t, map[string]string{"web": "stale"}, dryRun.outcomes())
	assert.Empty(t, dryRun.writes())

	first := run(t, 0, "--bridges", "--strict")
	assert.Equal(t, bridgeOf("web")+": leads to a b", first.Results[0].Reason)
	assert.ElementsMatch(t, []string{"create services", "create endpointslices", "create events"}, first.writes())
	assert.Equal(t, ns.addresses("a", "b"), ns.endpoints("web"))
	bridge := ns.service(ns.backend("web"))
	assert.Equal(t, "None", bridge.Spec.ClusterIP)
	assert.Empty(t, bridge.Spec.Selector)
	assert.True(t, metav1.IsControlledBy(bridge, ingress))
	assert.Empty(t, run(t, 0, "--bridges", "--strict").writes())

	require.NoError(t, patchService(t.Context(), ns.name, bridge.Name, `{"metadata":{"annotations":{"mine":"stays"}},"spec":{"selector":{"app":"evil"},"ipFamilyPolicy":"SingleStack","ipFamilies":["IPv4"]}}`))
	ns.replaceService("a", "c", "app=web")
	assert.Equal(t, 1, run(t, 0, "--bridges", "-n", ns.name).Summary["repaired"])
	assert.Equal(t, ns.addresses("b", "c"), ns.endpoints("web"))
	assert.Empty(t, ns.service(bridge.Name).Spec.Selector)
	assert.Equal(t, "stays", ns.service(bridge.Name).Annotations["mine"])
	assert.Equal(t, ingress, ns.get("web"), "the Ingress itself needs no write")
	assert.Empty(t, run(t, 0, "--bridges", "--strict").writes())
}

func TestBridgeFollowsANamedPortAndAnExternalName(t *testing.T) {
	ns := withBridges(t)
	ns.addService("a", "app=web")
	other := stack.Service("b", "app=web")
	other.Spec.Ports[0].Port = 8080
	ns.putService(other)
	ingress := roundRobin("web")
	ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port = networkingv1.ServiceBackendPort{Name: "http"}
	ns.create(ingress)
	run(t, 0, "--bridges", "--strict")
	assert.ElementsMatch(t, append(ns.addresses("a"), ns.service("b").Spec.ClusterIP+":8080"), ns.endpoints("web"))

	// A bridge changes its type both ways, and ends up empty.
	ns.addExternal("db-1", "app=db", "db.service.consul")
	ns.create(roundRobin("db"))
	for _, step := range []struct {
		change   func()
		external string
		targets  []string
	}{
		{func() {}, "db.service.consul", nil},
		{func() { ns.addService("db-2", "app=db") }, "", []string{"db-2"}},
		{func() { ns.deleteService("db-2") }, "db.service.consul", nil},
		{func() { ns.deleteService("db-1") }, "", nil},
	} {
		step.change()
		run(t, 0, "--bridges")
		spec := ns.service(bridgeOf("db")).Spec
		assert.Equal(t, step.external, spec.ExternalName)
		assert.EqualValues(t, 80, spec.Ports[0].Port)
		assert.Equal(t, ns.addresses(step.targets...), ns.endpoints("db"))
		assert.NotContains(t, strings.Join(run(t, 0, "--bridges").writes(), " "), "services")
	}
}

func TestStickyBridgeKeepsItsTarget(t *testing.T) {
	ns, other := withBridges(t), newNamespace(t)
	other.consentTo(ns.name)
	other.addService("m", "app=web")
	ns.create(annotate(stack.Ingress("web", "app=web"), "namespace", other.name, "strategy", "sticky"))
	run(t, 0, "--bridges")
	other.addService("a", "app=web")
	assert.Empty(t, run(t, 0, "--bridges", "--strict").writes())
	other.deleteService("m")
	run(t, 0, "--bridges", "--strict")
	assert.Equal(t, other.addresses("a"), ns.endpoints("web"))
}

func TestWithdrawnConsentEmptiesPastTheCapAndShowsNothing(t *testing.T) {
	ns, other := withBridges(t), newNamespace(t)
	other.consentTo("*")
	other.addService("secret", "app=web")
	for _, name := range []string{"web1", "web2", "web3"} {
		ns.create(annotate(stack.Ingress(name, "app=web"), "namespace", other.name))
	}
	assert.Subset(t, run(t, 0, "--bridges", "--max-patches=1").Summary, map[string]int{"repaired": 1, "deferred": 2})
	run(t, 0, "--bridges", "--strict")
	require.Equal(t, other.addresses("secret"), ns.endpoints("web3"))
	kubectl(t, "delete", "events", "-n", ns.name, "--all")

	other.consentTo("someone-else")
	withdrawn := run(t, 0, pushFlags(t, "--bridges", "--max-patches=1")...)
	assert.Equal(t, 3, withdrawn.Summary["unresolved"])
	assert.Empty(t, slices.Concat(ns.endpoints("web1"), ns.endpoints("web2"), ns.endpoints("web3")))
	shown := withdrawn.stdout.String() + withdrawn.stderr.String() + kubectl(t, "get", "events,services", "-n", ns.name, "-o", "yaml") +
		subcommand(t, 0, "explain", ns.name+"/web1", "--bridges", "--kubeconfig", cluster.Kubeconfig)
	assert.Contains(t, shown, "has no consent")
	assert.NotContains(t, shown, "secret")
	assert.NotContains(t, shown, other.service("secret").Spec.ClusterIP)

	// Whether the Service exists makes no difference to anything that is reported.
	before := pushed(t)
	other.deleteService("secret")
	assert.Equal(t, withdrawn.Results, run(t, 0, pushFlags(t, "--bridges", "--max-patches=1")...).Results)
	for series, value := range pushed(t) {
		if !strings.Contains(series, "_seconds") && series != "total" {
			assert.Equal(t, before[series], value, series)
		}
	}
	assert.EqualValues(t, 3, before["dangling_backends"])
}

func TestForeignServiceWithABridgesNameIsNeitherChangedNorRoutedTo(t *testing.T) {
	ns := withBridges(t)
	ns.addService("a", "app=web")
	ns.create(roundRobin("web"))
	run(t, 0, "--bridges")
	ns.replaceService(bridgeOf("web"), bridgeOf("web"), "app=squatter")
	foreign := ns.service(bridgeOf("web"))

	result := run(t, 0, "--bridges").Results[0]
	assert.EqualValues(t, "unresolved", result.Outcome)
	assert.Contains(t, result.Reason, "another Service has that name")
	assert.Equal(t, foreign, ns.service(foreign.Name))
	assert.Empty(t, ns.endpoints("web"))
	assert.Equal(t, foreign.Name+"-taken", ns.backend("web"))
	assert.Zero(t, run(t, 0, "--bridges").stamps())

	ns.deleteService(foreign.Name)
	run(t, 0, "--bridges", "--strict")
	assert.Equal(t, bridgeOf("web"), ns.backend("web"))
	assert.Equal(t, ns.addresses("a"), ns.endpoints("web"))
}

func TestServiceThatTakesTheNameMidRunIsNotTouched(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodPatch, http.MethodDelete} {
		t.Run(method, func(t *testing.T) {
			ns := withBridges(t)
			ns.addService("a", "app=web")
			ns.create(roundRobin("web"))
			if method != http.MethodPost {
				run(t, 0, "--bridges")
				ns.replaceService("a", "b", "app=web")
			}
			if method == http.MethodDelete {
				ns.patch("web", `{"metadata":{"annotations":{"myorg.io/backend-strategy":"first"}}}`)
			}
			foreign, first := make(chan *corev1.Service, 1), firstTry()
			racer := newProxy(t, on(func(r *http.Request) bool {
				return r.Method == method && strings.Contains(r.URL.Path, "/services") && first(r)
			}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if method != http.MethodPost {
					ns.deleteService(bridgeOf("web"))
				}
				ns.addService(bridgeOf("web"), "app=squatter")
				foreign <- ns.service(bridgeOf("web"))
				server.ServeHTTP(w, r)
			}))
			run(t, 0, "--bridges", racer.flag)
			require.Len(t, foreign, 1)
			assert.Equal(t, <-foreign, ns.service(bridgeOf("web")))
			assert.Empty(t, ns.endpoints("web"))
			assert.NotEqual(t, bridgeOf("web"), ns.backend("web"))
		})
	}
}

func TestBridgeGoesWithItsReason(t *testing.T) {
	for name, end := range map[string]func(namespace){
		"another strategy": func(ns namespace) {
			ns.patch("web", `{"metadata":{"annotations":{"myorg.io/backend-strategy":"first"}}}`)
		},
		"no annotation": func(ns namespace) { ns.patch("web", `{"metadata":{"annotations":null}}`) },
		"no Ingress":    func(ns namespace) { kubectl(ns.t, "delete", "-n", ns.name, "ingress/web") },
		"a deletion that is held": func(ns namespace) {
			ns.patch("web", `{"metadata":{"finalizers":["example.com/hold"]}}`)
			kubectl(ns.t, "delete", "-n", ns.name, "ingress/web", "--wait=false")
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := withBridges(t)
			ns.addService("a", "app=web")
			ns.create(roundRobin("web"))
			run(t, 0, "--bridges")
			end(ns)

			for _, scope := range []string{"--namespace=default", "--exclude-namespace=" + ns.name, "--selector=other", "--ingress-class=other", "--bridges=false"} {
				assert.Empty(t, run(t, 0, "--bridges", scope).writes(), scope)
			}
			require.Equal(t, 2, ns.bridgeParts())
			assert.Contains(t, run(t, 0, "--bridges", "--strict").Results[0].Reason, bridgeOf("web")+": removed")
			assert.Zero(t, ns.bridgeParts())
			assert.Empty(t, run(t, 0, "--bridges").writes())
			_, _ = ns.tryPatch("web", `{"metadata":{"finalizers":null}}`)
		})
	}
}

func TestRunBySelectorRemovesOnlyItsOwnBridges(t *testing.T) {
	ns := withBridges(t)
	for _, name := range []string{"mine", "theirs"} {
		ns.addService(name, "app="+name)
		ns.create(roundRobin(name))
	}
	run(t, 0, "--bridges")
	ns.patch("mine", `{"metadata":{"annotations":null,"labels":{"mine":"true"}}}`)
	assert.Equal(t, map[string]string{"mine": "skipped"}, run(t, 0, "--bridges", "-l", "mine").outcomes())
	assert.Equal(t, 2, ns.bridgeParts())
	assert.Equal(t, ns.addresses("theirs"), ns.endpoints("theirs"))
}

func TestTamperingKeepsNoAddressAlive(t *testing.T) {
	for name, tamper := range map[string]func(namespace){
		"orphaning": func(ns namespace) {
			for part := range strings.FieldsSeq(kubectl(ns.t, "get", "services,endpointslices", "-n", ns.name, "-l", "myorg.io/bridge", "-o", "name")) {
				kubectl(ns.t, "patch", "-n", ns.name, part, "--type=merge", `--patch={"metadata":{"ownerReferences":null}}`)
			}
			kubectl(ns.t, "delete", "-n", ns.name, "ingress/web")
		},
		"invalid annotations": func(ns namespace) {
			usePolicies(ns.t)
			ns.patch("web", `{"metadata":{"annotations":{"myorg.io/backend-match-labels":"app: web"}}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := withBridges(t)
			ns.addService("a", "app=web")
			ns.create(roundRobin("web"))
			run(t, 0, "--bridges")
			tamper(ns)
			for _, code := range []int{http.StatusNotFound, http.StatusForbidden} {
				readOnly := newProxy(t, on(isWrite, answer(code)))
				assert.Equal(t, 1, run(t, 1, "--bridges", readOnly.flag).Summary["failed"], "an address that stays is a failure")
			}
			run(t, 0, "--bridges")
			assert.Empty(t, ns.endpoints("web"))
		})
	}
}

func TestTenantCannotFailARunThroughItsBridge(t *testing.T) {
	ns, other := withBridges(t), newNamespace(t)
	ns.addService("a", "app=web")
	ns.create(roundRobin("web"))
	apply(t, fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, metadata: {name: %s-ipv4-80-0, namespace: %s}}`, bridgeOf("web"), ns.name))
	assert.Equal(t, map[string]string{"web": "refused"}, run(t, 0, "--bridges").outcomes())

	// With Roles alone, the run may not read the other namespace's consent.
	other.consentTo(ns.name)
	other.addService("a", "app=web")
	ns.create(annotate(stack.Ingress("far", "app=web"), "namespace", other.name))
	run(t, 0, "--bridges")
	require.NotEmpty(t, ns.endpoints("far"))
	noRight := newProxy(t, on(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/namespaces/"+other.name) }, answer(http.StatusForbidden)))
	assert.Equal(t, "refused", run(t, 0, "--bridges", "-n", ns.name, noRight.flag).outcomes()["far"])
	assert.Empty(t, ns.endpoints("far"), "consent that cannot be read is no consent")
	assert.Equal(t, "failed", run(t, 1, "--bridges", noRight.flag).outcomes()["far"], "without -n the right is the operator's to give")
}

func TestOnlyAnIngressOwnsABridge(t *testing.T) {
	ns := withBridges(t)
	for name, owner := range map[string][2]string{"other-group": {"example.com/v1", "web"}, "no-name": {"networking.k8s.io/v1", "a,b=\x1b"}} {
		service := stack.Service(name, "myorg.io/bridge=true")
		service.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner[0], Kind: "Ingress", Name: owner[1], UID: "0", Controller: new(true)}}
		ns.putService(service)
	}
	result := run(t, 0, "--bridges")
	assert.Empty(t, result.Results)
	assert.Empty(t, result.writes())
}

func TestNoStampNamesABridgeThatCouldNotBeMade(t *testing.T) {
	ns, other := withBridges(t), newNamespace(t)
	ns.addService("near", "app=web")
	other.addService("far", "app=web")
	ns.create(stack.Ingress("web", "app=web"))
	ns.patch("web", `{"metadata":{"annotations":{"myorg.io/backend-on-no-match":"wait","myorg.io/backend-namespace":"`+other.name+`"}}}`)
	other.consentTo(ns.name)
	full := newProxy(t, on(func(r *http.Request) bool { return r.Method == http.MethodPost }, status(http.StatusForbidden, metav1.StatusReasonForbidden)))
	assert.Equal(t, map[string]string{"web": "refused"}, run(t, 0, "--bridges", full.flag).outcomes())
	assert.Equal(t, "near", ns.backend("web"))
	run(t, 0, "--bridges", "--strict")
	assert.Equal(t, bridgeOf("web"), ns.backend("web"))
}

func TestHangingStampsDoNotDelayAWithdrawal(t *testing.T) {
	ns := withBridges(t)
	ns.addService("z", "app=z")
	ns.create(roundRobin("z"))
	run(t, 0, "--bridges")
	ns.addStale("a")
	ns.deleteService("z")
	run(t, 1, "--bridges", "--concurrency=1", "--timeout=3s", newProxy(t, on(isStamp, hang)).flag)
	assert.Empty(t, ns.endpoints("z"))
}

func TestWatchKeepsBridgesRight(t *testing.T) {
	for name, scoped := range map[string]bool{"all namespaces": false, "one namespace": true} {
		t.Run(name, func(t *testing.T) {
			ns, other := withBridges(t), newNamespace(t)
			other.consentTo(ns.name)
			other.addService("a", "app=web")
			args := []string{"--bridges"}
			if scoped {
				args = append(args, "-n", ns.name)
			}
			w := watch(t, reconciler, args...)

			ns.create(annotate(roundRobin("web"), "namespace", other.name))
			ns.awaitEndpoints("web", other.addresses("a"))
			other.replaceService("a", "b", "app=web")
			ns.awaitEndpoints("web", other.addresses("b"))
			kubectl(t, "delete", "endpointslices", "-n", ns.name, "--all", "--wait=false")
			ns.awaitEndpoints("web", other.addresses("b"))
			other.consentTo("")
			ns.awaitEndpoints("web", nil)
			other.consentTo("*")
			ns.awaitEndpoints("web", other.addresses("b"))
			ns.patch("web", `{"metadata":{"annotations":null}}`)
			eventually(t, "the bridge gone", func() bool { return ns.bridgeParts() == 0 })
			assert.Zero(t, w.stop().stamps())
		})
	}
}

func TestFeaturesThatAreOffCostNoRequest(t *testing.T) {
	setUp(t).addStale("web")
	requests, err := run(t, 0).requests()
	require.NoError(t, err)
	for _, request := range requests {
		if strings.HasSuffix(request.User.Username, ":ingress-reconciler") {
			assert.Contains(t, []string{"ingresses", "services", "events"}, request.ObjectRef.Resource)
		}
	}
}
